"""`export`, `report` and `slim`: the functions for a run that has been trained."""

from pathlib import Path
from typing import Literal

from couple.api.arguments import AnyPath, Locations, Paths, as_locations, as_names, as_path, public
from couple.progress import ProgressCallback
from langbins.atomic import require_new
from langbins.errors import InputError


@public
def export(
    run: Paths,
    output: AnyPath,
    format: Literal["pack", "transformers", "ctranslate2", "bundle"] = "pack",
    *,
    source: str | None = None,
    target: str | None = None,
    route: str | None = None,
    int8: bool = False,
    models: Locations | None = None,
    progress: ProgressCallback | None = None,
) -> Path:
    """Ships a run, a checkpoint or a pack, or several on one anchor. Returns the folder."""
    from couple.api.combining import require_one_choice
    from couple.exports import export as exporting
    from couple.runs.artifact import Artifact
    from langbins.directions import Direction
    from langbins.languages import canonical

    artifacts = [Artifact.named(name, as_locations(models)) for name in as_names(run)]
    if not artifacts:
        raise InputError("There is nothing to export. Give a run, a checkpoint or a pack.")
    options = exporting.ExportOptions(
        format, route, int8, source and canonical(source), target and canonical(target)
    )
    if not route:
        named = Direction(options.source, options.target) if options.source and options.target else None
        require_one_choice(artifacts, named)
    exporting.export(artifacts, Path(output), options)
    return Path(output)


@public
def report(run: AnyPath, output: AnyPath | None = None, *, overwrite: bool = False) -> Path:
    """Writes a run's report, by default as report.html in its folder. Returns the file."""
    from couple.reports import page
    from couple.runs.artifact import Artifact

    path = as_path(output)
    if path and path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output names the page's file, such as {path / page.NAME}. End it in .html.")
    found = Artifact.named(Path(run)).required_run()
    if path and path.resolve() != (found.path / page.NAME).resolve():
        require_new(path, overwrite=overwrite)
    return page.write(found, path=path)


@public
def slim(run: AnyPath) -> int:
    """Deletes a finished run's optimizer state and unused checkpoints. Returns the bytes that it freed."""
    from couple.runs.artifact import Artifact

    found = Artifact.named(Path(run)).required_run()

    def size() -> int:
        return sum(path.stat().st_size for path in found.path.rglob("*") if path.is_file())

    with found.claimed():
        before = size()
        found.slim()
        return before - size()
