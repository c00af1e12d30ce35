"""Sends a run's events to metrics.jsonl and to the screen. Only the first process keeps them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from couple.console import warn
from couple.runs.folder import Run
from couple.runs.metrics import Event
from couple.team import Team
from couple.train.accelerator import Update
from couple.train.display import Display
from couple.train.feed import Work
from couple.train.progress import Progress


class Records:
    def __init__(self, run: Run, progress: Progress, team: Team, display: Display) -> None:
        self._run, self._progress, self._team, self.display = run, progress, team, display

    @contextmanager
    def kept(self) -> Iterator[None]:
        """Spans all of this start's events. The run's spec and audit are on the disk by now."""
        yield

    def event(self, kind: str, **facts: Any) -> Event:
        event = {"event": kind, "step": self._progress.step, **facts}
        if self._team.is_first:
            self._run.metrics.append(event)
        return event

    def step(self, work: Work, update: Update, rate: float) -> None:
        progress = self._progress
        sums = dict.fromkeys(work.routes, 0.0)
        for sub_batch in work.sub_batches:
            sums[sub_batch.route] += update.tallies[sub_batch.index]
        event = self.event(
            "step",
            epoch=work.position.epoch + 1,
            loss=sum(sums.values()) / work.tokens,
            lr=rate,
            grad_norm=update.grad_norm,
            grad_magnitude=update.grad_magnitude,
            tokens=progress.tokens,
            seconds=progress.seconds,
            processes=self._team.size,
            routes={
                str(route): {"loss": sums[route] / count, "tokens": count}
                for route, count in work.routes.items()
            },
        )
        progress.tokens, progress.seconds = 0, 0.0
        self.display.step(event)

    def skipped(self, update: Update, rows: list[str]) -> None:
        if update.rescaled:
            self.event("skipped", reason="fp16 overflow: the loss scale was halved")
        else:
            self.event("skipped", reason="not finite", rows=rows)
            warn(f"Step {self._progress.step} is skipped: its loss or gradient is not finite.")

    def validation(self, result: dict[str, Any], best: bool) -> None:
        self.display.validation(self.event("validation", best=best, **result))
