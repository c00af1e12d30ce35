"""Finds the suspect rows of stored corpora, and turns them into mends, messages or a table."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from couple.alignment.review import write_review
from couple.alignment.suspects import Reason, Suspect, find_suspects
from couple.audit.word_lists import is_word_list
from langbins.store.mends import Mend
from langbins.table import Table

_LISTED_SLIPS = 5


@dataclass(frozen=True)
class Comparison:
    """Two columns of a table, and their suspect rows."""

    table: Table
    languages: tuple[str, str]
    suspects: Sequence[Suspect]

    def line(self, row: int) -> int:
        return int(self.table.lines[row])

    def texts(self, row: int) -> list[str]:
        return [self.table.columns[code][row] for code in self.languages]

    def mends(self) -> Iterator[Mend]:
        for one in self.suspects:
            if one.is_sure:
                was = dict(zip(self.languages, self.texts(one.row), strict=True))
                now = dict(zip(self.languages, one.mended, strict=True)) if one.mended else None
                yield Mend(one.reason, was, now, self.table.name, self.line(one.row))

    def slips(self) -> Iterator[str]:
        """Yields a sentence for each of the first slips."""
        slipped = (one for one in self.suspects if one.since is not None)
        slips = [list(rows) for _, rows in groupby(slipped, lambda one: one.since)]
        for rows in slips[:_LISTED_SLIPS]:
            first, last = self.line(rows[0].row), self.line(rows[-1].row)
            yield f"{self.name}: the sides slip from line {first} to line {last}."
        if len(slips) > _LISTED_SLIPS:
            yield f"{self.name}: the sides slip in {len(slips):,} places in all."

    @property
    def name(self) -> str:
        return self.table.name + (f" ({', '.join(self.languages)})" if len(self.table.columns) > 2 else "")


def compare(tables: Sequence[tuple[Table, Sequence[str]]]) -> list[Comparison]:
    """Compares each table's languages with the fullest of them, or the first of the fullest.

    That column stays in place, so the mends of several columns agree with each other.
    """
    found: dict[frozenset[str], Comparison] = {}
    for table, codes in tables:
        if len(codes) < 2 or table.is_dictionary or is_word_list(table):
            continue
        columns = table.columns
        first = max(codes, key=lambda code: columns[code].present.sum())
        for second in (code for code in codes if code != first):
            # A spec may read one corpus twice.
            if (key := frozenset([columns[first].key, columns[second].key])) not in found:
                suspects = find_suspects(list(columns[first]), list(columns[second]))
                # A row that names its dialect has a reason to look strange.
                is_named = (columns[first].variety_ids >= 0) | (columns[second].variety_ids >= 0)
                suspects = [
                    replace(one, is_sure=False)
                    if one.reason is Reason.wrong_language and is_named[one.row]
                    else one
                    for one in suspects
                ]
                found[key] = Comparison(table, (first, second), suspects)
    return list(found.values())


def counted(reasons: Collection[str]) -> str:
    """Returns words such as "3 rows (2 slipped, 1 swapped)"."""
    kinds = ", ".join(f"{count:,} {reason}" for reason, count in Counter(reasons).most_common())
    return f"{len(reasons):,} row{'s' * (len(reasons) != 1)} ({kinds})"


def write_suspects(path: Path, tables: Sequence[Table]) -> list[str]:
    """Lists the suspect rows in a file, and returns the warnings that sum it up."""
    rows, warnings = [], []
    by_people = [[code for code, own in table.columns.items() if not own.machine_made] for table in tables]
    for each in compare(list(zip(tables, by_people, strict=True))):
        for one in each.suspects:
            reason: str = one.reason
            if one.reason is Reason.slipped and one.since is not None:
                reason += f": the sides slip from line {each.line(one.since)}"
            sure = "yes" if one.is_sure else "no"
            rows.append(
                [
                    sure,
                    each.table.name,
                    each.line(one.row),
                    reason,
                    ",".join(each.languages),
                    *each.texts(one.row),
                ]
            )
        if each.suspects:
            warnings += [
                *each.slips(),
                f"{each.name}: {path} lists {counted([one.reason for one in each.suspects])}.",
            ]
    write_review(path, ["sure", "file", "line", "reason", "languages", "first", "second"], rows)
    return warnings
