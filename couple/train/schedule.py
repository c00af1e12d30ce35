"""What each step is: its stage and its learning rate. Steps count from 1."""

import math
from bisect import bisect_left
from itertools import accumulate

from couple.console import warn
from couple.runs.state import Timetable
from couple.spec.resolved import ResolvedTraining
from couple.spec.schema import Training
from langbins.errors import InputError


class Schedule(Timetable):
    """A timetable, with what follows from it for each step."""

    @staticmethod
    def of(training: ResolvedTraining, steps_per_epoch: int) -> "Schedule":
        steps = training.length(steps_per_epoch)
        lengths = [max(count(stage.share or 0, steps), 1) for stage in training.stages[:-1]]
        if sum(lengths) >= steps:
            raise InputError(
                f"training.stages: The stages before the last take {sum(lengths)} of the run's {steps} "
                "steps. Lower their shares, or train longer."
            )
        return Schedule(steps, count(training.warmup, steps), list(accumulate(lengths)))

    def warn_of_last_share(self, training: Training) -> None:
        share = training.stages[-1].share if training.stages else None
        rest = self.steps - max(self.borders, default=0)
        # Each share was rounded.
        if share and abs(count(share, self.steps) - rest) > len(self.borders):
            warn(f"The last stage's share ({share}) is ignored: it takes the {rest} steps that are left.")

    def stage(self, step: int) -> int:
        return bisect_left(self.borders, step)

    def factor(self, step: int, schedule: str) -> float:
        """The share of the peak rate. It is never 0, so that no step is wasted."""
        if step <= self.warmup:
            return step / self.warmup
        done = (step - self.warmup - 1) / (self.steps - self.warmup)
        match schedule:
            case "linear":
                return 1 - done
            case "cosine":
                return (1 + math.cos(math.pi * done)) / 2
            case "inverse_sqrt":
                return math.sqrt(max(self.warmup, 1) / step)
            case _:
                return 1.0

    def is_due(self, interval: int | float | str, step: int, steps_per_epoch: int) -> bool:
        return step % self._every(interval, steps_per_epoch) == 0 or step == self.steps

    def grow(self, step: int, training: Training, steps_per_epoch: int) -> None:
        """Adds the steps between two validations, if `step` is that of the last but one."""
        every = self._every(training.valid_steps, steps_per_epoch)
        room = (training.max_epochs or 0) * steps_per_epoch - self.steps
        if room > 0 and step < self.steps <= step + every:
            self.steps += min(every, room)
            self.added += min(every, room)

    def end_at(self, step: int) -> None:
        self.steps, self.added = step, self.added + step - self.steps

    def _every(self, interval: int | float | str, steps_per_epoch: int) -> int:
        if isinstance(interval, float):
            # Rounded up, so that the last interval is not one of a step or two.
            return max(math.ceil(round(interval * (self.steps - self.added), 6)), 1)
        return steps_per_epoch if isinstance(interval, str) else interval


def count(count_or_share: int | float, whole: int) -> int:
    return count_or_share if isinstance(count_or_share, int) else round(count_or_share * whole)
