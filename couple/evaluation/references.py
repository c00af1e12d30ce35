"""Sources with their reference translations, as validation and `evaluate` score them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from couple.models.framing import Framing
from couple.models.routing import Router
from couple.translate.translator import Decoding, Remarks, Translator
from langbins import formats
from langbins.corpus import Corpus, Note, Row
from langbins.directions import Direction, Route
from langbins.errors import InputError
from langbins.store.cleaning import Selection, normalise, within
from langbins.table import Drop, Table

# In characters. A longer row is a whole file without its line breaks, and would take minutes.
_LONGEST = 20_000


@dataclass(frozen=True)
class References:
    """The sources of one direction, with their reference translations."""

    direction: Direction
    sources: list[str]
    targets: list[str]
    varieties: list[str | None]
    # The rows that lack a side or are too long. Nothing else is cleaned away.
    drops: list[Drop]
    # Each row's value in the column of `--by`, or nothing.
    groups: Sequence[str] = ()
    source_varieties: Sequence[str | None] = ()

    @staticmethod
    def of(
        tables: Sequence[Table],
        direction: Direction,
        longest: int | None = None,
        most: int | None = None,
        skip: int = 0,
    ) -> "References":
        """Collects up to `most` rows that have both sides, and at most `longest` characters in each.

        They begin after `skip` such rows, and go on from the start when they reach the end.
        """
        holding = [table for table in tables if set(direction) <= table.columns.keys()]
        usable = [_usable(table, direction, min(longest or _LONGEST, _LONGEST)) for table in holding]
        owners = np.repeat(np.arange(len(holding)), [len(each.rows) for each in usable])
        rows = np.concatenate([np.zeros(0, np.int64), *(each.rows for each in usable)])
        sources, targets, groups = [], [], list[str]()
        varieties, source_varieties = list[str | None](), list[str | None]()
        for place in np.roll(np.arange(len(rows)), -skip)[:most]:
            source, target = (holding[owners[place]].columns[language] for language in direction)
            sources.append(source[rows[place]])
            targets.append(target[rows[place]])
            for side, named in ((source, source_varieties), (target, varieties)):
                named.append((*side.varieties, None)[side.variety_ids[rows[place]]])
            groups += holding[owners[place]].groups[rows[place] : rows[place] + 1]
        drops = [drop for each in usable for drop in each.drops]
        return References(direction, sources, targets, varieties, drops, groups, source_varieties)

    def by_variety(self) -> dict[str, list[int]]:
        """The rows of each variety of the source and of the target, under a name such as "liv east"."""
        rows: dict[str, list[int]] = {}
        for language, named in dict(
            zip(self.direction, (self.source_varieties, self.varieties), strict=True)
        ).items():
            for row, variety in enumerate(named if any(named) else ()):
                rows.setdefault(variety_name(language, variety), []).append(row)
        return dict(sorted(rows.items()))

    def by_framing(self, router: Router, route: Route) -> list[tuple[Framing, list[int]]]:
        """Groups the rows by the variety to ask for. Varieties that the decoder lacks count as none."""
        known = router.tokenizers[route.decoder].varieties(self.direction.target)
        rows: dict[str | None, list[int]] = {}
        for row, variety in enumerate(self.varieties):
            rows.setdefault(variety if variety in known else None, []).append(row)
        return [
            (router.framing(self.direction, route, variety=variety), own) for variety, own in rows.items()
        ]

    def translated(
        self,
        translator: Translator,
        route: Route,
        decoding: Decoding,
        remarks: Remarks,
        progress: Callable[[float], None] | None = None,
    ) -> list[str]:
        outputs: dict[int, str] = {}
        for framing, rows in self.by_framing(translator.router, route):
            sources, numbers = [self.sources[row] for row in rows], [row + 1 for row in rows]
            lines = translator.run(sources, framing, decoding, remarks, progress, numbers)
            outputs |= dict(zip(rows, lines, strict=True))
        return [outputs[row] for row in range(len(self.sources))]


def variety_name(language: str, variety: str | None) -> str:
    return f"{language} {variety or '(none)'}"


def _usable(table: Table, direction: Direction, longest: int) -> Selection:
    source, target = (table.columns[language] for language in direction)
    rows = np.flatnonzero(source.present | target.present)
    paired = within(table, direction, rows, (source.present & target.present)[rows], "empty side")
    fits = np.maximum(source.lengths, target.lengths)[paired.rows] <= longest
    short = within(table, direction, paired.rows, fits, f"over {longest} characters")
    return Selection(short.rows, paired.drops + short.drops)


def with_groups(table: Table, corpus: Corpus, column: str) -> Table:
    """Adds each row's value in `column`. The store holds only languages, so the file is read again."""
    groups, notes = [], []
    for unit in formats.read(replace(corpus, group_by=column)):
        if isinstance(unit, Row):
            groups.append(normalise(unit.group or ""))
        elif isinstance(unit, Note):
            notes.append(unit)
    if not any(groups):
        raise InputError(
            f"--by: {corpus.name} has no values for {column!r}. Give a table, JSON or Parquet file with "
            "that column."
        )
    return replace(table, groups=groups, notes=list(dict.fromkeys(notes)))
