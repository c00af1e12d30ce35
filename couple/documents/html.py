"""HTML pages and fragments. The parser only finds the text: all markup keeps its own spelling."""

import html
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import groupby

from couple.documents.html_tokens import SERVER_CODE, Token, Tokenizer, masked
from couple.documents.inline import Code, Part, Role, Writer, role_of, split, text_of, write
from couple.documents.job import Job, is_language, is_right_to_left
from couple.documents.passage import has_letters
from couple.documents.segments import Segment, Segments
from couple.documents.text import Edit, TextFile, join, splice

_CHARSET = r"""(?i)(?:<meta[^<>]*charset|\A\s*<\?xml[^<>]*encoding)\s*=\s*["']?([\w-]+)"""
_INLINE = {
    *("a", "abbr", "acronym", "b", "bdi", "bdo", "big", "cite", "data", "del", "dfn", "em", "font", "i"),
    *(
        "ins",
        "mark",
        "nobr",
        "q",
        "ruby",
        "s",
        "small",
        "span",
        "strike",
        "strong",
        "sub",
        "sup",
        "time",
        "u",
    ),
}
_WORDS = {
    "code",
    "kbd",
    "samp",
    "var",
    "tt",
    "math",
    "svg",
    "rt",
    "rp",
    "img",
    "input",
    "mat-icon",
    "md-icon",
    "v-icon",
}
_NOT_TEXT = _WORDS | {"script", "style", "pre", "textarea", "xmp"}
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
_IN_TEXT = re.compile(
    rf"(\{{\{{[^\n]{{0,500}}?\}}\}}+|(?=<[?%]=|<%-|<\?php\s+(?:echo|print|_e|esc_\w+_e|the_))(?:{SERVER_CODE}))"
    rf"|(\{{%[^\n]{{0,500}}?%\}}|{SERVER_CODE})|(?<![ \t])[ \t]*\n[ \t\n]*"
)
# The text of these elements names a picture in a font.
_ICON = re.compile(r"""<(?:mat|md|v)-icon|<[^<>]*class=[^<>]*(?:material-(?:icons|symbols)|google-symbols)""")
# A link's text that is a user's name, a hashtag or an address.
_HANDLE = re.compile(r"[@#]\S+|(?:\w+://|www\.)\S+|(?:[\w-]+\.)+[a-z]{2,}/\S*")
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
    return re.sub(r"\{(?=[{%#])", "&#123;", html.escape(text, quote=False).replace("\xa0", "&#160;"))


@dataclass(frozen=True, slots=True)
class _Block:
    """The text between two tags that no sentence crosses, and its source, which stays if nothing changes."""

    segment: Segment
    source: Part

    def __call__(self) -> str:
        return write(self.segment.parts, escape) if self.segment.changed else write([self.source])


