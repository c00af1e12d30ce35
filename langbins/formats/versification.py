"""Maps the verse numbers of a translation to those of the original texts, by Paratext's `.vrs` tables."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from pathlib import Path

from langbins.errors import InputError
from langbins.formats.text import read_lines

Reference = tuple[str, int, int]  # book, chapter, verse

# By their numbers in Settings.xml. usfmtc has the tables of `org` and `eng`.
NAMES = {"1": "org", "2": "lxx", "3": "vul", "4": "eng", "5": "rsc", "6": "rso"}
BUILT_IN = ("eng", "org")

_SIDE = r"(\w{3})\s+(\d{1,3}):(\d{1,3})[a-z]?(?:-(\d{1,3})[a-z]?)?"
_MAPPING = re.compile(rf"(&?)\s*{_SIDE}\s*=\s*{_SIDE}")
_LENGTHS = re.compile(r"\w{3}(?:\s+\d{1,3}:\d{1,3})+(?:\s+END)?")


@dataclass(frozen=True)
class Versification:
    """The last verse of each chapter, and the original's verses for those that are numbered otherwise."""

    lengths: Mapping[tuple[str, int], int] = field(default_factory=dict)
    originals: Mapping[Reference, Set[Reference]] = field(default_factory=dict)

    def amended(self, custom: "Versification") -> "Versification":
        return Versification({**self.lengths, **custom.lengths}, {**self.originals, **custom.originals})

    def misfit(self, book: str, ends: Mapping[int, int]) -> tuple[int, int]:
        """How many chapters are longer than the table allows, and how many are shorter."""
        excess = [last - self.lengths.get((book, chapter), 0) for chapter, last in ends.items()]
        return sum(count > 0 for count in excess), sum(count < 0 for count in excess)

    def of_book(self, book: str, present: Set[tuple[int, int]]) -> dict[Reference, Set[Reference]]:
        """A book's mappings, with what the tables leave unsaid."""
        found = {verse: originals for verse, originals in self.originals.items() if verse[0] == book}
        # `1SA 20:42 = 1SA 21:1` means that the verse holds that one besides its own.
        reached, lengths = set().union(*found.values()), built_in("org").lengths
        for verse, originals in found.items():
            is_left_over = verse not in reached and 0 < verse[2] <= lengths.get(verse[:2], 0)
            if is_left_over and all(original[0] == book for original in originals):
                found[verse] = {verse, *originals}
        # Editions of one versification differ in these two endings.
        if book == "2CO" and (13, 14) in present:
            return {(book, 13, 13): {(book, 13, 12)}, (book, 13, 14): {(book, 13, 13)}, **found}
        if book == "3JN" and (1, 15) not in present:
            return {(book, 1, 14): {(book, 1, 14), (book, 1, 15)}, **found}
        return found


@cache
def built_in(name: str) -> Versification:
    return read(Path(str(files("usfmtc") / f"{name}.vrs")))


def best_fit(
    declared: Versification | None, custom: Versification, book: str, ends: Mapping[int, int]
) -> Versification:
    """The declared table, unless the book's chapters outgrow it and fit one of the usual two better."""
    usual = (built_in(name).amended(custom) for name in BUILT_IN)
    best = min(usual, key=lambda table: table.misfit(book, ends))
    if declared is None:
        return best
    return min(declared.amended(custom), best, key=lambda table: table.misfit(book, ends)[0])


def read(path: Path) -> Versification:
    lengths: dict[tuple[str, int], int] = {}
    originals: dict[Reference, set[Reference]] = defaultdict(set)
    # Only comments hold other letters than ASCII's, so any code page will do for a file that is not Unicode.
    for number, line in enumerate(read_lines(path, "latin-1"), 1):
        line = line.strip().removeprefix("#!").partition("#")[0].strip()
        if mapping := _MAPPING.fullmatch(line):
            own, original = _references(mapping.groups()[1:5]), _references(mapping.groups()[5:])
            is_one_to_one = not mapping[1] and len(own) > 1
            for index, verse in enumerate(own):
                book, chapter, first = mapping[6], int(mapping[7]), int(mapping[8])
                originals[verse].update([(book, chapter, first + index)] if is_one_to_one else original)
        elif _LENGTHS.fullmatch(line):
            lengths |= {(line[:3], int(at)): int(last) for at, last in re.findall(r"(\d+):(\d+)", line)}
        elif line and line[0] not in "-*":  # omitted verses, and the names of a verse's parts
            raise InputError(
                f"{path}, line {number}: {line[:60]!r} is neither like GEN 1:31 2:25 nor like "
                "GEN 32:1-32 = GEN 32:2-33. Correct it, or put # before it."
            )
    return Versification(lengths, dict(originals))


def _references(side: Sequence[str]) -> list[Reference]:
    book, chapter, first, last = side
    return [(book, int(chapter), verse) for verse in range(int(first), max(int(first), int(last or 0)) + 1)]
