"""Condenses a run's events as they come, so that a page costs the same after a million steps."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from couple.runs.metrics import Event

Point = tuple[float, float]
_MOST_POINTS = 300
_LATEST_NOTES = 30


class Curve:
    """Means over spans of steps. The span doubles whenever there are too many."""

    def __init__(self) -> None:
        self.last = math.nan
        self._span = 1
        # By span: the count of values, the sum of their steps, and their sum.
        self._sums: dict[int, list[float]] = {}

    def add(self, step: int, value: float | None) -> None:
        if value is None or not math.isfinite(value):
            return
        self.last = value
        self._add(step // self._span, (1, step, value))
        while len(self._sums) > _MOST_POINTS:
            finer, self._sums, self._span = self._sums, {}, self._span * 2
            for index, sums in finer.items():
                self._add(index // 2, sums)

    def points(self, most: int = _MOST_POINTS) -> list[Point]:
        """Evenly picked where there are more than `most`, with the first and the last."""
        sums = list(self._sums.values())
        if len(sums) > most:
            sums = [sums[round(index * (len(sums) - 1) / (most - 1))] for index in range(most)]
        return [(steps / count, total / count) for count, steps, total in sums]

    def __bool__(self) -> bool:
        return bool(self._sums)

    def _add(self, index: int, more: Sequence[float]) -> None:
        sums = self._sums.setdefault(index, [0, 0, 0])
        sums[0] += more[0]
        sums[1] += more[1]
        sums[2] += more[2]


def measures(event: Event) -> dict[str, float | None]:
    """An event's numbers by the name of their curve, which is the same in the page and in trackers."""
    if event["event"] == "step":
        return {
            **{f"train/{key}": event[key] for key in ("loss", "lr", "grad_norm", "epoch")},
            "train/tokens_per_second": event["tokens"] / event["seconds"] if event["seconds"] else None,
            **{f"route_loss/{route}": own["loss"] for route, own in event["routes"].items()},
            **{f"grad_magnitude/{model}": value for model, value in event["grad_magnitude"].items()},
        }
    if event["event"] == "validation":
        directions = event["directions"].items()
        return {
            "valid/chrf": event["score"],
            **{f"valid_chrf/{direction}": own["chrf++"] for direction, own in directions},
            **{f"valid_loss/{direction}": own["loss"] for direction, own in directions},
        }
    return {}


class History:
    """The curves and totals of a run's events."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.curves: dict[str, Curve] = defaultdict(Curve)
        self.step = self.logged_step = self.tokens = self.skipped = self.new_length = 0
        self.seconds = 0.0
        self.best: Event | None = None
        # The latest events that are neither steps nor validations.
        self.notes: list[tuple[int, str]] = []
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        self.step = event["step"]
        for name, value in measures(event).items():
            self.curves[name].add(self.step, value)
        match event["event"]:
            case "step":
                self.logged_step = self.step
                self.tokens += event["tokens"]
                self.seconds += event["seconds"]
            case "validation":
                self.best = event if event["best"] else self.best
            case _:
                self.skipped += event["event"] == "skipped"
                self.new_length = event["now"] if event["event"] == "length" else self.new_length
                self.notes = [*self.notes, (self.step, _told(event))][-_LATEST_NOTES:]

    def group(self, prefix: str) -> dict[str, Curve]:
        """The curves named PREFIX/..., by the rest of their name."""
        start = prefix + "/"
        return {
            name[len(start) :]: own for name, own in self.curves.items() if name.startswith(start) and own
        }


def _told(event: dict[str, Any]) -> str:
    match event:
        case {"event": "resume"}:
            return "Resumed from this step's checkpoint."
        case {"event": "length", "before": before, "now": now} if now < before:
            return f"Ended at a perfect score, after {now:,} of {before:,} steps."
        case {"event": "length", "before": before, "now": now}:
            return f"Made longer, from {before:,} to {now:,} steps."
        case {"event": "change", "changed": changed}:
            listed = "; ".join(f"{key} from {old} to {new}" for key, (old, new) in changed.items())
            return f"Changed: {listed}."
        case {"event": "skipped", "reason": reason}:
            return f"Skipped ({reason})."
        case {"event": "average", "steps": steps, "preferred": preferred}:
            score = f", with chrF++ {event['score']:.1f}" if "score" in event else ""
            verdict = "The average is the one" if preferred else "The best checkpoint stays the one"
            return f"Averaged steps {', '.join(map(str, steps))}{score}. {verdict} to translate with."
    facts = (f"{key}: {value}" for key, value in event.items() if key not in ("event", "step"))
    return "; ".join([event["event"], *facts])
