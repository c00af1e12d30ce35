"""The normal form of text, and the rules that decide which rows a direction keeps."""

import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from langbins.directions import Direction
from langbins.seeded import scramble
from langbins.table import DROP_EXAMPLES, EXAMPLE_CHARACTERS, Drop, Table, digest

__all__ = ["Cleaning", "Drop", "Selection", "normalise", "select", "within"]

# For the ratio, a shorter text counts as this wide: "OK" may well take several words.
SHORT_WIDTH = 12


def normalise(text: str) -> str:
    """NFC on one line, with single spaces, and no byte order mark or NUL. Joiners stay: they are spelling."""
    # The space is the only printable one of those, so most texts need not be taken apart.
    if "  " in text or not text.isprintable():
        text = " ".join(text.replace("\ufeff", "").replace("\0", "").split())
    return unicodedata.normalize("NFC", text.strip())


@dataclass(frozen=True)
class Cleaning:
    """The cleaning settings: a switch or a limit for each rule."""

    normalise: bool = True
    empty: bool = True
    duplicates: bool = True
    # With "rows", a text in any of a row's languages drops it from every direction.
    overlap: bool | Literal["rows"] = True
    max_ratio: float | None = 4.0
    max_characters: int | None = 4000
    marked: bool = True
    # The path of a file of mends.
    mends: str | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    """The rows that a table keeps for one direction, in order, and what became of the others."""

    rows: np.ndarray
    drops: list[Drop]


def select(
    tables: Sequence[Table], direction: Direction, cleaning: Cleaning, held_out: Sequence[Table] = ()
) -> list[Selection]:
    """One selection for each table. A dropped row is counted once, under the first rule that it breaks."""
    selections = []
    for table in tables:
        selection = Selection(_candidates(table, direction), [])
        for reason, passes in _rules(table, direction, cleaning, held_out):
            selection = _narrow(table, direction, selection, passes[selection.rows], reason)
        selections.append(selection)
    return (
        _without_duplicates(tables, direction, selections) if cleaning.duplicates and tables else selections
    )


def within(table: Table, direction: Direction, rows: np.ndarray, fits: np.ndarray, reason: str) -> Selection:
    """Keep `rows[fits]`, and count the other rows under `reason`."""
    dropped = rows[~fits]
    if not len(dropped):
        return Selection(rows, [])
    examples = tuple((int(table.lines[row]), _pair(table, direction, row)) for row in dropped[:DROP_EXAMPLES])
    return Selection(rows[fits], [Drop(table.name, str(direction), reason, len(dropped), examples)])


def _narrow(
    table: Table, direction: Direction, before: Selection, fits: np.ndarray, reason: str
) -> Selection:
    after = within(table, direction, before.rows, fits, reason)
    return Selection(after.rows, before.drops + after.drops)


def _pair(table: Table, direction: Direction, row: int) -> str:
    return " → ".join(
        table.columns[language][row][:EXAMPLE_CHARACTERS] for language in dict.fromkeys(direction)
    )


def _candidates(table: Table, direction: Direction) -> np.ndarray:
    """All rows but those that are in other languages alone, which this direction does not miss."""
    ours = table.columns[direction.source].present | table.columns[direction.target].present
    blank = np.ones(len(table), bool)
    for column in table.columns.values():
        blank &= ~column.present
    return np.flatnonzero(ours | blank)


def _rules(
    table: Table, direction: Direction, cleaning: Cleaning, held_out: Sequence[Table]
) -> Iterator[tuple[str, np.ndarray]]:
    """Each rule that is switched on: its reason, and which of the table's rows pass it."""
    source, target = (table.columns[language] for language in direction)
    paired = source.present & target.present
    if table.replaced is not None:
        # A machine-made side came later, and may be the translation of any text of its row.
        sides = direction if set(direction) <= table.replaced.keys() else table.replaced
        yield "replaced by a correction", ~np.any([table.replaced[code] for code in sides], axis=0)
    if cleaning.empty:
        yield "empty side", paired
    if cleaning.max_characters is not None and not table.is_dictionary:
        longer = np.maximum(source.lengths, target.lengths)
        yield f"over {cleaning.max_characters} characters", longer <= cleaning.max_characters
    if cleaning.max_ratio is not None and not table.is_dictionary:
        wider = np.maximum(source.widths, target.widths)
        narrower = np.minimum(source.widths, target.widths).clip(SHORT_WIDTH)
        yield f"length ratio over {cleaning.max_ratio:g}", ~paired | (wider <= cleaning.max_ratio * narrower)
    if cleaning.overlap and held_out:
        languages = (
            table.columns if cleaning.overlap == "rows" and not table.is_dictionary else set(direction)
        )
        seen = [_held_out(table, language, held_out) for language in languages]
        # A word has several translations, and one of them does not give the others away.
        overlaps = np.all(seen, axis=0) if table.is_dictionary else np.any(seen, axis=0)
        yield "overlap with validation data", ~overlaps


def _held_out(table: Table, language: str, held_out: Sequence[Table]) -> np.ndarray:
    # A sentence held out as `en` is given away by `en-US` too.
    hashes = [
        column.hashes[column.present]
        for other in held_out
        for code, column in other.columns.items()
        if code.split("-")[0] == language.split("-")[0]
    ]
    if not any(map(len, hashes)):
        return np.zeros(len(table), bool)
    return _among(table.columns[language].hashes, np.concatenate(hashes))


def _among(hashes: np.ndarray, known: np.ndarray) -> np.ndarray:
    """np.isin, after a sieve on the low bits has spared it sorting the many hashes that cannot match."""
    low = np.uint64((1 << 22) - 1)
    sieve = np.zeros(int(low) + 1, bool)
    sieve[known & low] = True
    found = sieve[hashes & low]
    found[found] = np.isin(hashes[found], known)
    return found


def _without_duplicates(
    tables: Sequence[Table], direction: Direction, selections: list[Selection]
) -> list[Selection]:
    pairs = [
        _pair_hashes(table, direction)[kept.rows] for table, kept in zip(tables, selections, strict=True)
    ]
    firsts = np.split(
        _first_of_its_kind(np.concatenate(pairs)), np.cumsum([len(part) for part in pairs])[:-1]
    )
    return [
        _narrow(table, direction, kept, first, "duplicate")
        for table, kept, first in zip(tables, selections, firsts, strict=True)
    ]


def _pair_hashes(table: Table, direction: Direction) -> np.ndarray:
    source, target = (table.columns[language] for language in direction)
    hashes = scramble(source.hashes) + target.hashes
    if target.varieties:
        # A sentence that two dialects share teaches each of them.
        named = np.array([*(int(digest(name)[:16], 16) for name in target.varieties), 0], np.uint64)
        hashes += named[target.variety_ids]
    return hashes


def _first_of_its_kind(hashes: np.ndarray) -> np.ndarray:
    # A plain sort is many times faster than the stable one in np.unique, so only repeats go through that.
    ordered = np.sort(hashes)
    first = ~_among(hashes, ordered[1:][ordered[1:] == ordered[:-1]])
    repeats = np.flatnonzero(~first)
    first[repeats[np.unique(hashes[repeats], return_index=True)[1]]] = True
    return first
