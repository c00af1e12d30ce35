"""Finds a table's header among its first rows, which may also be titles or data."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from langbins import languages
from langbins.corpus import Corpus
from langbins.formats import names, word_lists
from langbins.formats.columns import fold, holds_identifiers, is_role, serves

MAX_TITLE_ROWS = 30

Cells = Sequence[str]


class Header(NamedTuple):
    """The place of a table's header, and how sure it is."""

    row: int
    recognised: int  # cells, by which one separator or sheet is preferred to another
    names: Cells = ()  # as they are understood, if that may differ from the row's cells


def find_header(corpus: Corpus, rows: Sequence[Cells]) -> Header | None:
    """Finds the header among `rows`, a table's first rows that are not blank."""
    if not rows:
        return None
    # Only titles are above the first row of several cells, so less evidence is asked of it.
    first = next((index for index, cells in enumerate(rows) if len(_filled(cells)) > 1), 0)
    if numbers_columns(corpus, rows):
        return Header(first, 2) if _repeats_columns(corpus, rows[first]) else None
    if corpus.columns:
        given = set(map(fold, corpus.columns))
        counts = [len(given.intersection(map(fold, cells))) for cells in rows[: MAX_TITLE_ROWS + 1]]
        return Header(counts.index(max(counts)), max(counts)) if any(counts) else None
    if len(corpus.languages) != 1 and word_lists.is_word_list(rows[first:]):
        rows = [*rows[:first], word_lists.header_names(corpus.languages, rows[first]), *rows[first + 1 :]]
    for index, cells in enumerate(rows[: MAX_TITLE_ROWS + 1]):
        if _is_clear(corpus, _languages(cells)) and _are_titles(rows[:index], cells):
            return Header(index, len(_languages(cells)), cells)
    for index in dict.fromkeys([first, 0]):
        if recognised := _weak_evidence(corpus, rows[index], rows[index + 1 :]):
            return Header(index, recognised, rows[index]) if index == first or _is_one_column(rows) else None
    return None


def could_be_header(cells: Cells) -> bool:
    """Whether a row names two better known languages."""
    return _is_clear(Corpus(), _languages(cells))


def is_second_header(cells: Mapping[str, str]) -> bool:
    """Whether a row's cells, by language, name their own columns again: "en, fr" or "Source, Target"."""
    named = {language: names.column_language(cell) for language, cell in cells.items()}
    others = [cells[language] for language, code in named.items() if not (code and serves([code], language))]
    if len(set(map(fold, cells.values()))) < 2 or not all(map(is_role, others)):
        return False
    return len(others) < len(cells) or any(
        names.TARGET_WORDS.intersection(names.words(cell)) for cell in others
    )


def numbers_columns(corpus: Corpus, rows: Sequence[Cells]) -> bool:
    """Whether `columns` counts from 1, in place of naming. pandas names its columns 0, 1, 2."""
    if not corpus.columns or not all(name.isascii() and name.isdigit() for name in corpus.columns):
        return False
    return not all(cell.isdigit() for cell in _filled(rows[0]))


def _repeats_columns(corpus: Corpus, cells: Cells) -> bool:
    chosen = {str(number): cell for number, cell in enumerate(cells, 1)}
    return all(
        is_role(chosen.get(number, "")) or names.column_language(chosen.get(number, "")) == language
        for number, language in corpus.columns.items()
    )


def _is_clear(corpus: Corpus, found: set[str]) -> bool:
    if len(corpus.languages) > 1:
        return all(serves(found, language) for language in corpus.languages)
    return sum(map(languages.is_common, found - {"id", "no"})) > 1


def _are_titles(above: Sequence[Cells], header: Cells) -> bool:
    """Whether the rows above could be titles. Below many full rows, "he, ta" is a word list's entry."""
    return sum(len(_filled(cells)) >= len(_filled(header)) for cells in above) <= 3


def _weak_evidence(corpus: Corpus, cells: Cells, below: Sequence[Cells]) -> int:
    found = _languages(cells)
    roles = sum(map(is_role, cells))
    if not corpus.languages:
        return len(found) + roles
    if any(serves(found, language) for language in corpus.languages) or could_be_header(cells):
        return len(found) + roles
    if roles >= len(corpus.languages):
        return roles
    return int(any(_heads_numbers(name, index, below) for index, name in enumerate(cells)))


def _heads_numbers(name: str, index: int, below: Sequence[Cells]) -> bool:
    column = _filled([cells[index] for cells in below if index < len(cells)])
    return (
        fold(name) in ("id", "no", "nr", "#", "index", "key") and bool(column) and holds_identifiers(column)
    )


def _is_one_column(rows: Sequence[Cells]) -> bool:
    return 2 * sum(len(_filled(cells)) == 1 for cells in rows) > len(rows)


def _languages(cells: Cells) -> set[str]:
    """Returns the languages that the cells name. A word such as "Hei" counts only as a common code."""
    found = {cell.strip(): names.column_language(cell) for cell in cells}
    return {
        language
        for cell, language in found.items()
        if language and (languages.is_common(language) or not (len(cell) == 3 and cell.istitle()))
    }


def _filled(cells: Cells) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]
