"""`couple translate`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from couple.api.translation import Engine, TranslateOptions, translate_document, translate_lines
from couple.cli import options
from couple.console import say, warn
from couple.distributed import launch
from langbins.errors import InputError


def translate(
    context: typer.Context,
    runs: Annotated[
        list[str],
        typer.Argument(metavar="RUN", help="A run, checkpoint, export or model; or several."),
    ],
    source: Annotated[str, typer.Option("--from", metavar="LANGUAGE", help="The input's language.")],
    target: Annotated[str, typer.Option("--to", metavar="LANGUAGE", help="The output's language.")],
    input_file: Annotated[
        Path | None, typer.Option("--input", metavar="FILE", help="By default standard input.")
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="By default standard output.")] = None,
    overwrite: options.Overwrite = False,
    reference: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Score against these lines, on standard error.")
    ] = None,
    document: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Translate this file into --output, and keep its structure."),
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column of a CSV or XLSX document.")
    ] = None,
    glossary: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="Terms or whole lines with the translations they must get. Repeatable."
        ),
    ] = None,
    protect: Annotated[
        bool, typer.Option("--protect/--no-protect", help="Keep placeholders, tags, URLs, code and emoji.")
    ] = True,
    as_json: Annotated[
        bool, typer.Option("--json", help="Write an object for each line, with its confidence and warnings.")
    ] = False,
    alternatives: Annotated[
        int, typer.Option(metavar="N", help="Add up to N other translations, at most 32. It implies --json.")
    ] = 0,
    beams: options.Beams = 4,
    engine: Annotated[
        Engine, typer.Option(help="ctranslate2 decodes in int8, and converts a model once.")
    ] = "torch",
    route: options.RouteName = None,
    pivot: options.Pivot = None,
    variety: Annotated[
        str | None, typer.Option(metavar="NAME", help="The target's dialect or variety.")
    ] = None,
    split: options.Split = True,
    encoding: options.Encoding = None,
    processes: options.Processes = None,
    device: options.Device = None,
    cache: options.Cache = None,
    models: options.Models = None,
) -> None:
    """Translate lines of text, or a document."""
    from couple.translate.glossary import open_glossary
    from couple.translate.options import Decoding
    from couple.translate.streams import Input
    from langbins.directions import Direction
    from langbins.languages import canonical

    several = max(processes or 1, launch.world_size()) > 1
    if document:
        _refuse_beside_document(
            input=input_file, reference=reference, json=as_json, alternatives=alternatives, processes=several
        )
    elif column is not None:
        raise InputError("--column picks a column of a table. Give that table as --document.")
    direction = Direction(canonical(source), canonical(target))
    decoding = Decoding(
        beams, split, protect, keep_layout=bool(document), alternatives=alternatives, mend=protect
    )
    if several and (input_file == Path("-") or Input(input_file).is_stream):
        raise InputError("Several processes cannot share a pipe or a terminal. Give a file as --input.")
    options.fan_out(context, processes)
    terms = open_glossary(glossary, direction, encoding)
    if terms and output and any(Input(path).is_file(output) for path in terms.paths):
        raise InputError(f"Writing {output} would destroy the glossary. Use another --output.")
    for warning in terms.warnings if terms else []:
        warn(warning)
    decoding = replace(decoding, glossary=terms)
    locations = options.locations(models)
    given = TranslateOptions(
        runs, direction, decoding, route, variety, encoding, device, locations, engine, cache, pivot
    )
    if document:
        _translate_document(given, document, output, column, overwrite)
    else:
        as_json = as_json or alternatives > 0
        translate_lines(given, input_file, output, reference, as_json=as_json, overwrite=overwrite)


def _refuse_beside_document(**given: object) -> None:
    if names := [f"--{name}" for name, value in given.items() if value]:
        raise InputError(f"{names[0]} is for lines of text, and does not go with --document. Leave it out.")


def _translate_document(
    given: TranslateOptions, path: Path, output: Path | None, column: str | None, overwrite: bool
) -> None:
    if output is None or output == Path("-"):
        raise InputError("A document's translation is a file. Name it with --output.")
    report = translate_document(given, path, output, column, overwrite=overwrite)
    for warning in report.warnings:
        warn(warning)
    kept = f" Kept, since they had a translation: {report.kept:,}." if report.kept else ""
    say(f"Wrote {output}. Texts translated: {report.translated:,}.{kept}")
