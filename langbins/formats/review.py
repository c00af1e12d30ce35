"""The status that marks a table's cell as machine translation, until a person changes or approves it."""

import re
import unicodedata
import zlib
from collections.abc import Mapping, Sequence

MACHINE = "machine:"
# The columns that follow a translation's have its name and one of these.
STATUS, CONFIDENCE = " status", " confidence"

_PREFIX = re.compile(r"^['\s]+")


def machine_status(text: str) -> str:
    """It holds a checksum, so that it no longer fits once the text is changed."""
    plain = " ".join(_PREFIX.sub("", unicodedata.normalize("NFC", text)).split())
    return f"{MACHINE}{zlib.crc32(plain.encode(errors='replace')):08x}"


def unreviewed(texts: Mapping[str, str], cells: Sequence[str]) -> list[str]:
    """The languages whose texts in a row are still as the machine wrote them."""
    statuses = set(map(str.strip, cells))
    return [language for language, text in texts.items() if machine_status(text) in statuses]


def is_review_column(name: str) -> bool:
    return name.rstrip().lower().endswith((STATUS, CONFIDENCE))
