"""Tells the header of a word list from its first entry, whose words may be language codes too."""

import re
from collections.abc import Sequence

from langbins.formats import names
from langbins.formats.columns import fold, holds_identifiers, is_role, serves

_CODES_THAT_ARE_ENGLISH = {"am", "an", "as", "be", "he", "hi", "in", "is", "it", "my", "no", "or", "so", "to"}
_ENTRY = re.compile(r"(?<![a-z])(?:(?:head)?words?|terms?|lemma|entry)(?![a-z])", re.IGNORECASE)
_MEANING = re.compile(r"(?<![a-z])(?:meaning|gloss|definition|equivalent)(?![a-z])", re.IGNORECASE)


def is_word_list(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first two columns hold a few words each, and the first row names no further text."""
    entries = [cells for cells in rows[1:] if len(cells) > 1]
    if len(rows[0]) < 2 or any(is_role(cell) or names.column_language(cell) for cell in rows[0][2:]):
        return False
    if entries and any(holds_identifiers([cells[at] for cells in entries]) for at in (0, 1)):
        return False
    short = [len(cells[0].split()) < 5 and not cells[0].rstrip().endswith((*".?!。",)) for cells in entries]
    return sum(short) >= 0.6 * len(short)


def header_names(languages: Sequence[str], row: Sequence[str]) -> list[str]:
    """Returns the first row in the words of other headers, or blank cells if it is an entry."""
    cells, others = row[:2], row[2:]
    found = [names.column_language(cell) or "" for cell in cells]
    if _is_entry(languages, list(map(str.strip, cells)), found):
        return [""] * len(row)
    if len(languages) != 2:
        return list(row)
    usual = [_MEANING.sub("translation", _ENTRY.sub("text", cell)) for cell in cells]
    # Beside a column in one of the two languages, a name that we do not know heads the other.
    is_half_named = "" in found and any(serves(filter(None, found), language) for language in languages)
    unknown = [cell for cell in [*cells, *others] if cell.strip() and fold(cell) not in names.BOOKKEEPING]
    if is_half_named and unknown == list(cells):
        usual[found.index("")] = "translation"
    return [*usual, *others]


def _is_entry(languages: Sequence[str], cells: Sequence[str], found: Sequence[str]) -> bool:
    if fold(cells[0]) == fold(cells[1]) or found[0] == found[1] != "":
        return True  # "no, no" or "English, anglais"
    codes = [cell for cell, language in zip(cells, found, strict=True) if language]
    if not codes or any(len(code) > 3 or code.isupper() for code in codes):
        return False
    if any(is_role(cell) or fold(cell) in names.BOOKKEEPING for cell in cells):
        return False
    in_place = any(
        code and serves([code], language) for code, language in zip(found, languages, strict=False)
    )
    if in_place or (languages and all(serves(filter(None, found), language) for language in languages)):
        return False
    english = [
        fold(cell) for cell, language in zip(cells, languages, strict=False) if serves([language], "en")
    ]
    return len(codes) == 1 or not _CODES_THAT_ARE_ENGLISH.isdisjoint(english)
