"""Defines the command `couple serve`."""

import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import couple
from couple.cli import options
from couple.server.options import ServerOptions


def serve(
    runs: Annotated[
        list[str],
        typer.Argument(metavar="RUN", help="A run, pack, export or model; or several."),
    ],
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets other machines in.")
    ] = ServerOptions.host,
    port: Annotated[int, typer.Option(metavar="N", help="0 takes any free one.")] = ServerOptions.port,
    api_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", envvar="COUPLE_API_KEY", help="Translate only for those who send it."),
    ] = None,
    char_limit: Annotated[
        int, typer.Option(metavar="N", help="The most characters in a request.")
    ] = ServerOptions.char_limit,
    file_limit: Annotated[
        int, typer.Option(metavar="MB", help="The largest document, and file of suggestions.")
    ] = ServerOptions.file_limit,
    queue_limit: Annotated[
        int, typer.Option(metavar="N", help="The most requests in progress. More get status 429.")
    ] = ServerOptions.queue_limit,
    weblate: Annotated[
        bool,
        typer.Option("--weblate", help="Pass Weblate's check of its settings without English to German."),
    ] = False,
    beams: options.Beams = ServerOptions.beams,
    glossary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Terms to translate as given, in any corpus format.")
    ] = None,
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A site whose pages may call the server, or * for all. Repeatable."),
    ] = None,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address that visitors use, as behind a proxy.")
    ] = None,
    suggestions: Annotated[
        Path | None,
        typer.Option(metavar="FILE.jsonl", help="Let visitors correct translations into this file."),
    ] = None,
    pivot: options.Pivot = None,
    device: options.Device = None,
    models: options.Models = None,
) -> None:
    """Serve LibreTranslate's API, and a page to try it on."""
    # A service manager's SIGTERM stops it as Ctrl-C does.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            couple.serve(
                *runs,
                host=host,
                port=port,
                api_key=api_key,
                char_limit=char_limit,
                file_limit=file_limit,
                queue_limit=queue_limit,
                weblate=weblate,
                beams=beams,
                glossary=glossary,
                allow_origin=allow_origin or (),
                public_url=public_url,
                suggestions=suggestions,
                pivot=pivot,
                device=device,
                models=options.locations(models),
            )
    finally:
        signal.signal(signal.SIGTERM, before)
