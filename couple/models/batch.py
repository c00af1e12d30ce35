"""A sub-batch as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from couple.families.control import Ids, SourceAs
from langbins.directions import Route
from langbins.plan.bins import Example


@dataclass(frozen=True)
class Batch:
    """A sub-batch as padded tensors."""

    route: Route
    source_as: SourceAs
    # A source that is given as text is part of `written`, and these two are then empty.
    # For one that is given as a prefix, `written` holds padding where its states go.
    source: Tensor
    mask: Tensor
    written: Tensor
    # The positions of the flattened `written` that predict a real token, and those tokens.
    places: Tensor
    labels: Tensor

    @staticmethod
    def of(
        route: Route,
        examples: Sequence[Example],
        pads: tuple[int, int],
        source_as: SourceAs,
        opening: Ids = (),
    ) -> "Batch":
        """`pads` are the padding tokens of the source and of the target. `opening` goes before a prefix."""
        fed = list(map(_as_one_sequence, examples)) if source_as == "text" else examples
        if source_as == "prefix":
            fed = [_with_room(example, opening, pads[1]) for example in examples]
        sources, targets = [example.source for example in fed], [example.target for example in fed]
        given = [example.given for example in fed]
        written, real = padded([target[:-1] for target in targets], pads[1])
        predicting = real & (torch.arange(written.shape[1]) >= torch.tensor(given)[:, None] - 1)
        labels = np.concatenate([target[start:] for target, start in zip(targets, given, strict=True)])
        places = predicting.flatten().nonzero()[:, 0]
        return Batch(route, source_as, *padded(sources, pads[0]), written, places, torch.from_numpy(labels))

    def pinned(self) -> "Batch":
        return Batch(self.route, self.source_as, *(tensor.pin_memory() for tensor in self._tensors()))

    def to(self, device: torch.device) -> "Batch":
        unwaited = device.type == "cuda"
        moved = (tensor.to(device, non_blocking=unwaited) for tensor in self._tensors())
        return Batch(self.route, self.source_as, *moved)

    def _tensors(self) -> tuple[Tensor, ...]:
        return self.source, self.mask, self.written, self.places, self.labels


def _as_one_sequence(example: Example) -> Example:
    """Moves the source before the target, among the given tokens that the loss skips."""
    source = example.source
    return Example(source[:0], np.concatenate([source, example.target]), len(source) + example.given)


def _with_room(example: Example, opening: Ids, pad: int) -> Example:
    """Puts the opening, and a place for each of the source's states, before the target."""
    before = [*opening, *[pad] * len(example.source)]
    return Example(example.source, np.concatenate([before, example.target]), len(before) + example.given)


def padded(rows: Sequence[np.ndarray], pad: int) -> tuple[Tensor, Tensor]:
    """The rows, padded on the right since BART's positions ignore a mask, and where their real ids are."""
    lengths = np.array([len(row) for row in rows], np.int64)
    real = np.arange(lengths.max(initial=0)) < lengths[:, None]
    ids = np.full(real.shape, pad, np.int64)
    if len(rows):
        ids[real] = np.concatenate(rows)
    return torch.from_numpy(ids), torch.from_numpy(real)
