"""`couple add-language`."""

from pathlib import Path
from typing import Annotated

import typer

import couple
from couple.adding.options import Effort, Method
from couple.cli import options
from couple.distributed.launch import processes_of_command


def add_language(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A hub name, a model's folder, a run or a pack. A run that has L is improved.",
        ),
    ],
    language: Annotated[
        str, typer.Option(metavar="L,L", help="The language to add, or several for one shared model.")
    ],
    output: Annotated[Path, typer.Option(metavar="RUN", help="The run's folder.")],
    data: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="Translations, and monolingual text, in any format."),
    ] = None,
    corrections: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="Translations that replace the old ones of their sentences."),
    ] = None,
    reader: Annotated[
        str | None,
        typer.Option(metavar="ENCODER", help="A multilingual encoder that reads L, even without data in L."),
    ] = None,
    like: Annotated[
        str | None, typer.Option(metavar="L", help="A related language of the model's, to start from.")
    ] = None,
    method: Annotated[
        Method | None,
        typer.Option(
            help="By default derive, or lora for a decoder-only model. derive and new change nothing old."
        ),
    ] = None,
    valid: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="By default 5% of the data, 300 rows at most.")
    ] = None,
    dictionary: Annotated[
        list[str] | None,
        typer.Option(metavar="FILE...", help="Word lists, with or without a header, in either order."),
    ] = None,
    monolingual: Annotated[
        list[str] | None, typer.Option(metavar="FILE...", help="Text in the language, to back-translate.")
    ] = None,
    effort: Annotated[
        Effort,
        typer.Option(help="How long it trains. quick neither adapts the encoder nor back-translates."),
    ] = Effort.normal,
    teach: Annotated[
        str | None,
        typer.Option(metavar="L,L", help="Also train into these languages, on the model's own translations."),
    ] = None,
    license: Annotated[
        str | None, typer.Option(metavar="NAME", help="The licence of these files, for the model card.")
    ] = None,
    credit: Annotated[str | None, typer.Option(metavar="TEXT", help="Who made them, for the card.")] = None,
    languages: options.Languages = None,
    columns: options.Columns = None,
    encoding: options.Encoding = None,
    settings: options.Settings = None,
    deepspeed: options.DeepSpeed = None,
    processes: options.Processes = None,
    stop_after: options.StopAfter = None,
    device: options.Device = None,
    cache: options.Cache = None,
    models: options.Models = None,
) -> None:
    """Give a model a new language. It writes a spec, trains and scores; the same command again resumes."""
    result = couple.add_language(
        model,
        language,
        data or [],
        output,
        corrections=corrections,
        reader=reader,
        like=like,
        method=method.value if method else None,
        valid=valid or [],
        dictionary=dictionary,
        monolingual=monolingual,
        effort=effort.value,
        teach=teach,
        license=license,
        credit=credit,
        languages=languages,
        columns=columns,
        encoding=encoding,
        settings=settings,
        stop_after=stop_after,
        deepspeed=deepspeed,
        processes=processes_of_command(processes),
        device=device,
        cache=cache,
        models=options.locations(models),
    )
    if result.finished:
        from couple.adding.result import show_result

        show_result(result, model)
