"""Makes rows from a grid of cells, as delimited files and workbooks hold them."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from langbins.corpus import Corpus, Note, Row, Skipped, Unit
from langbins.errors import InputError
from langbins.formats import language_cells
from langbins.formats.columns import SAMPLE_ROWS, Column, Columns, fold, holds_identifiers, is_role
from langbins.formats.groups import group_key
from langbins.formats.header import (
    MAX_TITLE_ROWS,
    Cells,
    Header,
    could_be_header,
    find_header,
    is_second_header,
    numbers_columns,
)
from langbins.formats.names import column_language
from langbins.formats.placeholders import without_errors
from langbins.formats.review import MACHINE, unreviewed

Numbered = tuple[int, list[str]]
Layout = tuple[dict[int, Column], Iterable[Note]]


def read_table(corpus: Corpus, grid: Iterable[Numbered], name: str) -> Iterator[Unit]:
    rows = without_blank_rows(grid)
    if first := list(islice(rows, SAMPLE_ROWS)):
        found = find_header(corpus, [cells for _, cells in first])
        units = _with_language_cells(corpus, first, rows, found)
        units = units or _with_language_columns(corpus, first, rows, found, name)
        yield from units if corpus.keep_marked else without_errors(units)


def without_blank_rows(grid: Iterable[Numbered]) -> Iterator[Numbered]:
    return (row for row in grid if row[1][0].strip() or "".join(row[1]).strip())


def usual_width(rows: Iterable[Cells]) -> int:
    """Returns the commonest number of cells in rows that have several."""
    widths = Counter(sorted(len(cells) for cells in rows if len(cells) > 1))
    return widths.most_common(1)[0][0] if widths else 1


def _with_language_columns(
    corpus: Corpus, first: list[Numbered], rest: Iterator[Numbered], found: Header | None, name: str
) -> Iterator[Unit]:
    top = [cells for _, cells in first]
    start = found.row + 1 if found else 0
    header = (found.names or top[found.row]) if found else []
    place = f"{name}, line {first[max(start - 1, 0)][0]}"
    width = _width(header, top[start:], place)
    if numbers_columns(corpus, top):
        layout, notes = _by_number(corpus, width, top[start:], place)
    elif header and (corpus.columns or not corpus.languages or _names_languages(corpus, header)):
        layout, notes = _by_name(corpus, header, top[start:], place)
    else:
        layout, notes = _in_order(corpus, width, top[start:], place)
        if not found and could_be_header(top[0]):
            yield Note(f"the first row, {_preview(top[0])}, is read as text, not as a header.", True)
    yield from notes
    yield from _titles(first[: max(start - 1, 0)])
    text_at = {column.language: index for index, column in layout.items() if not column.is_variety}
    headers = top[start - 1 : start]
    for cells in top[start : start + 3] if found else []:
        if not is_second_header({language: "".join(cells[at : at + 1]) for language, at in text_at.items()}):
            break
        headers.append(cells)
    keys = list(top[start - 1]) if found else [str(number) for number in range(1, width + 1)]
    group_at = None if (group := group_key(corpus, keys)) is None else keys.index(group)
    yield from _body(_fitted(chain(first[start:], rest), width), headers, layout, group_at)


def _with_language_cells(
    corpus: Corpus, first: list[Numbered], rest: Iterator[Numbered], found: Header | None
) -> Iterator[Unit] | None:
    """Reads rows that name their own languages, with or without a header. Else it returns None."""
    top = [cells for _, cells in first]
    width = usual_width(top)
    headers = [(row + 1, cells) for row, cells in enumerate(top[: MAX_TITLE_ROWS + 1]) if len(cells) >= width]
    full = [cells for cells in top if sum(map(bool, cells)) > 2]
    guessed = language_cells.guess_names([_column(full, at) for at in range(width)]) if width > 2 else {}
    named = [at for at, cell in enumerate(top[found.row] if found else []) if column_language(cell)]
    if guessed and not any(guessed.get(at) in ("source", "target", "text") for at in named):
        headers.append((0, [guessed.get(at, f"column {at + 1}") for at in range(width)]))
    for start, keys in headers:
        if not language_cells.text_keys(keys):
            continue
        sample = {key: _column(top[start:], at) for at, key in enumerate(keys)}
        if layout := language_cells.find_layout(corpus, sample):
            records = (
                row if isinstance(row, Skipped) else (row[0], dict(zip(keys, row[1], strict=False)))
                for row in _fitted(chain(first[start:], rest), len(keys))
            )
            return chain(
                _titles(first[: max(start - 1, 0)]), layout.read(sample, records, group_key(corpus, keys))
            )
    return None


def _titles(rows: Iterable[Numbered]) -> Iterator[Skipped]:
    return (Skipped("above the header", line, " ".join(cells).strip()) for line, cells in rows)


def _fitted(rows: Iterable[Numbered], width: int) -> Iterator[Numbered | Skipped]:
    """Pads the rows to `width` cells, and skips those that have more."""
    for line, cells in rows:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            # A separator inside a text has shifted the cells after it, and there is no telling which.
            yield Skipped("too many cells", line, " | ".join(cells))
        else:
            yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))


def _body(
    rows: Iterator[Numbered | Skipped],
    headers: list[list[str]],
    layout: dict[int, Column],
    group_at: int | None,
) -> Iterator[Unit]:
    text_at = [(column.language, index) for index, column in layout.items() if not column.is_variety]
    variety_at = [(column.language, index) for index, column in layout.items() if column.is_variety]
    repeats = {fold("\t".join(cells)) for cells in headers}
    starts = {cells[0].strip().lower() for cells in headers}  # spares most rows the comparison
    for row in rows:
        if isinstance(row, Skipped):
            yield row
            continue
        line, cells = row
        texts = {}
        for language, index in text_at:  # faster than a comprehension, over millions of rows
            texts[language] = cells[index]
        machine_made = len(cells) > len(texts) and MACHINE in "".join(cells)
        for language in unreviewed(texts, cells) if machine_made else ():
            texts[language] = ""
        if machine_made and sum(map(bool, texts.values())) < min(
            2, sum(bool(cells[at]) for _, at in text_at)
        ):
            yield Skipped("machine translation that nobody has approved", line, " | ".join(cells))
        elif cells[0].strip().lower() in starts and fold("\t".join(cells)) in repeats:
            yield Skipped("repeated header", line, " | ".join(cells))
        elif variety_at or group_at is not None:
            varieties = {language: cells[at] for language, at in variety_at if cells[at].strip()}
            yield Row(texts, line, varieties, None if group_at is None else cells[group_at])
        else:
            yield Row(texts, line)


def _width(header: Cells, sample: Sequence[Cells], place: str) -> int:
    if not header:
        return usual_width(sample)
    wider = sum(any(map(str.strip, cells[len(header) :])) for cells in sample)
    if 2 * wider > len(sample):
        raise InputError(
            f"{place}: the header has {len(header)} cells, but most rows have more. "
            "Name every column, and put quotes around texts that hold the separator."
        )
    return len(header)


def _names_languages(corpus: Corpus, header: Cells) -> bool:
    named = set(map(column_language, header)) - {None, *({"id", "no", "nr"} - set(corpus.languages))}
    return bool(named) or sum(map(is_role, header)) == len(corpus.languages)


def _by_name(corpus: Corpus, header: Cells, sample: Sequence[Cells], place: str) -> Layout:
    columns = Columns(corpus, {name: _column(sample, index) for index, name in enumerate(header)}, place)
    columns.check_distinct(header)
    return {
        index: column for index, name in enumerate(header) if (column := columns.get(name))
    }, columns.notes()


def _by_number(corpus: Corpus, width: int, sample: Sequence[Cells], place: str) -> Layout:
    numbers = [str(number) for number in range(1, width + 1)]
    layout, _ = _by_name(replace(corpus, languages=()), numbers, [], place)
    return layout, _unread(sample, set(range(width)) - layout.keys())


def _in_order(corpus: Corpus, width: int, sample: Sequence[Cells], place: str) -> Layout:
    """Assigns `languages` to the first columns of text, past row numbers, keys and empty columns."""
    count = len(corpus.languages)
    if corpus.columns:
        raise InputError(
            f"{place}: no header has the `columns` {', '.join(map(repr, corpus.columns))}. "
            f"The first row is {_preview(sample[0])}. Correct the names, or number the columns from 1."
        )
    if not count:
        raise InputError(
            f"{place}: no header names the languages. The first row is {_preview(sample[0])}. Without a "
            "header, set `languages` (--languages en,et); else `columns` (--columns NAME=en,NAME=et)."
        )
    if width < count:
        raise InputError(
            f"{place}: `languages` names {count} languages, but the rows do not have {count} columns. "
            "Separate the columns with tabs, or give a line-aligned file for each language (en=FILE et=FILE)."
        )
    cells = [_column(sample, index) for index in range(width)]
    prose = [index for index in range(width) if not holds_identifiers(cells[index])]
    lettered = [index for index in range(width) if any(map(str.isalpha, "".join(cells[index])))]
    chosen = next(indices for indices in (prose, lettered, range(width)) if len(indices) >= count)
    layout = dict(zip(chosen, map(Column, corpus.languages), strict=False))
    return layout, _unread(sample, set(range(width)) - layout.keys(), is_warning=len(chosen) > count)


def _unread(sample: Sequence[Cells], indices: set[int], is_warning: bool = False) -> Iterator[Note]:
    if filled := [str(index + 1) for index in sorted(indices) if "".join(_column(sample, index)).strip()]:
        yield Note(f"not given a language, so not read: column {', '.join(filled)}.", is_warning)


def _column(sample: Sequence[Cells], index: int) -> list[str]:
    return [cells[index] for cells in sample if index < len(cells)]


def _preview(cells: Cells) -> str:
    return ", ".join(repr(cell[:40]) for cell in cells[:8])
