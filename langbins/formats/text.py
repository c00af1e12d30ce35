"""Turns a file or a stream into text and lines, for every text format."""

import codecs
import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any

from langbins.errors import InputError

MAX_LINE = 1_000_000  # characters in a line, a cell or a JSON row
COMPRESSED = (".gz", ".bz2", ".xz", ".zst")

Source = str | os.PathLike[str] | IO[bytes]

_BLOCK = 1 << 16
# The longest start of a block that ends between two characters: in UTF-8, and in UTF-16 or UTF-32.
_WHOLE_UTF8 = re.compile(rb"(?s).*(?=[^\x80-\xbf])")
_WHOLE_WIDE = re.compile(rb"(?s)(?:....)*(?<![\xd8-\xdb])(?<![\xd8-\xdb].)")
# Each decompressor that xopen may choose has an error class of its own.
_DAMAGE = ("error", "IsalError", "LZMAError", "ZstdError")
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive, a workbook or a Word document",
    rb"\xd0\xcf\x11\xe0": "an Office document",
    rb"%PDF-\d": "a PDF",
    rb"\{\\rtf1": "an RTF document",
    rb"\x1f\x8b": "compressed twice",
    rb"(?s).{257}ustar[\0 ]": "a tar archive",
    rb"\xde\x12\x04\x95": "a compiled gettext catalog",
    rb"version https://git-lfs": "a Git LFS pointer (run `git lfs pull`)",
}


def read_lines(source: Source, encoding: str | None = None) -> Iterator[str]:
    """Yields lines without their ends. Only LF ends a line, unless a file has carriage returns alone."""
    return chain.from_iterable(_line_blocks(source, encoding))


def read_text(path: Source, encoding: str | None = None) -> str:
    """Reads a whole small file, with line feeds for line ends."""
    return "".join(read_blocks(path, encoding)).replace("\r\n", "\n")


def read_blocks(source: Source, encoding: str | None = None) -> Iterator[str]:
    """Yields decoded pieces of any size, each as soon as it is there."""
    chunks = _read_bytes(source)
    head = next(chunks, b"")
    if kind := next((kind for magic, kind in _NOT_TEXT.items() if re.match(magic, head)), None):
        raise InputError(f"{_name(source)} is {kind}, not text. Give the text itself, as a plain file.")
    encoding, line = _encoding(head, encoding), 1
    try:
        for text in codecs.iterdecode(chain([head], chunks), encoding):
            line += text.count("\n")
            yield text
    except UnicodeDecodeError as error:
        line += error.object[: error.start].decode(encoding, "replace").count("\n")
        raise InputError(
            f"{_name(source)}, line {line}: byte 0x{error.object[error.start]:02x} is not "
            f"{encoding.removesuffix('-sig')} text. "
            "Save the file as UTF-8, or set `encoding` (--encoding) to its own, such as cp1252."
        ) from None
    except UnicodeError as error:
        raise InputError(f"{_name(source)}, line {line}: {error}. Check `encoding`.") from None


def first_bytes(path: Path) -> bytes:
    return next(_read_bytes(path), b"")


def preview(head: bytes, encoding: str | None = None) -> str:
    """Decodes a file's first bytes well enough to tell its format."""
    return head.decode(_encoding(head, encoding), "replace").lstrip("\ufeff")


def declared_encoding(path: Path, declaration: bytes) -> str | None:
    """Returns the encoding that group 1 of this pattern finds in the file's head, if it can be true."""
    with suppress(LookupError):
        # The pattern matched single bytes, so this is no UTF-16, whatever it says.
        if match := re.search(declaration, first_bytes(path)):
            name = codecs.lookup(match[1].decode()).name
            return None if name.startswith(("utf", "ascii")) else name
    return None


def too_long(source: Source, line: int) -> InputError:
    return InputError(
        f"{_name(source)}, line {line}: more than {MAX_LINE:,} characters in one segment. "
        "Split the text into sentences or paragraphs."
    )


def _read_bytes(source: Source) -> Iterator[bytes]:
    from xopen import xopen

    try:
        with ExitStack() as stack:
            file: Any = source
            if isinstance(source, str | os.PathLike):
                file = stack.enter_context(Path(source).open("rb", _BLOCK))
                file.raw.name = ""  # so that the content says how it is compressed, and not the extension
            elif not hasattr(source, "peek"):
                file = io.BufferedReader(file, _BLOCK)
                stack.callback(file.detach)
            stream: Any = xopen(file, "rb", threads=0)
            if stream is not file:
                stream = stack.enter_context(io.BufferedReader(stream, _BLOCK))
            while chunk := stream.read1(_BLOCK):
                yield chunk
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"Cannot read {_name(source)}: {error.strerror}. Check the path.") from None
        if isinstance(error, OSError | EOFError) or type(error).__name__ in _DAMAGE:
            raise InputError(f"{_name(source)} is damaged or cut short ({error}). Copy it again.") from None
        raise


def _encoding(head: bytes, given: str | None) -> str:
    """Picks the encoding. A byte order mark overrules the given one, and plain UTF-8 a code page."""
    from charset_normalizer import from_bytes

    try:
        is_code_page = len(bytes(range(128, 256)).decode(given or "utf-8", "replace")) == 128
    except (LookupError, ValueError):
        raise InputError(f"Unknown `encoding` {given!r}. Use a name such as utf-8 or cp1252.") from None
    if len(head) >= 4096 and (whole := (_WHOLE_WIDE if b"\0" in head else _WHOLE_UTF8).match(head)):
        head = whole[0]
    # Nearly any bytes are valid UTF-16, so without a mark it is a candidate only if it has the line ends.
    unmarked = ["utf_16_le", "utf_16_be"] if b"\0" in head and not given else []
    unmarked = [name for name in unmarked if b"\n" not in head or "\n" in head.decode(name, "ignore")]
    candidates = ["utf_8", "utf_16", "utf_32", *unmarked]
    found = from_bytes(head, cp_isolation=candidates, steps=1, threshold=math.inf).best()
    if found and (found.bom or not given or (is_code_page and not head.isascii())):
        return found.encoding.replace("utf_8", "utf_8_sig").replace("_", "-")
    return given or "utf-8-sig"


def _line_blocks(source: Source, encoding: str | None) -> Iterator[list[str]]:
    pending, count, is_mac = "", 0, None
    for block in read_blocks(source, encoding):
        if is_mac is None:
            is_mac = isinstance(source, str | os.PathLike) and "\r" in block[:-1] and "\n" not in block
        text = pending + (block.replace("\r", "\n") if is_mac else block)
        if "\ufeff" in text:  # files that were joined keep their marks
            text = text.replace("\n\ufeff", "\n").removeprefix("\ufeff")
        *lines, pending = text.split("\n")
        if len(lines[0] if lines else pending) > MAX_LINE:
            raise too_long(source, count + 1)
        count += len(lines)
        yield [line.rstrip("\r") for line in lines] if "\r" in text else lines
    if pending := pending.removesuffix("\x1a"):  # DOS's end of file
        yield [pending.rstrip("\r")]


def _name(source: Source) -> str:
    return str(source if isinstance(source, str | os.PathLike) else getattr(source, "name", "input"))
