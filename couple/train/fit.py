"""A job from start to end: claim the folder, prepare or resume, train, and say how it ended."""

import gc
import signal
from contextlib import ExitStack
from dataclasses import replace

import torch

from couple.audit.audit import audit_of
from couple.audit.display import show_overview
from couple.audit.overview import outline_of
from couple.console import quoted, say, warn
from couple.devices.allocator import keeping_few_kernels, return_freed_memory
from couple.distributed.group import ProcessGroup
from couple.distributed.replication import Replicated
from couple.distributed.sharding import parallelism
from couple.distributed.signals import pass_on
from couple.evaluation.tables import below_copying
from couple.prepare.machine_text import keep_machine_text
from couple.prepare.memory import fitted
from couple.prepare.prepared import Prepared, prepare
from couple.runs import checkpoint
from couple.runs.run import Run
from couple.runs.state import TrainState
from couple.spec.schema import RunModel, Training
from couple.train import trial
from couple.train.accelerator import Accelerator
from couple.train.checkpointer import Checkpointer
from couple.train.device import announce, lay_out_weights, place, torch_set_for
from couple.train.display import Display
from couple.train.job import Job, TrainOptions
from couple.train.loader import StepLoader
from couple.train.logger import RunLogger
from couple.train.loop import Trainer
from couple.train.loss_scale import resumed_precision
from couple.train.optimizer import Optimizer
from couple.train.resume import Resume, environment
from couple.train.schedule import Schedule
from couple.train.trackers import require_installed
from couple.train.validation import Validator
from langbins.errors import InputError


def run_job(job: Job, options: TrainOptions) -> bool:
    """Returns whether the run is finished. A signal that stopped it then takes its course."""
    group = ProcessGroup.join(options.device)
    # This also turns gradients on, for a caller of `fit` who has them off.
    with torch.inference_mode(False), keeping_few_kernels():
        finished, stopped_by = _run(job, options, group)
    # Tuned modules refer to themselves, so they would keep their memory while the next model loads.
    gc.collect()
    return_freed_memory()
    if group.device.type != "cpu":
        torch.get_device_module(group.device).empty_cache()
    # A launcher ends all processes once one has exited, and the first may still be closing its records.
    group.gather(None)
    if stopped_by:
        pass_on(stopped_by)
    return finished


def _run(job: Job, options: TrainOptions, group: ProcessGroup) -> tuple[bool, signal.Signals | None]:
    with ExitStack() as held:

        def claim() -> int | None:
            held.enter_context(job.run.claimed())
            if job.origin and not job.run.steps():
                job.run.adopt(job.origin)
            step = job.run.resume_step()
            job.run.restore_spec()
            return step

        step = group.on_first(claim)
        if step and not job.run.checkpoint(step).exists():
            raise InputError(
                f"This node cannot see {job.run.path}. Put the run on a disk that all nodes share."
            )
        resume = Resume.of(job.run, step, job.spec) if step else None
        spec = resume.spec if resume else job.spec
        require_installed(spec.training.trackers)
        saved = resume.saved(options.locations) if resume else None
        prepared = prepare(spec, options.cache, group, saved, options.locations, run=job.run.path)
        del saved  # A second copy of the weights.
        if resume:
            asked, stored = spec.training.precision, resume.stored.training.precision
            kept = resumed_precision(prepared.precision, asked, stored, resume.saved_state, group.device)
            prepared = replace(prepared, precision=kept)
        announce(prepared, chosen=options.device not in (None, "auto"))
        prepared = fitted(prepared, spec.training)
        with torch_set_for(spec.training, group.device), parallelism(spec.training, group) as parallel:
            with trial.naming_the_remedy(prepared):
                trainer = _assemble(job.run, prepared, parallel, resume, spec.training)
            prepared, outline = trainer.prepared, outline_of(prepared, trainer.schedule.steps)
            with (
                trial.naming_the_remedy(prepared),
                trainer.logger.opened(prepared.spec, outline),
                prepared.system.hashing_sources(),
            ):
                stopped_by = _train(trainer, job.run, options)
        return trainer.is_finished, stopped_by


