"""Cuts HTML into tokens that keep their source."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from html.parser import HTMLParser
from itertools import accumulate

from langbins.errors import InputError

# Code of PHP, ERB, EJS or JSP.
SERVER_CODE = r"<\?(?:(?!<\?)[\s\S])*?\?>|<%(?:(?!<%)[\s\S])*?%>"

_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
_LOOK_AHEAD = 1000


@dataclass
class Token:
    """A text, a tag, or anything else, such as a comment."""

    start: int
    kind: str  # text, start, end, empty, or other
    name: str
    attributes: dict[str, str]
    source: str = ""
    following: str = ""  # what comes after a start tag


def masked(text: str) -> str:
    """The text with letters in the place of a server's code, whose quotes and brackets are not HTML's."""
    return re.sub(SERVER_CODE, lambda match: re.sub(".", "x", match[0]), text)


class Tokenizer(HTMLParser):
    """Cuts HTML into tokens whose sources, joined, are the HTML again."""

    def cut(self, text: str, take: Callable[[Token], object]) -> None:
        """Hands on each token as it ends, since a list of all would take a hundred times the text's size."""
        self._text, self._take = text, take
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._token = Token(0, "other", "", {})
        try:
            self.feed(masked(text))
            # What is left is an unclosed tag or script, or text that might have gone on with an entity.
            self._add("other" if self.rawdata.startswith("<") or self.cdata_elem else "text")
        except AssertionError:
            raise InputError(
                f"Line {self.getpos()[0]} of the HTML has a `<![` that is not valid. Remove it."
            ) from None
        self._end_token(len(text))

    def _end_token(self, end: int) -> None:
        self._token.source = self._text[self._token.start : end]
        if self._token.kind == "start":
            self._token.following = self._text[end : end + _LOOK_AHEAD]
        if self._token.source:
            self._take(self._token)

    def _add(self, kind: str, name: str = "", attrs: list[tuple[str, str | None]] | None = None) -> None:
        line, column = self.getpos()
        if kind != "text" or self._token.kind != "text":
            attributes = {key: value or "" for key, value in attrs or []}
            self._end_token(start := self._lines[line - 1] + column)
            self._token = Token(start, kind, name, attributes)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("empty" if tag in _VOID else "start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add("empty", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_comment(self, data: str) -> None:
        self._add("other")

    def handle_decl(self, decl: str) -> None:
        self._add("other")

    handle_pi = unknown_decl = handle_comment
