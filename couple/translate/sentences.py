"""A paragraph to sentences and back, since a model trained on sentences leaves out all but one of several."""

from collections.abc import Iterable
from itertools import pairwise

import regex
import sentencex

_UNSPACED = {"zh", "cmn", "yue", "lzh", "ja"}
_LETTER = regex.compile(r"\p{L}")
_ORDINAL = regex.compile(r"(?<![\d.,:])\d{1,2}\.\s+$")


def split(text: str, language: str) -> list[str]:
    """The sentences of `text`, without the whitespace around them. An unknown language gets English rules."""
    ends = {found["end_index"] for found in sentencex.get_sentence_boundaries(language.split("-")[0], text)}
    sentences: list[str] = []
    # Cutting the text itself, rather than taking the splitter's pieces, cannot lose a character.
    for start, end in pairwise(sorted({0, *ends, len(text)})):
        piece = text[start:end]
        if sentences and _continues(sentences[-1], piece):
            sentences[-1] += piece
        else:
            sentences.append(piece)
    return [sentence.strip() for sentence in sentences if sentence.strip()]


def join(sentences: Iterable[str], language: str) -> str:
    """One line of `sentences` in `language`."""
    base, *subtags = language.split("-")
    separator = "" if base in _UNSPACED and "Latn" not in subtags else " "
    return separator.join(sentence for sentence in sentences if sentence)


def _continues(sentence: str, piece: str) -> bool:
    """Whether the splitter's cut is doubtful. Two sentences in one translate better than half of one."""
    first = _LETTER.search(sentence)
    if first is None or not any(
        character.isalnum() for character in piece
    ):  # A list's number, or punctuation alone.
        return True
    unspaced = sentence.endswith(".") and not piece[0].isspace()  # S.C.U.B.A.
    lowercase = first[0].isupper() and piece.lstrip()[0].islower()  # A shirt that says FROG! is ...
    return unspaced or lowercase or _ORDINAL.search(sentence) is not None  # des 2. Stocks
