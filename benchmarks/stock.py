"""The baseline for translation speed: a run's own network under transformers' `generate`."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import torch
from transformers.modeling_outputs import BaseModelOutput

from couple.decoding.outputs import length_cap
from couple.models.batch import padded
from couple.models.framing import Framing
from couple.models.restore import restore
from couple.models.system import System
from couple.runs.artifact import Artifact
from langbins.directions import Direction
from langbins.store.cleaning import normalise

BATCH_ROWS = 32


@dataclass(frozen=True)
class Stock:
    """Of couple it uses only a text's tags, the length cap, and the way from an encoder to a decoder."""

    system: System
    framing: Framing

    @staticmethod
    def of(run: Path, direction: Direction, device: str = "cpu") -> "Stock":
        system = restore(Artifact.named(run).state()).to(device)
        return Stock(system, system.router.framing(direction, system.router.available_route(direction)))

    def translate(self, lines: Sequence[str], beams: int) -> list[str]:
        """In batches of 32, sorted by length."""
        texts = self.framing.encoder.tokenizer([normalise(line) for line in lines], add_special_tokens=False)[
            "input_ids"
        ]
        order, outputs = sorted(range(len(texts)), key=lambda row: -len(texts[row])), {}
        for start in range(0, len(order), BATCH_ROWS):
            rows = order[start : start + BATCH_ROWS]
            outputs |= zip(rows, self._batch([texts[row] for row in rows], beams), strict=True)
        return [outputs[row] for row in range(len(texts))]

    @torch.inference_mode()
    def _batch(self, texts: list[list[int]], beams: int) -> list[str]:
        framing, system, prefix = self.framing, self.system, self.framing.target.prefix
        sources = padded([framing.source.around(ids) for ids in texts], framing.encoder.control.pad)
        ids, mask = (each.to(system.device) for each in sources)
        written = system.models[framing.route.decoder].net.generate(
            encoder_outputs=BaseModelOutput(last_hidden_state=system.memory(framing.route, ids, mask)),
            attention_mask=mask,
            decoder_input_ids=torch.tensor([prefix] * len(texts), device=system.device),
            # A `new` decoder starts from its tag, before which `generate` would put a start token.
            decoder_start_token_id=prefix[0],
            suppress_tokens=list(framing.decoder.control.banned) or None,
            renormalize_logits=True,
            num_beams=beams,
            max_new_tokens=length_cap(len(texts[0]), system.router.stretch(framing)),
        )
        outputs = framing.decoder.tokenizer.batch_decode(written[:, len(prefix) :], skip_special_tokens=True)
        return [normalise(output) for output in outputs]


@dataclass(frozen=True)
class Timed:
    """The seconds of each round, and the last round's output."""

    seconds: list[float]
    lines: list[str]

    def speedup(self, baseline: "Timed") -> float:
        """The median of the rounds' ratios."""
        return median(theirs / ours for ours, theirs in zip(self.seconds, baseline.seconds, strict=True))

    def identical(self, baseline: "Timed") -> float:
        return sum(a == b for a, b in zip(self.lines, baseline.lines, strict=True)) / len(self.lines)


def alternate(
    arms: Mapping[str, Callable[[], list[str]]], rounds: int, clock: Callable[[], float] = time.perf_counter
) -> dict[str, Timed]:
    """Runs the arms in turn, so that a change in the machine's load meets them all."""
    seconds: dict[str, list[float]] = {name: [] for name in arms}
    lines = {}
    for _ in range(rounds):
        for name, work in arms.items():
            start = clock()
            lines[name] = work()
            seconds[name].append(clock() - start)
    return {name: Timed(seconds[name], lines[name]) for name in arms}
