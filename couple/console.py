"""What people read while a command works. All of it goes to standard error, and users' text stays text."""

import os
import re
import time
from collections.abc import Iterable, Sequence
from functools import cache

from rich.console import Console
from rich.table import Table
from rich.text import Text

# Control characters could drive the terminal, and direction overrides reorder what follows them.
_UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[-+]?[\d.,]+( ?[%a-zA-Z]{0,2}| ± [\d.]+)|-|")
_PLAIN_WIDTH = 160
_QUIET_SECONDS = 10


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


@cache
def console(*, results: bool = False) -> Console:
    """Standard error, or standard output for `results`. Only the first process of a run is heard."""
    terminal = Console(stderr=not results, markup=False, highlight=False, emoji=False)
    terminal.quiet = os.environ.get("RANK", "0") != "0"
    if not terminal.is_terminal:
        terminal.width = _PLAIN_WIDTH
    return terminal


def say(message: str, style: str | None = None) -> None:
    console().print(printable(message), style=style, soft_wrap=True)


def warn(message: str) -> None:
    say(f"Warning: {message}", "yellow")


def show_table(
    title: str, header: Sequence[str], rows: Iterable[Sequence[object]], *, results: bool = False
) -> None:
    cells = [[f"{cell:,}" if type(cell) is int else printable(str(cell)) for cell in row] for row in rows]
    table = Table(box=None, header_style="bold", padding=(0, 0, 0, 2))
    for index, name in enumerate(header):
        numeric = all(_NUMBER.fullmatch(row[index]) for row in cells)
        table.add_column(Text(printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in cells:
        table.add_row(*map(Text, row))
    console(results=results).print(Text(printable(title), style="bold"), table, "", sep="\n")


class Activity:
    """Says now and then how far a long job has come, and nothing of a short one."""

    def __init__(self) -> None:
        self._label, self._said = "", 0.0

    def __call__(self, label: str, rows: int) -> None:
        now = time.monotonic()
        if label != self._label:
            self._label, self._said = label, now
        elif now - self._said > _QUIET_SECONDS:
            self._said = now
            say(f"{label}: {rows:,} rows")
