"""Reads TSV and CSV: finds the separator, and whether quotes are syntax or text."""

import csv
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import chain, islice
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
# An apostrophe that keeps a spreadsheet from running a cell as a formula, but not the quotes in '-ing'.
_GUARDED = re.compile(r"""'[\s"]*[=+@-](?![^\s']*'(?!\w))""")
# The csv module takes a separator of one character, and no lone carriage return. No text holds these two.
_SEPARATOR, _RETURN = "\ud800", "\ud801"

Lines = Iterator[tuple[int, str]]


def looks_like_table(corpus: Corpus, head: str) -> bool:
    """Whether a file that has no telling extension is a table, and not one sentence a line."""
    lines = list(filter(str.strip, re.split(r"\r?\n" if "\n" in head else "\r", head)))[:SAMPLE_ROWS]
    if 2 * sum("\t" in line.strip() for line in lines) > len(lines):
        return True
    for separator in _SEPARATORS:
        rows = _sample(lines, separator)
        header = find_header(replace(corpus, languages=()), rows)
        if header and header.recognised > 1 and _regularity(rows[header.row :]) >= 0.5:
            return len(rows[header.row]) == usual_width(rows[header.row :])
    return False


def read(corpus: Corpus) -> Iterator[Unit]:
    rows = grid(corpus)[2]
    return read_table(corpus, rows if corpus.literal else _unguarded(rows), str(corpus.paths[0]))


def _unguarded(rows: Iterator[Numbered]) -> Iterator[Numbered]:
    for line, cells in rows:
        yield line, [cell[1:] if cell[:1] == "'" and _GUARDED.match(cell) else cell for cell in cells]


def grid(corpus: Corpus) -> tuple[str, bool, Iterator[Numbered]]:
    """Returns the separator, whether quotes are syntax, and the cells of each row with its line."""
    path = corpus.paths[0]
    head = list(islice(filter(str.strip, read_lines(path, corpus.encoding)), SAMPLE_ROWS))
    hint = _EXCEL_HINT.fullmatch(head[0]) if head else None
    separator = hint[1] if hint else _separator(corpus, head)
    lines = enumerate(read_lines(path, corpus.encoding), 1)
    if hint:
        next(line for _, line in lines if line.strip())
    if separator in _ALWAYS_QUOTED or _is_quoted(corpus, separator, usual_width(_sample(head, separator))):
        return separator, True, _unquoted(path, lines, separator)
    return separator, False, ((number, line.split(separator)) for number, line in lines)


def _separator(corpus: Corpus, head: list[str]) -> str:
    """Picks the separator that reveals a header, else one that gives regular rows, else the tab."""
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
    return "\t" not in _padded_cell(separator).sub("", "\n".join(head))


def _regularity(rows: list[list[str]]) -> float:
    """Returns the share of rows that have the usual number of cells, or 0 for one column."""
    width = usual_width(rows)
    return sum(len(cells) == width for cells in rows) / len(rows) if width > 1 else 0.0


def _sample(head: list[str], separator: str) -> list[list[str]]:
    """Splits the first rows at this separator. The head may end inside a cell, and quotes may be text."""
    grid: list[Numbered] = []
    lines = enumerate(head)
    for number, line in lines:
        try:
            grid.append((number, _split(line, lines, separator)))
        except csv.Error:
            grid += [(at, head[at].split(separator)) for at in range(number, len(head))]
            break
    return [cells for _, cells in without_blank_rows(grid)]


def _is_quoted(corpus: Corpus, separator: str, width: int) -> bool:
    """Whether every cell that opens a quote is as a spreadsheet writes it, in the whole file."""
    lines = enumerate(read_lines(corpus.paths[0], corpus.encoding), 1)
    opener = separator + '"'
    rows = (_split(line, lines, separator) for _, line in lines if line[:1] == '"' or opener in line)
    try:
        return {_swallows_cells(cells, separator, width) for cells in rows} == {False}
    except csv.Error:
        return False


def _swallows_cells(cells: list[str], separator: str, width: int) -> bool:
    """Whether two stray quotes passed for one quoted cell, in lines that are whole rows as they stand."""
    if not any(separator in cell for cell in cells):
        return False
    return all(line.count(separator) == width - 1 for line in separator.join(cells).split("\n"))


def _unquoted(path: Path, lines: Lines, separator: str) -> Iterator[Numbered]:
    for number, line in lines:
        try:
            yield number, _split(line, lines, separator) if '"' in line else line.split(separator)
        except csv.Error:
            raise InputError(
                f"{path}, line {number}: a cell opens a quote that does not close at its end. Put the whole "
                'cell in quotes and double those inside it ("""Wait"", I said"), or save the file as TSV.'
            ) from None


def _split(line: str, lines: Lines, separator: str) -> list[str]:
    """Parses one row, which may span several lines."""
    delimiter = separator if separator in ",;|\t" else _SEPARATOR

    def prepared(text: str, opener: str) -> str:
        if separator in _ALWAYS_QUOTED and (' "' in text or '" ' in text):
            text = _padded_cell(separator).sub(r"\1", opener + text).removeprefix(opener)
        return text.replace(separator, delimiter).replace("\r", _RETURN) + "\n"

    # The reader asks for another line only from inside quotes.
    row = chain([prepared(line, "")], (prepared(text, '"') for _, text in lines))
    limit = csv.field_size_limit(MAX_LINE)
    try:
        cells = next(csv.reader(row, delimiter=delimiter, strict=True)) or [""]
    finally:
        csv.field_size_limit(limit)  # it holds for the whole process
    return [cell.replace(_SEPARATOR, separator).replace(_RETURN, "\r") for cell in cells]


@cache
def _padded_cell(separator: str) -> re.Pattern[str]:
    """Matches a quoted cell with the spaces that people type around it."""
    cell = r'"(?:[^"]++|"")*+(?:"|\Z)'
    return re.compile(rf"(?:^|(?<={separator})) *+({cell}) *(?={separator}|$)", re.MULTILINE)
