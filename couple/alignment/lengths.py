"""Weighs the lengths of two sentences as evidence that they are a pair."""

from collections.abc import Sequence

import numpy as np

from couple.alignment.lexicon import Pair
from couple.alignment.terms import Side

# Added to every length, so that short sentences may differ by a greater share.
_SLACK = 12
# The usual spread of the log ratio at 100 characters, and how many pairs this guess is worth.
_SPREAD, _GUESS = 0.16, 20


class Lengths:
    """The log ratio of a pair's lengths is compared with how much lengths vary anyway."""

    def __init__(self, sides: tuple[Side, Side], pairs: Sequence[Pair] = ()) -> None:
        self._totals = [np.concatenate([[0], np.cumsum(side.lengths)]) for side in sides]
        spans = [pair.first for pair in pairs], [pair.second for pair in pairs]
        own = [
            np.array([totals[span.stop] - totals[span.start] for span in side])
            for totals, side in zip(self._totals, spans, strict=True)
        ]
        means = [
            (np.sum(own[at]) + _GUESS * side.lengths.mean()) / (len(pairs) + _GUESS)
            for at, side in enumerate(sides)
        ]
        # Both sides are measured in characters of the wordier one.
        self._scales = [max(means) / max(mean, 1) for mean in means]
        singles = [self._logs(at, side.lengths) for at, side in enumerate(sides)]
        self._usual = [
            (logs.mean(), np.sqrt((logs.var() * len(logs) + 1) / (len(logs) + 4))) for logs in singles
        ]
        first, second = self._logs(0, own[0]), self._logs(1, own[1])
        errors = np.abs(first - second) / _widening(first, second)
        self._spread = (1.1 * np.minimum(errors, 0.5).sum() + _GUESS * _SPREAD) / (len(pairs) + _GUESS)

    def evidence(self, firsts: np.ndarray, seconds: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
        """Returns the log odds of the pairs of a shape that start with these sentences."""
        logs, by_chance = [], 0.0
        for at, starts in enumerate((firsts, seconds)):
            totals, count = self._totals[at], shape[at]
            logs.append(self._logs(at, totals.take(starts + count, mode="clip") - totals[starts]))
            mean, deviation = self._usual[at]
            by_chance += _log_density(logs[at] - mean - np.log(count), deviation / np.sqrt(count)) / 2
        return _log_density(logs[0] - logs[1], self._spread * _widening(*logs)) - by_chance

    def _logs(self, at: int, lengths: np.ndarray) -> np.ndarray:
        return np.log(lengths * self._scales[at] + _SLACK)


def _widening(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.sqrt(0.5 + 50 * np.exp(-(first + second) / 2))


def _log_density(errors: np.ndarray, scale: np.ndarray | float) -> np.ndarray:
    """Student's t with 6 degrees of freedom, without its constant."""
    return -3.5 * np.log1p((errors / scale) ** 2 / 6) - np.log(scale)
