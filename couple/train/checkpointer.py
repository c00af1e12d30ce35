"""Writes checkpoints, and at the end their average."""

import time
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from couple.console import say, warn
from couple.prepare.prepared import Prepared
from couple.runs import checkpoint
from couple.runs.checkpoint import OPTIMIZER, SPEC, STATE, SYSTEM, WEIGHTS
from couple.runs.run import Run
from couple.runs.state import Average, Averaged, SavedState, TrainState
from couple.train.accelerator import Accelerator
from couple.train.validation import Validator
from langbins.atomic import remove_folder
from langbins.errors import InputError
from langbins.plan import DataState


class Checkpointer:
    """Saves, prunes and averages a run's checkpoints. `couple.runs.checkpoint` says what each file holds."""

    def __init__(self, run: Run, prepared: Prepared, accelerator: Accelerator, facts: dict[str, Any]) -> None:
        """`facts` go into every state.json, for a resume to compare."""
        self._run, self._prepared, self._accelerator, self._facts = run, prepared, accelerator, facts
        self._training = prepared.spec.training
        self._saved_at = time.monotonic()

    @property
    def is_overdue(self) -> bool:
        minutes = self._training.save_minutes
        return minutes is not None and time.monotonic() - self._saved_at > 60 * minutes

    def save(self, state: TrainState, position: DataState, scheduled: bool) -> None:
        if scheduled:
            remembered = max(self._training.average, self._training.keep_checkpoints)
            state.scheduled = [*state.scheduled, state.step][-remembered:]
        system = self._system_files()
        weights = self._accelerator.collected(self._prepared.system.stored_tensors().items())
        moments = self._accelerator.collected(self._accelerator.optimizer.state())
        facts = SavedState(
            **self._accelerator.states(), position=asdict(position), **self._facts
        ).model_dump()

        def write() -> None:
            _require_finite(weights | moments, state.step)
            # A checkpoint must never be ahead of the metrics.
            self._run.metrics.sync()
            files = system | {WEIGHTS: weights, STATE: facts, OPTIMIZER: moments}
            checkpoint.write(self._run.checkpoint(state.step), files)
            if state.step:
                self._run.note_saved()
            self.prune(state)

        self._accelerator.group.on_first(write)
        self._saved_at = time.monotonic()

    def prune(self, state: TrainState) -> None:
        count = self._training.average
        for_average = state.scheduled[-count:] if count > 1 else []
        self._run.prune(self._training.keep_checkpoints, [state.best_step, *for_average])

    def average(self, state: TrainState, validator: Validator | None) -> dict[str, Any] | None:
        """Averages the last scheduled checkpoints, unless that is done. It spoils the system's weights."""
        steps = self._accelerator.group.on_first(lambda: self._steps_to_average(state))
        if not steps:
            return None
        weights = self._mean_weights(steps)
        average, validation = Average(steps=steps), {}
        if validator:
            with torch.no_grad():
                for name, parameter in self._accelerator.optimizer.parameters.items():
                    if name in weights:
                        parameter.copy_(self._accelerator.parallel.placed_like(weights[name], parameter))
            validation = validator()
            average.score, average.preferred = (
                validation["score"],
                validation["score"] >= (state.best_score or 0),
            )
        facts = Averaged(average=average, validation=validation).model_dump()

        def write() -> None:
            if average.preferred or not self._keeps_earlier_average(state):
                checkpoint.write(self._run.averaged, self._system_files() | {WEIGHTS: weights, STATE: facts})

        self._accelerator.group.on_first(write)
        verdict = (
            "is now the one to translate with" if average.preferred else "scores below the best checkpoint"
        )
        score = f" (chrF++ {average.score:.1f})" if validator else ""
        say(f"The average of steps {', '.join(map(str, steps))}{score} {verdict}.")
        return average.model_dump(exclude_none=True)

    def _steps_to_average(self, state: TrainState) -> list[int]:
        if not (self._run.checkpoint(state.step) / OPTIMIZER).exists():
            return []  # A slim run stays as it is.
        wanted = sorted({*state.scheduled, state.step})[-self._training.average :]
        if self._training.average == 1:
            if not self._keeps_earlier_average(state):
                remove_folder(self._run.averaged)
            return []
        steps = [
            step for step in wanted if not checkpoint.damage(self._run.checkpoint(step), skip=[OPTIMIZER])
        ]
        if len(steps) < self._training.average and not state.is_perfect:
            warn(
                f"training.average is {self._training.average}, but the run has only {len(steps)} of the "
                "checkpoints that it takes. They are those of training.save_steps."
            )
        return [] if len(steps) < 2 or self._is_averaged(steps, state) else steps

    def _keeps_earlier_average(self, state: TrainState) -> bool:
        """True if the run was made longer, and nothing has beaten the average that it had ended with."""
        return state.best_step != state.step and self._run.average_for(state.best_step) is not None

    def _is_averaged(self, steps: list[int], state: TrainState) -> bool:
        """True if the average is both saved and logged. A kill may have come between the two."""
        logged = [event["steps"] for event in self._run.metrics.read() if event["event"] == "average"]
        if logged[-1:] != [steps] or checkpoint.damage(self._run.averaged):
            return False
        found = Averaged.read(self._run.averaged)
        return bool(found and found.average.steps == steps) or self._keeps_earlier_average(state)

    def _mean_weights(self, steps: list[int]) -> dict[str, Tensor]:
        """A tensor that an early checkpoint does not hold yet is averaged over those that do."""
        saved = [checkpoint.read_tensors(self._run.checkpoint(step) / WEIGHTS) for step in steps]
        # The files are mapped, so only one tensor at a time takes more memory than its mean.
        return {
            name: _mean([own[name] for own in saved if name in own])
            for name in dict.fromkeys(name for own in saved for name in own)
        }

    def _system_files(self) -> dict[str, Any]:
        manifest = self._prepared.system.stored_manifest()
        return {SYSTEM: manifest.model_dump(mode="json"), SPEC: self._prepared.spec.as_json()}


def _mean(tensors: list[Tensor]) -> Tensor:
    """In double precision, the mean of a frozen tensor is that very tensor."""
    total = torch.zeros_like(tensors[0], dtype=torch.float64)
    for tensor in tensors:
        total += tensor
    return total.div_(len(tensors)).float()


def _require_finite(tensors: dict[str, Tensor], step: int) -> None:
    for name, tensor in tensors.items():
        # The extremes show a NaN too, and take no temporary of the tensor's size.
        if not torch.stack(tensor.aminmax()).isfinite().all():
            raise InputError(
                f"At step {step}, {name} is no longer finite, so nothing was saved. "
                "Train into a new --output with a lower training.lr."
            )
