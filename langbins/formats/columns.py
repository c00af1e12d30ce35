"""Decides which column of a table, or key of a record, holds which language."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from langbins.corpus import Corpus, Note
from langbins.errors import InputError
from langbins.formats import names
from langbins.formats.review import is_review_column
from langbins.languages import best_match, english_name, is_common, parse

SAMPLE_ROWS = 200

# Indonesian, Norwegian, Ndebele, Shona and Tsonga, or else row numbers and time stamps.
_DOUBTFUL = {"id", "no", "nr", "sn", "ts"}
_IDENTIFIER = re.compile(r"[\W\d]+|\S*(?:\d|_|\w[./:]\w)\S*")
_VARIETY = re.compile(r"(.+)[-_]dia", re.IGNORECASE)


class Column(NamedTuple):
    """What a column holds: a language's text, or the names of its varieties."""

    language: str
    is_variety: bool = False


class Columns:
    """The languages of a table's columns, from their names and first cells. `place` starts a message."""

    def __init__(self, corpus: Corpus, sample: Mapping[str, Sequence[str]], place: str) -> None:
        self._corpus = corpus
        self._sample = {name: [cell.strip() for cell in sample[name] if cell.strip()] for name in sample}
        self._place = place
        self._given = {fold(name): language for name, language in corpus.columns.items()}
        self._check_given()
        self._given |= self._by_role()
        found = filter(None, map(self.get, sample))
        self.languages = list(dict.fromkeys(column.language for column in found if not column.is_variety))
        self._check_found()

    def get(self, name: str) -> Column | None:
        if language := self._language(name):
            return Column(language)
        variety = _VARIETY.fullmatch(name.strip())
        language = variety and self._language(variety[1])
        return Column(language, is_variety=True) if language else None

    def check_distinct(self, column_names: Iterable[str]) -> None:
        seen: dict[Column, str] = {}
        for name in column_names:
            if column := self.get(name):
                if column in seen:
                    raise self._error(f"{seen[column]!r} and {name!r} both hold {column.language}")
                seen[column] = name

    def notes(self) -> Iterator[Note]:
        """Names the columns that are not read, and those that are read on a guess."""
        filled = [name for name, cells in self._sample.items() if cells and not self._is_group(name)]
        unknown = [name for name in self._unread_text() if name in filled and not _is_bookkeeping(name)]
        if unknown:
            yield Note(f"not a language, so not read: {listed(unknown)}. To read one, set `columns`.", True)
        if others := [name for name in filled if not self.get(name) and name not in unknown]:
            yield Note(f"not read: {listed(others)}.")
        for name in filled if not self._corpus.languages else []:
            guessed = fold(name) in _DOUBTFUL - self._given.keys() and not _has_phrases(self._sample[name])
            if guessed and (column := self.get(name)):
                language = english_name(column.language)
                yield Note(f"{name!r} is read as {language}. If it names the rows, set `languages`.", True)

    def _is_group(self, name: str) -> bool:
        return self._corpus.group_by is not None and fold(name) == fold(self._corpus.group_by)

    def _language(self, name: str) -> str | None:
        if fold(name) in self._given:
            return self._given[fold(name)]
        language = names.column_language(name)
        if language is None and parse(name) in self._corpus.languages:
            language = parse(name)
        # One entry of `columns` completes a header. Two or more say all that is to be read.
        unasked = len(self._corpus.columns) > 1 and language not in self._corpus.languages
        if unasked or language in self._given.values():
            return None
        return None if language is None or self._describes_rows(name, language) else language

    def _describes_rows(self, name: str, language: str) -> bool:
        """Whether a column that is named like a language holds the rows' numbers, keys or scores."""
        cells = self._sample.get(name, [])
        asked = language in self._corpus.languages
        if fold(name) not in _DOUBTFUL:
            enough = len(cells) >= (3 if is_common(language) else 1)
            return enough and not asked and not any(map(str.isalpha, "".join(cells)))
        if holds_identifiers(cells):
            return bool(cells) or not asked
        if asked or _has_phrases(cells):
            return False
        if not self._corpus.languages and any(map(_has_phrases, self._sample.values())):
            raise InputError(
                f"{self._place}: {name!r} holds single words such as {cells[0]!r}, so it could be a language "
                "or the rows' names. Set `languages` (--languages) to the languages to read."
            )
        return False

    def _by_role(self) -> dict[str, str]:
        """Assigns the `languages` that no column is named after to `source` and `target`, in this order."""
        named = [column.language for column in map(self.get, self._sample) if column]
        missing = [language for language in self._corpus.languages if not serves(named, language)]
        roles = [name for name in self._sample if is_role(name) and not self.get(name)]
        if named:  # then `source` says where a row comes from
            roles = [name for name in roles if fold(name) != "source"]
        roles.sort(key=lambda name: bool(names.TARGET_WORDS.intersection(names.words(name))))
        if len(roles) != len(missing) or len(named) + len(roles) != len(self._corpus.languages):
            return {}
        return dict(zip(map(fold, roles), missing, strict=True))

    def _check_given(self) -> None:
        present = set(map(fold, self._sample))
        for name in self._corpus.columns:
            if fold(name) not in present:
                raise self._error(f"`columns` names {name!r}, which is not there")

    def _check_found(self) -> None:
        if not self.languages:
            raise self._error("no column or key is named after a language")
        doubtful = any(is_role(name) or not _is_bookkeeping(name) for name in self._unread_text())
        if len(self.languages) == 1 and not self._given and doubtful:
            language, name = english_name(self.languages[0]), next(filter(self.get, self._sample))
            raise self._error(f"only one column or key is named after a language ({name!r}: {language})")

    def _unread_text(self) -> list[str]:
        """Lists the columns of text that are not read, unless the user has said which to read."""
        if self._corpus.languages or len(self._given) > 1:
            return []
        return [
            name for name, cells in self._sample.items() if not (self.get(name) or holds_identifiers(cells))
        ]

    def _error(self, problem: str) -> InputError:
        return InputError(
            f"{self._place}: {problem}. Found: {listed(self._sample)}. "
            "Say which hold which language with `columns` (--columns NAME=en,NAME=et)."
        )


def fold(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def serves(found: Iterable[str], language: str) -> bool:
    return any(best_match(language, [code]) for code in found)


def is_role(name: str) -> bool:
    """Whether a name says what its column is for, as `source` and `tgt_text` do."""
    words = names.words(name)
    return bool(words) and names.ROLE_WORDS.issuperset(words)


def holds_identifiers(cells: Sequence[str]) -> bool:
    """Whether a column is one of numbers, dates or keys such as `menu.open`, or is empty."""
    filled = [cell.strip()[:200] for cell in cells if cell.strip()]
    return sum(bool(_IDENTIFIER.fullmatch(cell)) for cell in filled) >= 0.6 * len(filled)


def _is_bookkeeping(name: str) -> bool:
    """Whether a column can go unread without a warning. `alt` cannot, since it may mean Altai."""
    language = None if is_role(name) else parse(name)
    return (fold(name) in names.BOOKKEEPING or is_review_column(name)) and not (
        language and is_common(language)
    )


def _has_phrases(cells: Sequence[str]) -> bool:
    return 5 * sum(" " in cell for cell in cells) > len(cells)


def listed(column_names: Iterable[str]) -> str:
    shown = (repr(name[:40]) if name.strip() else "a column without a name" for name in column_names)
    return ", ".join(islice(shown, 20)) or "nothing"
