"""Markdown: CommonMark with GitHub's tables. Each paragraph, heading and cell is replaced where it stands."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, islice
from urllib.parse import unquote

from markdown_it.token import Token
from mdit_py_plugins.anchors.index import slugify, unique_slug

from couple.documents.html import HtmlReader, join_words
from couple.documents.inline import Code, Part, Role, Writer, codes, role_of, source_of, split, write
from couple.documents.job import Job
from couple.documents.markdown_parser import MAX_NESTING, Block, Blocks, make_parser
from couple.documents.segments import Segment
from couple.documents.text import Edit, TextFile, join, splice, spliced

_FRONT_MATTER = re.compile(
    r"\A(?:---[ \t]*\n(?!\s*\n).*?^(?:---|\.\.\.)|\+\+\+[ \t]*\n.*?^\+\+\+)[ \t]*$", re.S | re.M
)
_ADDRESS = re.compile(r"\b(?:https?://|www\.)[^\s<]*[^\s<.,:;!?)\"']")
_TITLE = re.compile(r'(?<=\s")[^"\\\n]+(?="\s*\)\Z)')
_SYNTAX = re.compile(
    r"[\\`*\[\]~|]|(?<![^\W_])_|_(?![^\W_])|<(?=[\w/!?]|\Z)|&(?=#?\w+;)|\{(?=[{%#])|\$(?=\S.*\$)|(?<!\S)#(?=#*\Z)"
)
_LINE_START = re.compile(r"\A\s*(?:\d{1,9}(?=[.)](?:\s|\Z))|(?=[#>+=:-]|!!!|\?\?\?|///))")
_FRAGMENT = re.compile(r"""(?:\]\(<?|\]: +<?|href=["'])#([\w%.-]+)""")
_SPACE = " \t\n"
_HTML_TAGS = {"em": "em", "strong": "strong", "s": "del"}


def translate(job: Job) -> bytes:
    file = TextFile(job)
    pieces = spliced(file.text, _Reader(job, file.text).edits())
    job.segments.translate()
    return file.encode(join(pieces))


class _Reader:
    """Finds the text of a Markdown file, and adds it to the batch."""

    def __init__(self, job: Job, text: str) -> None:
        self._job, self._parser, self._html = job, make_parser(), HtmlReader(job.segments, job)
        # The parser takes a lone carriage return for a line end, and replaces NUL.
        self._text = _FRONT_MATTER.sub(lambda match: re.sub(".", " ", match[0]), re.sub("[\r\0]", " ", text))
        self._starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        self._references: dict[str, object] = {}
        self._fragments = {_letters(name): name for name in map(unquote, _FRAGMENT.findall(text))}

    def edits(self) -> Iterator[Edit]:
        blocks, end = Blocks(self._parser, self._text, self._references), 0
        slugs, suffixes = set[str](), dict[str, int]()
        if blocks.depth >= MAX_NESTING - 1:
            self._job.warn(
                f"Left untranslated: what lies in more than {MAX_NESTING // 2 - 1} lists or quotes."
            )
        while blocks.found:
            block = blocks.found.popleft()
            content, is_cell = block.content.strip(_SPACE), block.kind in ("th_open", "td_open")
            start, end, margin = self._place(block, end, is_cell)
            if block.kind == "html_block":
                writer = self._html.read(content)
            else:
                tokens = self._parser.inline.parse(block.content, self._parser, self._references, [])
                writer = self._add(content, tokens, is_cell)
            if block.kind == "heading_open":
                title = "".join(token.content for token in tokens if token.type in ("text", "code_inline"))
                writer = self._with_anchor(writer, content, unique_slug(slugify(title), slugs, suffixes))
            if margin or self._text[start:end] != content:
                writer = partial(_placed, writer, content, self._text[start:end], margin)
            yield Edit(start, end, writer)

    def _with_anchor(self, writer: Writer, source: str, slug: str) -> Writer:
        """Gives a heading that is linked to its old anchor as an id, since its words change."""
        name = self._fragments.get(_letters(slug))
        if not name or re.search(r"\{[#:]|<a ", source):
            return writer
        return lambda: f'<a id="{name}"></a>' * (_letters(new := writer()) != _letters(source)) + new

    def _place(self, block: Block, earliest: int, is_cell: bool) -> tuple[int, int, str]:
        """Where the content begins and ends, and what stands in front of its further lines, such as `> `."""
        lines, first = block.content.strip(_SPACE).split("\n"), block.line
        if is_cell:
            cell = lines[0].replace("|", "\\|")
            start = self._text.index(cell, max(earliest, self._starts[first]))
            return start, start + len(cell), ""
        first += block.content[: -len(block.content.lstrip(_SPACE))].count("\n")

        def find(number: int) -> int:
            return self._text.rindex(
                lines[number].strip(_SPACE), *self._starts[first + number : first + number + 2]
            )

        margin = ""
        if second := next((number for number, line in enumerate(lines) if number and line.strip()), 0):
            margin = self._text[self._starts[first + second] : find(second)]
            if block.kind == "html_block":  # its lines keep their own indentation
                margin = margin.removesuffix(lines[second][: -len(lines[second].lstrip())])
        return find(0), find(len(lines) - 1) + len(lines[-1].strip(_SPACE)), margin

    def _add(self, content: str, tokens: list[Token], is_cell: bool) -> Writer:
        with self._html.paragraph():
            parts = join_words(list(self._parts(tokens)))
        if re.match(r"\[![\w-]+\][+-]? +\S", content):  # a callout's title has the first line
            for code in islice((code for code in codes(parts) if code.role is Role.WRAP), 1):
                code.role = Role.WALL
        for code in codes(parts) if is_cell else []:
            code.value = partial(_without_bars, Code(code.role, code.value))
        marks = tuple(code for code in codes(parts) if callable(code.value))
        # Plain text is its own source, and is held once.
        segment = self._job.segments.add([content] if parts == [content] else parts)
        return _Paragraph(self, segment, content, _structure(tokens), marks, write(marks))

    def _parts(self, tokens: Sequence[Token]) -> Iterator[Part]:
        for token in tokens:
            source = token.meta.get("source", token.markup or token.content)
            if token.type == "html_inline":
                yield from self._html.tag(token.content)
            elif token.type in ("softbreak", "hardbreak"):
                is_soft = token.type == "softbreak"
                yield Code(Role.WRAP, "\n") if is_soft else Code(Role.BREAK, token.meta["source"].rstrip(" "))
            elif not self._html.is_translating:
                yield Code(Role.WORD, source)
            elif token.type in ("text", "text_special"):
                yield from split(token.content, _ADDRESS, lambda match: Code(Role.WORD, match[0]))
            elif token.type == "image":
                yield Code(Role.WORD, self._add_image(token))
            elif token.nesting:
                value = self._add_title(source) if token.type == "link_close" else source
                yield Code(Role.OPEN if token.nesting > 0 else Role.CLOSE, value, "md:" + token.tag)
            else:
                yield Code(Role.WALL if token.type == "directive" else Role.WORD, source)

    def _add_image(self, token: Token) -> Writer:
        segment = self._job.segments.add(list(self._parts(token.children or [])))
        tail = self._add_title(token.meta["tail"])

        def written() -> str:
            is_same = not segment.changed and tail() == token.meta["tail"]
            return token.meta["source"] if is_same else "![" + _write(segment.parts, 0) + tail()

        return written

    def _add_title(self, tail: str) -> Writer:
        """Adds the title in the end of a link, `](address "title")`, to the batch."""
        if not (title := _TITLE.search(tail)):
            return lambda: tail
        segment = self._job.segments.add([title[0]])
        edit = Edit(*title.span(), lambda: re.sub(r'["\\|]', r"\\\g<0>", "".join(map(str, segment.parts))))
        return lambda: splice(tail, [edit])

    def write(self, parts: list[Part], structure: tuple[str, ...]) -> str:
        """Whether `*` and `_` mean emphasis depends on their neighbours, so the result is parsed again."""
        for style in (0, 1):
            text = _write(parts, style)
            tokens = self._parser.parse(text, dict(self._references))
            if len(tokens) == 3 and _structure(tokens[1].children or []) == structure:
                return text
        return _write(parts, 2 if any(map(_emphasis, parts)) or "\n" in text else 0)


