"""A decoder's keys and values, changed in place.

transformers copies all of them to append a token, and again to reorder the beams. On a CPU, that slows
large batches.
"""

from typing import Any

import torch
from torch import Tensor, arange, nn
from transformers import Cache
from transformers.cache_utils import DynamicLayer

_SPARE_TOKENS = 16


def keep_beams(cache: Cache, beams: Tensor, device: torch.device, alike: int = 1) -> None:
    """Reorders the cache by `beams`, which lie on the host. Each run of `alike` beams holds the same."""
    moved = (beams // alike != arange(len(beams)) // alike).nonzero()[:, 0]
    beams, moved = beams.to(device), moved.to(device)
    for index, layer in enumerate(cache.layers):
        if type(layer) is DynamicLayer and layer.get_seq_length():
            layer = cache.layers[index] = _Layer(layer.keys, layer.values)
        if isinstance(layer, _Layer):
            layer.keep(beams, moved)
        else:
            layer.reorder_cache(beams)


class _Layer(DynamicLayer):
    """A layer whose keys and values (beams, heads, tokens, size) are views of buffers with room to grow."""

    def __init__(self, keys: Tensor, values: Tensor) -> None:
        super().__init__()
        self.lazy_initialization(keys, values)
        self.keys, self.values = self._buffers = keys, values

    def update(self, keys: Tensor, values: Tensor, *_args: Any, **_options: Any) -> tuple[Tensor, Tensor]:
        used, count = self.get_seq_length(), keys.shape[2]
        if used + count > self._buffers[0].shape[2]:
            room = (0, 0, 0, count + _SPARE_TOKENS)
            self._buffers = nn.functional.pad(self.keys, room), nn.functional.pad(self.values, room)
        self.keys, self.values = (buffer[: len(keys), :, : used + count] for buffer in self._buffers)
        self.keys[:, :, used:], self.values[:, :, used:] = keys, values
        return self.keys, self.values

    def keep(self, beams: Tensor, moved: Tensor) -> None:
        """Reorders the beams, and copies only those at the places `moved`."""
        if len(beams) > len(self.keys):
            self.reorder_cache(beams)
            self._buffers = self.keys, self.values
            return
        if len(moved):
            for states in (self.keys, self.values):
                states.index_copy_(0, moved, states.index_select(0, beams[moved]))
        self.keys, self.values = self.keys[: len(beams)], self.values[: len(beams)]
