"""Learns which terms translate which, and weighs them as evidence that two sentences are a pair.

A sentence's own links are left out of its score. Otherwise a wrong pair would vouch for itself.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from couple.alignment.terms import Side
from couple.alignment.words import linked_tokens, ranges

# Most links that are seen once are chance, so each count loses this much.
_DISCOUNT = 0.7
# Every term starts as if seen this often, and a term that both sides have as if copied so often.
_SEEN, _COPIED = 1.0, 0.7
_MOST_RELIABLE = 0.9
# These bound the memory of word alignment: the cells of one pair, and of the pairs aligned together.
_PAIR_CELLS, _BATCH_CELLS = 10_000, 1_500_000


class Pair(NamedTuple):
    """The sentences of each side that translate each other, and how sure that is."""

    first: range
    second: range
    chance: float = 1.0
    # The log odds that the terms and lengths give, without regard to the neighbours.
    evidence: float = 0.0


class Matches(NamedTuple):
    """Tokens of each side whose terms may translate each other, and how often they did elsewhere."""

    tokens: tuple[np.ndarray, np.ndarray]
    counts: np.ndarray


class Lexicon:
    """The links between the terms of some pairs. With no pairs, it knows the terms that both sides share."""

    def __init__(self, sides: tuple[Side, Side], pairs: Sequence[Pair] = ()) -> None:
        self.sides = first, second = sides
        size = len(first.counts)
        taught, (left, right) = _linked(sides, pairs)
        shared = np.flatnonzero((first.counts > 0) & (second.counts > 0))
        keys = np.concatenate([first.terms[left] * size + second.terms[right], shared * (size + 1)])
        keys, entry_of = np.unique(keys, return_inverse=True)
        links = entry_of[: len(left)]
        self.entries = np.divmod(keys, size)
        self._counts = np.bincount(links, minlength=len(keys))
        self._copied = _COPIED * (self.entries[0] == self.entries[1])
        self.weights = _discounted(self._counts) + self._copied
        lost = _discounted(self._counts[links]) - _discounted(self._counts[links] - 1)

        # For each token: the token that it is linked to, how often its term was seen in other pairs, and
        # the chance that a translation of its sentence shows a known translation of it.
        self._partners, self._seen, self._reliable = [], [], []
        for side, terms, used, own, other in zip(
            sides, self.entries, taught, (left, right), (right, left), strict=True
        ):
            partners = np.full(len(side.terms), -1)
            partners[own] = other
            seen = np.bincount(side.terms[used], minlength=size)[side.terms] - used + _SEEN
            known = np.bincount(terms, self.weights, minlength=size).astype(float)[side.terms]
            known[own] -= lost
            self._partners.append(partners)
            self._seen.append(np.maximum(seen, known / _MOST_RELIABLE))
            self._reliable.append(known / self._seen[-1])
        # The term that each token is linked to. The last place serves the tokens that have no link.
        self._linked = [np.append(sides[1 - at].terms, -1)[self._partners[at]] for at in (0, 1)]

    def evidence(self, firsts: range, seconds: range, shapes: Sequence[tuple[int, int]]) -> np.ndarray:
        """Returns the log odds of a pair, by its shape and the two sentences that it starts with.

        A shape is how many sentences it has of each side. Pairs that reach past the ranges get any value.
        """
        spans = firsts, seconds
        matches = self._matches(firsts, seconds)
        odds = np.zeros((len(shapes), len(firsts), len(seconds)))
        for at in (0, 1):
            by_width = self._one_way(matches, at, spans, {shape[1 - at] for shape in shapes})
            for index, shape in enumerate(shapes):
                sums = _windows(by_width[shape[1 - at]].T, shape[at])
                odds[index] += (sums.T if at else sums) / 2
        return odds

    def _matches(self, firsts: range, seconds: range) -> Matches:
        first, second = self.sides
        own, other = first.tokens(firsts.start, firsts.stop), second.tokens(seconds.start, seconds.stop)
        left, entries = _join(first.terms[own], self.entries[0])
        order = np.argsort(second.terms[other])
        found, right = _join(self.entries[1][entries], second.terms[other][order])
        left, right, entries = left[found] + own.start, order[right] + other.start, entries[found]
        counts = (
            self._counts[entries]
            - (self._linked[0][left] == second.terms[right])
            - ((self._linked[1][right] == first.terms[left]) & (self._partners[0][left] != right))
        )
        return Matches((left, right), _discounted(counts) + self._copied[entries])

    def _one_way(
        self, matches: Matches, at: int, spans: tuple[range, range], widths: set[int]
    ) -> dict[int, np.ndarray]:
        """Scores how well runs of the other side's sentences (rows) explain each sentence of side `at`."""
        side, other, span, others = self.sides[at], self.sides[1 - at], spans[at], spans[1 - at]
        own, theirs = matches.tokens[at], matches.tokens[1 - at]
        tokens = side.tokens(span.start, span.stop)
        count = tokens.stop - tokens.start
        # A translation is evidence as far as it would be unlikely to be there by chance.
        rarity = len(other.terms) / other.counts[other.terms[theirs]]
        cells = (other.sentences[theirs] - others.start) * count + own - tokens.start
        found = np.bincount(cells, matches.counts / self._seen[at][own] * rarity, len(others) * count)
        found = found.reshape(len(others), count).astype(np.float32)
        sizes = np.diff(other.starts[others.start : others.stop + 1]).astype(np.float32)[:, None]
        unexplained = (1 - self._reliable[at][tokens]).astype(np.float32)
        bounds = side.starts[span.start : span.stop + 1] - tokens.start
        by_width = {}
        for width in widths:
            odds = np.log(unexplained + _windows(found, width) / np.maximum(_windows(sizes, width), 1))
            totals = np.zeros((len(others), count + 1), np.float32)
            np.cumsum(odds, axis=1, out=totals[:, 1:])
            by_width[width] = np.diff(totals[:, bounds])
        return by_width

    def rare_matches(self, most: int) -> Matches:
        """Finds matches anywhere in the texts, among the terms that at most `most` sentences have."""
        first, second = self.sides
        is_rare = (first.counts[self.entries[0]] <= most) & (second.counts[self.entries[1]] <= most)
        rare = np.flatnonzero(is_rare & ((self._counts > 2) | (self._copied > 0)))
        left, entries = _join(first.terms, self.entries[0][rare])
        order = np.argsort(second.terms, kind="stable")
        found, right = _join(self.entries[1][rare][entries], second.terms[order])
        return Matches((left[found], order[right]), self.weights[rare][entries][found])


