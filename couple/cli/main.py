"""`couple COMMAND`. A user's mistake ends in a message and exit status 2, never in a traceback."""

import errno
import gc
import glob
import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextvars import copy_context
from typing import Annotated, NoReturn

import typer

from couple.cli import (
    add_language,
    align,
    check,
    evaluate,
    export,
    init,
    report,
    serve,
    slim,
    train,
    translate,
)
from couple.cli.command import Command
from couple.console import printable
from couple.devices.out_of_memory import naming_a_lack_of_memory
from couple.distributed import launch
from couple.distributed.signals import AFTER_SIGNAL, exit_for
from couple.versions import naming_a_misfit_package
from langbins.errors import InputError

app = typer.Typer(
    help="Couple translation models, so that any encoder feeds any decoder, and train them as one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    init.init,
    align.align,
    check.check,
    train.train,
    add_language.add_language,
    translate.translate,
    serve.serve,
    evaluate.evaluate,
    report.report,
    export.export,
    slim.slim,
):
    app.command(cls=Command)(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"couple {version('couple')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    given = sys.argv[1:] if arguments is None else arguments
    if arguments is None:
        # Full collections would walk torch and transformers again and again while they are imported.
        gc.set_threshold(*gc.get_threshold()[:2], 1000)
    if sys.platform == "win32":
        # Its shells leave `train.*` to the program.
        given = [name for word in given for name in sorted(glob.glob(word)) or [word]]  # noqa: PTH207
    # DeepSpeed's launcher adds this, beside the LOCAL_RANK that couple reads.
    arguments = [word for word in given if not word.startswith("--local_rank=")]
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows, output that goes to a file is in a code page, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        context = copy_context()
        context.run(AFTER_SIGNAL.set, exit_for)
        context.run(run, arguments)
    except SystemExit as ending:
        _exit(int(ending.code or 0))
    except Exception as error:
        disk_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        expected = disk_full or isinstance(error, InputError | launch.PeerLost | launch.WorkerFailed)
        if launch.speaks_for_all(error):
            print(f"Error: {printable(str(error))}" if expected else traceback.format_exc(), file=sys.stderr)
        failure = error.status if isinstance(error, launch.WorkerFailed) else 1
        _exit(2 if disk_full or isinstance(error, InputError) else failure)
    _exit(0)


def run(arguments: list[str]) -> None:
    """Returns if the command succeeds."""
    try:
        with naming_a_lack_of_memory(), naming_a_misfit_package():
            app(arguments, prog_name="couple", obj=arguments)
    except SystemExit as ending:
        if ending.code:
            raise


def _exit(status: int) -> NoReturn:
    try:
        print(end="", flush=True)  # Unlike sys.stdout.flush, it allows for a closed standard output.
    except OSError as error:
        # Python would flush what is left once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not (status or isinstance(error, BrokenPipeError)):
            print(f"Error: Cannot write standard output: {error.strerror}.", file=sys.stderr)
            status = 2
    if launch.world_size() > 1:
        # Tearing a process group down can hang, or abort, once another process has gone.
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)
