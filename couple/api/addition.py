"""The public function `add_language`."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

from couple.adding.options import AddedLanguage, Addition, Effort, Method
from couple.api.arguments import (
    AnyPath,
    Columns,
    Locations,
    Names,
    Paths,
    Settings,
    as_corpora,
    as_languages,
    as_locations,
    as_names,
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
def add_language(
    model: AnyPath,
    language: Names,
    data: Paths = (),
    output: AnyPath | None = None,
    *,
    corrections: Paths | None = None,
    reader: AnyPath | None = None,
    like: str | None = None,
    method: Literal["derive", "new", "finetune", "lora"] | None = None,
    valid: Paths = (),
    dictionary: Paths | None = None,
    monolingual: Paths | None = None,
    effort: Literal["quick", "normal", "best"] = "normal",
    teach: Names | None = None,
    license: str | None = None,
    credit: str | None = None,
    languages: Names | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    settings: Settings | None = None,
    deepspeed: AnyPath | Mapping[str, Any] | None = None,
    processes: int | None = None,
    stop_after: int | None = None,
    device: str | None = None,
    cache: AnyPath | None = None,
    models: Locations | None = None,
    progress: ProgressCallback | None = None,
) -> AddedLanguage:
    """Gives a model a language: writes a spec, trains it into `output` and scores it, or resumes.

    Where `model` is a run that has the language, it trains that run's model on, with its data and the new.
    """
    from couple.distributed.deepspeed import engine_settings
    from couple.runs.artifact import Artifact
    from couple.runs.run import Run
    from langbins.languages import canonical

    at_least_one("stop_after", stop_after)
    if output is None:
        raise InputError("add_language needs `output`, the folder for the run.")
    if not (added := as_languages(language)):
        raise InputError("--language names no language. Give one, or several as in jv,su,mad.")
    if not (data or corrections):
        raise InputError("There is nothing to learn from. Give --data, or --corrections to improve a run.")
    better = as_corpora(corrections or (), languages, columns, encoding)
    addition = Addition(
        Artifact.named(as_names(model)[0], as_locations(models)).as_base(),
        added,
        [*as_corpora(data, languages, columns, encoding), *better],
        as_corpora(valid, languages, columns, encoding),
        like and canonical(like),
        Method(method) if method else None,
        as_languages(teach),
        [*engine_settings(deepspeed), *as_settings(settings)],
        as_corpora(dictionary or (), None, columns, encoding),
        # One by one, since files in two languages are no translations of each other here.
        [one for name in as_names(monolingual or ()) for one in as_corpora(name, None, None, encoding)],
        Effort(effort),
        better,
        None if reader is None else _place(as_names(reader)[0]),
    )
    run = Run(Path(output))
    if Path(model).exists() and Path(model).resolve().is_relative_to(run.path.resolve()):
        raise InputError(f"{output} holds the model itself. Give a new --output.")
    run.require_free()

    from couple.adding.plan import write_spec
    from couple.adding.result import finished_result
    from couple.adding.rounds import Round
    from couple.adding.terms import with_terms
    from couple.adding.training import train_rounds
    from couple.distributed.group import ProcessGroup
    from couple.prepare.corpora import open_store
    from couple.pretrained.load_cache import loading_once
    from couple.train.job import TrainOptions

    group, store = ProcessGroup.join(device), open_store(as_path(cache))
    with loading_once():
        rounds = group.on_first(lambda: list(map(asdict, write_spec(addition, run, store))))
        again = "the same command again" + (", without --stop-after" if stop_after else "")
        options = TrainOptions(stop_after, device, as_path(cache), addition.model.locations, again)
        planned = [with_terms(Round(**each), addition, license, credit) for each in rounds]
        if not train_rounds(planned, options, group):
            return AddedLanguage(run.path, finished=False)
        return finished_result(addition, run, store, group)


def _place(name: str) -> str:
    """Returns a hub name as it is, and a folder's path as an absolute one."""
    if not name.strip():
        raise InputError("--reader is empty. Give an encoder's hub name or its folder.")
    return str(Path(name).absolute()) if Path(name).exists() or name.startswith(".") else name
