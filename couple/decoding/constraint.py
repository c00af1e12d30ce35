"""What a search may be forbidden when a sentence is decoded again. It imports no torch."""

from typing import NamedTuple

# A shorter n-gram recurs in many a sound sentence.
_NGRAM = 3


class Constraint(NamedTuple):
    """Whether no run of three tokens may come twice, and whether no word may begin with a digit."""

    no_repeats: bool = False
    no_numbers: bool = False

    @property
    def unrepeated(self) -> int:
        """The length of the n-grams that may not recur, or 0."""
        return _NGRAM if self.no_repeats else 0
