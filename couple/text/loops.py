"""Finds the loops that a model falls into."""

import regex

from couple.text.tokens import tokenize

# A short word four times, a longer one or a phrase three times, or a few letters eight times.
_LOOP = regex.compile(r"(?<!\S)(\S+ )\1{3}|(?<!\S)(\S{4,} |(?:\S+ ){2,40}?)\2{2}|(\p{L}{1,8}?)\3{7}")
_THRICE = regex.compile(r"(?<!\S)((?:\S+ ){1,4})\1\1")


def loops(text: str) -> bool:
    """True if a text repeats itself more than any sentence does by chance."""
    words = [token.text.casefold() for token in tokenize(text) if token.is_word]
    return _LOOP.search(" ".join([*words, ""])) is not None


def repeats(text: str) -> bool:
    """True for a loop, and for a short word three times in a row, which a few languages' grammar allows."""
    return loops(text) or _THRICE.search(f"{text} ") is not None
