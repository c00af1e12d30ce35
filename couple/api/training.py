"""`fit` and `check`: the functions that take a spec."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from couple.api.arguments import (
    AnyPath,
    Locations,
    Settings,
    as_locations,
    as_path,
    as_settings,
    at_least_one,
    public,
)
from couple.api.processes import in_processes
from couple.progress import ProgressCallback
from langbins.errors import InputError


@public
@in_processes
def fit(
    spec: AnyPath | Mapping[str, Any] | None = None,
    output: AnyPath | None = None,
    *,
    continue_training: AnyPath | None = None,
    settings: Settings | None = None,
    deepspeed: AnyPath | Mapping[str, Any] | None = None,
    processes: int | None = None,
    stop_after: int | None = None,
    device: str | None = None,
    cache: AnyPath | None = None,
    models: Locations | None = None,
    progress: ProgressCallback | None = None,
) -> Path:
    """Trains a spec (a file or its content) into the folder `output`, or resumes it. Returns the folder.

    `continue_training` names a run or a checkpoint to go on with, in place of a spec. After SIGINT, SIGTERM
    or SIGUSR1 it finishes the step and saves, and the signal then takes its course.
    """
    from couple.distributed.deepspeed import engine_settings
    from couple.runs.run import Run
    from couple.runs.specs import open_spec
    from couple.spec.loading import require_files
    from couple.train.job import Job, TrainOptions

    at_least_one("stop_after", stop_after)
    settings = [*engine_settings(deepspeed), *as_settings(settings)]
    if continue_training and spec is None:
        job = Job.continuing(Path(continue_training), as_path(output), settings)
    elif spec is None or continue_training:
        raise InputError(
            "Give either --coupling SPEC or --continue-training RUN. `couple init DIR` writes a spec."
        )
    else:
        stem = "spec" if isinstance(spec, Mapping) else Path(spec).stem
        job = Job(open_spec(spec, settings), Run(as_path(output) or Path("runs", stem)))
        require_files(job.spec)
    job.run.require_free()

    from couple.train.fit import run_job

    run_job(job, TrainOptions(stop_after, device, as_path(cache), as_locations(models)))
    return job.run.path


@public
def check(
    spec: AnyPath | Mapping[str, Any],
    *,
    settings: Settings | None = None,
    suspects: AnyPath | None = None,
    overwrite: bool = False,
    device: str | None = None,
    cache: AnyPath | None = None,
    models: Locations | None = None,
    progress: ProgressCallback | None = None,
) -> dict[str, Any]:
    """Prepares a spec without training it. Returns the audit, as `couple check --json` prints it.

    With `suspects` it also writes a table of the training rows that seem wrong.
    """
    from couple.runs.specs import open_spec
    from couple.spec.loading import corpus_paths, require_files

    loaded = open_spec(spec, as_settings(settings))
    require_files(loaded)
    if suspects:
        from couple.alignment.review import check_output

        inputs = [
            Path(path) for each in (*loaded.data.train, *loaded.data.valid) for path in corpus_paths(each)
        ]
        check_output(Path(suspects), inputs, overwrite=overwrite)

    from couple.audit.audit import audit_of
    from couple.distributed.group import ProcessGroup, pick_device
    from couple.prepare.memory import fitted
    from couple.prepare.prepared import prepare

    prepared = prepare(
        loaded,
        as_path(cache),
        ProcessGroup(pick_device(device)),
        locations=as_locations(models),
        weightless=True,
    )
    audit = audit_of(fitted(prepared, loaded.training))
    if suspects:
        from couple.audit.suspects import write_suspects

        audit.warnings += write_suspects(Path(suspects), [entry.table for entry in prepared.train])
    return audit.model_dump()
