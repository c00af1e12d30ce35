"""Which column of a table is translated, and into which column the translations go."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from couple.documents.job import Job
from langbins.errors import InputError
from langbins.formats import names
from langbins.formats.columns import fold, holds_identifiers, is_role, serves
from langbins.formats.header import MAX_TITLE_ROWS

# The cells that are not empty, by row and column. Columns count from 0.
Grid = Mapping[int, Mapping[int, str]]
# Begins a cell that holds no text: a formula or a date, or a number, which follows it.
NOT_TEXT = "\0"


def source_columns(job: Job, grids: Mapping[str, Grid]) -> dict[str, tuple[int, int]]:
    """For each table that has the column to translate, its header's row (or -1) and that column."""
    for find in (_named, _numbered) if job.column else (_of_language, _of_role, _only_text):
        if found := {name: place for name, grid in grids.items() if (place := find(job, grid))}:
            break
    else:
        first = (cells for grid in grids.values() for cells in islice(header_rows(grid).values(), 1))
        listed = ", ".join(islice((repr(cell[:40]) for cells in first for cell in cells.values()), 20))
        problem = f"no column {job.column!r}" if job.column else f"no one column that is named {job.source!r}"
        raise InputError(
            f"{job.path} has {problem}. Found: {listed or 'nothing'}. "
            "Name the column to translate with --column, by its header, letter or number."
        )
    if others := [repr(name) for name in grids if grids[name] and name not in found]:
        job.warn(f"Not translated, since they lack the column: the sheets {', '.join(others)}.")
    return found


def header_rows(grid: Grid) -> Grid:
    """The rows that may be the header. A title has one cell, in a table that is wider."""
    rows = dict(islice(grid.items(), MAX_TITLE_ROWS + 1))
    full = {number: cells for number, cells in rows.items() if len(cells) > 1}
    return dict(islice(full.items(), 4)) | (
        dict(islice(rows.items(), 4)) if 2 * len(full) <= len(rows) else {}
    )


def _find(job: Job, grid: Grid, fits: Callable[[str], bool]) -> tuple[int, int] | None:
    for row, cells in header_rows(grid).items():
        columns = [column for column, cell in cells.items() if fits(cell)]
        if len(columns) > 1:
            listed = " and ".join(f"{cells[column]!r} (number {column + 1})" for column in columns[:5])
            raise InputError(f"{job.path}: the columns {listed} all fit. Choose one with --column NUMBER.")
        if columns:
            return row, columns[0]
    return None


def _named(job: Job, grid: Grid) -> tuple[int, int] | None:
    return _find(job, grid, lambda cell: fold(cell) == fold(job.column or ""))


def _of_language(job: Job, grid: Grid) -> tuple[int, int] | None:
    return _find(job, grid, lambda cell: _is_language(cell, job.source))


def _of_role(job: Job, grid: Grid) -> tuple[int, int] | None:
    # Beside `text`, `source` says where a row comes from.
    plain = _find(job, grid, lambda cell: _consists_of(cell, names.TEXT_WORDS))
    return plain or _find(job, grid, lambda cell: _consists_of(cell, names.TEXT_WORDS | names.SOURCE_WORDS))


def _consists_of(cell: str, words: frozenset[str]) -> bool:
    return is_role(cell) and words.issuperset(names.words(cell))


def _numbered(job: Job, grid: Grid) -> tuple[int, int] | None:
    name = (job.column or "").strip().upper()
    if re.fullmatch("[A-Z]{1,2}", name):
        name = str(sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(name))))
    if not re.fullmatch("[0-9]{1,5}", name) or not any(int(name) - 1 in cells for cells in grid.values()):
        return None
    return _with_header(grid, int(name) - 1)


def _only_text(job: Job, grid: Grid) -> tuple[int, int] | None:
    used = {column for cells in grid.values() for column in cells}
    columns = [column for column in used if not holds_identifiers(list(_column(grid, column, -1)))]
    return _with_header(grid, columns[0]) if len(columns) == 1 else None


def _with_header(grid: Grid, column: int) -> tuple[int, int]:
    """Returns the header's row and the column. A first row without a known name is no header."""
    row, cells = next(iter(header_rows(grid).items()))
    is_header = any(
        names.column_language(c) or is_role(c) or fold(c) in names.BOOKKEEPING for c in cells.values()
    )
    return row if is_header else -1, column


def target_column(job: Job, grid: Grid, header: int, source: int) -> int | None:
    """The column that is named after the target language, else one such as `translation`."""
    others = {column: cell for column, cell in grid.get(header, {}).items() if column != source}
    for column, cell in others.items():
        below = list(_column(grid, column, header))
        # `id` and `no` are languages too.
        if _is_language(cell, job.target) and not (below and holds_identifiers(below)):
            return column
    words = names.TEXT_WORDS | names.TARGET_WORDS - {"ref", "reference"}
    fitting = (column for column, cell in others.items() if _consists_of(cell, words))
    return next((column for column in fitting if not _consists_of(others[column], names.TEXT_WORDS)), None)


def _column(grid: Grid, column: int, header: int) -> Iterator[str]:
    return islice((row[column] for number, row in grid.items() if number > header and column in row), 200)


def _is_language(cell: str, language: str) -> bool:
    code = names.column_language(cell)
    return bool(code and serves([code], language))
