"""A run's folder: who may write to it, and which checkpoint serves which purpose."""

import re
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from couple.console import warn
from couple.runs import checkpoint
from couple.runs.checkpoint import CHECKSUMS, OPTIMIZER, SPEC, WEIGHTS
from couple.runs.inputs import INPUTS, LAST_SPEC, VALID, is_written, round_folders
from couple.runs.metrics import Metrics
from couple.runs.migrations import load_stored_spec
from couple.runs.moved import with_moved_paths
from couple.runs.state import Average, Averaged, SavedState
from couple.spec.schema import Spec
from langbins.atomic import PARTIAL, remove_folder, whole_folder
from langbins.errors import InputError

_LOCK = ".lock"
# It is there once a checkpoint was saved, so that a run which has lost them all does not start over.
_SAVED = ".saved"
# The workers of a launcher that was just killed take a moment to notice.
_LOCK_SECONDS = 2
_RECORDS = (
    SPEC,
    _LOCK,
    _SAVED,
    "metrics.jsonl",
    "audit.json",
    "outline.json",
    "report.html",
    "checkpoints",
    "averaged",
    "machine-text",
    "evaluations",
    "tensorboard",
    "wandb",
)


@dataclass(frozen=True)
class Run:
    """The folder that training writes, whether it exists yet or not."""

    path: Path

    @property
    def metrics(self) -> Metrics:
        return Metrics(self.path / "metrics.jsonl")

    @property
    def audit(self) -> Path:
        return self.path / "audit.json"

    @property
    def averaged(self) -> Path:
        return self.path / "averaged"

    @property
    def machine_text(self) -> Path:
        return self.path / "machine-text"

    def exists(self) -> bool:
        """True for a run. A user's spec may be called coupling.json too, but has no records beside it."""
        if any((self.checkpoint(step) / CHECKSUMS).exists() for step in self.steps()):
            return True
        try:
            is_stored = "format_version" in checkpoint.read_json(self.path / SPEC)
        except (OSError, ValueError, TypeError):
            return False
        records = self.audit, self.metrics.path, self.path / _LOCK, self.path / "checkpoints"
        return is_stored and any(path.exists() for path in records)

    def spec(self, settings: Sequence[str] = (), source: Path | None = None) -> Spec:
        """The run's spec or a checkpoint's, with the paths of what has moved along with the run."""
        spec = load_stored_spec((source or self._spec_folder()) / SPEC, settings)
        return with_moved_paths(spec, self.path)

    def _spec_folder(self) -> Path:
        """The run's folder or, if its coupling.json is damaged, the newest checkpoint with a whole copy."""
        try:
            load_stored_spec(self.path / SPEC)
        except InputError:
            for folder in map(self.checkpoint, self.steps()):
                if not checkpoint.damage(folder, skip=[WEIGHTS, OPTIMIZER]):
                    return folder
        return self.path

    def restore_spec(self) -> None:
        if (folder := self._spec_folder()) != self.path:
            with suppress(FileNotFoundError):
                (self.path / SPEC).replace(self.path / f"damaged-{SPEC}")
            self.write_spec(load_stored_spec(folder / SPEC))
            warn(f"{self.path / SPEC} was damaged or missing, and is restored from {folder.name}.")

    def write_spec(self, spec: Spec) -> None:
        checkpoint.replace_text(self.path / SPEC, checkpoint.as_text(spec.as_json()))

    def checkpoint(self, step: int) -> Path:
        return self.path / "checkpoints" / f"step-{step:07d}"

    def steps(self) -> list[int]:
        """The steps that have a checkpoint, newest first."""
        names = (re.fullmatch(r"step-(\d+)", path.name) for path in self.path.glob("checkpoints/step-*"))
        return sorted((int(match[1]) for match in names if match), reverse=True)

    def note_saved(self) -> None:
        if not (self.path / _SAVED).exists():
            checkpoint.replace_text(self.path / _SAVED, "")

    def is_finished_at(self, step: int) -> bool:
        """True if the run ended with this checkpoint, under the settings that it then had."""
        state, spec = SavedState.read(self.checkpoint(step)), load_stored_spec(self.checkpoint(step) / SPEC)
        return state.progress.is_finished(state.timetable, spec.training.patience)

    def resume_step(self) -> int | None:
        """The step of the newest checkpoint that serves, or None for a run that never saved one.

        Newer ones are set aside, to be saved again. A finished run needs no optimizer.
        """
        problems: dict[Path, str] = {}
        # Step 0 holds the weights that a run starts from, which a start makes again.
        for step in filter(None, self.steps()):
            folder = self.checkpoint(step)
            is_slim = not (folder / OPTIMIZER).exists()
            problem = checkpoint.damage(folder, skip=[OPTIMIZER] * is_slim)
            if not problem and is_slim and not self.is_finished_at(step):
                problem = f"{OPTIMIZER} is missing"
            if not problem:
                self._set_aside(problems)
                return step
            problems[folder] = problem
        if problems or self._has_saved():
            found = "; ".join(f"in {folder.name}, {problem}" for folder, problem in problems.items())
            raise InputError(
                f"{self.path} has no checkpoint left to go on from ({found or 'they were deleted'}). "
                "Put them back from a copy or, to train from step 1, use a new --output. Nothing was changed."
            )
        return None

    def _has_saved(self) -> bool:
        """True if a checkpoint was ever saved. Where the mark is missing, a validation shows it."""
        if (self.path / _SAVED).exists():
            return True
        events = [event for event in self.metrics.read() if event["step"]]
        saved = (event["step"] for event in events if event["event"] in ("validation", "resume"))
        return bool(events) and next(saved, events[-1]["step"]) < events[-1]["step"]

    def _set_aside(self, problems: Mapping[Path, str]) -> None:
        for folder, problem in problems.items():
            aside = folder.with_name(f"damaged-{folder.name}")
            remove_folder(aside)
            folder.rename(aside)
            warn(f"The checkpoint {folder.name} is damaged ({problem}). It is skipped, and kept as {aside}.")

    def best(self) -> Path:
        """The checkpoint to translate with: the best where there is one, else the newest."""
        preferred = (folder for step in self.steps() for folder in self._preferred_at(step))
        if found := next(filter(_usable, preferred), None):
            return found
        raise InputError(f"{self.path} has no whole checkpoint yet. Train on, or lower training.save_steps.")

    def _preferred_at(self, step: int) -> Iterator[Path]:
        """Yields the candidates as of this step, best first, without reading their weights."""
        if not _usable(self.checkpoint(step), WEIGHTS):
            return
        best = SavedState.read(self.checkpoint(step)).progress.best_step
        if self.average_for(step, best):
            yield self.averaged
        yield from map(self.checkpoint, dict.fromkeys([step if best is None else best, step]))

    def average_for(self, *steps: int | None) -> Average | None:
        """The run's average, if it stands in for the checkpoint of one of these steps."""
        found = self.averaged.exists() and _usable(self.averaged, WEIGHTS) and Averaged.read(self.averaged)
        return (
            found.average if found and found.average.preferred and found.average.steps[-1] in steps else None
        )

    def prune(self, keep: int, protected: Collection[int | None]) -> None:
        for step in self.steps()[keep:]:
            if step not in protected:
                # Windows refuses while any program has one of its files open. The next pruning gets it.
                with suppress(PermissionError):
                    remove_folder(self.checkpoint(step))

    def slim(self) -> None:
        """Deletes all that only training on would need: the optimizer, and the checkpoints not in use."""
        steps = self.steps()
        if not steps or not _usable(self.checkpoint(steps[0])) or not self.is_finished_at(steps[0]):
            raise InputError(
                f"{self.path} is not finished, and could not go on once it is slim. Finish it, or keep just "
                "its best weights with `couple export`."
            )
        best = self.best()
        self.prune(1, [step for step in steps if self.checkpoint(step) == best])
        for step in self.steps():
            (self.checkpoint(step) / OPTIMIZER).unlink(missing_ok=True)
        if best != self.averaged:
            remove_folder(self.averaged)
        for earlier_round in map(Run, round_folders(self.path)):
            if earlier_round.exists():
                earlier_round.slim()

    def descends_from(self, source: Path) -> bool:
        """Whether this run went on from that checkpoint: it has the same past, and resumed just there."""
        step = SavedState.read(source).progress.step
        own, theirs = (
            [event for event in run.metrics.read() if event["step"] <= step]
            for run in (self, Run(source.absolute().parent.parent))
        )
        resumed = self.steps()[:1] in ([], [step]) or {"event": "resume", "step": step} in own
        past = [[event for event in events if event["event"] == "step"] for events in (own, theirs)]
        # A kill may have come before the past was copied.
        return (resumed and past[0] == past[1]) or not (self.steps() or self.metrics.path.exists())

    def adopt(self, source: Path) -> None:
        """Starts this run from another's checkpoint, with the metrics and the best checkpoint up to there."""
        if problem := checkpoint.damage(source):
            raise InputError(f"The checkpoint {source} is damaged ({problem}). Go on from another.")
        progress = SavedState.read(source).progress
        origin = Run(source.absolute().parent.parent)
        self.write_spec(origin.spec(source=source))
        self.metrics.start_from(origin.metrics.read(), progress.step)
        earlier = {progress.best_step, *progress.scheduled} & set(origin.steps()) - {progress.step}
        copies = {step: origin.checkpoint(step) for step in earlier if step is not None} | {
            progress.step: source
        }
        kept = [
            origin.machine_text,
            *[origin.averaged] * bool(origin.average_for(progress.step, progress.best_step)),
        ]
        try:
            for folder in filter(Path.exists, kept):
                with whole_folder(self.path / folder.name) as partial:
                    _copy_files(folder, partial)
            with whole_folder(self.path / "checkpoints") as partial:
                for step, folder in copies.items():
                    _copy_files(folder, partial / self.checkpoint(step).name)
        except OSError as error:
            raise checkpoint.unwritable(self.path, error) from None
        self.note_saved()

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Holds the right to write here. The system drops the lock with the process, however that ends."""
        self.require_free()
        lock = self._locked()
        try:
            self._finish_replacing()
            for leftover in [*self.path.glob(f"{PARTIAL}*"), *self.path.glob(f"checkpoints/{PARTIAL}*")]:
                shutil.rmtree(leftover, ignore_errors=True) if leftover.is_dir() else leftover.unlink()
            yield
        finally:
            if not self.exists():
                with suppress(OSError):
                    (self.path / _LOCK).unlink()
                    self.path.rmdir()
            lock.release()

    def _finish_replacing(self) -> None:
        """Names a checkpoint that was being saved a second time when a kill came, and so has no name."""
        for partial in self.path.glob(f"checkpoints/{PARTIAL}step-*"):
            if not checkpoint.damage(partial):
                folder = self.checkpoint(SavedState.read(partial).progress.step)
                if partial.name == PARTIAL + folder.name and not folder.exists():
                    partial.rename(folder)

    def _locked(self) -> BaseFileLock:
        path = self.path / _LOCK
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            (lock := FileLock(path)).acquire(timeout=_LOCK_SECONDS)
        except Timeout:
            message = f"Another trainer is at work in {self.path}. Stop it, or use another --output."
            # Without flock, filelock writes its holder's name into the file, which then outlives a kill.
            if path.is_file() and path.stat().st_size:
                message += f" If it was killed, delete {path}: this file system has no flock."
            raise InputError(message) from None
        except NotImplementedError:
            raise InputError(
                f"{self.path} is on a file system without flock. Use another --output."
            ) from None
        except OSError as error:
            raise checkpoint.unwritable(self.path, error) from None
        return lock

    def holds_record(self, path: Path) -> bool:
        """Whether a path inside the run's folder is one that couple writes and reads there."""
        first = path.relative_to(self.path).parts[0]
        if first == INPUTS:
            return is_written(path, self.path / INPUTS) or path.name in (VALID, LAST_SPEC)
        return first in _RECORDS

    def require_free(self) -> None:
        """Refuses a folder that is no run, and cannot become one without loss."""
        if (self.path / CHECKSUMS).exists():
            raise InputError(
                f"{self.path} is a checkpoint or a pack, not a run. Use a new or empty --output."
            )
        if self.exists() or not self.path.exists():
            return
        names = sorted(path.name for path in self.path.iterdir()) if self.path.is_dir() else [self.path.name]
        if foreign := [
            name for name in names if name not in (_LOCK, INPUTS) and not name.startswith(PARTIAL)
        ]:
            raise InputError(
                f"{self.path} is not a run, and holds something else ({foreign[0]}). "
                "Use a new or empty --output."
            )


def _copy_files(source: Path, target: Path) -> None:
    """Unlike copytree, this does not keep an archived run's read-only modes."""
    target.mkdir(exist_ok=True)
    for file in filter(Path.is_file, source.iterdir()):
        shutil.copyfile(file, target / file.name)


def _usable(folder: Path, *unread: str) -> bool:
    if problem := checkpoint.damage(folder, skip=[OPTIMIZER, *unread]):
        warn(f"The checkpoint {folder} is damaged ({problem}), and is skipped.")
    return not problem
