"""Loss and greedy chrF++ for each validation direction, shared out among the processes."""

import signal
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import ExitStack, nullcontext, suppress
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np
import torch

from couple.decoding.search import Output
from couple.distributed.group import ProcessGroup
from couple.distributed.signals import StopSignals
from couple.evaluation.diagnosis import mismatched_chrf
from couple.evaluation.faithfulness import faithfulness
from couple.evaluation.references import References
from couple.evaluation.scores import chrf
from couple.models.batch import Batch
from couple.models.framing import Framing
from couple.models.system import System
from couple.prepare.prepared import Prepared
from couple.progress import report
from couple.train.accelerator import Accelerator
from couple.translate.engine import TorchEngine
from couple.translate.mending import MENDED
from couple.translate.translator import Decoding, Remarks, Request, Translator
from langbins.directions import Direction, Route
from langbins.plan.bins import Example

_SAMPLES = 3
# A model that gets a larger share of its lines wrong is of no use yet, and mending would triple the time.
_MOST_MENDED = 1 / 3
# The estimate of training's memory does not count these copies, so they are few.
_COPIED_BYTES = 2**28
# Fixed, so that the loss is the same for every word budget.
_BATCH_POSITIONS = 2048


class Interrupted(Exception):
    """A stop signal came during a validation."""

    def __init__(self, number: signal.Signals | None = None) -> None:
        self.number = number


def agreed_signal(signals: StopSignals, group: ProcessGroup) -> signal.Signals | None:
    """A stop signal that any process has had. All must ask together."""
    votes = group.gather([name for name, vote in signals.votes().items() if vote])
    return signals.agreed([name for own in votes for name in own])


class _StoppableEngine(TorchEngine):
    """An engine that gives up between two tokens, and then returns empty outputs, once `stopping` says so."""

    def __init__(self, system: System, stopping: Callable[[], bool]) -> None:
        super().__init__(system, _COPIED_BYTES)
        self._stopping = stopping

    def generate(
        self, framing: Framing, sources: Sequence[np.ndarray], caps: Sequence[int], beams: int
    ) -> list[Output]:
        head = self.system.models[framing.route.decoder].net.get_output_embeddings()
        with suppress(Interrupted), head.register_forward_pre_hook(self._give_up), ExitStack() as after:
            after.callback(self.copies.clear)
            self._give_up()
            return super().generate(framing, sources, caps, beams)
        return [Output([], cut=False) for _ in sources]

    def _give_up(self, *_: object) -> None:
        if self._stopping():
            raise Interrupted


