"""A training job and its options. It imports no torch, so that mistakes are answered at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from couple.runs import checkpoint
from couple.runs.artifact import Artifact
from couple.runs.checkpoint import OPTIMIZER, WEIGHTS
from couple.runs.run import Run
from couple.spec.schema import Spec
from langbins.errors import InputError

FROM_WEIGHTS = 'To train on from its weights, name it in a new spec: "from": {"run": RUN, "model": NAME}.'


@dataclass(frozen=True)
class TrainOptions:
    """The options of a start that are no part of the spec."""

    stop_after: int | None = None
    device: str | None = None
    cache: Path | None = None
    # Where referenced models now lie, by name.
    locations: Mapping[str, str] = field(default_factory=dict)
    # What a stopped run advises, if not `couple train`.
    how_to_resume: str | None = None
    # Whether to say that the result is not usable yet. A caller that scores it says that itself.
    gives_verdict: bool = True


@dataclass(frozen=True)
class Job:
    """A spec, and the run to train it into."""

    spec: Spec
    run: Run
    # Another run's checkpoint to go on from, unless this run has one of its own.
    origin: Path | None = None

    @staticmethod
    def continuing(path: Path, output: Path | None, settings: Sequence[str]) -> "Job":
        """`path` is a run or one of its checkpoints."""
        artifact = Artifact.named(path)
        is_checkpoint = artifact.kind not in ("run", "model")
        if is_checkpoint and not (path / OPTIMIZER).exists():
            raise InputError(
                f"{path} has no {OPTIMIZER} to go on with. Give a run, or one of its checkpoints."
            )
        if output is None or (not is_checkpoint and output.resolve() == path.resolve()):
            run = artifact.required_run()
            if is_checkpoint and (
                not run.steps() or run.checkpoint(run.steps()[0]).resolve() != path.resolve()
            ):
                raise InputError(
                    f"{path} is not its run's newest checkpoint, and going on from it would overwrite later "
                    "ones. Give a new --output."
                )
            return Job(run.spec(settings), run)
        if is_checkpoint and path.resolve().is_relative_to(output.resolve()):
            return Job.continuing(path, None, settings)
        if not is_checkpoint and not artifact.required_run().steps():
            raise InputError(f"{path} has no checkpoint to go on from. Leave out --output to start it again.")
        origin = path if is_checkpoint else Run(path).checkpoint(Run(path).steps()[0])
        if not (origin / OPTIMIZER).exists():
            raise InputError(f"{origin} has no {OPTIMIZER} to go on with. {FROM_WEIGHTS}")
        if problem := checkpoint.damage(origin, skip=[WEIGHTS, OPTIMIZER]):
            raise InputError(f"The checkpoint {origin} is damaged ({problem}). Go on from another.")
        if Run(output).exists() and not Run(output).descends_from(origin):
            raise InputError(
                f"{output} is another run, which did not go on from {origin}. Give a new --output."
            )
        home = artifact.run or Run(path)
        return Job(home.spec(settings, path if is_checkpoint else None), Run(output), origin)
