"""Tells a word list from a corpus of sentences."""

import numpy as np

from langbins.table import Column, Table

_SAMPLE_ROWS = 1000
_ENTRY_WORDS = 3
_ENTRY_WIDTH = 30


def is_word_list(table: Table) -> bool:
    """Whether one side is nearly all headwords. The other may be definitions."""
    for column in table.columns.values():
        rows, widths = sampled_rows(column), column.widths
        entries = sum(
            widths[row] <= _ENTRY_WIDTH
            and len(column[row].split()) <= _ENTRY_WORDS
            and not column[row].endswith((*".?!。？！।؟",))
            for row in rows
        )
        if len(rows) and entries >= 0.8 * len(rows):
            return True
    return False


def sampled_rows(column: Column) -> np.ndarray:
    rows = np.flatnonzero(column.present)
    return rows[:: max(len(rows) // _SAMPLE_ROWS, 1)]
