"""The public function `evaluate`."""

from typing import Any

from couple.api.arguments import (
    AnyPath,
    Columns,
    Locations,
    Names,
    Paths,
    as_corpora,
    as_list,
    as_locations,
    as_names,
    as_path,
    public,
)
from couple.api.processes import in_processes
from couple.progress import ProgressCallback


@public
@in_processes
def evaluate(
    run: AnyPath,
    files: Paths,
    *,
    directions: Names | None = None,
    beams: int = 4,
    against: Paths | None = None,
    by: str | None = None,
    pivot: str | None = None,
    route: str | None = None,
    split: bool = True,
    languages: Names | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
    processes: int | None = None,
    device: str | None = None,
    cache: AnyPath | None = None,
    models: Locations | None = None,
    progress: ProgressCallback | None = None,
) -> dict[str, Any]:
    """Scores each direction that the files hold. Returns what `couple evaluate --json` prints."""
    from couple.prepare.corpora import open_store
    from couple.runs.artifact import Artifact
    from couple.spec.values import direction_pattern
    from couple.translate.options import Decoding
    from langbins.languages import canonical
    from langbins.store.cleaning import Cleaning

    decoding = Decoding(beams, split, protect=True)
    patterns = [direction_pattern(pattern) for pattern in as_list(directions)] or ["*:*"]
    pivot, locations, store = pivot and canonical(pivot), as_locations(models), open_store(as_path(cache))
    corpora = as_corpora(files, languages, columns, encoding)
    tables = [store.table(corpus, Cleaning()) for corpus in corpora]
    artifact = Artifact.existing(as_names(run)[0], locations)
    others = [Artifact.existing(name, locations) for name in dict.fromkeys(as_names(against or ()))]

    from couple.distributed.group import ProcessGroup
    from couple.evaluation import evaluate as evaluation
    from couple.evaluation.references import with_groups
    from couple.reports.page import refresh

    if by is not None:
        tables = [with_groups(table, corpus, by) for table, corpus in zip(tables, corpora, strict=True)]
    options = evaluation.EvaluateOptions(patterns, decoding, route, others, pivot, by=by)
    group = ProcessGroup.join(device)
    report = evaluation.evaluate(artifact, tables, options, group, store.root)
    if group.is_first and artifact.run:
        refresh(artifact.run)
    return report
