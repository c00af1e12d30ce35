"""Dropout for a CPU, where drawing a mask takes many times as long as applying it.

A mask is a window on one long random sequence, and only its start is drawn. It takes no memory of its own.
"""

import numpy as np
import torch
from torch import Tensor, nn

_STARTS = 2**20
_sequences: dict[tuple[float, torch.dtype], Tensor] = {}


def dropout(values: Tensor, rate: float) -> Tensor:
    """Training-mode dropout."""
    if not rate:
        return values
    if values.device.type != "cpu" or torch.compiler.is_compiling():
        return nn.functional.dropout(values, rate)
    return values * _mask(values.numel(), rate, values.dtype).view(values.shape)


def dropout_at(values: Tensor, places: Tensor, size: int, rate: float) -> Tensor:
    """Drops what `dropout` would, of a tensor of `size` elements that has these values at these places."""
    return values * _mask(size, rate, values.dtype).index_select(0, places) if rate else values


def _mask(size: int, rate: float, dtype: torch.dtype) -> Tensor:
    """A longer sequence begins as a shorter one does, so no mask depends on the earlier ones."""
    if len(_sequences.get((rate, dtype), ())) < _STARTS + size:
        kept = np.random.default_rng(0).random(_STARTS + size, np.float32) >= rate
        _sequences[rate, dtype] = torch.from_numpy(kept).to(dtype).div_(1 - rate or 1)
    return _sequences[rate, dtype].narrow(0, int(torch.randint(_STARTS, ())), size)


def dropout_forward(self: nn.Dropout, values: Tensor) -> Tensor:
    return dropout(values, self.p) if self.training else values
