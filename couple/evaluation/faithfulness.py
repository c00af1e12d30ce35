"""Counts the names and numbers that translations keep, and the lines that loop. chrF++ hardly sees either."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import regex

# Letters of scripts without spaces end a word, so that a name or a number among them is found.
_WORD = regex.compile(r"[[\p{L}\p{M}\p{N}]--[\p{lb=ID}\p{lb=CJ}\p{lb=SA}]]+(?:[.,]\d+)*", regex.V1)
_LOOP = regex.compile(r"(?<!\S)((?:\S+ ){1,4})\1\1")

# How many names or numbers the translations "kept", of the "total".
Kept = dict[str, int]


def faithfulness(sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]) -> dict[str, Any]:
    """Returns `names` and `numbers` as `Kept`, and `loops` as a count of lines.

    A name is a capitalised word that stands in both the source and the reference, and a number is such a
    word that starts with a digit. A loop is up to four words three times in a row, unless the reference
    has one too.
    """
    found = [
        (word, word in written)
        for source, written, reference in zip(sources, map(words_of, outputs), references, strict=True)
        for word in words_of(source) & words_of(reference)
    ]

    def count(belongs: Callable[[str], bool]) -> Kept:
        kept = [is_kept for word, is_kept in found if belongs(word)]
        return {"kept": sum(kept), "total": len(kept)}

    pairs = zip(outputs, references, strict=True)
    return {
        "names": count(lambda word: word[0].isupper() and len(word) > 1),
        "numbers": count(lambda word: word[0].isdigit()),
        "loops": sum(_loops(output) and not _loops(reference) for output, reference in pairs),
    }


def share(count: Kept | None, *, with_total: bool = True) -> str:
    """Formats a count as "88% of 412", or as "-" where there was nothing to keep."""
    if not (count and count["total"]):
        return "-"
    # One lost name among hundreds is not 100%.
    percent = min(round(100 * count["kept"] / count["total"]), 100 if count["kept"] == count["total"] else 99)
    return f"{percent}%" + (f" of {count['total']:,}" if with_total else "")


def summary(counts: Mapping[str, Any], rows: int) -> str:
    """Formats what `faithfulness` returns as a phrase, without the kinds that the text has none of."""
    kept = [f"{kind} kept {share(counts[kind])}" for kind in ("names", "numbers") if counts[kind]["total"]]
    return ", ".join([*kept, f"loops in {counts['loops']:,} of {rows:,} lines"])


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(unicodedata.normalize("NFC", text)))


def _loops(text: str) -> bool:
    return _LOOP.search(" ".join([*text.split(), ""])) is not None
