"""Cuts a USFM book into text and markers, and collects the text of its verses.

The table of markers is usfmtc's. Its parser is not used: it keeps no exact source for a draft to be written
into, and its time grows with the square of a book whose every word is tagged.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from langbins.errors import InputError
from langbins.formats.text import MAX_LINE, read_lines, too_long

EXTENSIONS = (".usfm", ".sfm", ".ptx")
MAX_BOOK = 50_000_000  # characters
# How the remark begins that a drafted book carries until a person removes it.
DRAFT_REMARK = "\\rem Machine draft"

_TOKEN = re.compile(
    r"""\\(?P<counter>[cv])(?![a-z*])\s*(?P<number>(?:[\d\u200e\u200f]+(?:[a-z](?![^\W\d]))?
            (?:[\u200e\u200f]?[-–,](?=[\d\u200e\u200f]))?)*)\s*
    | \\(?P<milestone>[a-z][\w-]*+)[^\\]*+\\\*
    | (?:\|[^\\|]*+)?\\\+?(?P<close>[a-z][a-z\d]*+)\*
    | \\\+?(?P<open>[a-z][a-z\d]*+(?:-\d+)?)\s?
    | [ ]?(?<!:)//[ ]?""",
    re.VERBOSE,
)
_CLOSER = re.compile(r"\\\+?([a-z][a-z\d]*+)\*")
_RANGE = re.compile(r"(\d{1,3})[a-z]?(?:[-–](\d{1,3})[a-z]?)?")
# Spans that stand in a verse but are none of its words.
_NOTES = {
    "f",
    "fe",
    "ef",
    "efe",
    "x",
    "ex",
    "fig",
    "fm",
    "rq",
    "xt",
    "ior",
    "ref",
    "va",
    "vp",
    "ca",
    "pro",
    "cat",
}
_RUNNING_TEXT = ("versepara", "list")


class Kind(Enum):
    """What a stretch of a book is."""

    TEXT = auto()
    CHAPTER = auto()
    VERSE = auto()
    PARAGRAPH = auto()  # a paragraph, a line of poetry or a table's cell, which a verse runs through
    HEADING = auto()  # any other paragraph: a title, an introduction, a remark
    OPEN = auto()
    CLOSE = auto()  # with the span's attributes
    NOTE = auto()  # a whole footnote, reference, figure or milestone
    UNCLOSED = auto()  # a note that lacks its end, up to the next verse or paragraph
    BREAK = auto()


class Piece(NamedTuple):
    """A stretch of a book as it is written. `name` is its marker, or the number of a chapter or verse."""

    kind: Kind
    source: str
    name: str = ""


class Verse(NamedTuple):
    """The text under one verse marker. `problem` says why it cannot be used."""

    chapter: int
    numbers: tuple[int, ...]  # a psalm's title is 0
    text: str
    line: int
    problem: str = ""


def recognises(text: str) -> bool:
    """Toolbox texts may begin with `\\id` too, but they have no chapters."""
    if not re.match(r"\s*\\[a-z]", text):
        return False
    is_book = re.match(r"\s*\\id [A-Z\d]{3}\b", text) and not re.search(r"\\(?:tx|lx) ", text)
    return bool(is_book or (re.search(r"\\c\s+\d", text) and re.search(r"\\v\s+\d", text)))


def book_of(path: Path, text: str) -> str:
    """The code after `\\id`, or else the one in the file's name."""
    from usfmtc.reference import allbooks

    declared = re.findall(r"\\id\s+(\w+)", text[:1000].replace("\\ID", "\\id"))[:1]
    named = re.findall(r"(?=([A-Z1-4][A-Z\d]{2}))", path.stem)
    if book := next((code for code in [*map(str.upper, declared), *named] if code in allbooks), None):
        return book
    raise InputError(f"{path}, line 1: the book has no known code. Begin it with a line such as \\id MAT.")


def read_book(path: Path, encoding: str | None) -> str:
    lines, size = [], 0
    for line in read_lines(path, encoding):
        lines.append(line)
        if (size := size + len(line) + 1) > MAX_BOOK:
            raise InputError(f"{path} has more than {MAX_BOOK:,} characters. Give one book in each file.")
    return "\n".join(lines)


def pieces(text: str) -> Iterator[Piece]:
    """The whole text, piece by piece."""
    note, held = "", list[str]()
    for piece in _tokens(text):
        if note and piece.kind in (Kind.CHAPTER, Kind.VERSE, Kind.PARAGRAPH, Kind.HEADING):
            yield Piece(Kind.UNCLOSED, "".join(held), note)
            note = ""
        if note:
            held.append(piece.source)
            if piece.kind is Kind.CLOSE and piece.name == note:
                yield Piece(Kind.NOTE, "".join(held), note)
                note = ""
        elif piece.kind is Kind.OPEN and piece.name in _NOTES:
            note, held = piece.name, [piece.source]
        else:
            yield piece
    if note:
        yield Piece(Kind.UNCLOSED, "".join(held), note)


