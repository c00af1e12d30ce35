"""The part of the grid of two texts that is searched, which keeps time and memory linear.

A node (i, j) is the place after i sentences of the first text and j of the second.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from couple.alignment.lexicon import Lexicon
from couple.alignment.words import first_on_both_sides, ranges

# Terms that more sentences have are too common to make an anchor.
_RARE = 6
# How far the band strays from a straight line, where nothing is known between two points.
_WIDEST = 100


class Band:
    """For each i, the nodes from `low[i]` up to `high[i]`. They are numbered row by row."""

    def __init__(self, low: np.ndarray, high: np.ndarray) -> None:
        self.low, self.high = low.astype(np.int32), high.astype(np.int32)
        self.starts = np.concatenate([[0], np.cumsum(high - low)])
        self.rows = np.repeat(np.arange(len(low), dtype=np.int32), high - low)
        self.columns = ranges(low, high - low).astype(np.int32)

    @staticmethod
    def around(guides: Sequence[np.ndarray], sizes: tuple[int, int], margin: int) -> "Band":
        """Covers the ways through each guide, which is a rising chain of nodes, one a row."""
        rows = np.arange(sizes[0] + 1)
        lows, highs = [], []
        for guide in guides:
            i, j = np.concatenate([[[0, 0]], guide.reshape(-1, 2), [sizes]]).T
            before, after = (np.interp(rows + step, i, j, left=0) for step in (-1, 1))
            lows.append(np.maximum(j[np.maximum(np.searchsorted(i, rows) - 1, 0)], before - _WIDEST))
            highs.append(np.minimum(j.take(np.searchsorted(i, rows, "right"), mode="clip"), after + _WIDEST))
        low, high = np.min(lows, axis=0) - margin, np.max(highs, axis=0) + margin
        return Band(np.maximum(low, 0).astype(int), np.minimum(high, sizes[1]).astype(int) + 1)

    def __len__(self) -> int:
        return len(self.rows)

    def reversed(self) -> "Band":
        """Returns the band of both texts read backwards, whose nodes are these in reverse order."""
        return Band(self.high[-1] - self.high[::-1], self.high[-1] - self.low[::-1])

    def moved(self, down: int, right: int) -> np.ndarray:
        """Returns for each node the number of the node so far away, or -1 where that is outside."""
        rows, columns = self.rows + down, self.columns + right
        low, high, starts = (each.take(rows, mode="clip") for each in (self.low, self.high, self.starts))
        is_inside = (rows >= 0) & (rows < len(self.low)) & (columns >= low) & (columns < high)
        return np.where(is_inside, starts + columns - low, -1).astype(np.int32)


def anchors(lexicon: Lexicon) -> np.ndarray:
    """Finds a rising chain of sentences that share rare terms. It leads the band across long gaps."""
    first, second = lexicon.sides
    left, right = lexicon.rare_matches(_RARE).tokens
    weights = 1 / np.maximum(first.counts[first.terms[left]], second.counts[second.terms[right]])
    cells, cell_of = np.unique(
        first.sentences[left] * len(second) + second.sentences[right], return_inverse=True
    )
    order = np.argsort(-np.bincount(cell_of, weights), kind="stable")
    points = np.stack(np.divmod(cells[order], len(second)), axis=1)
    points = points[first_on_both_sides(*points.T)]
    chain = _longest_rising(points[np.argsort(points[:, 0])])
    # Chance makes chains too, but seldom one whose steps are as long on both sides.
    steps = np.diff(chain, axis=0)
    is_even = np.abs(steps[:, 0] - steps[:, 1]) <= 1 + 0.2 * steps.min(axis=1)
    return chain[1:-1][is_even[:-1] & is_even[1:]]


def _longest_rising(points: np.ndarray) -> np.ndarray:
    ends: list[int] = []
    ranks = []
    for value in points[:, 1].tolist():
        ranks.append(rank := bisect_left(ends, value))
        ends[rank : rank + 1] = [value]
    chain: list[int] = []
    for index in reversed(range(len(ranks))):
        if ranks[index] == len(ends) - 1 - len(chain):
            chain.append(index)
    return points[chain[::-1]]
