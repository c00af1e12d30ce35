"""Plans the cells to write in a table: translations, their status, and rows that an earlier output lacks."""

import re
from collections import defaultdict, deque
from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from couple.documents import messages
from couple.documents.columns import NOT_TEXT, Grid, header_rows, source_columns, target_column
from couple.documents.inline import Writer
from couple.documents.job import Job
from langbins.formats import review
from langbins.formats.columns import fold
from langbins.languages import english_name
from langbins.store.cleaning import normalise

_FORMULA = re.compile(r"=[A-Za-z$][\w$.]*(?:[-+*/&(!]|\Z)")


class Plan(NamedTuple):
    """The cells to write in one table."""

    header: int  # its row, or -1
    source: int
    target: int
    cells: dict[int, dict[int, Writer]]  # by row and column

    @property
    def width(self) -> int:
        return 1 + max([self.target, *map(max, self.cells.values())])


def plan_tables(job: Job, grids: Mapping[str, Grid], existing: Mapping[str, Grid] | None) -> dict[str, Plan]:
    """Adds the text of each table that has the column to the batch. With `existing`, those are filled."""
    plans = {}
    for name, (header, source) in source_columns(job, grids).items():
        grid, added = grids[name], dict[int, dict[int, str]]()
        free = _width(grid)
        if existing is not None:
            if name not in existing:
                raise job.unrelated(f"it has no sheet {name!r}")
            header, source, added = _compared(job, grid, existing[name], header, source)
            grid = {**existing[name], **added}
        plans[name] = plan = _plan(job, grid, header, source, free if header < 0 else _width(grid))
        for number, row in added.items():
            plan.cells[number] = {at: cell.__str__ for at, cell in row.items()} | plan.cells.get(number, {})
    return plans


def _compared(
    job: Job, grid: Grid, old: Grid, header: int, source: int
) -> tuple[int, int, dict[int, dict[int, str]]]:
    """The old table's header and source column, and the document's rows that it lacks, in its own layout."""
    old_header, places = -1, {column: column for column in range(_width(grid))}
    if header >= 0:
        title = grid[header].get(source, "")
        rows = (number for number, row in header_rows(old).items() if fold(title) in map(fold, row.values()))
        if (old_header := next(rows, -1)) < 0:
            raise job.unrelated(f"it has no column {title!r}")
        named = {fold(cell): column for column, cell in reversed([*old[old_header].items()])}
        places = {column: named[fold(cell)] for column, cell in grid[header].items() if fold(cell) in named}
    unmatched = defaultdict[str, deque[Mapping[int, str]]](deque)
    for row in (row for number, row in old.items() if number > old_header and places[source] in row):
        unmatched[normalise(row[places[source]])].append(row)
    total, added, differing = sum(map(len, unmatched.values())), [], 0
    for row in (row for number, row in grid.items() if number > header and source in row):
        moved = {places[column]: cell for column, cell in row.items() if column in places}
        if twins := unmatched.get(normalise(row[source])):
            twin = twins.popleft()
            differing += any(
                normalise(twin.get(column, "")) != normalise(cell) for column, cell in moved.items()
            )
        else:
            added.append(moved)
    job.require_related(total - sum(map(len, unmatched.values())), total or len(old) - (header >= 0), "rows")
    if differing:
        job.warn(
            f"{differing:,} rows of {job.existing} differ from the document's. They were kept as they are."
        )
    return old_header, places[source], dict(enumerate(added, max(old) + 1))


def _plan(job: Job, grid: Grid, header: int, source: int, free: int) -> Plan:
    """Adds a table's untranslated cells to the batch. New columns begin at `free`."""
    titles = dict(grid.get(header, {}))
    if (target := target_column(job, grid, header, source)) is None:
        target, free = free, free + 1
        is_spelled = fold(titles.get(source, "")) == fold(english_name(job.source))
        titles[target] = english_name(job.target) if is_spelled else job.target
    names = [titles[target].strip() + ending for ending in (review.STATUS, review.CONFIDENCE)]
    named = {fold(title): column for column, title in titles.items()}
    status, confidence = (named.get(fold(name), free + at) for at, name in enumerate(names))
    cells: dict[int, dict[int, Writer]] = {}
    for number, row in grid.items():
        if number <= header or source not in row:
            continue
        if target in row:
            job.kept += 1
        elif not row[source].startswith(NOT_TEXT) and not _FORMULA.match(row[source]):
            first = len(job.segments.texts)
            cells[number] = {target: (writer := messages.add(job, row[source], messages.Dialect.CELL))}
            # Without a header, a person's own column may have taken the place of the status.
            is_taken = header < 0 and not row.get(status, review.MACHINE).startswith(review.MACHINE)
            if (texts := job.segments.texts[first:]) and not is_taken:
                cells[number] |= {
                    status: partial(_status, writer),
                    confidence: partial(_confidence, job, texts),
                }
                titles |= {status: titles.get(status, names[0]), confidence: titles.get(confidence, names[1])}
    if header in grid and (new := titles.keys() - grid[header].keys()):
        cells[header] = {column: titles[column].__str__ for column in new}
    return Plan(header, source, target, cells)


def _status(translation: Writer) -> str:
    return review.machine_status(translation())


def _confidence(job: Job, texts: list[str]) -> str:
    known = [job.confidences[text] for text in texts if text in job.confidences]
    return f"{NOT_TEXT}{min(known):.2f}" if known else ""


def _width(grid: Grid) -> int:
    return 1 + max(map(max, grid.values()), default=0)
