"""A job from start to end: claim the folder, prepare or resume, train, and say how it ended."""

import gc
import shlex
import signal
from contextlib import ExitStack

import torch

from couple.console import say, warn
from couple.data.audit import audit_of
from couple.data.overview import show_overview
from couple.data.preparing import Prepared, prepare
from couple.runs import checkpoint
from couple.runs.folder import Run
from couple.team import Team
from couple.train import memory
from couple.train.accelerator import Accelerator
from couple.train.display import Display
from couple.train.feed import Feed
from couple.train.job import Job, Options
from couple.train.loop import Trainer
from couple.train.optimizer import Optimizer
from couple.train.outlining import outline_of
from couple.train.placing import place, torch_set_for
from couple.train.progress import Progress
from couple.train.records import Records
from couple.train.resuming import Resume, environment
from couple.train.saving import Saver
from couple.train.timetable import Timetable
from couple.train.trackers import require_installed
from couple.train.validation import Validator
from langbins.errors import InputError


def run_job(job: Job, options: Options) -> int | None:
    """Returns the signal that stopped the run, if one did."""
    team = Team.join(options.device)
    # This also turns gradients on, for a caller of `fit` who has them off.
    with torch.inference_mode(False):
        stopped_by = _run(job, options, team)
    if team.device.type != "cpu":
        # Tuned modules refer to themselves, so they would stay on the device while the next model loads.
        gc.collect()
        torch.get_device_module(team.device).empty_cache()
    # A launcher ends all processes once one has exited, and the first may still be closing its records.
    team.gather(None)
    return stopped_by


def _run(job: Job, options: Options, team: Team) -> int | None:
    with ExitStack() as held:

        def claim() -> int | None:
            held.enter_context(job.run.claimed())
            if job.origin and not job.run.steps():
                job.run.adopt(job.origin)
            return job.run.resume_step()

        step = team.on_first(claim)
        if step and not job.run.checkpoint(step).exists():
            raise InputError(
                f"This node cannot see {job.run.path}. Put the run on a disk that all nodes share."
            )
        resume = Resume.of(job.run, step, job.spec) if step else None
        spec = resume.spec if resume else job.spec.model_copy(deep=True)
        require_installed(spec.training.trackers)
        saved = resume.saved(options.locations) if resume else None
        prepared = prepare(spec, options.cache, team, saved, options.locations)
        del saved  # A second copy of the weights.
        with torch_set_for(spec.training, team.device), memory.naming_the_remedy(spec.training):
            trainer = _assemble(job.run, prepared, team, resume)
            with trainer.records.kept(prepared.spec, outline_of(prepared, trainer.timetable.steps)):
                return _train(trainer, job.run, options)


def _assemble(run: Run, prepared: Prepared, team: Team, resume: Resume | None) -> Trainer:
    spec = prepared.spec
    if resume:
        resume.require_same_data(prepared)
    _start_alike(prepared, team, fresh=not resume)
    show_overview(prepared)
    audit = audit_of(prepared)
    audit.warn_or_refuse()
    trained = prepared.ever_trained()
    with memory.naming_the_remedy(None):
        place(prepared.system, spec, team)
    accelerator = Accelerator(spec.training, team, Optimizer(spec, prepared.system, trained))
    progress = accelerator.register("progress", Progress())
    timetable = accelerator.register("timetable", Timetable.of(spec.training, prepared.steps_per_epoch))
    if resume:
        steps = timetable.steps
        accelerator.restore(resume.state, checkpoint.read_tensors(resume.folder / checkpoint.OPTIMIZER))
        resume.set_length(timetable, steps)
    else:
        timetable.warn_of_last_share(spec.training)
    _warn_of_fp16(prepared, accelerator)
    # FSDP also needs the trial to learn its root, before validation calls the layers on their own.
    # Processes may sit on different kinds of device, and must all take the trial or all leave it.
    changed = resume and resume.changed(environment(spec, accelerator))
    if any(team.gather(bool(not resume or spec.training.sharding or changed))):
        memory.try_largest(prepared, accelerator)

    def begin() -> None:
        run.write_spec(spec)
        checkpoint.replace_text(run.audit, audit.model_dump_json(indent=1))
        run.metrics.start_from(run.metrics.read() if resume else [], progress.step)

    team.on_first(begin)
    facts = {"data": prepared.fingerprints(), "environment": environment(spec, accelerator)}
    records = Records(run, progress, team, Display(timetable.steps, progress.step, team.device))
    validator = Validator(prepared, accelerator) if prepared.validation else None
    trainer = Trainer(
        prepared,
        accelerator,
        timetable,
        progress,
        records,
        Saver(run, prepared, accelerator, facts),
        validator,
    )
    if resume and not trainer.is_finished:
        resume.announce(records, facts["environment"], timetable.steps)
        resume.forget_other_scores(prepared, progress)
    return trainer


