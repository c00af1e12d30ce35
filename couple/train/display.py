"""What the user sees of a run at work: a progress bar or, in a log file, plain lines."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from time import monotonic
from typing import Any

import psutil
import torch
from rich.console import Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from couple.console import console, say
from couple.progress import report
from couple.runs.metrics import Event

# Of more directions than this, a validation names the extremes.
_LISTED_DIRECTIONS = 12
_EXTREMES = 3
# Outputs whose chrF++ is less than this above that against other rows' references say nothing of their rows.
_LEAST_LEAD = 2.0
_REMARKS = {"cut": "outputs cut at the length cap", "too_long": "inputs too long for the model"}


class Display:
    """The terminal's view of a run."""

    def __init__(self, steps: int, done: int, device: torch.device) -> None:
        self.steps, self._device = steps, device
        self._first, self._step, self._started = done, done, monotonic()
        self._epoch = self._figures = self._validating = ""
        self._has_bar = console().is_interactive and not console().quiet

    @contextmanager
    def shown(self) -> Iterator[None]:
        self._started = monotonic()
        live = Live(get_renderable=self._bar, console=console(), refresh_per_second=2, redirect_stdout=False)
        with live if self._has_bar else nullcontext():
            yield

    def advance(self, step: int) -> None:
        self._step = step
        report("Training", step, self.steps)

    def validating(self, rows: int, total: int) -> None:
        self._validating = f"validating: {rows:,} of {total:,} rows" if rows < total else ""
        report("Validating", rows, total)

    def step(self, event: Event) -> None:
        self._step, self._epoch = event["step"], f"epoch {event['epoch']}  "
        magnitude = max(event["grad_magnitude"].values(), default=0)
        self._figures = (
            f"loss {event['loss']:.3f}  lr {event['lr']:.2e}  grad {magnitude:.1e}  "
            f"{event['tokens'] / event['seconds']:,.0f} tokens/s  {self._memory() / 1e9:.1f} GB"
        )
        if not self._has_bar:
            say(f"step {self._step}/{self.steps}  {self._epoch}{self._figures}  {self._time()}")

    def validation(self, event: Event) -> None:
        results, self._validating = event["directions"], ""
        best = ", the best so far" if event["best"] else ""
        say(f"step {event['step']}  validation chrF++ {event['score']:.1f}{best}", "cyan")
        if len(results) <= _LISTED_DIRECTIONS:
            _say_scores("", results)
            for direction, result in results.items():
                for name, own in result.get("varieties", {}).items():
                    say(f"  {direction}, {name}: {own['chrf++']:.1f} on {own['rows']:,} rows")
        else:
            ranked = sorted(results.items(), key=lambda item: -item[1]["chrf++"])
            _say_scores("highest: ", dict(ranked[:_EXTREMES]))
            _say_scores("lowest:  ", dict(ranked[-_EXTREMES:]))
            say(f"  report.html has all {len(results)} directions.")
        for key, remark in _REMARKS.items():
            if counts := [f"{own[key]} in {direction}" for direction, own in results.items() if own[key]]:
                total = f"{sum(own[key] for own in results.values()):,} in {len(counts)} directions"
                say(f"  {remark}: {', '.join(counts) if len(counts) <= _EXTREMES else total}", "yellow")
        if deaf := [direction for direction, own in results.items() if _ignores_source(own)]:
            named = ", ".join(deaf) if len(deaf) <= _EXTREMES else f"{len(deaf)} directions"
            say(
                f"  The outputs of {named} ignore their sources so far: they fit other rows as well.",
                "yellow",
            )

    def _bar(self) -> Group:
        """Draws the progress bar in two lines, since one would not fit 80 columns."""
        top = Table.grid(padding=(0, 2))
        top.add_row(
            Text(f"step {self._step}/{self.steps}", style="bold"),
            ProgressBar(self.steps, self._step, width=28),
            Text(f"{self._epoch}{self._time()}"),
        )
        return Group(top, Text(self._validating or self._figures))

    def _time(self) -> str:
        done, spent = self._step - self._first, monotonic() - self._started
        if self._step == self.steps:
            return f"took {timedelta(seconds=round(spent))}"
        return f"{timedelta(seconds=round(spent / done * (self.steps - self._step)))} left" if done else ""

    def _memory(self) -> int:
        if self._device.type == "cuda":
            return torch.cuda.max_memory_allocated(self._device)
        if self._device.type == "mps":
            return torch.mps.driver_allocated_memory()
        return psutil.Process().memory_info().rss


def _ignores_source(result: dict[str, Any]) -> bool:
    mismatched = result.get("mismatched_chrf++")
    return mismatched is not None and result["chrf++"] < mismatched + _LEAST_LEAD


def _route_note(result: dict[str, Any]) -> str:
    return " zero-shot" if result.get("zero_shot") else f" on {result['route']}" if "route" in result else ""


def _say_scores(label: str, results: dict[str, Any]) -> None:
    scores = [
        f"{direction}{_route_note(own)} {own['chrf++']:.1f}"
        + (f" (loss {own['loss']:.2f})" if own["loss"] is not None else "")
        for direction, own in results.items()
    ]
    # Lines break between directions only.
    joined = "  ".join(score.replace(" ", "\N{NO-BREAK SPACE}") for score in scores)
    for line in textwrap.wrap(label + joined, console().width - 2, break_on_hyphens=False):
        say("  " + line.replace("\N{NO-BREAK SPACE}", " "))
