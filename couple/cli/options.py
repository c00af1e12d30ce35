"""Options that several commands share."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from couple.distributed import launch
from langbins.errors import InputError

Coupling = Annotated[Path | None, typer.Option("--coupling", metavar="SPEC", help="The spec, a JSON file.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Set a spec key, such as training.lr=0.001. Repeatable."),
]
Processes = Annotated[int | None, typer.Option(min=1, metavar="N", help="Work in N processes, one a GPU.")]
DeepSpeed = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Take settings from a DeepSpeed config. torch runs them.")
]
StopAfter = Annotated[
    int | None, typer.Option(min=1, metavar="STEP", help="Save and exit after this step. The schedule stays.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output file if it exists.")]
Device = Annotated[
    str | None, typer.Option(metavar="NAME", help="cpu, cuda or mps. By default the best there is.")
]
Cache = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The token store. By default $COUPLE_CACHE or ~/.cache/couple."),
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="NAME=PATH", help="Where a referenced model now lies. Repeatable."),
]
Languages = Annotated[
    str | None,
    typer.Option(
        metavar="L,L", help="The languages to read; without a header, those of the columns in order."
    ),
]
Columns = Annotated[
    str | None, typer.Option(metavar="NAME=L,NAME=L", help="Which column holds which language.")
]
Beams = Annotated[int, typer.Option(min=1, metavar="N", help="The beam size, up to 256. 1 is greedy search.")]
Split = Annotated[bool, typer.Option("--split/--no-split", help="Translate a line's sentences one by one.")]
RouteName = Annotated[
    str | None, typer.Option("--route", metavar="ENCODER:DECODER", help="Use this route, not the usual one.")
]
Pivot = Annotated[
    str | None,
    typer.Option(metavar="LANGUAGE", help="Go through this language where the route is zero-shot."),
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="For input that is not UTF-8 or UTF-16, such as cp1252.")
]


def locations(models: Sequence[str] | None) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in models or []:
        name, equals, place = text.partition("=")
        if not (name and equals and place):
            raise InputError(f'--model takes NAME=PATH, not "{text}".')
        if found.setdefault(name, place) != place:
            raise InputError(f'--model gives "{name}" two places, {found[name]} and {place}. Keep one.')
    return found


def fan_out(context: typer.Context, processes: int | None) -> None:
    """Runs a streaming command in each of several processes, and exits. With one process, it returns."""
    if (count := launch.processes_to_start(launch.processes_of_command(processes))) > 1:
        from couple.distributed.launcher import run_in_processes

        run_in_processes(count, "couple.cli.main.run", {"arguments": context.obj})
        raise typer.Exit
