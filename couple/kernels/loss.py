"""Label-smoothed cross-entropy of a linear head, computed a chunk of rows at a time."""

import math
from typing import Any

import torch
from torch import Tensor

from couple.kernels.products import write_linear

# A CPU's chunk should stay in the cache; an accelerator's should outweigh its kernel launches.
_CPU_LOGITS = 2**23
_ACCELERATOR_LOGITS = 2**27
# With fewer rows, a product spends its time on reading the head.
_MIN_ROWS = 256
_MAX_ROWS = 4096
# Those rows of a larger vocabulary outgrow a CPU's cache, so it takes them a block of pieces at a time.
_WHOLE_PIECES = 2**14
_BLOCK_PIECES = 1024

# The gradient is made before the loss scale is known, and fp16 spans only 6e-5 to 65504. So its
# products get factors that lift small probabilities and leave no sum above gain * limit = 2**15.
_FP16_GAIN = 1024.0
_FP16_LIMIT = 32.0


def chunked_loss(
    states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, smoothing: float
) -> Tensor:
    """Return `cross_entropy(linear(states, weight, bias), labels)`, smoothed and summed, in fp32.

    `states` is (tokens, width) and holds real tokens only: there is no label to ignore. Each chunk's
    gradient is made while its logits exist, so the result can be backpropagated only once.
    """
    # Tracing would unroll the loop over chunks, and compile again for every count of them.
    apply = (
        torch.compiler.disable(_ChunkedLoss.apply) if torch.compiler.is_compiling() else _ChunkedLoss.apply
    )
    return apply(states, weight, bias, labels, smoothing, torch.is_grad_enabled())


class _ChunkedLoss(torch.autograd.Function):
    """The loss, whose gradients are made in the forward pass so that no logits are kept."""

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
        device = states.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else weight.dtype
        wanted = [grad_enabled and needed for needed in ctx.needs_input_grad[:3]]
        with torch.autocast(device, enabled=False):
            total, ctx.gradients = _smoothing_term(states, weight, bias, smoothing, wanted)
            bias = None if bias is None else bias.to(dtype)
            term = _blocked_label_term if device == "cpu" and dtype == torch.float32 else _label_term
            return total + term(
                states.to(dtype), weight.to(dtype), bias, labels, 1 - smoothing, ctx.gradients
            )

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        # Once nothing else refers to the head's gradient, autograd takes it over without a copy.
        gradients = ctx.gradients
        del ctx.gradients
        return (*(None if part is None else part.mul_(scale) for part in gradients), None, None, None)


def _smoothing_term(
    states: Tensor, weight: Tensor, bias: Tensor | None, smoothing: float, wanted: list[bool]
) -> tuple[Tensor, list[Tensor | None]]:
    """`-smoothing * logits.mean(1).sum()` and its gradients. It is linear, so it needs no logits."""
    share = -smoothing / len(weight)
    by_states = (
        _row_sum(weight) * share if smoothing else weight.new_zeros(weight.shape[1], dtype=torch.float32)
    )
    states_sum = states.sum(0, dtype=torch.float32)
    total = by_states @ states_sum
    if bias is not None and smoothing:
        total += bias.sum(dtype=torch.float32) * (share * len(states))
    return total, [
        by_states.repeat(len(states), 1) if wanted[0] else None,
        (states_sum * share).repeat(len(weight), 1) if wanted[1] else None,
        total.new_full((len(weight),), share * len(states)) if wanted[2] else None,
    ]


def _row_sum(weight: Tensor) -> Tensor:
    """Sums the rows in fp32. A CPU goes by blocks, or it would copy a whole half-precision head."""
    if weight.dtype == torch.float32 or not weight.is_cpu:
        return weight.sum(0, dtype=torch.float32)
    return torch.stack([part.sum(0, dtype=torch.float32) for part in weight.split(_BLOCK_PIECES)]).sum(0)


def _label_term(
    states: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    confidence: float,
    gradients: list[Tensor | None],
) -> Tensor:
    """The sum of `logsumexp(logits) - confidence * logits[label]`; adds its gradients to `gradients`."""
    by_states, by_weight, by_bias = gradients
    learning = any(part is not None for part in gradients)
    gain = _FP16_GAIN if weight.dtype == torch.float16 else 1.0
    step = _chunk_rows(len(states), len(weight), states.device)
    # A row of the logits' gradient sums to at most 2 in size, and a column to at most `step`.
    weight_operand = _Operand(weight, 2) if by_states is not None else None
    buffer = states.new_empty(step, len(weight))
    total = states.new_zeros((), dtype=torch.float32)
    for start in range(0, len(states), step):
        rows = slice(start, start + step)
        chunk, gold = states[rows], labels[rows, None]
        logits = buffer[: len(chunk)]
        write_linear(logits, chunk, weight, bias)
        gold_logits = logits.gather(1, gold).float()
        gold_logs = _softmax_(logits, gold, gain) if learning else _gold_logs(logits, gold)
        total += ((1 - confidence) * gold_logits - gold_logs).sum()
        if not learning:
            continue
        by_logits = logits.scatter_(1, gold, ((gold_logs.exp() - confidence) * gain).to(logits.dtype))
        if by_states is not None and weight_operand is not None:
            weight_operand.add_product(by_states[rows], by_logits)
        if by_weight is not None:
            _Operand(chunk, step).add_product(by_weight, by_logits.T)
        if by_bias is not None:
            by_bias.add_(by_logits.sum(0, dtype=torch.float32), alpha=1 / gain)
    return total


