"""A sub-batch as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from couple.families import framing_family
from couple.models.config import ControlTokens
from langbins.directions import Route
from langbins.plan.bins import Example


@dataclass(frozen=True)
class Batch:
    """A sub-batch as padded tensors."""

    route: Route
    # A decoder-only model's source is part of `written`, and these two are then empty.
    source: Tensor
    mask: Tensor
    written: Tensor
    # The positions of the flattened `written` that predict a real token, and those tokens.
    places: Tensor
    labels: Tensor

    @staticmethod
    def of(
        route: Route, examples: Sequence[Example], encoder: ControlTokens, decoder: ControlTokens
    ) -> "Batch":
        fed = list(map(framing_family(decoder).as_fed, examples))
        sources, targets = [example.source for example in fed], [example.target for example in fed]
        given = [example.given for example in fed]
        written, real = padded([target[:-1] for target in targets], decoder.pad)
        predicting = real & (torch.arange(written.shape[1]) >= torch.tensor(given)[:, None] - 1)
        labels = np.concatenate([target[start:] for target, start in zip(targets, given, strict=True)])
        places = predicting.flatten().nonzero()[:, 0]
        return Batch(route, *padded(sources, encoder.pad), written, places, torch.from_numpy(labels))

    def pinned(self) -> "Batch":
        return Batch(self.route, *(tensor.pin_memory() for tensor in self._tensors()))

    def to(self, device: torch.device) -> "Batch":
        unwaited = device.type == "cuda"
        return Batch(self.route, *(tensor.to(device, non_blocking=unwaited) for tensor in self._tensors()))

    def _tensors(self) -> tuple[Tensor, ...]:
        return self.source, self.mask, self.written, self.places, self.labels


def padded(rows: Sequence[np.ndarray], pad: int) -> tuple[Tensor, Tensor]:
    """The rows, padded on the right since BART's positions ignore a mask, and where their real ids are."""
    lengths = np.array([len(row) for row in rows], np.int64)
    real = np.arange(lengths.max(initial=0)) < lengths[:, None]
    ids = np.full(real.shape, pad, np.int64)
    if len(rows):
        ids[real] = np.concatenate(rows)
    return torch.from_numpy(ids), torch.from_numpy(real)
