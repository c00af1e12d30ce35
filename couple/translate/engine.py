"""Runs a coupled system's networks for a translator."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from couple.decoding.search import Output, Search
from couple.devices.capacity import room_on
from couple.devices.out_of_memory import is_out_of_memory
from couple.kernels import tune_products
from couple.kernels.copies import Copies
from couple.models.batch import padded
from couple.models.framing import Framing
from couple.models.system import System
from couple.models.writer import Sources
from langbins.directions import Route
from langbins.errors import InputError

# Decoding holds one row of logits for each beam.
_CPU_LOGITS = 2**24
_ACCELERATOR_LOGITS = 2**28
# A beam's keys and values, in fp32, for 48 source and 48 target tokens: bytes for each layer and feature.
_CACHE_BYTES = 2 * 4 * 96
_CPU_CACHE_BYTES = 2**31
_CPU_ENCODED_TOKENS = 1024
# Enough for one decoder of NLLB 600M.
_COPIED_BYTES = 10**9
# All but cuDNN's, the default on recent GPUs. It builds a kernel for each shape, and so for each token.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TorchEngine:
    """The engine that decodes with the system's own torch modules."""

    def __init__(self, system: System, copied_bytes: int = _COPIED_BYTES) -> None:
        self.system, self.copies = system, Copies(copied_bytes)
        for net in (net for model in system.models.values() for net in model.networks()):
            tune_products(net)

    def batch_rows(self, framing: Framing, beams: int) -> int:
        """The rows whose logits and cache fit. All processes must agree, so free memory plays no part."""
        device, model = self.system.device, self.system.models[framing.route.decoder]
        vocabulary, width = model.head().weight.shape
        logits, most = (_CPU_LOGITS, 512) if device.type == "cpu" else (_ACCELERATOR_LOGITS, 2048)
        # CUDA refuses a batch that is too large, which is then halved. A CPU and a Mac would swap instead.
        if device.type != "cuda":
            layers = len(set(model.layers()) & set(model.writer.stack.modules()))
            room = _CPU_CACHE_BYTES if device.type == "cpu" else room_on(device) // 4
            most = min(most, room // max(layers * width * _CACHE_BYTES, 1))
        return max(min(logits // vocabulary, most) // beams, 1)

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        """A batch for which the device has no room is halved: that depends on how long the outputs get."""
        try:
            with sdpa_kernel(_ATTENTION), self.system.autocast():
                return self._generate(framing, sources, caps, beams)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        # The halves run outside the handler, whose traceback would hold on to the memory.
        if len(sources) == 1:
            other = "stop other jobs" if self.system.device.type == "cpu" else "--device cpu"
            raise InputError(f"Out of memory in translating one sentence. Use fewer --beams, or {other}.")
        halves = slice(len(sources) // 2), slice(len(sources) // 2, None)
        return [each for half in halves for each in self.generate(framing, sources[half], caps[half], beams)]

    @torch.no_grad()
    def _generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        control, [end] = framing.decoder.control, framing.target.suffix
        writer = self.system.models[framing.route.decoder].writer_for(framing.source_as)

        def encode() -> tuple[Tensor | None, Tensor]:
            ids, mask = (each.to(self.system.device) for each in padded(sources, framing.encoder.control.pad))
            return self._memory(framing.route, ids, mask), mask

        banned, unrepeated = control.banned + framing.forbidden, framing.constraint.unrepeated
        search = Search(beams, end, control.pad, banned, (control.end, *control.other_ends), unrepeated)
        # The encoder runs once for a batch, so it gets the room that is left.
        reader = self.system.reader(framing.route)
        parts = [writer.stack, writer.net.get_output_embeddings(), *([reader.stack] if reader else [])]
        with self.copies.standing_in(parts):
            return writer.generate(Sources(sources, encode), framing.target.prefix, caps, search)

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
