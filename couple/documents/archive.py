"""Checks the zip archive of a Word document or a workbook, and writes it with some members replaced."""

import io
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from couple.documents import limits
from langbins.errors import InputError

MAX_XML_BYTES = 100_000_000
MAX_UNPACKED_BYTES = 500_000_000
_MEMBERS = limits.Limit("parts", 10_000)
_BLOCK = 2**20

# What the libraries raise on a file that is not what its name says. XML's errors are SyntaxErrors.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError)
_DAMAGE += (AttributeError, LookupError, TypeError, ValueError)  # type: ignore[assignment]


@contextmanager
def reading(path: Path, kind: str) -> Iterator[zipfile.ZipFile]:
    """Yields the checked archive. Whatever goes wrong inside the block is blamed on the file."""
    with opened(path, kind) as archive:
        _check(archive, path)
        yield archive


@contextmanager
def opened(path: Path, kind: str) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is not a {kind}, or is damaged or protected by a password ({str(error)[:100]}). "
            f"Open it, and save it as {path.suffix.lower()} without a password."
        ) from None


def rewrite(path: Path, replaced: Mapping[str, bytes]) -> bytes:
    result = io.BytesIO()
    with opened(path, "zip archive") as old, zipfile.ZipFile(result, "w") as new:
        for member in old.infolist():
            new.writestr(member, replaced.get(member.filename) or old.read(member))
    return result.getvalue()


def _check(archive: zipfile.ZipFile, path: Path) -> None:
    """The sizes that an archive declares can be trusted: zipfile reads no further."""
    members = archive.infolist()
    _MEMBERS.check(len(members), path)
    parts = [member for member in members if _is_xml(archive, member)]
    for chosen, limit, what in ((parts, MAX_XML_BYTES, " of XML"), (members, MAX_UNPACKED_BYTES, "")):
        if sum(member.file_size for member in chosen) > limit:
            raise InputError(f"{path} unpacks to more than {limit // 10**6} MB{what}, the limit. Split it.")
    counts: Counter[limits.Limit] = Counter()
    for member in parts:
        with archive.open(member) as file:
            # Without its zeros, the markup of UTF-16 is that of UTF-8.
            while block := file.read(_BLOCK).replace(b"\0", b""):
                if file.tell() <= _BLOCK and b"<!DOCTYPE" in block[:4096] and _is_named_xml(member):
                    raise InputError(
                        f"{path} has a <!DOCTYPE> in {member.filename!r}, and entities are not expanded. "
                        "Open it, and save it again."
                    )
                if member.filename == "_rels/.rels" and b"//purl.oclc.org/ooxml/" in block:
                    raise InputError(
                        f"{path} is in the format Strict Open XML, which is not read. Open it, and save it "
                        f"as an ordinary Word document or Excel workbook ({path.suffix.lower()})."
                    )
                limits.check_xml(path, block, counts)


def _is_named_xml(member: zipfile.ZipInfo) -> bool:
    return member.filename.lower().endswith((".xml", ".rels"))


def _is_xml(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """The libraries go by a part's declared type, whatever its name."""
    with archive.open(member) as file:
        return _is_named_xml(member) or file.read(64).lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n")[:1] == b"<"
