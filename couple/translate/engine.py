"""Runs a coupled system's networks for a translator."""

from collections.abc import Sequence

import numpy as np
import torch

from couple.models.batch import padded
from couple.models.fast import tune_products
from couple.models.framing import Framing
from couple.models.system import System
from couple.translate.decoding import Output, Search, continue_prompts, decode

# Decoding holds one row of logits for each beam.
_CPU_LOGITS = 2**24
_ACCELERATOR_LOGITS = 2**28


class TorchEngine:
    def __init__(self, system: System) -> None:
        self.system = system
        for model in system.models.values():
            tune_products(model.net)

    def batch_rows(self, framing: Framing, beams: int) -> int:
        on_cpu = self.system.device.type == "cpu"
        vocabulary = self.system.models[framing.route.decoder].net.get_output_embeddings().weight.shape[0]
        fitting = (_CPU_LOGITS if on_cpu else _ACCELERATOR_LOGITS) // vocabulary
        return max(min(fitting, 512 if on_cpu else 2048) // beams, 1)

    @torch.no_grad()
    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        signals, net = framing.decoder.signals, self.system.models[framing.route.decoder].net
        search = Search(beams, signals.end, signals.pad, signals.banned)
        if signals.decoder_only:
            return continue_prompts(
                net, [[*source.tolist(), *framing.target.prefix] for source in sources], caps, search
            )
        ids, mask = (tensor.to(self.system.device) for tensor in padded(sources, framing.encoder.signals.pad))
        return decode(
            net, self.system.memory(framing.route, ids, mask), mask, framing.target.prefix, caps, search
        )
