"""Two failures that a score does not name: copying the input, and writing the wrong language."""

import math
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

import regex

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ORDERS = range(1, 6)
_SMOOTHING = 0.1
# With fewer letters than this to learn from, the classifier's errors would be most of what it reports.
_LEAST_LETTERS = 500


def copy_share(sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]) -> float:
    """The share of outputs that repeat their source's words although their reference does not.

    Case, spacing and punctuation do not count as a change.
    """
    copies = 0
    for source, output, reference in zip(sources, outputs, references, strict=True):
        letters = "".join(_words(source))
        copies += bool(letters) and "".join(_words(output)) == letters != "".join(_words(reference))
    return copies / len(outputs) if outputs else 0.0


def wrong_language_share(
    outputs: Sequence[str], language: str, samples: Mapping[str, Sequence[str]]
) -> float | None:
    """The share of outputs that look more like another language of `samples` than like `language`.

    Stock identifiers do not know small languages, so a naive Bayes classifier over character n-grams
    is trained on `samples`. None means that they hold too little of `language`, or of any other.
    """
    counts = {code: _counts(texts) for code, texts in samples.items() if _letters(texts) >= _LEAST_LETTERS}
    if language not in counts or len(counts) < 2 or not outputs:
        return None
    known = set().union(*counts.values())
    totals = {code: math.log(seen.total() + _SMOOTHING * len(known)) for code, seen in counts.items()}
    wrong = 0
    for output in outputs:
        grams = [gram for gram in _grams(output) if gram in known]
        fit = {
            code: sum(math.log(seen.get(gram, 0) + _SMOOTHING) for gram in grams) - len(grams) * totals[code]
            for code, seen in counts.items()
        }
        wrong += max(fit.values()) > fit[language]
    return wrong / len(outputs)


def _words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text.casefold()))


def _letters(texts: Sequence[str]) -> int:
    return sum(len(word) for text in texts for word in _words(text))


def _grams(text: str) -> list[str]:
    words = [f" {word} " for word in _words(text)]
    return [word[i : i + order] for word in words for order in _ORDERS for i in range(len(word) - order + 1)]


def _counts(texts: Sequence[str]) -> Counter[str]:
    return Counter(gram for text in texts for gram in _grams(text))
