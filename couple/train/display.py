"""What the user sees of a run: tables at the start, then a progress bar or, in a log file, plain lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from time import monotonic

import psutil
import torch
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from couple.console import console, say
from couple.runs.metrics import Event


class Display:
    def __init__(self, steps: int, done: int, device: torch.device) -> None:
        self._steps, self._device = steps, device
        self._first, self._started = done, monotonic()
        self._figures = ""
        self._bar = Progress(
            TextColumn("{task.completed}/{task.total}", table_column=Column(no_wrap=True)),
            BarColumn(bar_width=12),
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=False)),
            console=console(),
            refresh_per_second=2,
            redirect_stdout=False,
            disable=not console().is_terminal,
        )
        self._task = self._bar.add_task("", total=steps, completed=done)

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def advance(self, step: int) -> None:
        self._bar.update(self._task, completed=step, description=f"{self._figures}  {self._time_left(step)}")

    def step(self, event: Event) -> None:
        magnitude = max(event["grad_magnitude"].values(), default=0)
        self._figures = (
            f"loss {event['loss']:.3f}  lr {event['lr']:.2e}  grad {magnitude:.1e}  "
            f"{event['tokens'] / event['seconds']:,.0f} tokens/s  {self._memory() / 2**30:.1f} GB"
        )
        if self._bar.disable:
            step = event["step"]
            say(
                f"step {step}/{self._steps}  epoch {event['epoch']}  {self._figures}  {self._time_left(step)}"
            )

    def validation(self, event: Event) -> None:
        scores = [
            f"{direction} {result['chrf++']:.1f}"
            + (f" (loss {result['loss']:.2f})" if result["loss"] is not None else "")
            + "".join(
                f" [{result[key]} {key.replace('_', ' ')}]" for key in ("cut", "too_long") if result[key]
            )
            for direction, result in event["directions"].items()
        ]
        best = ", the best so far" if event["best"] else ""
        say(
            f"step {event['step']}  validation chrF++ {event['score']:.1f}{best}: {', '.join(scores)}", "cyan"
        )

    def _time_left(self, step: int) -> str:
        seconds = (monotonic() - self._started) / max(step - self._first, 1) * (self._steps - step)
        return f"{timedelta(seconds=round(seconds))} left"

    def _memory(self) -> int:
        if self._device.type == "cuda":
            return torch.cuda.max_memory_allocated(self._device)
        return (
            torch.mps.driver_allocated_memory()
            if self._device.type == "mps"
            else psutil.Process().memory_info().rss
        )
