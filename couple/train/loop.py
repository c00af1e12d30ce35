"""The training loop. It knows no model family: a sub-batch goes in, a summed loss comes out."""

import math
import signal
import time
from contextlib import closing
from dataclasses import dataclass, field

import torch

from couple.distributed.signals import StopSignals
from couple.prepare.prepared import Prepared
from couple.runs.state import TrainState
from couple.spec import defaults
from couple.train.accelerator import Accelerator, Update
from couple.train.checkpointer import Checkpointer
from couple.train.loader import StepBatch, StepLoader
from couple.train.logger import RunLogger
from couple.train.schedule import Schedule
from couple.train.validation import Interrupted, Validator, agreed_signal
from langbins.directions import Route
from langbins.errors import InputError

_MOST_FAILURES = 5
_NAMED_ROWS = 8
# A model may get fewer validation rows right and still have much to learn.
_CONVINCING_ROWS = 100
_OVERDUE = "save overdue"


@dataclass
class Trainer:
    """The loop of a run: load, step, validate, save."""

    prepared: Prepared
    accelerator: Accelerator
    schedule: Schedule
    state: TrainState
    logger: RunLogger
    checkpointer: Checkpointer
    validator: Validator | None
    _signals: StopSignals = field(default_factory=StopSignals)
    _stage: int | None = None
    _used: dict[Route, list[str]] = field(default_factory=dict)

    @property
    def is_finished(self) -> bool:
        return self.state.is_finished(self.schedule, self.prepared.spec.training.patience)

    def train(self, stop_after: int | None) -> signal.Signals | None:
        """Goes on until the run is finished or told to stop. Returns the signal, if one stopped it."""
        state, training = self.state, self.prepared.spec.training
        loader = StepLoader(self.prepared, self.schedule, self.accelerator.parallel)
        with (
            self.prepared.system.encoding_through(loader.encoder_cache(state.step)),
            self._signals.listening(),
            self.logger.display.shown(),
            closing(loader.after(state.step)) as batches,
        ):
            if state.validation_due:
                stopped_by = self._validate()
                self._save(scheduled=False)
                if stopped_by or self.is_finished:
                    return stopped_by or agreed_signal(self._signals, self.accelerator.group)
            started = time.perf_counter()
            for batch in batches:
                update = self._step(batch, started)
                state.validation_due = bool(self.validator) and self._is_due(training.valid_steps, batch)
                scheduled = self._is_due(training.save_steps, batch)
                stopped_by = self._signals.agreed(update.votes) or self._validate()
                stopping = self.is_finished or stopped_by or state.step == stop_after
                if scheduled or stopping or state.best_step == state.step or _OVERDUE in update.votes:
                    self._save(scheduled)
                if stopping:
                    # One that came during the save must not be lost: the caller may have more to do.
                    return stopped_by or agreed_signal(self._signals, self.accelerator.group)
                started = time.perf_counter()
        return None

    def _step(self, batch: StepBatch, started: float) -> Update:
        training, accelerator, state = self.prepared.spec.training, self.accelerator, self.state
        used = self._parameters_for(batch)
        losses = torch.zeros(len(batch.sub_batches), device=accelerator.group.device)
        for each in batch.passes:
            accelerator.seed(each.seed)
            share = each.weight / batch.tokens
            loss = accelerator.learn_from(self.prepared.system, each.batch, training.label_smoothing, share)
            losses[each.index] += loss * each.weight
        rate = self.prepared.stages[batch.stage].lr * self.schedule.factor(batch.step, training.schedule)
        logged = batch.step == 1 or self._is_due(training.log_steps, batch)
        votes = {_OVERDUE: self.checkpointer.is_overdue, **self._signals.votes()}
        update = accelerator.step(used, rate, losses, votes, measure=logged)

        state.step = batch.step
        state.tokens += batch.tokens
        state.seconds += time.perf_counter() - started
        if logged:
            self.logger.step(batch, update, rate)
        self.logger.display.advance(batch.step)
        self._watch_for_failure(batch, update)
        return update

    def _validate(self) -> signal.Signals | None:
        """Validates if that is due. Returns the signal that cut it short, after which it stays due."""
        state, validator = self.state, self.validator
        if not (validator and state.validation_due):
            return None
        validator.signals, validator.progress = self._signals, self.logger.display.validating
        try:
            result = validator()
        except Interrupted as interruption:
            return interruption.number
        finally:
            validator.signals = StopSignals()
        state.validation_due = False
        gain = 0.0 if state.best_score is None else result["score"] - state.best_score
        was_perfect = state.is_perfect
        in_last_stage = self.schedule.stage(state.step) == len(self.schedule.borders)
        self.logger.validation(result, state.note_score(result["score"], in_last_stage))
        self._fit_length(gain, became_perfect=state.is_perfect and not was_perfect and in_last_stage)
        return None

    def _fit_length(self, gain: float, became_perfect: bool) -> None:
        """Ends the run at a score that nothing can beat, and makes it longer while the score rises."""
        schedule, step, before = self.schedule, self.state.step, self.schedule.steps
        rows = sum(len(each.sources) for each in self.prepared.validation)
        # A count of steps is meant exactly, and weights that start perfect have yet to learn the new data.
        may_end = schedule.ends_when_perfect and step and not self.prepared.spec.training.steps
        if became_perfect and may_end and rows >= _CONVINCING_ROWS:
            schedule.end_at(step)
        elif gain >= defaults.WORTHWHILE_GAIN:
            schedule.grow(step, self.prepared.spec.training, self.prepared.steps_per_epoch)
        if schedule.steps != before:
            self.logger.length(before, schedule.steps, gain)

    def _save(self, scheduled: bool) -> None:
        step = self.state.step
        if self.is_finished and not self.validator:
            self.state.best_step = None  # With no score to go by, the latest finished weights are the best.
        self.checkpointer.save(
            self.state, self.prepared.plans[self.schedule.stage(step)].state_at(step), scheduled
        )

    def _is_due(self, interval: int | float | str, batch: StepBatch) -> bool:
        return self.schedule.is_due(interval, batch.step, self.prepared.steps_per_epoch)

    def _parameters_for(self, batch: StepBatch) -> list[str]:
        """The parameters that the step's routes train. Checkpoints note a route's first step in a stage."""
        system, stage = self.prepared.system, self.prepared.stages[batch.stage]
        if batch.stage != self._stage:
            system.set_trained(stage.trained)
            self._stage, self._used = batch.stage, {}
        for route in batch.routes:
            if route not in self._used:
                self._used[route] = system.parameters_on(route, stage.trained)
                system.note_changed(self._used[route])
                for bin_ in stage.plan.bins:
                    if bin_.route == route:
                        system.router.learn(bin_.direction, route, stage.learners)
        return list(dict.fromkeys(name for route in batch.routes for name in self._used[route]))

    def _watch_for_failure(self, batch: StepBatch, update: Update) -> None:
        if update.finite:
            self.state.failures = 0
            return
        guilty = [
            sub_batch for sub_batch in batch.sub_batches if not math.isfinite(update.losses[sub_batch.index])
        ]
        rows = [place for sub_batch in guilty or batch.sub_batches for place in sub_batch.places()]
        self.logger.skipped(update, rows)
        self.state.failures += not update.rescaled
        if self.state.failures >= _MOST_FAILURES:
            more = f"; and {len(rows) - _NAMED_ROWS} more in metrics.jsonl" if len(rows) > _NAMED_ROWS else ""
            raise InputError(
                f"The loss or gradient was not finite in {self.state.failures} steps in a row, up to step "
                f"{batch.step}. Its rows: {'; '.join(rows[:_NAMED_ROWS])}{more}. Check them, go on with "
                "training.precision bf16 or fp32, or train into a new --output with a lower training.lr."
            )
