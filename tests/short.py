"""A low length cap, for tests of models that have learned nothing and so write until they are stopped."""

from functools import partial
from unittest.mock import patch

from couple.decoding import outputs
from couple.translate import batches


def length_cap(*arguments):
    return min(outputs.length_cap(*arguments), 10)


def capped(cap=length_cap):
    return patch.object(batches, "length_cap", cap)


def inherited(prelude=None):
    """Returns a prelude for `Forks` that also gives them this process's cap."""
    return partial(_start, batches.length_cap, prelude)


def _start(cap, prelude, rank):
    batches.length_cap = cap
    if prelude:
        prelude(rank)
