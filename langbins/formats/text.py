"""Bytes to lines: compression, encodings and line ends, for every text format."""

import bz2
import codecs
import gzip
import io
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO, Any

from langbins.errors import InputError

MAX_LINE = 1_000_000  # characters in a line, a cell or a JSON row
COMPRESSED = (".gz", ".bz2", ".xz")

Source = str | os.PathLike[str] | IO[bytes]

_BLOCK = 1 << 16
_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": bz2.open,
    rb"\xfd7zXZ\0": lzma.open,
}
# UTF-32's little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive, a workbook or a Word document",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"%PDF-\d": "a PDF",
    rb"\{\\rtf1": "an RTF document",
    rb"\x28\xb5\x2f\xfd": "compressed with zstd",
    rb"\x1f\x8b": "compressed twice",
    rb"(?s).{257}ustar[\0 ]": "a tar archive",
    rb"\xde\x12\x04\x95": "a compiled gettext catalog",
    rb"version https://git-lfs": "a Git LFS pointer (run `git lfs pull`)",
}


def read_lines(source: Source, encoding: str | None = None) -> Iterator[str]:
    """Lines without their ends. Only a line feed ends a line, unless a file has carriage returns alone."""
    return chain.from_iterable(_line_blocks(source, encoding))


def read_text(path: Source, encoding: str | None = None) -> str:
    """A whole small file, with line feeds for line ends."""
    return "".join(read_blocks(path, encoding)).replace("\r\n", "\n")


def read_blocks(source: Source, encoding: str | None = None) -> Iterator[str]:
    """Decoded pieces of any size. A byte order mark overrules `encoding`."""
    chunks = read_bytes(source)
    head = next(chunks, b"")
    _refuse_binary(source, head)
    mark, encoding = _encoding(head, encoding)
    decoder = _decoder(encoding)
    line = 1
    for chunk in chain([head[len(mark) :]], chunks, [None]):
        try:
            text = decoder.decode(chunk or b"", final=chunk is None)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise InputError(
                f"{_name(source)}, line {line}: byte 0x{error.object[error.start]:02x} is not {encoding} "
                "text. Save the file as UTF-8, or set `encoding` (--encoding) to its own, such as cp1252."
            ) from None
        except UnicodeError as error:
            raise InputError(f"{_name(source)}, line {line}: {error}. Check `encoding`.") from None
        line += text.count("\n")
        yield text


def preview(head: bytes, encoding: str | None = None) -> str:
    """A file's first bytes as text that is good enough to tell its format by."""
    mark, encoding = _encoding(head, encoding)
    try:
        return _decoder(encoding, errors="replace").decode(head[len(mark) :]).lstrip("\ufeff")
    except UnicodeError:
        return ""


def declared_encoding(path: Path, declaration: bytes) -> str | None:
    """The encoding that group 1 of this pattern finds in the file's head, if that can be true."""
    match = re.search(declaration, first_bytes(path))
    try:
        name = codecs.lookup(match[1].decode()).name if match else ""
    except LookupError:
        return None
    # The pattern matched single bytes, so this is no UTF-16, whatever it says.
    return name if name and not name.startswith(("utf", "ascii")) else None


def first_bytes(path: Path) -> bytes:
    return next(read_bytes(path), b"")


def read_bytes(source: Source) -> Iterator[bytes]:
    """The decompressed bytes, each piece as soon as it is there."""
    try:
        with ExitStack() as stack:
            if isinstance(source, str | os.PathLike):
                stream: Any = stack.enter_context(Path(source).open("rb", _BLOCK))
            elif hasattr(source, "peek"):
                stream = source
            else:
                stream = io.BufferedReader(source, _BLOCK)
                stack.callback(stream.detach)
            for magic, decompress in _DECOMPRESSORS.items():
                if re.match(magic, stream.peek(16)):
                    stream = io.BufferedReader(stack.enter_context(decompress(stream)), _BLOCK)
                    break
            while chunk := stream.read1(_BLOCK):
                yield chunk
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {_name(source)}: {error.strerror}. Check the path.") from None
        raise InputError(f"{_name(source)} is damaged or cut short ({error}). Copy it again.") from None


