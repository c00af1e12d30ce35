"""Dropout that cuts four draws from each random 64-bit word, which is several times faster on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    """Training-mode dropout. On a CPU, `rate` is rounded to a multiple of 2**-16."""
    if not rate:
        return values
    if values.device.type != "cpu" or torch.compiler.is_compiling():
        return nn.functional.dropout(values, rate)
    return _dropped(values, _draws(values.numel()).view(values.shape), rate)


def dropout_at(values: Tensor, places: Tensor, size: int, rate: float) -> Tensor:
    """Drops what `dropout` would, of a tensor of `size` elements that has these values at these places."""
    return _dropped(values, _draws(size).take(places), rate) if rate else values


def _draws(count: int) -> Tensor:
    return torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)[:count]


def _dropped(values: Tensor, draws: Tensor, rate: float) -> Tensor:
    dropped = round(rate * _LEVELS)
    if dropped == _LEVELS:
        return values * 0
    # Compared in place, since a CPU is slow to make and to read booleans.
    kept = draws.ge_(dropped - _LEVELS // 2)
    return values * kept.to(values.dtype).mul_(_LEVELS / (_LEVELS - dropped))


def dropout_forward(self: nn.Dropout, values: Tensor) -> Tensor:
    return dropout(values, self.p) if self.training else values