def _assemble(
    run: Run, prepared: Prepared, parallel: Replicated, resume: Resume | None, given: Training
) -> Trainer:
    """Builds the trainer. To fit the memory, it may change any setting that the user has not `given`."""
    spec, group = prepared.spec, parallel.group
    if resume:
        resume.require_same_data(prepared)
    _start_alike(prepared, group, fresh=not resume)
    audit = audit_of(prepared)
    show_overview(audit)
    audit.warn_or_refuse()
    prepared.system.set_trained(prepared.stages[0].trained)
    trial.require_room(prepared, audit.memory)
    with trial.naming_the_remedy(prepared, sub_batches_matter=False):
        lay_out_weights(prepared, parallel)
        place(prepared.system, spec, parallel)
    accelerator = Accelerator(
        spec.training,
        parallel,
        Optimizer(spec, prepared.system, prepared.trained, parallel),
        prepared.precision,
    )
    state = accelerator.register("progress", TrainState())
    schedule = accelerator.register("timetable", Schedule.of(spec.training, prepared.steps_per_epoch))
    if resume:
        resume.restore(accelerator, schedule, state)
    else:
        schedule.warn_of_last_share(spec.training)
        state.validation_due = _starts_as_a_candidate(prepared)
    # FSDP also needs the trial to learn its root, before validation calls the layers on their own.
    # Processes may sit on different kinds of device, and must all take the trial or all leave it.
    changed = resume and resume.changed(environment(spec, accelerator))
    untried = bool(not resume or changed) and trial.needs_trial(group.device, audit.memory)
    if any(group.gather(untried or parallel.slices_weights)):
        prepared = trial.tried(prepared, accelerator, given)
        spec = prepared.spec

    def begin() -> None:
        run.write_spec(spec)
        keep_machine_text(prepared.train, run, replace=not resume)
        checkpoint.replace_text(run.audit, audit.model_dump_json(indent=1))
        run.metrics.start_from(run.metrics.read() if resume else [], state.step)

    group.on_first(begin)
    facts = {"data": prepared.fingerprints(), "environment": environment(spec, accelerator)}
    logger = RunLogger(run, state, group, Display(schedule.steps, state.step, group.device))
    validator = Validator(prepared, accelerator) if prepared.validation else None
    trainer = Trainer(
        prepared,
        accelerator,
        schedule,
        state,
        logger,
        Checkpointer(run, prepared, accelerator, facts),
        validator,
    )
    if resume and not trainer.is_finished:
        resume.announce(logger, facts["environment"], schedule.steps)
        resume.keep_finished_weights(run, state)
        resume.forget_other_scores(prepared, state)
    return trainer


def _starts_as_a_candidate(prepared: Prepared) -> bool:
    """Whether the starting weights may be the best: earlier runs trained them for all that is validated."""
    learners = {name.partition(".")[0] for name in prepared.trained}
    statuses = [prepared.system.router.status(each.direction) for each in prepared.validation]
    return (
        all(isinstance(prepared.spec.models[name].from_, RunModel) for name in learners)
        and bool(statuses)
        and "unavailable" not in statuses
    )


def _start_alike(prepared: Prepared, group: ProcessGroup, fresh: bool) -> None:
    """Checks that all processes have the same data, and gives them the first one's initial weights."""
    views = group.gather(prepared.fingerprints())
    for rank, view in enumerate(views):
        if different := [key for key in views[0] | view if views[0].get(key) != view.get(key)]:
            raise InputError(
                f"Processes 0 and {rank} have different data ({different[0]}). Give all nodes the same files."
            )
    if fresh:
        for model in prepared.system.models.values():
            group.copy_from_first_(tensor.detach() for tensor in model.stored_tensors().values())


def _train(trainer: Trainer, run: Run, options: TrainOptions) -> signal.Signals | None:
    state, already, stop_after = trainer.state, trainer.is_finished, options.stop_after
    stopped_by = None
    if not already and (stop_after is None or state.step < stop_after):
        _warn_of_idle_processes(trainer)
        stopped_by = trainer.train(stop_after)
    if stopped_by or not trainer.is_finished:
        cause = f" by {stopped_by.name}" if stopped_by else ""
        say(f"Stopped{cause} after step {state.step} of {trainer.schedule.steps}, which is saved.")
        usual = f"couple train --continue-training {quoted(run.path)}"
        say(f"To go on: {options.how_to_resume or usual}")
        return stopped_by

    # A kill may have come between the last save and its pruning.
    trainer.accelerator.group.on_first(lambda: trainer.checkpointer.prune(state))
    if averaged := trainer.checkpointer.average(state, trainer.validator):
        trainer.logger.event("average", **averaged)
    early = state.step < trainer.schedule.steps
    how = f": {state.validations_since_best} validations brought no better score" if early else ""
    say(f"{run.path} {'is already' if already else 'has'} finished, at step {state.step}{how}.")
    if state.best_score is not None:
        average = trainer.accelerator.group.is_first and run.average_for(state.step, state.best_step)
        best = f"The best checkpoint is that of step {state.best_step} (chrF++ {state.best_score:.1f})."
        if average and average.steps[-1] < state.step:
            best = f"Nothing beat the average that ended at step {state.best_step}, so that stays in use."
        say(best)
        if state.best_step == 0:
            say("It holds the starting weights: no validation after them scored higher.")
    if state.best_score is not None and trainer.validator and options.gives_verdict:
        for verdict in below_copying("The model", state.best_score, trainer.validator.copy_score()):
            say(verdict, "yellow")
    if already:
        limit = "training.patience" if early else "training.epochs or training.steps"
        if trainer.schedule.added > 0 and not early:
            limit = f"training.epochs above {state.step // trainer.prepared.steps_per_epoch}"
        say(f"To train on, raise {limit} with --set.")
    return None


def _warn_of_idle_processes(trainer: Trainer) -> None:
    group, training = trainer.accelerator.group, trainer.prepared.spec.training
    if group.size == 1:
        return
    count = len(
        StepLoader(trainer.prepared, trainer.schedule, trainer.accelerator.parallel)
        .load(trainer.state.step + 1)
        .sub_batches
    )
    if count < group.size:
        key, _ = training.budget_setting
        warn(
            f"The {group.size} processes outnumber a step's sub-batches ({count}), so some sit idle. "
            f"Lower training.{key}, or raise training.tokens_per_step."
        )
