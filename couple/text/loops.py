"""Finds the loops that a model falls into."""

import regex

from couple.text.tokens import tokenize

_THRICE = regex.compile(r"(?<!\S)(\S+ )\1\1")
# In any case and punctuation: a word four times, a phrase three times, or a few letters eight times.
_LOOP = regex.compile(r"(?<!\S)(\S+ )\1{3}|(?<!\S)((?:\S+ ){2,40}?)\2{2}|(\p{L}{1,8}?)\3{7}")


def loops(text: str) -> bool:
    """True if a text has the very same word three times in a row, or a longer repetition in any spelling."""
    words = [token.text.casefold() for token in tokenize(text) if token.is_word]
    return bool(_THRICE.search(f"{text} ") or _LOOP.search(" ".join([*words, ""])))


def repeats(text: str) -> bool:
    """True for a source whose translation may rightly loop, as that of "No, no, no!" does."""
    return loops(" ".join(token.text.casefold() for token in tokenize(text) if token.is_word))
