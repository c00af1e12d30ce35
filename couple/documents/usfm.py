"""Drafts a book of the Bible in USFM. Its markers, footnotes and references stay as they are."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from couple.documents.inline import Code, Part, Role
from couple.documents.job import Job
from couple.documents.text import TextFile
from langbins.errors import InputError
from langbins.formats import usfm
from langbins.formats.usfm import Kind, Piece
from langbins.languages import english_name

# Paragraphs that hold settings, remarks, references or numbers.
_KEPT = {"id", "ide", "usfm", "sts", "rem", "restore", "r", "mr", "sr", "cp", "toc3", "toca3", "periph"}
_ROLES = {Kind.OPEN: Role.OPEN, Kind.CLOSE: Role.CLOSE, Kind.NOTE: Role.MARK, Kind.BREAK: Role.WRAP}
_OF_SOURCE_WORD = re.compile(r"\b(?:strong|srcloc|x-[\w-]+)=")
_HEADER = re.compile(r"\s*(?:\\(?:id|usfm|ide)\s[^\n\\]*+\s*)*")
_ENCODING = re.compile(r"(\\ide[ \t]+)[^\n\\]*")
# USFM has no escapes that Paratext reads, so the model's signs become look-alikes.
_SIGNS = str.maketrans({"\\": "⧵", "~": "∼"})


def translate(job: Job) -> bytes:
    file = TextFile(job)
    if not re.match(r"\s*\\id\s", file.text):
        raise InputError(
            f"{job.path}, line 1: a USFM book begins with its code. Add a line such as \\id MAT."
        )
    pieces = _without_alignments(_checked(file.text, job), job)
    segments = [job.segments.add(parts) for parts in _units(pieces)]
    job.segments.translate()
    text = "".join(chain.from_iterable(_written(segment.parts) for segment in segments))
    header = _HEADER.findall(text)[0].rstrip()
    remark = (
        f"{usfm.DRAFT_REMARK} from {english_name(job.source)}, made by couple. "
        "Delete this line once a person has checked the book."
    )
    encoding = file.encoding.removesuffix("-sig").upper()
    body = text[len(header) :].lstrip()
    return file.encode("\n".join([_ENCODING.sub(rf"\g<1>{encoding}", header), remark, body]))


def _checked(text: str, job: Job) -> Iterator[Piece]:
    line = 1
    for piece in usfm.pieces(text):
        if piece.kind is Kind.UNCLOSED:
            raise InputError(f"{job.path}, line {line}: \\{piece.name} does not end. Add \\{piece.name}*.")
        line += piece.source.count("\n")
        yield piece


def _without_alignments(pieces: Iterator[Piece], job: Job) -> list[Piece]:
    """Strong's numbers and alignments describe the source's words, and would have each translated alone."""
    kept: list[Piece] = []
    opened, removed = None, 0
    for piece in pieces:
        if piece.name.startswith("zaln-"):
            removed += 1
        elif (
            piece.kind is Kind.CLOSE and piece.name == "w" and opened and _OF_SOURCE_WORD.search(piece.source)
        ):
            del kept[opened]
            opened, removed = None, removed + 1
        else:
            if piece.name == "w":
                opened = len(kept) if piece.kind is Kind.OPEN else None
            kept.append(piece)
    if removed:
        job.warn(
            f"Left out, since they describe the source's words: {removed} alignments and Strong's numbers."
        )
    return kept


def _units(pieces: Sequence[Piece]) -> Iterator[list[Part]]:
    """Each verse and each paragraph outside verses, with the markers before it."""
    parts: list[Part] = []
    is_kept = in_verse = False
    for kind, source, name in pieces:
        is_line = kind is Kind.PARAGRAPH and in_verse and not name.startswith("t")  # a cell stands alone
        if not is_line and kind in (Kind.CHAPTER, Kind.VERSE, Kind.HEADING, Kind.PARAGRAPH):
            yield parts
            parts, is_kept = [Code(Role.WALL, source)], kind is Kind.HEADING and name in _KEPT
            in_verse = kind is Kind.VERSE or (in_verse and kind is Kind.PARAGRAPH)
        elif is_kept:
            parts.append(Code(Role.WALL, source))
        elif kind is Kind.TEXT:
            parts.append(source.replace("~", "\xa0"))
        elif is_line:
            # A sentence runs through the lines of a poem. The line end before a marker goes with it.
            if isinstance(last := parts[-1], str):
                parts[-1], source = last.rstrip(), last[len(last.rstrip()) :] + source
            parts.append(Code(Role.SEAM, source))
        else:
            parts.append(Code(_ROLES[kind], source, name))
    yield parts


def _written(parts: Sequence[Part]) -> Iterator[str]:
    depth = 0
    for part in parts:
        if isinstance(part, Code):
            depth += (part.role is Role.OPEN) - (part.role is Role.CLOSE)
            yield part.value
        else:
            text = re.sub(r"(?<!:)//", "⫽", part.translate(_SIGNS))
            yield text.replace("|", "¦") if depth else text  # in a span, it would begin the attributes
