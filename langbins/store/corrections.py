"""Finds the rows that corrections replace.

A file does not say which side of a pair was corrected, so either side identifies the old row.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from langbins.languages import best_match
from langbins.table import Table

Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]


def with_replaced(table: Table, corrections: Sequence[Table]) -> Table:
    """Marks each text that a correction changes, which shares its other side. The last one counts."""
    if not corrections:
        return table
    replaced = {code: np.zeros(len(table), bool) for code in table.columns}
    for languages in combinations(table.columns, 2):
        sources, targets, kept = set[int](), set[int](), set[tuple[int, int]]()
        for other in reversed(corrections):
            _, *sides = _pairs(other, languages)
            for source, target in zip(*(side[::-1].tolist() for side in sides), strict=True):
                if source not in sources and target not in targets:
                    kept.add((source, target))
                sources.add(source)
                targets.add(target)
        rows, left, right = _pairs(table, languages)
        for changed, side, known in zip(languages, (right, left), (targets, sources), strict=True):
            for at in np.flatnonzero(np.isin(side, np.fromiter(known, np.uint64))):
                replaced[changed][rows[at]] |= (int(left[at]), int(right[at])) not in kept
    return replace(table, replaced=replaced)


def _pairs(table: Table, languages: tuple[str, str]) -> Pairs:
    """Returns the rows that have both languages, and the hashes of their two texts."""
    first, second = (_own_code(table, language) for language in languages)
    if not (first and second) or first == second:
        return (np.zeros(0, np.uint64),) * 3
    source, target = table.columns[first], table.columns[second]
    rows = np.flatnonzero(source.present & target.present)
    return rows, source.hashes[rows], target.hashes[rows]


def _own_code(table: Table, language: str) -> str | None:
    served = (code for code in table.columns if best_match(language, [code]))
    return language if language in table.columns else next(served, None)
