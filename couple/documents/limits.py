"""Limits a document by the things that cost time and memory, which are counted before it is parsed."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from langbins.errors import InputError


class Limit(NamedTuple):
    """The most of something that one document may hold."""

    what: str
    most: int

    def check(self, count: int, name: Path | str) -> None:
        if count > self.most:
            raise InputError(f"{name} holds more than {self.most:,} {self.what}, the limit. Split it.")


TEXTS = Limit("pieces of text", 200_000)
CHARACTERS = Limit("characters of text", 20_000_000)
CELLS = Limit("cells", 1_000_000)
ELEMENTS = Limit("elements", 2_000_000)
TAGS = Limit("tags", 500_000)
LINES = Limit("lines", 1_000_000)
MARKS = Limit("lines, cells and marks of formatting", 300_000)
PARAGRAPHS = Limit("paragraphs", TEXTS.most)

_START_TAG = "<[^/]"
# A pattern matches once for each thing, or a little more often.
_IN_TEXT_FILES = {
    (".html", ".htm", ".xhtml"): {TAGS: _START_TAG, TEXTS: r">\s*+[^<]"},
    (".md", ".markdown"): {MARKS: r"[\n|<\[`*_\\&>]"},
    (".json", ".arb"): {ELEMENTS: r"[,\[{]", TEXTS: r'"\s*+[,\]}]'},
    (".xlf", ".xliff"): {TAGS: _START_TAG},
    (".csv", ".tsv"): {CELLS: r"[\t\n]|[,;|](?! \w)"},
    (".po", ".pot"): {TEXTS: r"\nmsgstr"},
    (".srt", ".vtt"): {TEXTS: "->", TAGS: _START_TAG},
    (".usfm", ".sfm"): {TAGS: r"\\[^*]|//"},
    (".txt",): {TEXTS: r"\n\n"},
}
_IN_ARCHIVES = {
    ELEMENTS: _START_TAG.encode(),
    PARAGRAPHS: rb"<(?:\w+:)?p[\s/>]",
    CELLS: rb"<(?:\w+:)?c[\s/>]",
}


def check_text(path: Path, text: str) -> None:
    LINES.check(text.count("\n"), path)
    patterns = next((own for suffixes, own in _IN_TEXT_FILES.items() if path.suffix.lower() in suffixes), {})
    for limit, pattern in patterns.items():
        limit.check(sum(1 for _ in islice(re.finditer(pattern, text), limit.most + 1)), path)


def check_xml(path: Path, block: bytes, counts: Counter[Limit]) -> None:
    """Adds a block of an archive's XML to the `counts` of the whole archive."""
    for limit, pattern in _IN_ARCHIVES.items():
        counts[limit] += len(re.findall(pattern, block))
        limit.check(counts[limit], path)
