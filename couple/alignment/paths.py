"""Sums over all monotone alignments in a band, to give each possible pair its probability."""

from collections.abc import Sequence

import numpy as np

from couple.alignment.band import Band

# The log probability of each sentence in a gap, which is a run of sentences that have no translation.
_IN_GAP = np.log(0.35)


def chances(band: Band, shapes: Sequence[tuple[int, int]], scores: np.ndarray, gap: float) -> np.ndarray:
    """Takes each pair's log weight, by its shape and its first node, and the log weight of starting a gap."""
    ends = [band.moved(*shape) for shape in shapes]
    starts = np.stack([band.moved(-down, -right) for down, right in shapes])
    before = _forward(band, starts, np.take_along_axis(scores, starts, axis=1), gap)
    reverse = band.reversed()
    starts = np.stack([reverse.moved(-down, -right) for down, right in shapes])
    after = np.append(_forward(reverse, starts, scores[:, ::-1], gap)[-2::-1], -np.inf)
    return np.stack(
        [
            np.exp(before[:-1] + own + after[end] - after[0], dtype=np.float64)
            for own, end in zip(scores, ends, strict=True)
        ]
    )


def _forward(band: Band, starts: np.ndarray, scores: np.ndarray, gap: float) -> np.ndarray:
    """Returns the log weight of all ways to each node, given the pairs that end there.

    One more place, which stays impossible, serves the nodes outside the band.
    """
    reached, into_gap = np.full((2, len(band) + 1), -np.inf)
    above = band.moved(-1, 0)
    costs = _IN_GAP * np.arange((band.high - band.low).max())
    for start, stop in zip(band.starts[:-1].tolist(), band.starts[1:].tolist(), strict=True):
        row, cost = slice(start, stop), costs[: stop - start]
        by_pair = np.logaddexp.reduce(reached[starts[:, row]] + scores[:, row])
        if not start:
            by_pair[0] = 0
        by_gap = into_gap[above[row]] + _IN_GAP
        into_gap[row] = onward = np.logaddexp.accumulate(np.logaddexp(by_pair + gap, by_gap) - cost) + cost
        by_gap[1:] = np.logaddexp(by_gap[1:], onward[:-1] + _IN_GAP)
        reached[row] = np.logaddexp(by_pair, by_gap)
    return reached
