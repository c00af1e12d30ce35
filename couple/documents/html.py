"""HTML pages and fragments. The parser only finds the text: all markup keeps its own spelling."""

import html
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from html.parser import HTMLParser
from itertools import accumulate, groupby
from typing import NamedTuple

from couple.documents.inline import Code, Part, Role, Writer, role_of, split, write
from couple.documents.job import Job, is_language, is_right_to_left
from couple.documents.segments import Segment, Segments
from couple.documents.text import Edit, TextFile, splice
from langbins.errors import InputError

_CHARSET = r"""(?i)(?:<meta[^<>]*charset|\A\s*<\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)"""
_INLINE = {
    *(
        "a",
        "abbr",
        "acronym",
        "b",
        "bdi",
        "bdo",
        "big",
        "cite",
        "data",
        "del",
        "dfn",
        "em",
        "font",
        "i",
        "ins",
    ),
    *("mark", "nobr", "q", "ruby", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u"),
}
_WORDS = {"code", "kbd", "samp", "var", "tt", "math", "svg", "rt", "rp", "img", "input"}
_NOT_TEXT = _WORDS | {"script", "style", "pre", "textarea", "xmp"}
_VOID = {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}
# The open elements that a start tag closes, since their end tags may be left out.
_CLOSES = {
    **dict.fromkeys(("p", "div", "ul", "ol", "dl", "table", "pre", "blockquote", "section", "hr"), ("p",)),
    **dict.fromkeys(("h1", "h2", "h3", "h4", "h5", "h6"), ("p",)),
    **dict.fromkeys(("dt", "dd"), ("p", "dt", "dd")),
    **dict.fromkeys(("td", "th"), ("p", "td", "th")),
    "tr": ("p", "td", "th", "tr"),
    "li": ("p", "li"),
    "option": ("option",),
}
_TEXT_ATTRIBUTES = {"alt", "title", "placeholder", "label", "aria-label", "aria-description"}
_TEXT_METAS = re.compile(r"(?:og:|twitter:)?(?:description|title|image:alt)|keywords", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s"'<>/=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
# A template's variables and statements, and the ends of the source's lines.
_IN_TEXT = re.compile(r"(\{\{[^\n]{0,500}?\}\}+)|(\{%[^\n]{0,500}?%\})|(?<![ \t])[ \t]*\n[ \t\n]*")
_MAX_DEPTH = 500


def translate(job: Job) -> bytes:
    file = TextFile(job, _CHARSET.encode())
    writer = HtmlReader(job.segments, job).read(file.text)
    job.segments.translate()
    text = writer()
    if re.search(_CHARSET, text):
        name = file.encoding.removesuffix("-sig")
        text = re.sub(
            _CHARSET, lambda m: m[0] if m[1].lower() == name else m[0].removesuffix(m[1]) + name, text
        )
    elif file.encoding == "utf-8" and file.text.isascii() and re.search(r"(?i)<html\b", text):
        file.encoding = "ascii"  # a browser would not take a page that declares nothing for UTF-8
    return file.encode(text, "xmlcharrefreplace")


def escape(text: str) -> str:
    return re.sub(r"\{(?=[{%#])", "&#123;", html.escape(text, quote=False).replace("\xa0", "&nbsp;"))


@dataclass
class _Token:
    start: int
    kind: str  # text, start, end, empty, or other
    name: str
    attributes: dict[str, str]
    source: str = ""


class _Block(NamedTuple):
    """The text between two tags that no sentence crosses, and its source, which stays if nothing changes."""

    segment: Segment
    source: Part

    def __call__(self) -> str:
        return write(self.segment.parts, escape) if self.segment.changed else write([self.source])


class _Tokenizer(HTMLParser):
    """Cuts HTML into tokens whose sources, joined, are the HTML again."""

    def cut(self, text: str, take: Callable[[_Token], object]) -> None:
        """Hands on each token as it ends, since a list of all would take a hundred times the text's size."""
        self._text, self._take = text, take
        self._lines = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        self._token = _Token(0, "other", "", {})
        try:
            self.feed(text)
            # What is left is an unclosed tag or script, or text that might have gone on with an entity.
            self._add("other" if self.rawdata.startswith("<") or self.cdata_elem else "text")
        except AssertionError:
            raise InputError(
                f"Line {self.getpos()[0]} of the HTML has a `<![` that is not valid. Remove it."
            ) from None
        self._end_token(len(text))

    def _end_token(self, end: int) -> None:
        self._token.source = self._text[self._token.start : end]
        if self._token.source:
            self._take(self._token)

    def _add(self, kind: str, name: str = "", attrs: list[tuple[str, str | None]] | None = None) -> None:
        line, column = self.getpos()
        if kind != "text" or self._token.kind != "text":
            attributes = {key: value or "" for key, value in attrs or []}
            self._end_token(start := self._lines[line - 1] + column)
            self._token = _Token(start, kind, name, attributes)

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


class HtmlReader:
    """Adds HTML's text to a batch. It remembers the open elements, since Markdown has HTML in pieces."""

    def __init__(self, segments: Segments, job: Job | None = None) -> None:
        self._segments, self._job = segments, job
        self._open: list[tuple[str, bool]] = []  # names, and whether their text is translated

    @property
    def is_translating(self) -> bool:
        return self._open[-1][1] if self._open else True

    def read(self, text: str) -> Writer:
        """Returns what writes the translation, once the batch is translated."""
        pieces: list[str | Writer] = []
        parts: list[Part] = []  # of the open block
        source: list[Part] = []

        def end_block() -> None:
            if parts:
                pieces.append(self._add_block(parts, source))
                del parts[:], source[:]

        def take(token: _Token) -> None:
            own = self._parts(token)
            if token.kind != "text" and isinstance(tag := own[0], Code) and tag.role is Role.WALL:
                end_block()
                pieces.append(tag.value)
            else:
                parts.extend(own)
                source.extend([token.source] if token.kind == "text" else own)

        _Tokenizer().cut(text, take)
        end_block()
        return lambda: "".join(piece if isinstance(piece, str) else piece() for piece in pieces)

    def tag(self, source: str) -> list[Part]:
        """The code for one tag or comment."""
        parts: list[Part] = []
        _Tokenizer().cut(source, lambda token: parts.extend(self._parts(token)))
        return parts

    @contextmanager
    def paragraph(self) -> Iterator[None]:
        """A paragraph of Markdown, whose end closes the elements that were opened in it."""
        depth = len(self._open)
        yield
        del self._open[depth:]

    def _add_block(self, parts: list[Part], source: list[Part]) -> str | Writer:
        if any(isinstance(part, Code) and callable(part.value) for part in source):
            return _Block(self._segments.add(join_words(parts)), Code(Role.WALL, partial(write, [*source])))
        text = write(source)
        return sys.intern(text) if text.isspace() else _Block(self._segments.add(join_words(parts)), text)

    def _parts(self, token: _Token) -> list[Part]:
        name = token.name
        if token.kind == "text" and self.is_translating:
            return [html.unescape(p) if isinstance(p, str) else p for p in _text_parts(token.source)]
        if token.kind in ("text", "other"):
            return [Code(Role.MARK if self.is_translating else Role.WORD, token.source)]
        value: str | Writer = sys.intern(token.source)
        if token.kind == "end":
            is_text = self.is_translating
            self._close(name)
        else:
            while self._open and self._open[-1][0] in _CLOSES.get(name, ()):
                self._open.pop()
            is_text = self._is_text(token)
            value = self._add_attributes(token) if is_text else value
            is_text &= name not in _NOT_TEXT
            if token.kind == "start" and len(self._open) < _MAX_DEPTH:
                self._open.append((name, is_text))
        if name in ("br", "wbr"):
            return [Code(Role.WORD if not is_text else Role.BREAK if name == "br" else Role.MARK, value)]
        if name in _INLINE and is_text and token.kind != "empty":
            return [Code(Role.OPEN if token.kind == "start" else Role.CLOSE, value, name)]
        is_word = name in _INLINE | _WORDS or any(outer in _WORDS for outer, _ in self._open[-8:])
        return [Code(Role.WORD if is_word else Role.WALL, value)]

    def _close(self, name: str) -> None:
        for index in reversed(range(len(self._open))):
            if self._open[index][0] == name:
                del self._open[index:]
                return

    def _is_text(self, token: _Token) -> bool:
        attributes = token.attributes
        flag, language = attributes.get("translate", "?").lower(), attributes.get("lang")
        if flag == "no" or "notranslate" in attributes.get("class", "").split():
            # On the root, this only keeps browsers from offering their own translation.
            return token.name in ("html", "body")
        if self._job and language and token.name not in ("html", "body"):
            return self.is_translating and is_language(language, self._job.source)
        return flag in ("yes", "") or self.is_translating

    def _add_attributes(self, token: _Token) -> str | Writer:
        edits = list(self._attribute_edits(token))
        if self._job and token.name == "html":
            missing = {"lang": self._job.target} | (
                {"dir": "rtl"} if is_right_to_left(self._job.target) else {}
            )
            added = "".join(f' {key}="{missing[key]}"' for key in missing if key not in token.attributes)
            edits.append(Edit(len("<html"), len("<html"), lambda: added))
        return partial(splice, token.source, edits) if edits else sys.intern(token.source)

    def _attribute_edits(self, token: _Token) -> Iterator[Edit]:
        job, attributes, texts = self._job, token.attributes, set(_TEXT_ATTRIBUTES)
        if token.name == "meta" and _TEXT_METAS.fullmatch(
            attributes.get("name") or attributes.get("property", "")
        ):
            texts.add("content")
        if token.name == "input" and attributes.get("type", "").lower() in ("button", "submit", "reset"):
            texts.add("value")
        for match in _ATTRIBUTE.finditer(token.source):
            key = match[1].lower()
            if key in texts and key in attributes:
                yield Edit(*match.span(2), self._add_value(match[2], attributes[key]))
            elif job and key in ("lang", "xml:lang"):
                yield Edit(*match.span(2), f'"{job.target}"'.__str__)
            elif job and key == "dir" and token.name in ("html", "body") and attributes.get(key) != "auto":
                yield Edit(*match.span(2), ('"rtl"' if is_right_to_left(job.target) else '"ltr"').__str__)

    def _add_value(self, source: str, text: str) -> Writer:
        segment = self._segments.add(_text_parts(text))

        def quoted() -> str:
            return '"' + write(segment.parts, lambda text: escape(text).replace('"', "&quot;")) + '"'

        return lambda: quoted() if segment.changed else source


def _text_parts(text: str) -> list[Part]:
    roles = {1: Role.WORD, 2: Role.WALL, None: Role.WRAP}
    return split(text, _IN_TEXT, lambda match: Code(roles[match.lastindex], match[0]))


def join_words(parts: list[Part]) -> list[Part]:
    """One code for each run of WORD codes, such as `<code>`, its text and `</code>`."""
    joined: list[Part] = []
    for is_word, group in groupby(parts, lambda part: role_of(part) is Role.WORD):
        run = list(group)
        joined += [Code(Role.WORD, partial(write, run))] if is_word and len(run) > 1 else run
    return joined
