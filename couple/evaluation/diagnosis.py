"""Failures that a score does not name: copying the input, ignoring it, and writing the wrong language."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np
import regex

from couple.evaluation.scores import chrf

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ORDERS = range(1, 6)
_SMOOTHING = 0.1
# With fewer letters than this to learn from, the classifier's errors would be most of what it reports.
_LEAST_LETTERS = 500
# On fewer rows, chance alone moves chrF++ by several points.
_LEAST_ROWS = 20


def copy_share(sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]) -> float:
    """Returns the share of outputs that repeat their source's words although the reference does not.

    Case, spacing and punctuation do not count as a change.
    """
    copies = 0
    for source, output, reference in zip(sources, outputs, references, strict=True):
        letters = "".join(_words(source))
        copies += bool(letters) and "".join(_words(output)) == letters != "".join(_words(reference))
    return copies / len(outputs) if outputs else 0.0


def mismatched_chrf(outputs: Sequence[str], references: Sequence[str]) -> float | None:
    """Scores each output against a distant row's reference, or returns None for too few rows.

    Fluent outputs that ignore their sources score as much here as against their own references.
    """
    half = len(outputs) // 2
    return chrf([*outputs[half:], *outputs[:half]], references) if len(outputs) >= _LEAST_ROWS else None


def wrong_language_share(
    outputs: Sequence[str], language: str, samples: Mapping[str, Sequence[str]]
) -> float | None:
    """Returns the share of outputs that look more like another language than like `language`.

    Stock identifiers do not know small languages, so a naive Bayes classifier over character n-grams
    is trained on `samples`. None means that they hold too little of `language`, or of any other.
    """
    usable = {code: tuple(texts) for code, texts in samples.items() if _letters(texts) >= _LEAST_LETTERS}
    if language not in usable or len(usable) < 2 or not outputs:
        return None
    rows, log_probs = _classifier(tuple(usable.values()))
    column = list(usable).index(language)
    fits = (log_probs[[rows[gram] for gram in _grams(text) if gram in rows]].sum(0) for text in outputs)
    return sum(bool(fit.max() > fit[column]) for fit in fits) / len(outputs)


@lru_cache(maxsize=1)  # Every direction of a test set has the same samples.
def _classifier(samples: tuple[tuple[str, ...], ...]) -> tuple[dict[str, int], np.ndarray]:
    """Returns each n-gram's row, and a table of its log-probability in each language."""
    counts = [Counter(gram for text in texts for gram in _grams(text)) for texts in samples]
    rows = {gram: row for row, gram in enumerate(set().union(*counts))}
    table = np.full((len(rows), len(samples)), _SMOOTHING)
    for column, seen in enumerate(counts):
        table[[rows[gram] for gram in seen], column] += list(seen.values())
    return rows, np.log(table / table.sum(0))


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text.casefold()))


def _letters(texts: Sequence[str]) -> int:
    return sum(len(word) for text in texts for word in _words(text))


def _grams(text: str) -> list[str]:
    words = [f" {word} " for word in _words(text)]
    return [word[i : i + order] for word in words for order in _ORDERS for i in range(len(word) - order + 1)]
