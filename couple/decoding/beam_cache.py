"""A decoder's keys and values, which the beams of a row share.

transformers holds a copy of the source's for each beam, and copies the target's whenever beams change places.
Here a row has one list of all that any of its beams has written. Its beams query that list together, and a
mask shows each only its own ancestors. So reordering the beams moves the mask and nothing else.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

_SPARE_STEPS = 16


class BeamCache:
    """Holds keys and values as (layers, 2, rows, heads, slots, size). Other states are (beams, width)."""

    def __init__(self, source: Sequence[Tensor], real: Tensor, heads: int, scale: float) -> None:
        """`source` has each layer's keys and values, as (rows, tokens, width). `real` marks its tokens."""
        self.heads, self.scale = heads, scale
        split = [states.unflatten(2, (heads, -1)).transpose(1, 2) for states in source]
        self._source = torch.stack(split).unflatten(0, (-1, 2))
        self._written = self._source[..., :0, :]
        self._padding = torch.where(real.bool(), 0.0, -math.inf)[:, None, None].to(self._source)
        # What is added to the scores, (rows, 1, beams, slots): 0 for a beam's ancestors.
        self._mask = self._padding[..., :0]
        # The position in the target of each slot's token.
        self.positions = real.new_zeros(0, dtype=torch.long)

    def open(self, position: int) -> None:
        """Gives each beam a slot for its token at this position."""
        rows, _, beams, used = self._mask.shape
        if used + beams > self._written.shape[4]:
            old, slots = self._written[..., :used, :], used * 3 // 2 + _SPARE_STEPS * beams
            self._written = old.new_empty(*old.shape[:4], slots, old.shape[5])
            self._written[..., :used, :] = old
        own = self._mask.new_full((beams, beams), -math.inf).fill_diagonal_(0)
        self._mask = self._scores = torch.cat([self._mask, own.expand(rows, 1, -1, -1)], 3)
        self.positions = nn.functional.pad(self.positions, (0, beams), value=position)
        self._slots = self._written[..., used : used + beams, :].transpose(3, 4).flatten(0, 1).unbind()
        self._target_layers = self._written[..., : used + beams, :].flatten(0, 1).unbind()
        self._source_layers = self._source.flatten(0, 1).unbind()

    def bias(self, by_slot: Tensor) -> None:
        """Adds (heads, slots) to this position's scores on the target."""
        self._scores = self._mask + by_slot[:, None].to(self._mask)

    def attend_to_target(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        own = slice(2 * layer, 2 * layer + 2)
        for slots, states in zip(self._slots[own], (key, value), strict=True):
            slots.copy_(states.view_as(slots))
        return self._attend(query, self._target_layers[own], self._scores)

    def attend_to_source(self, layer: int, query: Tensor) -> Tensor:
        return self._attend(query, self._source_layers[2 * layer : 2 * layer + 2], self._padding)

    def _attend(self, query: Tensor, states: Sequence[Tensor], mask: Tensor) -> Tensor:
        keys, values = states
        queries = query.view(len(keys), -1, self.heads, keys.shape[3]).transpose(1, 2)
        mixed = nn.functional.scaled_dot_product_attention(queries, keys, values, mask, scale=self.scale)
        return mixed.transpose(1, 2).reshape(query.shape)

    def keep(self, beams: Tensor) -> None:
        """Goes on with these beams, as `Stepper.keep` does. Only rows that change their place are copied."""
        device, (before, _, width, used) = self._mask.device, self._mask.shape
        self._mask = self._mask.flatten(0, 2)[beams.to(device)][:, None]
        rows = beams[:, 0] // width
        if len(places := (rows != torch.arange(len(rows))).nonzero()[:, 0]):
            places, moved = torch.stack([places, rows[places]]).to(device)
            for states in (self._source, self._written[..., :used, :]):
                states[:, :, places] = states[:, :, moved]
            self._padding[places] = self._padding[moved]
        if len(rows) < before:
            self._source, self._written = self._source[:, :, : len(rows)], self._written[:, :, : len(rows)]
            self._padding = self._padding[: len(rows)]
