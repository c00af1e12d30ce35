"""TSV and CSV: finds the separator, and whether quotes are syntax or text."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from langbins.corpus import Corpus, Unit
from langbins.errors import InputError
from langbins.formats import names
from langbins.formats.columns import SAMPLE_ROWS
from langbins.formats.header import find_header
from langbins.formats.table import Numbered, read_table, usual_width, without_blank_rows
from langbins.formats.text import MAX_LINE, read_lines

EXTENSIONS = (".csv", ".tsv", ".tab")

# In the order of their rarity in prose, which settles a tie.
_SEPARATORS = ("\t", " ||| ", "|", ";", ",")
_ALWAYS_QUOTED = (";", ",")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_INSIDE_QUOTES = re.compile(r'(?:[^"]++|"")*+')
_OPENING_QUOTE = re.compile(r' *"')
_SPACES = re.compile(" *")

Lines = Iterator[tuple[int, str]]


class _BadQuote(Exception):
    """A cell opens a quote that does not close at its end."""


def looks_like_table(corpus: Corpus, head: str) -> bool:
    """Whether a file that has no telling extension is a table, and not one sentence a line."""
    lines = [line for line in re.split(r"\r?\n" if "\n" in head else "\r", head) if line.strip()][
        :SAMPLE_ROWS
    ]
    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        return True
    for separator in _SEPARATORS:
        rows = _sample(lines, separator)
        header = find_header(replace(corpus, languages=()), rows)
        if header and header.recognised > 1 and _regularity(rows[header.row :]) >= 0.5:
            return len(rows[header.row]) == usual_width(rows[header.row :])
    return False


def read(corpus: Corpus) -> Iterator[Unit]:
    path = corpus.paths[0]
    head = list(islice(filter(str.strip, read_lines(path, corpus.encoding)), SAMPLE_ROWS))
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    separator = hint[1] if hint else _separator(corpus, head)
    lines = enumerate(read_lines(path, corpus.encoding), 1)
    if hint:
        next(line for _, line in lines if line.strip())
    if separator in _ALWAYS_QUOTED or _is_quoted(corpus, separator, usual_width(_sample(head, separator))):
        grid = _unquoted(path, lines, separator)
    else:
        grid = ((number, line.split(separator)) for number, line in lines)
    return read_table(corpus, grid, str(path))


def _separator(corpus: Corpus, head: list[str]) -> str:
    """The one that reveals a header, else the one that gives regular rows. A tab leaves one column whole."""
    samples = {separator: _sample(head, separator) for separator in _SEPARATORS}
    recognised = {
        separator: header.recognised
        for separator, rows in samples.items()
        if (header := find_header(corpus, rows)) and (separator == "\t" or len(rows[header.row]) > 1)
    }
    if recognised and max(recognised.values()) > 1:
        return max(recognised, key=recognised.__getitem__)
    is_csv, by_tabs = names.extension(corpus.paths[0]) == ".csv", _regularity(samples["\t"])
    if "\t" in recognised:
        return "\t"
    if by_tabs >= 0.5:
        for separator in _ALWAYS_QUOTED:
            share = _regularity(samples[separator])
            if share >= 0.9 and ((is_csv and share > by_tabs) or _quotes_all_tabs(head, separator)):
                return separator
        return "\t"
    # Prose has commas too, so more is asked where the file may be one column of it.
    enough = 0.5 if is_csv and len(corpus.languages) != 1 else 0.9
    regular = {
        separator: share for separator, rows in samples.items() if (share := _regularity(rows)) >= enough
    }
    return max(regular, key=regular.__getitem__, default="\t")


def _quotes_all_tabs(head: list[str], separator: str) -> bool:
    cell = rf'(?:^|(?<={separator})) *+"{_INSIDE_QUOTES.pattern}(?:" *(?={separator}|$)|\Z)'
    return "\t" not in re.sub(cell, "", "\n".join(head), flags=re.MULTILINE)


def _regularity(rows: list[list[str]]) -> float:
    """The share of rows that have the usual number of cells, if that is more than one."""
    width = usual_width(rows)
    return sum(len(cells) == width for cells in rows) / len(rows) if width > 1 else 0.0


def _sample(head: list[str], separator: str) -> list[list[str]]:
    """The first rows under this separator. The head may end inside a cell, and quotes may be text."""
    grid: list[Numbered] = []
    lines = enumerate(head)
    for number, line in lines:
        try:
            grid.append((number, _split(line, lines, separator)))
        except _BadQuote:
            grid += [(at, head[at].split(separator)) for at in range(number, len(head))]
            break
    return [cells for _, cells in without_blank_rows(grid)]


def _is_quoted(corpus: Corpus, separator: str, width: int) -> bool:
    """Whether every cell that opens a quote is as a spreadsheet writes it, in the whole file."""
    lines = enumerate(read_lines(corpus.paths[0], corpus.encoding), 1)
    opener, quoted = separator + '"', False
    with suppress(_BadQuote):
        for _, line in lines:
            if '"' in line and (line[0] == '"' or opener in line):
                if _swallows_cells(_split(line, lines, separator), separator, width):
                    return False
                quoted = True
        return quoted
    return False


def _swallows_cells(cells: list[str], separator: str, width: int) -> bool:
    """Two stray quotes can pass for one quoted cell. Then the lines are whole rows as they stand."""
    if not any(separator in cell for cell in cells):
        return False
    return all(line.count(separator) == width - 1 for line in separator.join(cells).split("\n"))


def _unquoted(path: Path, lines: Lines, separator: str) -> Iterable[Numbered]:
    for number, line in lines:
        try:
            yield number, _split(line, lines, separator) if '"' in line else line.split(separator)
        except _BadQuote:
            raise InputError(
                f"{path}, line {number}: a cell opens a quote that does not close at its end. Put the whole "
                'cell in quotes and double those inside it ("""Wait"", I said"), or save the file as TSV.'
            ) from None


def _split(line: str, lines: Lines, separator: str) -> list[str]:
    """One row, of as many lines as it takes. The csv module rejects lone carriage returns and long cells."""
    cells, at, padded = [], 0, separator in _ALWAYS_QUOTED
    while True:
        opening = _OPENING_QUOTE.match(line, at)
        if opening and (padded or line[at] == '"'):
            cell, line, at = _quoted_cell(line, opening.end(), lines)
            if padded:
                at = _end(_SPACES, line, at)
            if at < len(line) and not line.startswith(separator, at):
                raise _BadQuote
        else:
            end = line.find(separator, at)
            cell, at = (line[at:], len(line)) if end < 0 else (line[at:end], end)
        cells.append(cell)
        if at == len(line):
            return cells
        at += len(separator)


def _quoted_cell(line: str, at: int, lines: Lines) -> tuple[str, str, int]:
    """The text, the line on which it ends, and the place after its closing quote."""
    pieces, size = [], 0
    while (end := _end(_INSIDE_QUOTES, line, at)) == len(line):
        pieces.append(line[at:])
        size += len(line) + 1
        following = next(lines, None)
        if following is None or size > MAX_LINE:
            raise _BadQuote
        line, at = following[1], 0
    return "\n".join([*pieces, line[at:end]]).replace('""', '"'), line, end + 1


def _end(pattern: re.Pattern[str], line: str, at: int) -> int:
    match = pattern.match(line, at)
    return match.end() if match else at
