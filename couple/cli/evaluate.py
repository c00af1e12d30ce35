"""`couple evaluate`."""

import json
from typing import Annotated

import typer

import couple
from couple.cli import options
from couple.console import console
from couple.distributed.launch import processes_of_command
from couple.evaluation.tables import show_evaluation


def evaluate(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run, checkpoint, export or plain model.")],
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="A test set in any corpus format, such as test.en test.de."),
    ],
    directions: Annotated[
        list[str] | None,
        typer.Option(metavar="D,D", help="Such as en:de or '*:en'. By default all that the files hold."),
    ] = None,
    beams: options.Beams = 4,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="OTHER", help="Compare with another run, export or plain model. Repeatable."),
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also score each value of a column, such as domain.")
    ] = None,
    pivot: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Compare with two passes through this language.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of the table.")] = False,
    route: options.RouteName = None,
    split: options.Split = True,
    languages: options.Languages = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    processes: options.Processes = None,
    device: options.Device = None,
    cache: options.Cache = None,
    models: options.Models = None,
) -> None:
    """Score each direction of a test set with BLEU and chrF++. It also counts names, numbers and loops."""
    report = couple.evaluate(
        run,
        files,
        directions=directions,
        beams=beams,
        against=against,
        by=by,
        pivot=pivot,
        route=route,
        split=split,
        languages=languages,
        columns=columns,
        encoding=encoding,
        processes=processes_of_command(processes),
        device=device,
        cache=cache,
        models=options.locations(models),
    )
    if not as_json:
        show_evaluation(report)
    elif not console().quiet:
        print(json.dumps(report, indent=1))
