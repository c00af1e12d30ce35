"""Label-smoothed cross-entropy of a linear head, computed a chunk of rows at a time."""

from typing import Any

import torch
from torch import Tensor

# A CPU's chunk should stay in the cache; an accelerator's should outweigh its kernel launches.
_CPU_LOGITS = 2**21
_ACCELERATOR_LOGITS = 2**26
# With fewer rows, a product spends its time on reading the head.
_MIN_ROWS = 256
_MAX_ROWS = 4096

# fp16 spans 6e-5 to 65504, and the loss scale is not known yet when the gradient is made. So the
# logits' gradient is multiplied by the gain, and the other operand is sized so that no sum overflows.
_FP16_GAIN = 1024.0
_FP16_HEADROOM = 32.0


def chunked_loss(
    states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, smoothing: float
) -> Tensor:
    """Return `cross_entropy(linear(states, weight, bias), labels)`, smoothed and summed, in fp32.

    `states` is (tokens, width) and holds real tokens only: there is no label to ignore. Each chunk's
    gradient is made while its logits exist, so the result can be backpropagated once.
    """
    return _ChunkedLoss.apply(states, weight, bias, labels, smoothing, torch.is_grad_enabled())


def chunk_rows(vocab_size: int, device: torch.device) -> int:
    """How many rows of logits exist at once."""
    logits = _CPU_LOGITS if device.type == "cpu" else _ACCELERATOR_LOGITS
    return min(max(logits // vocab_size, _MIN_ROWS), _MAX_ROWS)


class _ChunkedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        states: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        labels: Tensor,
        smoothing: float,
        grad_enabled: bool,
    ) -> Tensor:
        device = states.device
        dtype = torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else weight.dtype
        wanted = [grad_enabled and needed for needed in ctx.needs_input_grad[:3]]
        ctx.gradients = gradients = _Gradients(states, weight, wanted, dtype)
        states, weight = states.to(dtype), weight.to(dtype)
        bias = None if bias is None else bias.to(dtype)
        total = torch.zeros((), device=device)
        step = chunk_rows(len(weight), device)
        with torch.autocast(device.type, enabled=False):
            for start in range(0, len(states), step):
                rows = slice(start, start + step)
                logits = torch.nn.functional.linear(states[rows], weight, bias).float()
                gold = labels[rows, None]
                torch.log_softmax(logits, 1, out=logits)
                total -= (1 - smoothing) * logits.gather(1, gold).sum() + smoothing * logits.mean(1).sum()
                if any(wanted):
                    logits.exp_().sub_(smoothing / len(weight))
                    logits.scatter_(1, gold, logits.gather(1, gold) - (1 - smoothing))
                    gradients.add(rows, logits, states, weight)
                del logits
        return total

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        gradients, ctx.gradients = ctx.gradients, None
        parts = (gradients.states, gradients.weight, gradients.bias)
        return (*(None if part is None else part.mul_(scale) for part in parts), None, None, None)


class _Gradients:
    def __init__(self, states: Tensor, weight: Tensor, wanted: list[bool], dtype: torch.dtype) -> None:
        shapes = (states.shape, weight.shape, weight.shape[:1])
        self.states, self.weight, self.bias = (
            torch.zeros(shape, device=states.device) if want else None
            for shape, want in zip(shapes, wanted, strict=True)
        )

    def add(self, rows: slice, grad: Tensor, states: Tensor, weight: Tensor) -> None:
        if self.bias is not None:
            self.bias += grad.sum(0)
        if self.states is not None:
            self.states[rows] = grad @ weight.float()
        if self.weight is not None:
            self.weight.addmm_(grad.T, states[rows].float())
