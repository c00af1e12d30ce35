"""Runs a coupled system's networks for a translator."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import torch
from torch import Tensor, nn

from couple.decoding.search import Output, Search
from couple.kernels import tune_products
from couple.models.batch import padded
from couple.models.framing import Framing
from couple.models.system import System
from langbins.directions import Route
from langbins.errors import InputError

# Decoding holds one row of logits for each beam.
_CPU_LOGITS = 2**24
_ACCELERATOR_LOGITS = 2**28
_CPU_ENCODED_TOKENS = 1024


class TorchEngine:
    """The engine that decodes with the system's own torch modules."""

    def __init__(self, system: System) -> None:
        self.system = system
        for net in (net for model in system.models.values() for net in model.networks()):
            tune_products(net)

    def batch_rows(self, framing: Framing, beams: int) -> int:
        on_cpu = self.system.device.type == "cpu"
        vocabulary = self.system.models[framing.route.decoder].net.get_output_embeddings().weight.shape[0]
        fitting = (_CPU_LOGITS if on_cpu else _ACCELERATOR_LOGITS) // vocabulary
        return max(min(fitting, 512 if on_cpu else 2048) // beams, 1)

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        """A batch for which a GPU has no room is halved: that depends on how long the outputs get."""
        # The halves run outside the handler, whose traceback would hold on to the memory.
        with suppress(torch.OutOfMemoryError), self.system.autocast():
            return self._generate(framing, sources, caps, beams)
        if len(sources) == 1:
            raise InputError("Out of memory in translating one sentence. Use fewer --beams, or --device cpu.")
        halves = slice(len(sources) // 2), slice(len(sources) // 2, None)
        return [each for half in halves for each in self.generate(framing, sources[half], caps[half], beams)]

    @torch.no_grad()
    def _generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        control, decoder = framing.decoder.control, self.system.models[framing.route.decoder]

        def encode() -> tuple[Tensor | None, Tensor]:
            ids, mask = (each.to(self.system.device) for each in padded(sources, framing.encoder.control.pad))
            return self._memory(framing.route, ids, mask), mask

        search = Search(beams, control.end, control.pad, control.banned, control.other_ends)
        return decoder.family.generate(decoder.net, sources, encode, framing.target.prefix, caps, search)

    def _memory(self, route: Route, ids: Tensor, mask: Tensor) -> Tensor | None:
        """A CPU pays for padding, so it encodes a few rows at a time, each part at its own length."""
        if not ids.is_cpu or ids.numel() <= _CPU_ENCODED_TOKENS:
            return self.system.memory(route, ids, mask)
        rows, parts = max(_CPU_ENCODED_TOKENS // ids.shape[1], 1), []
        for own, real in zip(ids.split(rows), mask.split(rows), strict=True):
            length = int(real.sum(1).max())
            states = self.system.memory(route, own[:, :length], real[:, :length])
            assert states is not None
            parts.append(nn.functional.pad(states, (0, 0, 0, ids.shape[1] - length)))
        return torch.cat(parts)
