"""Finds texts that are not in the language of their column. The columns themselves show their languages."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import regex

from couple.alignment.spelling import Spellings

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_FOLDS = 2
# Each round learns from the texts that the last found no stranger than this.
_TYPICAL = 1.5
# The rounds' n-grams. Short ones come first, since long ones can learn two languages at once.
_ORDERS = (1, 2, 4, 4)


class Fit(NamedTuple):
    """How the texts fit their columns. Each array has a row for each column."""

    # The log odds that a text is in the other column's language, and how many characters tell that.
    crossed: np.ndarray
    sizes: np.ndarray
    # By how many deviations a text fits its language worse than is usual.
    strangeness: np.ndarray


def fit(firsts: Sequence[str], seconds: Sequence[str]) -> Fit:
    """Scores each text with models that have not seen it."""
    rows = list(map(_telling_words, firsts, seconds))
    spellings = Spellings([row[column] for column in (0, 1) for row in rows])
    sizes = spellings.sizes.reshape(2, -1)
    # A text that is repeated must not be in two folds.
    folds = np.array([sum(map(ord, text)) // 2 % _FOLDS for text in (*firsts, *seconds)])
    # The column that each text seems to belong in.
    columns = homes = np.arange(2).repeat(len(firsts))
    teachers = np.ones(len(folds), bool)
    for order in _ORDERS:
        scores = np.zeros((2, len(folds)))
        for column, fold in np.ndindex(2, _FOLDS):
            found = spellings.log_probabilities(teachers & (homes == column) & (folds != fold), order)
            scores[column, folds == fold] = found[folds == fold]
        crossed = (np.choose(1 - columns, scores) - np.choose(columns, scores)).reshape(2, -1)
        homes = columns ^ np.tile((crossed > 0).all(axis=0), 2)
        own, strangeness = np.choose(homes, scores), np.zeros(len(folds))
        for is_home in (homes == 0, homes == 1):
            strangeness[is_home] = _strangeness(own[is_home], spellings.sizes[is_home])
        teachers = strangeness <= _TYPICAL
    return Fit(crossed, sizes, strangeness.reshape(2, -1))


def is_copy(first: str, second: str) -> bool:
    return _WORD.findall(first.casefold()) == _WORD.findall(second.casefold())


def _telling_words(first: str, second: str) -> list[str]:
    """Leaves out names, addresses and the like: words that have a capital, or that both sides have."""
    words = _WORD.findall(first), _WORD.findall(second)
    shared = set() if is_copy(first, second) else set(words[0]) & set(words[1])
    return [" ".join(word for word in own if word == word.lower() and word not in shared) for own in words]


def _strangeness(scores: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    if not sizes.any():
        return np.zeros(len(sizes))
    has_text = sizes > 0
    rates = -scores / np.maximum(sizes, 1)
    # Short texts vary more, and long ones still vary by their subject.
    errors = (rates - np.median(rates[has_text])) / np.sqrt(1 + 60 / np.maximum(sizes, 1))
    # Only the better half shows the deviation, since strange texts are all in the worse.
    deviation = -1.48 * np.quantile(errors[has_text], 0.25)
    return np.where(has_text, errors / max(deviation, 0.12), 0)
