"""Translation directions, encoder-decoder routes, and patterns such as `en:*` that match directions."""

from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

from langbins.languages import best_match
from langbins.table import Table


class Direction(NamedTuple):
    """A source language and a target language."""

    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source}:{self.target}"

    @property
    def denoising(self) -> bool:
        return self.source == self.target


class Route(NamedTuple):
    """The names of the two models whose encoder and decoder translate together."""

    encoder: str
    decoder: str

    def __str__(self) -> str:
        return f"{self.encoder}:{self.decoder}"


def directions_in(table: Table) -> list[Direction]:
    """Every pair of a table's languages, denoising too."""
    return [
        *map(Direction._make, permutations(table.columns, 2)),
        *(Direction(code, code) for code in table.columns),
    ]


def matches(pattern: str, direction: Direction) -> bool:
    """`en:*` matches `en-US:de`. A `*` never matches denoising."""
    sides = pattern.split(":")
    if direction.denoising != (sides[0] == sides[1] != "*"):
        return False
    return all(
        side in ("*", code) or _broader(side, code) for side, code in zip(sides, direction, strict=True)
    )


def _broader(side: str, code: str) -> bool:
    return "-" not in side and best_match(code, [side]) is not None


def listed(items: Iterable[Direction | Route]) -> str:
    """Returns directions or routes as a message lists them."""
    return ", ".join(map(str, items))
