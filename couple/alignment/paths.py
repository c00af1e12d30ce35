"""Sums over all monotone alignments in a band, to give each possible pair its probability."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from couple.alignment.band import Band

# The log probability of each sentence in a gap, which is a run of sentences that have no translation.
_IN_GAP = np.log(0.35)


def chances(
    band: Band, shapes: Sequence[tuple[int, int]], scores: np.ndarray, gap: float
) -> Iterator[np.ndarray]:
    """Yields for each shape the probabilities of its pairs, by their first node.

    `scores` are the pairs' log weights in the same order, and `gap` is that of starting a gap.
    """
    before = _forward(band, shapes, lambda starts, _: np.take_along_axis(scores, starts, axis=1), gap)
    backward = scores[:, ::-1]
    after = np.append(
        _forward(band.reversed(), shapes, lambda _, ends: backward[:, ends], gap)[-2::-1], -np.inf
    )
    for own, shape in zip(scores, shapes, strict=True):
        yield np.exp(before[:-1] + own + after[band.moved(*shape)] - after[0])


def _forward(
    band: Band,
    shapes: Sequence[tuple[int, int]],
    scores: Callable[[np.ndarray, slice], np.ndarray],
    gap: float,
) -> np.ndarray:
    """Returns the log weight of all ways to each node. `scores` takes some pairs' first and last nodes.

    One more place, which stays impossible, serves the nodes outside the band.
    """
    starts = np.empty((len(shapes), len(band)), np.int32)
    for own, (down, right) in zip(starts, shapes, strict=True):
        own[:] = band.moved(-down, -right)
    reached, into_gap = np.full((2, len(band) + 1), -np.inf)
    above = band.moved(-1, 0)
    costs = _IN_GAP * np.arange((band.high - band.low).max())
    for start, stop in zip(band.starts[:-1].tolist(), band.starts[1:].tolist(), strict=True):
        row, cost = slice(start, stop), costs[: stop - start]
        by_pair = np.logaddexp.reduce(reached[starts[:, row]] + scores(starts[:, row], row))
        if not start:
            by_pair[0] = 0
        by_gap = into_gap[above[row]] + _IN_GAP
        into_gap[row] = onward = np.logaddexp.accumulate(np.logaddexp(by_pair + gap, by_gap) - cost) + cost
        by_gap[1:] = np.logaddexp(by_gap[1:], onward[:-1] + _IN_GAP)
        reached[row] = np.logaddexp(by_pair, by_gap)
    return reached
