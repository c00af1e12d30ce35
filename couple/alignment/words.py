"""Aligns words or pieces by IBM model 1, trained in both directions at once so that they agree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_ITERATIONS = 5
# How fast a link becomes less likely with its distance from the diagonal.
_TENSION = 2.0
_LIKELY = 0.3


class Links(NamedTuple):
    """Pairs of ids, ordered by the first, and how often each pair is expected to be linked."""

    first: np.ndarray
    second: np.ndarray
    counts: np.ndarray


def align(firsts: Sequence[np.ndarray], seconds: Sequence[np.ndarray]) -> Links:
    """Counts the links between the ids of some sentences and those of their translations. None is empty.

    Time and memory grow with the sum of each pair's two lengths multiplied.
    """
    return _trained(firsts, seconds)[0]


def linked_tokens(
    firsts: Sequence[np.ndarray], seconds: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the tokens that are each other's likeliest link, as places in the two concatenated sides."""
    _, left, right, chances = _trained(firsts, seconds)
    cells = np.flatnonzero(chances > _LIKELY)
    cells = cells[np.argsort(-chances[cells], kind="stable")]
    best = cells[first_on_both_sides(left[cells], right[cells])]
    return left[best], right[best]


def first_on_both_sides(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Returns the places where neither array's value has come before."""
    return np.intersect1d(np.unique(left, return_index=True)[1], np.unique(right, return_index=True)[1])


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Concatenates the ranges of whole numbers with these starts and lengths."""
    return _counting(lengths) + np.repeat(starts, lengths)


def _trained(
    firsts: Sequence[np.ndarray], seconds: Sequence[np.ndarray]
) -> tuple[Links, np.ndarray, np.ndarray, np.ndarray]:
    """Returns the links, and for each cell its two tokens and the chance that they are linked."""
    first_ids, second_ids = (np.concatenate(side).astype(np.int64) for side in (firsts, seconds))
    lengths, other_lengths = (np.array([len(ids) for ids in side]) for side in (firsts, seconds))
    # A cell is a token of the first side with a token of its translation.
    choices = np.repeat(other_lengths, lengths)
    left = np.repeat(np.arange(len(first_ids)), choices)
    right = ranges(np.repeat(np.cumsum(other_lengths) - other_lengths, lengths), choices)
    prior = np.exp(-_TENSION * np.abs(_places(lengths)[left] - _places(other_lengths)[right]))

    base = second_ids.max() + 1
    pairs, pair_of = np.unique(first_ids[left] * base + second_ids[right], return_inverse=True)
    first, second = np.divmod(pairs, base)
    counts: np.ndarray = np.ones(len(pairs))
    for _ in range(_ITERATIONS):
        forward = _shares(prior * _shares(counts, second)[pair_of], left)
        backward = _shares(prior * _shares(counts, first)[pair_of], right)
        chances = np.sqrt(forward * backward)
        counts = np.bincount(pair_of, chances)
    return Links(first, second, counts), left, right, chances


def _counting(lengths: np.ndarray) -> np.ndarray:
    """Counts from 0 up to each length in turn."""
    return np.arange(lengths.sum()) - np.repeat(np.cumsum(lengths) - lengths, lengths)


def _places(lengths: np.ndarray) -> np.ndarray:
    """Returns where each token lies in its sentence, from 0 to 1."""
    return (_counting(lengths) + 0.5) / np.repeat(lengths, lengths)


def _shares(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    return values / np.bincount(groups, values)[groups]
