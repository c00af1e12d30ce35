"""A text as a list of words, punctuation marks and spans, and its cut into sentences."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import regex

from couple.text import sentences
from couple.text.spans import UNSPACED, WORDLIKE, Kind, Span

_SPACE = r"[\s\x1c-\x1f]"
_LETTERS = rf"[[\p{{L}}\p{{N}}]--[{UNSPACED}]][[\p{{L}}\p{{N}}\p{{M}}\p{{Cf}}]--[{UNSPACED}]]*+"
# In a script without spaces, each letter is a word.
_TOKEN = regex.compile(
    rf"(?V1)({_SPACE}*+)(?:({_LETTERS}(?:(?:-|(?<=\d)[.,:](?=\d)){_LETTERS})*+|(?s:.)\p{{M}}*+)|$)"
)
_LETTER = regex.compile(r"\p{L}")
# What the sentence splitter sees in the place of a placeholder: a name, which may begin a sentence.
_NAME = "Name"


class Token(NamedTuple):
    """A word, a mark of punctuation, or the text of a span."""

    text: str
    # The whitespace before it.
    space: str = ""
    span: Span | None = None

    @property
    def kind(self) -> Kind | None:
        return self.span.kind if self.span else None

    @property
    def is_mark(self) -> bool:
        """Whether it is a span that the model is not shown."""
        return self.span is not None and self.span.kind not in WORDLIKE

    @property
    def is_word(self) -> bool:
        return self.span.kind in WORDLIKE if self.span else self.text[:1].isalnum()


def tokenize(text: str, spans: Sequence[Span] = ()) -> list[Token]:
    """Cuts a text into tokens, in NFC but for the spans. Whitespace at the end is left out."""
    tokens: list[Token] = []
    start = 0
    for span in [*spans, None]:
        plain = text[start : span.start if span else None].replace("\ufeff", "").replace("\0", "")
        found = _TOKEN.findall(unicodedata.normalize("NFC", plain))
        tokens += [Token(word, space) for space, word in found if word]
        if span:
            space = "".join(space for space, word in found if not word)
            tokens.append(Token(text[span.start : span.end], space, span))
            start = span.end
    return tokens


def render(tokens: Iterable[Token]) -> str:
    """Joins tokens into a text, without the space before the first."""
    return "".join([part for token in tokens for part in (token.space, token.text)][1:])


def has_letters(tokens: Iterable[Token]) -> bool:
    return any(_LETTER.search(token.text) for token in tokens if not token.span)


def without(tokens: Iterable[Token], spans: bool = False) -> list[Token]:
    """The tokens without the marks, or without any `spans`. The words around those stay apart."""
    kept, space = [], ""
    for token in tokens:
        if token.is_mark or (spans and token.span):
            space = " " if token.space or token.kind not in (Kind.OPEN, Kind.CLOSE) else space
        else:
            kept.append(token._replace(space=space) if space and token.is_word and not token.space else token)
            space = ""
    return kept


def split_sentences(tokens: list[Token], language: str) -> Iterator[list[Token]]:
    """Cuts tokens into sentences. An opening tag goes with the next one, and any other mark with the last."""
    places = [index for index, token in enumerate(tokens) if not token.is_mark]
    text, starts = "", []
    for index, before in zip(places, [-1, *places], strict=False):
        between = tokens[before + 1 : index + 1]
        text += " " * any(token.space or token.kind is Kind.WRAP for token in between)
        starts.append(len(text))
        text += _NAME if tokens[index].span else tokens[index].text
    start = end = 0
    for sentence in sentences.split(text, language)[:-1]:
        end = text.index(sentence, end) + len(sentence)
        following = bisect_right(starts, end - 1)
        if following < len(places):
            marks = range(places[following - 1] + 1, places[following])
            cut = next((index for index in marks if tokens[index].kind is Kind.OPEN), marks.stop)
            if cut > start:
                yield tokens[start:cut]
                start = cut
    yield tokens[start:]
