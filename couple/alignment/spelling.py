"""Character n-gram models, which tell a language by its spelling."""

from collections.abc import Sequence

import numpy as np

_ORDER = 4
_BUCKETS = 1_048_573
# How many sightings of a context the estimate from the shorter context is worth.
_SMOOTHING = 10
_UNSEEN = 0.001


class Spellings:
    """Some texts, any of which can teach a model that then scores them all."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.sizes = np.array([len(text) + 1 if text else 0 for text in texts])
        self._owners = np.repeat(np.arange(len(texts)), self.sizes)
        joined = "".join(f"{text} " for text in texts if text)
        points = np.frombuffer(joined.encode("utf-32-le"), "<u4").astype(np.int64)
        # By length: the hashes of what precedes each character, and of that with the character.
        self._grams: list[tuple[np.ndarray, np.ndarray]] = []
        contexts = np.zeros_like(points)
        for _ in range(_ORDER):
            grams = (contexts * 65_599 + points) % _BUCKETS
            self._grams.append((contexts.astype(np.int32), grams.astype(np.int32)))
            contexts = np.roll(grams, 1)

    def log_probabilities(self, teachers: np.ndarray, order: int = _ORDER) -> np.ndarray:
        """Scores every text under a model of those that `teachers` marks."""
        is_taught = teachers[self._owners]
        chances = np.full(len(is_taught), _UNSEEN)
        for both in self._grams[:order]:
            contexts, grams = (
                np.bincount(each[is_taught], minlength=_BUCKETS)[each].astype(np.float32) for each in both
            )
            chances = (np.minimum(grams, contexts) + _SMOOTHING * chances) / (contexts + _SMOOTHING)
        return np.bincount(self._owners, np.log(chances), len(self.sizes))
