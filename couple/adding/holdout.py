"""The validation set: which directions it scores, and its rows where the data comes without one."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from langbins.directions import Direction, directions_in, matches
from langbins.errors import InputError
from langbins.store.cleaning import Cleaning, select
from langbins.table import Table

_SHARE = 0.05
_MOST = 300
_FEWEST_PAIRS = 20

Rows = list[dict[str, str]]


def scored(tables: Sequence[Table], trained: Sequence[str]) -> list[Direction]:
    """The tables' directions that are among the `trained` ones, with or without a region."""
    held = dict.fromkeys(one for table in tables for one in directions_in(table) if not one.denoising)
    return [
        one
        for one in held
        if any(matches(text, one) or matches(str(one), Direction(*text.split(":"))) for text in trained)
    ]


def held_out(
    tables: Sequence[Table],
    directions: Sequence[Direction],
    cleaning: Cleaning,
    word_lists: Sequence[Table],
    unseen: Sequence[Table] = (),
) -> list[Rows]:
    """A share of each language pair's clean rows, chosen by content, so that the same data gives the same.

    Rows that share a text with another pair's choice, or with the `unseen` tables, go first. So a multi-way
    corpus gives the same rows in all its languages, whether it comes in one file or in one for each pair.

    Corpora in other languages give rows apart, which would otherwise seem to lack a side. Those of
    `tables` that are `word_lists` give rows only for a pair that has nothing else.
    """
    chosen: set[tuple[int, int]] = set()
    pairs = {Direction(*sorted(direction)) for direction in directions}
    clean: dict[Direction, dict[int, np.ndarray]] = {}
    for pair in sorted(pairs):
        holding = [index for index, table in enumerate(tables) if set(pair) <= table.columns.keys()]
        holding = [index for index in holding if tables[index] not in word_lists] or holding
        kept = select([tables[index] for index in holding], pair, cleaning)
        clean[pair] = {index: selection.rows for index, selection in zip(holding, kept, strict=True)}
    sizes = {pair: sum(map(len, rows.values())) for pair, rows in clean.items()}
    taken: defaultdict[str, set[int]] = defaultdict(set)
    for code, column in (each for table in unseen for each in table.columns.items()):
        taken[code].update(column.hashes[column.present].tolist())
    while clean:
        # A pair that shares no language with those before it cannot follow their choice, so it waits.
        pair = max(clean, key=lambda one: (any(taken[code] for code in one), sizes[one]))
        count = min(int(_SHARE * sizes[pair]), _MOST)
        shared = max(pair, key=lambda code: sum(code in other for other in pairs))
        candidates = []
        for index, rows in clean.pop(pair).items():
            hashes = {code: tables[index].columns[code].hashes[rows] for code in pair}
            known = [np.isin(hashes[code], np.fromiter(taken[code], np.uint64)) for code in pair]
            lacks = 2 - np.sum(known, axis=0)
            first = np.lexsort([hashes[shared], lacks])[:count]
            candidates += [(lacks[at], hashes[shared][at], index, int(rows[at])) for at in first]
        for *_, index, row in sorted(candidates)[:count]:
            chosen.add((index, row))
            for code, column in tables[index].columns.items():
                taken[code].update([int(column.hashes[row])] if column.present[row] else [])
    if not chosen:
        raise InputError(
            f"The data has fewer than {_FEWEST_PAIRS} clean pairs, too few to hold some out for validation. "
            "Give more --data, or give --valid."
        )
    languages = {code for pair in pairs for code in pair}
    sets: dict[frozenset[str], Rows] = {}
    for index, row in sorted(chosen):
        records = sets.setdefault(frozenset(languages & tables[index].columns.keys()), [])
        records.append(_record(tables[index], row, languages))
    return list(sets.values())


def _record(table: Table, row: int, languages: set[str]) -> dict[str, str]:
    record = {}
    for code, column in table.columns.items():
        if code in languages and column[row]:
            record[code] = column[row]
            if column.varieties and (variety := column.variety_ids[row]) >= 0:
                record[f"{code}-dia"] = column.varieties[variety]
    return record


def corrected(rows: Rows, corrections: Sequence[Table]) -> Rows:
    """Gives held-out rows the texts of the corrections that share a side with them. The last one counts."""
    records = [_record(table, row, set(table.columns)) for table in corrections for row in range(len(table))]
    places: dict[tuple[str, str], list[int]] = {}
    for index, record in enumerate(records):
        for side in record.items():
            places.setdefault(side, []).append(index)
    found = []
    for row in rows:
        texts = {code: text for code, text in row.items() if not code.endswith("-dia")}
        sharing = (index for side in texts.items() for index in places.get(side, []))
        own = sorted(index for index in sharing if len(texts.keys() & records[index]) > 1)
        found.append(row | {key: text for index in own for key, text in records[index].items() if key in row})
    return found