def _blocked_label_term(
    states: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    confidence: float,
    gradients: list[Tensor | None],
) -> Tensor:
    """`_label_term` for a CPU in fp32, which works on a block of logits while it is in the cache."""
    by_states, by_weight, by_bias = gradients
    total = _gold_term(states, weight, bias, labels, confidence, gradients)
    step = _chunk_rows(len(states), len(weight), states.device)
    size = len(weight) if len(weight) <= _WHOLE_PIECES else _BLOCK_PIECES
    blocks = [slice(start, start + size) for start in range(0, len(weight), size)]
    buffer = states.new_empty(len(blocks), step * size)
    for start in range(0, len(states), step):
        chunk = states[start : start + step]
        powers, peaks, sums = zip(
            *(
                _powers(memory, chunk, weight[block], None if bias is None else bias[block])
                for memory, block in zip(buffer, blocks, strict=True)
            ),
            strict=True,
        )
        block_peaks = torch.stack(peaks)
        top = block_peaks.amax(0)
        factors = (block_peaks - top).exp_()
        whole_sum = (factors * torch.stack(sums)).sum(0)
        total += (top + whole_sum.log()).sum()
        if all(part is None for part in gradients):
            continue
        by_chunk = torch.zeros_like(chunk)
        for block, power, factor in zip(blocks, powers, factors / whole_sum, strict=True):
            softmax = power.mul_(factor)
            if by_states is not None:
                by_chunk.addmm_(softmax, weight[block])
            if by_weight is not None:
                by_weight[block].addmm_(softmax.T, chunk)
            if by_bias is not None:
                by_bias[block] += softmax.sum(0)
        if by_states is not None:
            by_states[start : start + step] += by_chunk
    return total


def _gold_term(
    states: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    labels: Tensor,
    confidence: float,
    gradients: list[Tensor | None],
) -> Tensor:
    """The sum of `-confidence * logits[label]`; adds its gradients to `gradients`."""
    by_states, by_weight, by_bias = gradients
    gold = weight[labels]
    if by_states is not None:
        by_states.sub_(gold, alpha=confidence)
    if by_weight is not None:
        by_weight.index_add_(0, labels, states * -confidence)
    if by_bias is not None:
        by_bias.index_add_(0, labels, by_bias.new_full(labels.shape, -confidence))
    return -confidence * ((gold * states).sum() + (0 if bias is None else bias[labels].sum()))


def _powers(
    memory: Tensor, chunk: Tensor, weight: Tensor, bias: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    """`exp(logits - peaks)` in `memory`, with each row's peak and sum."""
    logits = memory[: len(chunk) * len(weight)].view(len(chunk), len(weight))
    write_linear(logits, chunk, weight, bias)
    # A bias may rule out every piece of a block.
    peaks = logits.amax(1, keepdim=True).clamp_min_(-1e30)
    # The exponentials are the cost, and base 2 is the cheaper.
    torch.add(peaks * -math.log2(math.e), logits, alpha=math.log2(math.e), out=logits)
    return logits, peaks, logits.exp2_().sum(1, keepdim=True)


def working_bytes(tokens: int, vocab_size: int, device: torch.device, half: bool) -> int:
    """What a chunk's logits take. Only a CPU in fp32 has their softmax in the same memory."""
    per_logit = 10 if half else 4 if device.type == "cpu" else 8
    return _chunk_rows(tokens, vocab_size, device) * vocab_size * per_logit


def _chunk_rows(rows: int, vocab_size: int, device: torch.device) -> int:
    """The size of equal chunks: a short last one would read the whole head for little."""
    logits = _CPU_LOGITS if device.type == "cpu" else _ACCELERATOR_LOGITS
    most = min(max(logits // vocab_size, _MIN_ROWS), _MAX_ROWS)
    return math.ceil(rows / math.ceil(rows / most)) if rows else 1


def _softmax_(logits: Tensor, gold: Tensor, gain: float) -> Tensor:
    """Overwrite `logits` with `gain` times their softmax; return the log-probabilities at `gold`."""
    logs = torch.log_softmax(logits, 1, dtype=torch.float32)
    gold_logs = logs.gather(1, gold)
    if gain != 1:
        logs += math.log(gain)
    logits.copy_(logs.exp_())
    return gold_logs


def _gold_logs(logits: Tensor, gold: Tensor) -> Tensor:
    """The log-probabilities at `gold`. A CPU takes a few rows at a time, which stay in its cache."""
    step = max(_CPU_LOGITS // 8 // logits.shape[1], torch.get_num_threads()) if logits.is_cpu else len(logits)
    parts = zip(logits.split(step), gold.split(step), strict=True)
    return torch.cat([torch.log_softmax(part, 1, dtype=torch.float32).gather(1, own) for part, own in parts])


class _Operand:
    """What the logits' gradient is multiplied by, in sums of at most `terms` times its largest value."""

    def __init__(self, values: Tensor, terms: int) -> None:
        self.values, self.unit = values, None
        if values.dtype == torch.float16:
            largest = torch.linalg.vector_norm(values, math.inf).float().clamp_min(2**-10)
            self.values = (values / largest).mul_(_FP16_LIMIT / terms)
            self.unit = largest * (terms / _FP16_LIMIT / _FP16_GAIN)

    def add_product(self, total: Tensor, by_logits: Tensor) -> None:
        if self.unit is not None:
            total.addcmul_(by_logits @ self.values, self.unit)
        elif total.dtype != self.values.dtype:
            total.add_(by_logits @ self.values)
        else:
            total.addmm_(by_logits, self.values)