def _start_alike(prepared: Prepared, team: Team, fresh: bool) -> None:
    """Each process has read the data and drawn the weights for itself, perhaps on another kind of node."""
    views = team.gather(prepared.fingerprints())
    for rank, view in enumerate(views):
        if different := [key for key in views[0] | view if views[0].get(key) != view.get(key)]:
            raise InputError(
                f"Processes 0 and {rank} have different data ({different[0]}). Give all nodes the same files."
            )
    if fresh:
        team.copy_from_first_(prepared.system.stored_tensors().values())


def _train(trainer: Trainer, run: Run, options: Options) -> int | None:
    progress, already, stop_after = trainer.progress, trainer.is_finished, options.stop_after
    stopped_by = None
    if not already and (stop_after is None or progress.step < stop_after):
        _warn_of_idle_processes(trainer)
        stopped_by = trainer.train(stop_after)
    if not trainer.is_finished:
        cause = f" by {signal.Signals(stopped_by).name}" if stopped_by else ""
        say(f"Stopped{cause} after step {progress.step} of {trainer.timetable.steps}, which is saved.")
        usual = f"couple train --continue-training {shlex.quote(str(run.path))}"
        say(f"To go on: {options.how_to_resume or usual}")
        return stopped_by

    # A kill may have come between the last save and its pruning.
    trainer.accelerator.team.on_first(lambda: trainer.saver.prune(progress))
    if average := trainer.saver.average(progress, trainer.validator):
        trainer.records.event("average", **average)
    early = progress.step < trainer.timetable.steps
    how = f": {progress.validations_since_best} validations brought no better score" if early else ""
    say(f"{run.path} {'is already' if already else 'has'} finished, at step {progress.step}{how}.")
    if progress.best_score is not None:
        say(f"The best checkpoint is that of step {progress.best_step} (chrF++ {progress.best_score:.1f}).")
    if already:
        limit = "training.patience" if early else "training.epochs or training.steps"
        say(f"To train on, raise {limit} with --set.")
    return None


def _warn_of_fp16(prepared: Prepared, accelerator: Accelerator) -> None:
    for name, model in prepared.system.models.items():
        if accelerator.precision == "fp16" and model.family.overflows_in_fp16:
            warn(
                f'"{name}" is a T5 model, whose states often overflow in fp16. '
                "Set training.precision to bf16 or fp32."
            )


def _warn_of_idle_processes(trainer: Trainer) -> None:
    team, training = trainer.accelerator.team, trainer.prepared.spec.training
    if team.size == 1:
        return
    count = len(Feed(trainer.prepared, trainer.timetable, team).work(trainer.progress.step + 1).sub_batches)
    if count < team.size:
        key = "sentences_per_sub_batch" if training.sentences_per_sub_batch else "tokens_per_sub_batch"
        warn(
            f"The {team.size} processes outnumber a step's sub-batches ({count}), so some sit idle. "
            f"Lower training.{key}, or raise training.tokens_per_step."
        )