def verses(path: Path, text: str, book: str) -> Iterator[Verse]:
    """In the file's order, without headings, notes and sidebars."""
    verse: Verse | None = None
    words: list[str] = []
    seen: set[tuple[int, str]] = set()
    chapter, line, is_text, in_sidebar = 0, 1, False, False
    for kind, source, name in pieces(text):
        is_title = kind is Kind.HEADING and name == "d" and book == "PSA" and verse is None
        if verse and kind in (Kind.CHAPTER, Kind.VERSE):
            yield from _finished(path, verse, words)
            verse = None
        if kind is Kind.CHAPTER:
            chapter = _numbers(path, line, source, name)[0]
        elif kind is Kind.VERSE or is_title:
            if not chapter:
                raise InputError(f"{path}, line {line}: a verse before any chapter. Put \\c 1 above it.")
            numbers = (0,) if is_title else _numbers(path, line, source, name)
            verse = Verse(chapter, numbers, "", line, "verse number used twice" * ((chapter, name) in seen))
            words, is_text, in_sidebar = [], True, False
            seen.add((chapter, name))
        elif kind is Kind.HEADING and name == "id" and chapter:
            raise InputError(f"{path}, line {line}: a second book begins. Give one book in each file.")
        elif kind in (Kind.PARAGRAPH, Kind.HEADING):
            in_sidebar = name == "esb" or (in_sidebar and name != "esbe")
            is_text = kind is Kind.PARAGRAPH and not in_sidebar
            words.append(" ")
        elif verse and is_text and kind is Kind.UNCLOSED:
            verse = verse._replace(problem=f"\\{name} without its end, \\{name}*")
        elif verse and is_text and kind in (Kind.TEXT, Kind.BREAK):
            if words and source.startswith((".", ",")):  # the space before a note is no longer needed
                words[-1] = words[-1].rstrip()
            words.append(source if kind is Kind.TEXT else " ")
        line += source.count("\n")
    if verse:
        yield from _finished(path, verse, words)


def _finished(path: Path, verse: Verse, words: list[str]) -> Iterator[Verse]:
    """A verse that is not translated yet is empty, or holds dots."""
    text = re.sub(r"[ \t\r\n]+", " ", "".join(words)).replace("~", "\xa0").strip()
    if len(text) > MAX_LINE:
        raise too_long(path, verse.line)
    has_words = any(map(str.isalnum, text))
    if has_words or verse.numbers != (0,):
        yield verse._replace(text=text if has_words else "")


def _numbers(path: Path, line: int, source: str, label: str) -> tuple[int, ...]:
    ranges = [_RANGE.fullmatch(part) for part in label.split(",", 20)]
    spans = [range(int(found[1]), int(found[2] or found[1]) + 1) if found else () for found in ranges]
    if not all(spans):
        raise InputError(
            f"{path}, line {line}: {source.strip()[:40]} lacks a number such as 7, 7a or 7-9. Correct it."
        )
    return tuple(number for span in spans for number in span)


def _tokens(text: str) -> Iterator[Piece]:
    closed, end = set(_CLOSER.findall(text)), 0
    for token in _TOKEN.finditer(text):
        if token.start() > end:
            yield Piece(Kind.TEXT, text[end : token.start()])
        end = token.end()
        if token["counter"]:
            kind = Kind.CHAPTER if token["counter"] == "c" else Kind.VERSE
            yield Piece(kind, token[0], re.sub("[\u200e\u200f]", "", token["number"]))
        elif name := token["open"]:
            # A project's own marker is a paragraph if it begins a line and has no end anywhere.
            is_span = name in closed or text[token.start() - 1] != "\n"
            yield Piece(_kind(name) or (Kind.OPEN if is_span else Kind.HEADING), token[0], name)
        elif name := token["milestone"]:
            yield Piece(Kind.NOTE, token[0], name)
        else:
            yield Piece(Kind.CLOSE if token["close"] else Kind.BREAK, token[0], token["close"] or "")
    if end < len(text):
        yield Piece(Kind.TEXT, text[end:])


@lru_cache(maxsize=1024)
def _kind(marker: str) -> Kind | None:
    """What a standard marker begins."""
    from usfmtc.usfmparser import Grammar

    name = marker.rstrip("0123456789-")
    category = Grammar.marker_categories.get(name) or Grammar.marker_categories.get(f"{name}1")
    if category is None:
        return None
    if name in _NOTES or category.endswith("char"):
        return Kind.OPEN
    runs_on = (category in (*_RUNNING_TEXT, "cell") and name not in ("d", "qd")) or name in ("tr", "pb")
    return Kind.PARAGRAPH if runs_on else Kind.HEADING
