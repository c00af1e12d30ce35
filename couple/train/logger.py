"""Sends a run's events to metrics.jsonl, the screen, the report and trackers, from the first process."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any

from couple.audit.outline import Outline
from couple.console import say, warn
from couple.distributed.group import ProcessGroup
from couple.reports import page
from couple.reports.history import History
from couple.runs.metrics import Event
from couple.runs.run import Run
from couple.runs.state import TrainState
from couple.spec.schema import Spec
from couple.train.accelerator import Update
from couple.train.display import Display
from couple.train.loader import StepBatch
from couple.train.trackers import Tracker

# Validations may be hours apart, or absent.
_REFRESH_SECONDS = 60


class RunLogger:
    """The log of a run's events."""

    def __init__(self, run: Run, state: TrainState, group: ProcessGroup, display: Display) -> None:
        self._run, self._state, self._group, self.display = run, state, group, display
        self._history = History()
        self._trackers: list[Tracker] = []
        self._refreshed_at, self._report_works = monotonic(), True

    @contextmanager
    def opened(self, spec: Spec, outline: Outline) -> Iterator[None]:
        """Spans all of this start's steps. The run's spec and audit are on the disk by now."""
        with ExitStack() as ending:
            self._group.on_first(lambda: self._open(spec, outline, ending))
            yield

    def _open(self, spec: Spec, outline: Outline, ending: ExitStack) -> None:
        outline.write(self._run)
        past = self._run.metrics.read()
        if self._state.validation_due:
            # A kill may have come between that validation's event and its checkpoint.
            past = [event for event in past if not _is_of_validation(event, self._state.step)]
            self._run.metrics.start_from(past, self._state.step)
        self._history = History(past)
        for name in dict.fromkeys(spec.training.trackers):
            self._trackers.append(Tracker(name, self._run, spec, past))
            ending.callback(self._trackers[-1].close)
        ending.callback(self._last_report)

    def _last_report(self) -> None:
        if page.refresh(self._run, self._history):
            say(f"The report is {self._run.path / page.NAME}.")

    def event(self, kind: str, **facts: Any) -> Event:
        event = {"event": kind, "step": self._state.step, **facts}
        if self._group.is_first:
            self._run.metrics.append(event)
            self._history.add(event)
            for tracker in self._trackers:
                tracker.log(event)
        return event

    def _refresh_report(self) -> None:
        """Rewrites the report. After a failure it waits for the end, so as to warn only once."""
        if self._group.is_first and self._report_works:
            self._report_works = page.refresh(self._run, self._history, training=True)
        self._refreshed_at = monotonic()

    def step(self, batch: StepBatch, update: Update, rate: float) -> None:
        state = self._state
        sums = dict.fromkeys(batch.routes, 0.0)
        for sub_batch in batch.sub_batches:
            sums[sub_batch.route] += update.losses[sub_batch.index]
        event = self.event(
            "step",
            epoch=batch.epoch,
            loss=sum(sums.values()) / batch.tokens,
            lr=rate,
            grad_norm=update.grad_norm,
            grad_magnitude=update.grad_magnitude,
            tokens=state.tokens,
            seconds=state.seconds,
            processes=self._group.size,
            routes={
                str(route): {"loss": sums[route] / count, "tokens": count}
                for route, count in batch.routes.items()
            },
        )
        state.tokens, state.seconds = 0, 0.0
        self.display.step(event)
        if monotonic() - self._refreshed_at > _REFRESH_SECONDS:
            self._refresh_report()

    def skipped(self, update: Update, rows: list[str]) -> None:
        if update.rescaled:
            self.event("skipped", reason="fp16 overflow: the loss scale was halved")
        else:
            self.event("skipped", reason="not finite", rows=rows)
            warn(f"Step {self._state.step} is skipped: its loss or gradient is not finite.")

    def validation(self, result: dict[str, Any], best: bool) -> None:
        self.display.validation(self.event("validation", best=best, **result))
        self._refresh_report()

    def length(self, before: int, now: int, gain: float) -> None:
        self.event("length", before=before, now=now, gain=gain)
        self.display.steps = now
        cause = f"still rose by {gain:.1f}" if now > before else "is perfect"
        say(f"The score {cause}, so the run now has {now} steps, not {before}.")


def _is_of_validation(event: Event, step: int) -> bool:
    return event["step"] == step and (event["event"] == "validation" or "gain" in event)