@dataclass(frozen=True, slots=True)
class _Paragraph:
    """Writes a paragraph, heading or cell. It has slots, since a closure takes far more memory."""

    reader: _Reader
    segment: Segment
    content: str
    structure: tuple[str, ...]
    # An image's description or a tag's attribute may change, though the text does not.
    marks: tuple[Code, ...]
    marks_before: str

    def __call__(self) -> str:
        if not self.segment.changed and write(self.marks) == self.marks_before:
            return self.content
        # The margin has these spaces.
        return re.sub(r"\n +", "\n", self.reader.write(self.segment.parts, self.structure))


def _placed(writer: Writer, content: str, source: str, margin: str) -> str:
    return source if (new := writer()) == content else new.replace("\n", "\n" + margin)


def _letters(anchor: str) -> str:
    """Reduces an anchor to its plain letters, since site generators differ in what else they keep."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", anchor).lower()))


def _without_bars(code: Code) -> str:
    return re.sub(r"(?<!\\)\|", r"\\|", source_of(code))


def _structure(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(sorted(token.type for token in tokens if token.nesting))


def _emphasis(part: Part) -> str | None:
    return _HTML_TAGS.get(part.name[3:]) if isinstance(part, Code) and part.name.startswith("md:") else None


def _write(parts: list[Part], style: int) -> str:
    """Writes Markdown. Emphasis has the source's marks in style 0, asterisks in 1, and HTML tags in 2."""
    text = ""
    for part in parts:
        if isinstance(part, str):
            # A table's cell would take even an escaped backslash to escape the bar after it.
            escaped = re.sub(r"\\\\\Z", "&#92;", _SYNTAX.sub(r"\\\g<0>", part))
            if not text or text.endswith("\n"):
                escaped = _LINE_START.sub(r"\g<0>\\", escaped, count=1)
            text += escaped
        elif style == 2 and (tag := _emphasis(part)):
            text += f"<{tag}>" if part.role is Role.OPEN else f"</{tag}>"
        elif style == 2 and role_of(part) is Role.WRAP and not text.endswith("\n"):
            text += " "
        else:
            source = source_of(part).replace("_", "*") if style and _emphasis(part) else source_of(part)
            # An exclamation mark would make the link an image.
            text = text[:-1] + "\\!" if text.endswith("!") and source.startswith("[") else text
            text += source
    return text
