"""`couple report`."""

from pathlib import Path
from typing import Annotated

import typer

import couple
from couple.cli import options
from couple.console import printable


def report(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or one of its checkpoints.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where to write. By default RUN/report.html.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Write a run's report as one HTML page. It shows curves, scores, coupling, data audit and samples."""
    print(printable(str(couple.report(run, output, overwrite=overwrite))))
