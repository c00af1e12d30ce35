"""`couple export`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

import couple
from couple.cli import options


class Format(StrEnum):
    """The choices of `--format`."""

    pack = "pack"
    transformers = "transformers"
    ctranslate2 = "ctranslate2"
    bundle = "bundle"


def export(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN", help="A run, checkpoint or pack; or several on one anchor."),
    ],
    output: Annotated[Path, typer.Option(metavar="DIR", help="A new or empty folder.")],
    format: Annotated[
        Format,
        typer.Option(
            help="pack: what was trained, for couple. "
            "transformers: one model, or one direction of a derived one. "
            "ctranslate2: one route, for fast inference. "
            "bundle: every direction in int8, for couple without torch."
        ),
    ] = Format.pack,
    source: Annotated[
        str | None, typer.Option("--from", metavar="LANGUAGE", help="With --to, the direction to export.")
    ] = None,
    target: Annotated[str | None, typer.Option("--to", metavar="LANGUAGE")] = None,
    route: Annotated[
        str | None,
        typer.Option(
            metavar="ENCODER:DECODER",
            help="By default all routes in a pack or bundle, else the only trained one or the anchor's own.",
        ),
    ] = None,
    int8: Annotated[bool, typer.Option("--int8", help="Quantise a CTranslate2 export.")] = False,
    models: options.Models = None,
) -> None:
    """Ship a run, with a model card."""
    couple.export(
        runs,
        output,
        format.value,
        source=source,
        target=target,
        route=route,
        int8=int8,
        models=options.locations(models),
    )
