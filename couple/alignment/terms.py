"""Reduces sentences to what alignment compares: their terms and their lengths."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import regex

# A word's start stands in for its stem, and makes a name or a loanword the same in both languages.
_STEM = 5
_UNSPACED = r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}\p{Hiragana}\p{Katakana}"
_LETTER = rf"[[\p{{L}}\p{{M}}]--[\p{{Lu}}\p{{Han}}{_UNSPACED}]]"
# A capital starts a new word, since many languages join a prefix to a name: eGoli.
_TERM = regex.compile(
    rf"\d+|\p{{Han}}|[{_UNSPACED}]{{1,3}}|\p{{Lu}}+{_LETTER}*|{_LETTER}+|[?!:;(%\"“„«]", regex.VERSION1
)
_ACCENTS = regex.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Side:
    """Sentences in one language. A token is a term in a sentence, where it counts once."""

    # Each token's term and sentence.
    terms: np.ndarray
    sentences: np.ndarray
    # Each sentence's first token, and then the count of tokens.
    starts: np.ndarray
    lengths: np.ndarray
    # How many sentences have each term.
    counts: np.ndarray

    def __len__(self) -> int:
        return len(self.lengths)

    def tokens(self, start: int, stop: int) -> slice:
        return slice(self.starts[start], self.starts[stop])


def sides_of(firsts: Sequence[str], seconds: Sequence[str], hints: Sequence[str] = ()) -> tuple[Side, Side]:
    """Numbers the terms of two texts alike, so that a shared name has one id.

    `hints` translate the first text. Their terms join its own, and so are shared like names.
    """
    hinted = [f"{text} {hint}" for text, hint in zip(firsts, hints, strict=True)] if hints else firsts
    ids: dict[str, int] = {}
    found = [
        [[ids.setdefault(term, len(ids)) for term in terms_of(text)] for text in texts]
        for texts in (hinted, seconds)
    ]
    return _side(firsts, found[0], len(ids)), _side(seconds, found[1], len(ids))


def terms_of(text: str) -> list[str]:
    """Returns a sentence's distinct stems, numbers and telling punctuation, in order."""
    return list(dict.fromkeys(map(_term, _TERM.findall(unicodedata.normalize("NFKC", text)))))


@lru_cache(1 << 16)
def _term(word: str) -> str:
    if word.isdecimal():
        return "".join(str(unicodedata.decimal(digit)) for digit in word)
    if word in "“„«":
        return '"'
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold())))[
        :_STEM
    ]


def _side(texts: Sequence[str], ids: list[list[int]], size: int) -> Side:
    sizes = np.array([len(each) for each in ids], np.int64)
    terms = np.array([term for each in ids for term in each], np.int64)
    return Side(
        terms,
        np.repeat(np.arange(len(ids)), sizes),
        np.concatenate([[0], np.cumsum(sizes)]),
        np.array([len(text) for text in texts], np.int64),
        np.bincount(terms, minlength=size),
    )
