"""Which pieces translate which: IBM model 1, trained in both directions at once so that they agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ITERATIONS = 5
# How fast a link becomes less likely with its distance from the diagonal.
_TENSION = 2.0


class Links(NamedTuple):
    """Pairs of ids, ordered by the first, and how often each pair is expected to be linked."""

    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray


def align(firsts: Sequence[np.ndarray], seconds: Sequence[np.ndarray]) -> Links:
    """`firsts` are the ids of some sentences and `seconds` those of their translations. None is empty.

    Time and memory grow with the sum of each pair's two lengths multiplied.
    """
    first_ids, second_ids = (np.concatenate(side).astype(np.int64) for side in (firsts, seconds))
    lengths, other_lengths = (np.array([len(ids) for ids in side]) for side in (firsts, seconds))
    # A cell is a token of the first side with a token of its translation.
    choices = np.repeat(other_lengths, lengths)
    left = np.repeat(np.arange(len(first_ids)), choices)
    right = _counting(choices) + np.repeat(np.cumsum(other_lengths) - other_lengths, lengths)[left]
    prior = np.exp(-_TENSION * np.abs(_places(lengths)[left] - _places(other_lengths)[right]))

    base = second_ids.max() + 1
    pairs, pair_of = np.unique(first_ids[left] * base + second_ids[right], return_inverse=True)
    first, second = np.divmod(pairs, base)
    counts: np.ndarray = np.ones(len(pairs))
    for _ in range(_ITERATIONS):
        forward = _shares(prior * _shares(counts, second)[pair_of], left)
        backward = _shares(prior * _shares(counts, first)[pair_of], right)
        counts = np.bincount(pair_of, np.sqrt(forward * backward))
    return Links(first, second, counts)


def _counting(lengths: np.ndarray) -> np.ndarray:
    """From 0 up to each length in turn."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _places(lengths: np.ndarray) -> np.ndarray:
    """Of each token in its sentence, from 0 to 1."""
    return (_counting(lengths) + 0.5) / np.repeat(lengths, lengths)


def _shares(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values / np.bincount(groups, values)[groups]
