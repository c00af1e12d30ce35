"""What a search may be forbidden when a sentence is decoded again. It imports no torch."""

from typing import NamedTuple


class Constraint(NamedTuple):
    """The length of the n-grams that may not recur, or 0, and whether no word may begin with a digit."""

    unrepeated: int = 0
    no_numbers: bool = False
