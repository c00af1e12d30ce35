"""Changes to some rows of a corpus, kept in a file of their own so that the corpus stays as it is.

A mend finds its rows by their text. So it still holds when rows are added, and lapses once its row is edited.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from langbins.corpus import Row, Skipped, Unit
from langbins.errors import InputError
from langbins.store import Store
from langbins.store.cleaning import normalise
from langbins.store.writing import write_table
from langbins.table import Table, digest


@dataclass(frozen=True)
class Mend:
    """Two texts of a row by language, and what they become. With no `now`, the second is left out."""

    reason: str
    was: dict[str, str]
    now: dict[str, str] | None
    # Where it was found, for people to look up.
    file: str = ""
    line: int = 0


def as_text(mends: Sequence[Mend]) -> str:
    return "".join(json.dumps(asdict(mend), ensure_ascii=False) + "\n" for mend in mends)


def read_mends(path: Path) -> list[Mend]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise InputError(f"Cannot read data.clean.mends, {path}: {error.strerror}. Put it back.") from None
    mends = []
    for number, line in enumerate(lines, 1):
        try:
            mends += [_checked(Mend(**json.loads(line)))] if line.strip() else []
        except (ValueError, TypeError, AttributeError):
            raise InputError(
                f'{path}, line {number} is no mend. Each line is a JSON object with a "reason", '
                '"was" (two texts by language) and "now" (the same, or null).'
            ) from None
    return mends


def mended(table: Table, mends: Sequence[Mend], store: Store) -> Table:
    """Returns the table with the mends applied. A row that is left with one text is skipped."""
    own = [mend for mend in mends if mend.was.keys() <= table.columns.keys()]
    if not own or table.is_dictionary:
        return table
    folder = store.entry(
        ["mended", table.key, digest([(mend.reason, mend.was, mend.now) for mend in own])],
        lambda folder: write_table(folder, table.name, _rows(table, own), table.normal_form, lambda _: None),
    )
    new = Table.open(folder, table.name)
    return replace(
        table, key=new.key, columns=new.columns, lines=new.lines, skipped=table.skipped + new.skipped
    )


def _checked(mend: Mend) -> Mend:
    texts = [mend.reason, *mend.was.values(), *(mend.now or {}).values()]
    if (
        len(mend.was) != 2
        or (mend.now or mend.was).keys() != mend.was.keys()
        or set(map(type, texts)) != {str}
    ):
        raise ValueError
    return mend


def _rows(table: Table, mends: Sequence[Mend]) -> Iterator[Unit]:
    by_texts: dict[tuple[str, ...], dict[tuple[str, ...], Mend]] = {}
    for mend in mends:
        by_texts.setdefault(tuple(mend.was), {})[tuple(map(normalise, mend.was.values()))] = mend
    named = {code: column for code, column in table.columns.items() if column.varieties}
    for row, texts in enumerate(zip(*table.columns.values(), strict=True)):
        given = dict(zip(table.columns, texts, strict=True))
        now, reason, line = dict(given), None, int(table.lines[row])
        for codes, known in by_texts.items():
            if found := known.get(tuple(normalise(given[code]) for code in codes)):
                now |= found.now or {codes[1]: ""}
                reason = reason if found.now else found.reason
        if reason and sum(map(bool, now.values())) < 2:
            yield Skipped(reason, line, " → ".join(filter(None, texts)))
        else:
            varieties = {
                code: own.varieties[own.variety_ids[row]]
                for code, own in named.items()
                if own.variety_ids[row] >= 0
            }
            yield Row(now, line, varieties)
