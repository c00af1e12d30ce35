"""The loss of a head whose logits pass through a soft cap, as Gemma's do."""

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

_CHUNK_LOGITS = 2**25


def capped(logits: Tensor, cap: float | None) -> Tensor:
    return logits if cap is None else cap * torch.tanh(logits / cap)


def capped_loss(
    states: Tensor, weight: Tensor, bias: Tensor | None, labels: Tensor, smoothing: float, cap: float
) -> Tensor:
    """The summed loss under a soft cap. Each chunk's logits are made again for the backward pass."""

    def loss(states: Tensor, labels: Tensor) -> Tensor:
        logits = capped(nn.functional.linear(states, weight, bias).float(), cap)
        return nn.functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=smoothing)

    rows = max(_CHUNK_LOGITS // len(weight), 1)
    chunks = zip(states.split(rows), labels.split(rows), strict=True)
    return torch.stack([checkpoint(loss, *chunk, use_reentrant=False) for chunk in chunks]).sum()
