"""Shares training out among the directions of several languages that one model learns.

A corpus in N languages has N(N-1) directions between them. They are drawn less often than the others, so that
the work grows with N and not with its square.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from couple.adding.corpus import own_codes
from couple.spec.defaults import BETWEEN_SHARE
from langbins.directions import Direction
from langbins.table import Table


@dataclass(frozen=True)
class Family:
    """The languages that an added model serves. There may be only one."""

    languages: Sequence[str]

    def between(self, table: Table, directions: Sequence[Direction]) -> list[Direction]:
        """Those of the directions that the table holds from one of the languages into another."""
        own = own_codes(self.languages, table)
        return [one for one in directions if set(one) <= own.keys() and not one.denoising]

    def between_weight(self, table: Table, directions: Sequence[Direction]) -> float:
        """Keeps them to their share of the text, or gives them more where the table has little else."""
        between = self.between(table, directions)
        inner = paired_text(table, between)
        if not inner:
            return 1.0
        outer = paired_text(table, directions) - inner
        # So much has each text once as a target.
        once = inner / max(len({code for one in between for code in one}) - 1, 1)
        drawn = max(BETWEEN_SHARE / (1 - BETWEEN_SHARE) * outer, once - outer)
        return min(float(f"{drawn / inner:.2g}"), 1.0)

    def drawn_text(self, tables: Sequence[Table], directions: Sequence[Direction]) -> int:
        """The target text of these directions, each counted by its weight."""
        spared = (
            (1 - self.between_weight(table, directions)) * paired_text(table, self.between(table, directions))
            for table in tables
        )
        return round(sum(paired_text(table, directions) for table in tables) - sum(spared))


def paired_text(table: Table, directions: Sequence[Direction]) -> int:
    """The target text of the table's pairs, in Latin letters, of which four stand for each end token."""
    sides = ([table.columns[code] for code in one] for one in directions if set(one) <= table.columns.keys())
    return sum(int((target.widths[source.present & target.present] + 4).sum()) for source, target in sides)
