"""Dropout that cuts four draws from each random 64-bit word, which is several times faster on a CPU."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    """Training-mode dropout. On a CPU, `rate` is rounded to a multiple of 2**-16."""
    if not rate:
        return values
    dropped = round(rate * _LEVELS)
    if values.device.type != "cpu" or torch.compiler.is_compiling() or dropped == _LEVELS:
        return nn.functional.dropout(values, rate)
    words = torch.empty((values.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    draws = words.view(torch.int16)[: values.numel()].view(values.shape)
    # Compared in place, since a CPU is slow to make and to read booleans.
    kept = draws.ge_(dropped - _LEVELS // 2)
    return values * kept.to(values.dtype).mul_(_LEVELS / (_LEVELS - dropped))


def dropout_forward(self: nn.Dropout, values: Tensor) -> Tensor:
    return dropout(values, self.p) if self.training else values