def too_long(source: Source, line: int) -> InputError:
    return InputError(
        f"{_name(source)}, line {line}: more than {MAX_LINE:,} characters in one segment. "
        "Split the text into sentences or paragraphs."
    )


def _line_blocks(source: Source, encoding: str | None) -> Iterator[list[str]]:
    blocks = read_blocks(source, encoding)
    if isinstance(source, str | os.PathLike):
        blocks = _with_line_feeds(blocks)
    pending, count = "", 0
    for block in blocks:
        text = pending + block
        if "\ufeff" in text:  # files that were joined keep their marks
            text = text.replace("\n\ufeff", "\n").removeprefix("\ufeff")
        *lines, pending = text.split("\n")
        if len(lines[0] if lines else pending) > MAX_LINE:
            raise too_long(source, count + 1)
        count += len(lines)
        yield [line.rstrip("\r") for line in lines] if "\r" in text else lines
    if pending := pending.removesuffix("\x1a"):  # DOS's end of file
        yield [pending.rstrip("\r")]


def _with_line_feeds(blocks: Iterator[str]) -> Iterator[str]:
    """Reads a file that has no line feed at all as a classic Mac file."""
    head = ""
    for block in blocks:
        head += block
        if "\n" in block or len(head) > MAX_LINE:
            break
    for block in chain([head], blocks):
        yield block if "\n" in head else block.replace("\r", "\n")


def _encoding(head: bytes, given: str | None) -> tuple[bytes, str]:
    mark = next((mark for mark in _MARKS if head.startswith(mark)), b"")
    if mark:
        return mark, _MARKS[mark]
    if given is None:
        return mark, _unmarked_encoding(head)
    # One `encoding` serves all files of a corpus, though some may be UTF-8 already.
    return mark, "utf-8" if _is_code_page(given) and _is_clearly_utf8(head) else given


def _is_code_page(encoding: str) -> bool:
    decoder = _decoder(encoding, errors="replace")
    try:
        return all(decoder.decode(bytes([byte])) for byte in range(128, 256))
    except UnicodeError:
        return False


def _is_clearly_utf8(head: bytes) -> bool:
    """Text in a code page is next to never valid UTF-8, unless it is plain ASCII."""
    try:
        return not _decoder("utf-8").decode(head).isascii()
    except UnicodeDecodeError:
        return False


def _unmarked_encoding(head: bytes) -> str:
    """UTF-16 gives itself away by zero bytes: in every line end, or in most Latin letters."""
    if b"\0" in head:
        for encoding in ("utf-16-le", "utf-16-be"):
            text = head.decode(encoding, "ignore")
            ends = text.count("\n")
            latin = sum(" " <= character <= "~" for character in text)
            if "\0" not in text and (2 * ends > head.count(b"\n") or 2 * latin > len(text)):
                return encoding
    return "utf-8"


def _decoder(encoding: str, errors: str = "strict") -> codecs.IncrementalDecoder:
    try:
        "a".encode(encoding)  # refuses codecs that are not for text, such as base64
        return codecs.getincrementaldecoder(encoding)(errors)
    except (LookupError, ValueError):
        raise InputError(f"Unknown `encoding` {encoding!r}. Use a name such as utf-8 or cp1252.") from None


def _refuse_binary(source: Source, head: bytes) -> None:
    for magic, kind in _NOT_TEXT.items():
        if re.match(magic, head):
            raise InputError(f"{_name(source)} is {kind}, not text. Give the text itself, as a plain file.")


def _name(source: Source) -> str:
    return (
        os.fspath(source) if isinstance(source, str | os.PathLike) else str(getattr(source, "name", "input"))
    )