class HtmlReader:
    """Adds HTML's text to a batch. It remembers the open elements, since Markdown has HTML in pieces."""

    def __init__(self, segments: Segments, job: Job | None = None) -> None:
        self._segments, self._job = segments, job
        self._open: list[tuple[str, bool]] = []  # names, and whether their text is translated
        self._held: dict[str, str] = {}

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

        def take(token: Token) -> None:
            own = self._parts(token)
            if token.kind != "text" and isinstance(tag := own[0], Code) and tag.role is Role.WALL:
                end_block()
                pieces.append(tag.value)
            else:
                parts.extend(own)
                source.extend([token.source] if token.kind == "text" else own)

        Tokenizer().cut(text, take)
        end_block()
        return partial(join, pieces)

    def tag(self, source: str) -> list[Part]:
        """The code for one tag or comment."""
        parts: list[Part] = []
        Tokenizer().cut(source, lambda token: parts.extend(self._parts(token)))
        return parts

    @contextmanager
    def paragraph(self) -> Iterator[None]:
        """Closes, at the end of a Markdown paragraph, the elements that were opened in it."""
        depth = len(self._open)
        yield
        del self._open[depth:]

    def _once(self, markup: str) -> str:
        """Holds equal markup once. With `sys.intern`, a server on Python 3.12 would hold it for ever."""
        return self._held.setdefault(markup, markup)

    def _add_block(self, parts: list[Part], source: list[Part]) -> str | Writer:
        if any(isinstance(part, Code) and callable(part.value) for part in source):
            return _Block(self._segments.add(_joined(parts)), Code(Role.WALL, partial(write, [*source])))
        text = write(source)
        return self._once(text) if text.isspace() else _Block(self._segments.add(_joined(parts)), text)

    def _parts(self, token: Token) -> list[Part]:
        name = token.name
        if token.kind == "text" and self.is_translating:
            return _text_parts(token.source)
        if token.kind in ("text", "other"):
            return [Code(Role.MARK if self.is_translating else Role.WORD, token.source)]
        value: str | Writer = self._once(token.source)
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

    def _is_text(self, token: Token) -> bool:
        attributes = token.attributes
        flag, language = attributes.get("translate", "?").lower(), attributes.get("lang")
        if flag == "no" or "notranslate" in attributes.get("class", "").split():
            # On the root, this only keeps browsers from offering their own translation.
            return token.name in ("html", "body")
        if _ICON.match(token.source) or (token.name == "a" and _is_handle(token.following)):
            return False
        if self._job and language and token.name not in ("html", "body"):
            return self.is_translating and is_language(language, self._job.source)
        return flag in ("yes", "") or self.is_translating

    def _add_attributes(self, token: Token) -> str | Writer:
        edits = list(self._attribute_edits(token))
        if self._job and token.name == "html":
            missing = {"lang": self._job.target} | (
                {"dir": "rtl"} if is_right_to_left(self._job.target) else {}
            )
            added = "".join(f' {key}="{missing[key]}"' for key in missing if key not in token.attributes)
            edits.append(Edit(len("<html"), len("<html"), lambda: added))
        if token.name == "option" and "value" not in token.attributes:
            edits += _own_value(token)
        return partial(splice, token.source, edits) if edits else self._once(token.source)

    def _attribute_edits(self, token: Token) -> Iterator[Edit]:
        job, attributes, texts = self._job, token.attributes, set(_TEXT_ATTRIBUTES)
        if token.name == "meta" and _TEXT_METAS.fullmatch(
            attributes.get("name") or attributes.get("property", "")
        ):
            texts.add("content")
        # A form sends the value of a submit button that has a name.
        buttons = ("button", "reset") if "name" in attributes else ("button", "reset", "submit")
        if token.name == "input" and attributes.get("type", "").lower() in buttons:
            texts.add("value")
        for match in _ATTRIBUTE.finditer(masked(token.source)):
            key = match[1].lower()
            if key in texts and key in attributes:
                yield Edit(*match.span(2), self._add_value(token.source[slice(*match.span(2))]))
            elif job and key in ("lang", "xml:lang"):
                yield Edit(*match.span(2), f'"{job.target}"'.__str__)
            elif job and key == "dir" and token.name in ("html", "body") and attributes.get(key) != "auto":
                yield Edit(*match.span(2), ('"rtl"' if is_right_to_left(job.target) else '"ltr"').__str__)

    def _add_value(self, source: str) -> Writer:
        segment = self._segments.add(_text_parts(source[1:-1] if source[0] in "\"'" else source))

        def quoted() -> str:
            return '"' + write(segment.parts, lambda text: escape(text).replace('"', "&quot;")) + '"'

        return lambda: quoted() if segment.changed else source


def _text_parts(source: str) -> list[Part]:
    roles = {1: Role.WORD, 2: Role.WALL, None: Role.WRAP}
    parts = split(source, _IN_TEXT, lambda match: Code(roles[match.lastindex], match[0]))
    return [html.unescape(part) if isinstance(part, str) else part for part in parts]


def _is_handle(following: str) -> bool:
    inside = re.split("(?i)</a>", following)[0]
    return _HANDLE.fullmatch(re.sub("<[^<>]*>", "", inside).strip()) is not None


def _own_value(option: Token) -> list[Edit]:
    """Gives an option its source text as its value, since a form sends the text of one that has none."""
    parts = _text_parts(" ".join(option.following[: masked(option.following + "<").index("<")].split()))
    value, end = write(parts, lambda text: escape(text).replace('"', "&quot;")), len(option.source) - 1
    return [Edit(end, end, lambda: f' value="{value}"')] if has_letters(text_of(parts)) else []


def _joined(parts: list[Part]) -> list[Part]:
    """Joins a block's word codes, and hides an icon that stands before or after its sentence."""
    parts = join_words(parts)
    words = [part for part in parts if role_of(part) is Role.WORD or text_of([part]).strip()]
    for part in words[:1] + words[-1:]:
        if isinstance(part, Code) and _ICON.match(write([part])):
            part.role = Role.MARK
    return parts


def join_words(parts: list[Part]) -> list[Part]:
    """Makes one code of each run of WORD codes, such as `<code>`, its text and `</code>`."""
    joined: list[Part] = []
    for is_word, group in groupby(parts, lambda part: role_of(part) is Role.WORD):
        run = list(group)
        joined += [Code(Role.WORD, partial(write, run))] if is_word and len(run) > 1 else run
    return joined
