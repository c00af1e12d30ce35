"""A document that is a text file: reads it, and writes it again with some stretches replaced."""

import codecs
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from couple.documents import limits
from couple.documents.inline import Code, Part, Role, Writer, runs_on, split, split_texts
from couple.documents.job import Job
from couple.pausing import pause
from langbins.errors import InputError
from langbins.formats.text import declared_encoding, first_bytes, read_blocks

MAX_TEXT_BYTES = 20_000_000

_MARKS = {codecs.BOM_UTF8: "utf-8-sig", codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}
# Line ends, and the tabs or spaces that line up columns.
_BREAK = re.compile(r"(?<![ \t\r\n])(?:[ \r]*[\t\n\u2028\u2029]|   )[ \t\r\n]*")
_FULL_LINE = range(60, 81)
# A tag or a template's variable, which no break may cut in two.
_MARKUP = re.compile(r"<[a-zA-Z][\w:-]*+\s++[\w:-]++=[^<>]*>|\{\{[^{}]*\}\}")


class Edit(NamedTuple):
    """A stretch of a text, and what writes its replacement once the batch is translated."""

    start: int
    end: int
    write: Writer


class TextFile:
    """A file's text, with line feeds, and the line ends and byte order mark that it is written with."""

    def __init__(self, job: Job, declaration: bytes | None = None, keeps_line_ends: bool = False) -> None:
        declared = declared_encoding(job.path, declaration) if declaration else None
        blocks, size = [], 0
        for block in read_blocks(job.path, job.encoding or declared):
            blocks.append(block)
            if (size := size + len(block)) > MAX_TEXT_BYTES:  # it may have been compressed
                raise too_large(job.path, MAX_TEXT_BYTES)
        text, head = "".join(blocks), first_bytes(job.path)
        self.encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), "utf-8")
        self.text, self._newline = text, "\n"
        if "\r" in text and "\n" not in text:
            self.text, self._newline = text.replace("\r", "\n"), "\r"
        elif "\r" in text and not keeps_line_ends:
            self.text = re.sub(r"(?<!\r)\r+\n", "\n", text)
            self._newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        limits.check_text(job.path, self.text)

    def encode(self, text: str, errors: str = "backslashreplace") -> bytes:
        return text.replace("\n", self._newline).encode(self.encoding, errors)


def splice(text: str, edits: Iterable[Edit]) -> str:
    return join(spliced(text, sorted(edits, key=lambda edit: edit[:2])))


def spliced(text: str, edits: Iterable[Edit]) -> list[str | Writer]:
    """Cuts a text at edits that come in order, and keeps only their writers. Equal pieces are held once."""
    pieces, held, end = list[str | Writer](), dict[str, str](), 0
    for edit in edits:
        pieces += [held.setdefault(between := text[end : edit.start], between), edit.write]
        end = edit.end
    pieces.append(text[end:])
    return pieces


def join(pieces: Sequence[str | Writer]) -> str:
    """Writes the pieces a few at a time, since many short strings take ten times the size of their text."""

    def written(piece: str | Writer) -> str:
        pause()
        return piece if isinstance(piece, str) else piece()

    return "".join("".join(map(written, pieces[at : at + 500])) for at in range(0, len(pieces), 500))


def lines(text: str) -> list[Part]:
    """Makes codes of plain text's line breaks. One ends the sentence unless that plainly goes on."""

    def code(match: re.Match[str]) -> Code:
        text = match.string
        before = text[max(match.start() - 120, 0) : match.start()].rpartition("\n")[2]
        after = text[match.end() : match.end() + 1]
        # After a line that an editor would have wrapped, a capital may be a name or a German noun.
        after = after.lower() if len(before) in _FULL_LINE else after
        is_wrap = match[0].strip(" \r") == "\n" and runs_on(before, after)
        return Code(Role.WRAP if is_wrap else Role.WALL, match[0])

    parts = split(
        text, _MARKUP, lambda match: Code(Role.WORD, match[0]) if _BREAK.search(match[0]) else match[0]
    )
    return split_texts(parts, _BREAK, code)


def too_large(path: Path, limit: int) -> InputError:
    return InputError(f"{path} holds more than {limit // 10**6} MB, the limit for its format. Split it.")