def _linked(sides: tuple[Side, Side], pairs: Sequence[Pair]) -> tuple[list[np.ndarray], np.ndarray]:
    """Returns which tokens of each side were aligned, and in two rows the tokens that got linked."""
    usable = {}
    for pair in pairs:
        tokens = [
            np.arange(side.starts[span.start], side.starts[span.stop])
            for side, span in zip(sides, pair[:2], strict=True)
        ]
        if 0 < len(tokens[0]) * len(tokens[1]) <= _PAIR_CELLS:
            # A repeated pair is no further evidence.
            usable[tuple(side.terms[own].tobytes() for side, own in zip(sides, tokens, strict=True))] = tokens
    chosen = list(usable.values())
    batches = -(-sum(len(left) * len(right) for left, right in chosen) // _BATCH_CELLS)
    taught, links = [np.zeros(len(side.terms), bool) for side in sides], [np.zeros((2, 0), np.int64)]
    for batch in range(batches):
        places = list(zip(*chosen[batch::batches], strict=True))
        linked = linked_tokens(*([sides[at].terms[own] for own in places[at]] for at in (0, 1)))
        flat = [np.concatenate(own) for own in places]
        links.append(np.stack([flat[at][linked[at]] for at in (0, 1)]))
        for at in (0, 1):
            taught[at][flat[at]] = True
    return taught, np.concatenate(links, axis=1)


def _discounted(counts: np.ndarray) -> np.ndarray:
    return np.maximum(counts - _DISCOUNT, 0)


def _join(values: np.ndarray, ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the places in both arrays of every two equal values."""
    starts = np.searchsorted(ordered, values)
    counts = np.searchsorted(ordered, values, "right") - starts
    return np.repeat(np.arange(len(values)), counts), ranges(starts, counts)


def _windows(rows: np.ndarray, width: int) -> np.ndarray:
    """Adds to each row those that follow it, `width` rows in all."""
    sums = rows.copy()
    for step in range(1, width):
        sums[:-step] += rows[step:]
    return sums