class Validator:
    """Scores the system on the validation sets."""

    def __init__(self, prepared: Prepared, accelerator: Accelerator) -> None:
        self._prepared, self._accelerator, self._system = prepared, accelerator, prepared.system
        # The trainer puts its own in their place.
        self.signals = StopSignals()
        self.progress: Callable[[int, int], None] = partial(report, "Validating")
        engine = _StoppableEngine(self._system, self._is_stopping)
        self._translator = Translator(self._system.router, engine, accelerator.group)
        self._cache = prepared.encoder_cache(validating=True)
        self._done = 0.0

    def __call__(self) -> dict[str, Any]:
        """`score` is the mean chrF++ of the trained directions. A stop signal raises `Interrupted`."""
        by_route: dict[Route, list[References]] = {}
        for references in self._prepared.validation:
            by_route.setdefault(self._prepared.validated_route(references.direction), []).append(references)
        results: dict[Direction, dict[str, Any]] = {each.direction: {} for each in self._prepared.validation}
        self._done = 0.0
        self._system.eval()
        with torch.no_grad(), _uncompiled(self._prepared), self._system.encoding_through(self._cache):
            for route, sets in by_route.items():
                with self._accelerator.parallel.gathered(self._system, route), self._accelerator.autocast():
                    results |= self._score(route, sets)
        self._system.train()
        for route, sets in by_route.items():
            for direction in (each.direction for each in sets):
                if route != self._system.router.route_for(direction):
                    results[direction]["route"] = str(route)
                if self._prepared.outcome.status(direction, route) == "zero-shot":
                    results[direction]["zero_shot"] = True
        return {
            "score": self._mean({direction: result["chrf++"] for direction, result in results.items()}),
            "directions": {str(direction): result for direction, result in results.items()},
        }

    def copy_score(self) -> float:
        """The score of leaving the input as it is."""
        return self._mean(
            {each.direction: chrf(each.sources, each.targets) for each in self._prepared.validation}
        )

    def _mean(self, scores: Mapping[Direction, float]) -> float:
        trained = [score for direction, score in scores.items() if self._prepared.is_trained(direction)]
        return fmean(trained or scores.values())

    def _score(self, route: Route, sets: Sequence[References]) -> dict[Direction, dict[str, Any]]:
        remarks = {each.direction: Remarks() for each in sets}
        outputs = self._translate(route, sets, remarks)
        batches = [(each.direction, batch) for each in sets for batch in self._batches(each, route)]
        losses: dict[Direction, list[tuple[float, int]]] = {each.direction: [] for each in sets}
        sums = self._accelerator.group.map(self._loss, [batch for _, batch in batches])
        for (direction, _), loss in zip(batches, sums, strict=True):
            losses[direction].append(loss)
        self._stop_if_asked()
        return {
            each.direction: _result(
                each, outputs[each.direction], losses[each.direction], remarks[each.direction]
            )
            for each in sets
        }

    def _translate(
        self, route: Route, sets: Sequence[References], remarks: Mapping[Direction, Remarks]
    ) -> dict[Direction, list[str]]:
        """Translates greedily, and mends the unsound lines as `translate` does if they are few enough."""
        outputs = {each.direction: [""] * len(each.sources) for each in sets}

        def decode(wanted: Mapping[Direction, Container[int]], *, mend: bool) -> None:
            requests = [
                Request(
                    [each.sources[number - 1] for number in numbers],
                    framing,
                    remarks[each.direction],
                    numbers,
                )
                for each in sets
                for framing, rows in each.by_framing(self._system.router, route)
                if (numbers := [row + 1 for row in rows if row + 1 in wanted[each.direction]])
            ]
            progress = None if mend else self._advance
            translated = self._translator.run_together(requests, Decoding(beams=1, mend=mend), progress)
            self._stop_if_asked()
            for request, lines in zip(requests, translated, strict=True):
                for number, line in zip(request.numbers, lines, strict=True):
                    outputs[request.framing.direction][number - 1] = line

        decode({direction: range(1, len(lines) + 1) for direction, lines in outputs.items()}, mend=False)
        unsound = {
            direction: {line for kind in MENDED for line in remarks[direction].others[kind]}
            for direction in outputs
        }
        if 0 < sum(map(len, unsound.values())) <= _MOST_MENDED * sum(map(len, outputs.values())):
            for direction, lines in unsound.items():
                remarks[direction].cut = [line for line in remarks[direction].cut if line not in lines]
            decode(unsound, mend=True)
        return outputs

    def _advance(self, rows: float) -> None:
        self._done += rows
        total = sum(len(each.sources) for each in self._prepared.validation)
        self.progress(min(round(self._done), total), total)

    def _is_stopping(self) -> bool:
        return any(self.signals.votes().values())

    def _stop_if_asked(self) -> None:
        """A process that has a signal has left work out, so all must learn of that and stop together."""
        if number := agreed_signal(self.signals, self._accelerator.group):
            raise Interrupted(number)

    def _loss(self, batch: Batch) -> tuple[float, int]:
        if self._is_stopping():
            return 0.0, 0
        loss, tokens = self._system(batch.to(self._accelerator.group.device))
        return float(loss), tokens

    def _batches(self, references: References, route: Route) -> Iterator[Batch]:
        """A pair that the models have no positions for is translated in pieces, and has no loss."""
        examples = []
        for framing, rows in references.by_framing(self._system.router, route):
            read = {row: framing.labelled(references.sources[row]) for row in rows}
            sources = framing.encoder.source.encode([read[row].text for row in rows])
            targets = framing.decoder.target.encode(
                [read[row].target(references.targets[row]) for row in rows]
            )
            examples += [
                Example(
                    framing.source.around(source), framing.target.around(target), len(framing.target.prefix)
                )
                for source, target in zip(sources, targets, strict=True)
                if framing.fits(np.array(len(source)), np.array(len(target)))
            ]
        examples.sort(key=lambda example: -_longest(example))
        while examples:
            size = max(_BATCH_POSITIONS // _longest(examples[0]), 1)
            yield self._system.batch(route, examples[:size])
            examples = examples[size:]


def _result(
    references: References, outputs: list[str], losses: Sequence[tuple[float, int]], remarks: Remarks
) -> dict[str, Any]:
    tokens = sum(count for _, count in losses)
    samples = zip(references.sources[:_SAMPLES], references.targets, outputs, strict=False)
    varieties = {
        name: {
            "rows": len(rows),
            "chrf++": chrf(*([side[row] for row in rows] for side in (outputs, references.targets))),
        }
        for name, rows in references.by_variety().items()
    }
    return {
        "loss": sum(loss for loss, _ in losses) / tokens if tokens else None,
        "chrf++": chrf(outputs, references.targets),
        "copy_chrf++": chrf(references.sources, references.targets),
        "mismatched_chrf++": mismatched_chrf(outputs, references.targets),
        **faithfulness(references.sources, outputs, references.targets),
        "rows": len(outputs),
        **({"varieties": varieties} if varieties else {}),
        "cut": len(set(remarks.cut)),
        "too_long": len(set(remarks.too_long)),
        "samples": [dict(zip(("source", "reference", "output"), sample, strict=True)) for sample in samples],
    }


def _longest(example: Example) -> int:
    return max(len(example.source), len(example.target))


def _uncompiled(prepared: Prepared) -> Any:
    """Turns compilation off, since decoding would compile every layer again, for minutes."""
    return torch.compiler.set_stance("force_eager") if prepared.spec.training.compile else nullcontext()
