"""`couple align`."""

from pathlib import Path
from typing import Annotated

import typer

import couple
from couple.cli import options


def align(
    first: Annotated[Path, typer.Argument(metavar="A", help="A document, or a folder of them.")],
    second: Annotated[Path, typer.Argument(metavar="B", help="Its translation, or a folder of them.")],
    languages: Annotated[str, typer.Option(metavar="L,L", help="The languages of A and of B.")],
    output: Annotated[Path, typer.Option(metavar="FILE", help="The table: .tsv, .csv, .xlsx or .jsonl.")],
    sentences: Annotated[bool, typer.Option("--sentences", help="Each line is a sentence already.")] = False,
    model: Annotated[
        str | None, typer.Option(metavar="RUN", help="Also use this translator from A's language into B's.")
    ] = None,
    column: Annotated[str | None, typer.Option(metavar="NAME", help="The column to read of tables.")] = None,
    encoding: options.Encoding = None,
    overwrite: options.Overwrite = False,
    device: options.Device = None,
) -> None:
    """Pair the sentences of a document and its translation. It writes a table that reads as a corpus."""
    couple.align(
        first,
        second,
        languages=languages,
        output=output,
        sentences=sentences,
        model=model,
        column=column,
        encoding=encoding,
        overwrite=overwrite,
        device=device,
    )
