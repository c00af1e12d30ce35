"""Trains an addition's rounds in turn, and says how long that will take."""

import gc
from collections.abc import Sequence
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from time import monotonic

from couple.adding.rounds import Round, has_begun
from couple.console import say
from couple.distributed.group import ProcessGroup
from couple.progress import Progress, report, reporting_to
from couple.runs.run import Run
from couple.spec.loading import load_spec
from couple.spec.schema import RunModel, Spec
from couple.train.fit import run_job
from couple.train.job import Job, TrainOptions

_TIMED_STEPS = 10


def train_rounds(rounds: Sequence[Round], options: TrainOptions, group: ProcessGroup) -> bool:
    """Returns whether the last is finished. `stop_after` counts the steps of all."""
    runs = [Run(Path(each.folder)) for each in rounds]
    # A round begins only once those before it are finished.
    begun = group.on_first(lambda: [index for index, run in enumerate(runs) if has_begun(run.path)])
    forecast = _Forecast()
    for index in range(max(begun, default=0), len(rounds)):
        done = sum(max(run.steps(), default=0) for run in runs[:index])
        stop_after = options.stop_after and options.stop_after - done
        if stop_after is not None and stop_after < 1 and index not in begun:
            say(f"Stopped after round {index} of {len(rounds)}.\nTo go on: {options.how_to_resume}")
            return False
        if len(rounds) > 1:
            say(f"\nRound {index + 1} of {len(rounds)}: {rounds[index].purpose}.", "bold")
        spec = load_spec(rounds[index].spec)
        if index and index not in begun:
            spec = _with_lower_rates(spec, runs[index - 1], rounds[index].rate_share)
        forecast.begin(rounds[index:])
        with reporting_to(forecast):
            if not run_job(
                Job(spec, runs[index]), replace(options, stop_after=stop_after, gives_verdict=False)
            ):
                return False
        gc.collect()  # Modules refer to themselves.
    return True


def _with_lower_rates(spec: Spec, before: Run, share: float) -> Spec:
    stored, models = before.spec().models, dict(spec.models)
    for name, model in spec.models.items():
        goes_on = isinstance(model.from_, RunModel) and Path(model.from_.run).samefile(before.path)
        if goes_on and (rate := stored[name].lr):
            lower = float(f"{share * rate:.2g}")
            models[name] = model.with_values(lr=lower, relative_lr=stored[name].relative_lr)
    return spec.with_values(models=models)


class _Forecast:
    """A progress callback that times a round's first steps, and says what is left of all rounds."""

    def __init__(self) -> None:
        # The caller's own callback is to hear everything too.
        self._outside = copy_context()
        self._rounds: Sequence[Round] = ()
        self._first: tuple[int, float] | None = None

    def begin(self, rounds: Sequence[Round]) -> None:
        self._rounds, self._first = rounds, None

    def __call__(self, progress: Progress) -> None:
        self._outside.copy().run(report, progress.task, progress.done, progress.total)
        if progress.task != "Training" or not progress.total:
            return
        step, started = self._first = self._first or (progress.done, monotonic())
        if progress.done - step == min(_TIMED_STEPS, max((progress.total - step) // 2, 1)):
            own, *later = self._rounds
            rest = sum(each.training + each.translating for each in later) / max(own.training, 1)
            steps = progress.total - progress.done + rest * progress.total
            seconds = steps * (monotonic() - started) / (progress.done - step)
            say(f"At this speed, expect the command to take {_roughly(seconds)} from now, and validations.")


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return "a minute or less"
    return f"about {seconds / 60:.0f} minutes" if seconds < 5400 else f"about {seconds / 3600:.1f} hours"
