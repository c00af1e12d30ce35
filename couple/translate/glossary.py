"""A glossary: terms with the translations that they must get, and whole lines as in a translation memory."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from couple.text.tokens import Token, render, tokenize
from langbins.corpus import Note, Row
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.store.cleaning import normalise

# A longer entry is found only as a whole sentence or line.
_TERM_TOKENS = 16

_Path = str | os.PathLike[str]
# Files in any corpus format, or the entries themselves.
GlossarySource = _Path | Sequence[_Path] | Mapping[str, str]


class Term(NamedTuple):
    """An entry that was found in a sentence, from its token `start` to `end`."""

    start: int
    end: int
    source: str
    target: str


class Glossary:
    """Entries by their source text, the `paths` of their files, and `warnings` about how those were read."""

    def __init__(self, entries: Iterable[tuple[str, str]]) -> None:
        """Of several translations of a term, the first holds."""
        self._exact: dict[str, str] = {}
        self._any_case: dict[str, str] = {}
        self.warnings: list[str] = []
        self.paths: list[Path] = []
        disputed = []
        for source, target in entries:
            if not ((key := _key(source)) and normalise(target)):
                raise InputError(
                    f"The glossary entry {source!r:.60}: {target!r:.60} has an empty side. Remove it."
                )
            if normalise(self._exact.setdefault(key, target.strip())) != normalise(target):
                disputed.append(key)
            # An acronym such as IT or US is not the word that it spells.
            elif len(key) < 2 or not key.isupper():
                self._any_case.setdefault(key.casefold(), target.strip())
        if disputed:
            self.warnings.append(
                f'{len(set(disputed)):,} glossary terms, such as "{disputed[0]:.60}", have several '
                "translations. The first of each is used."
            )
        self._longest = max(map(len, self._exact), default=0)

    @staticmethod
    def read(files: Sequence[str], direction: Direction, encoding: str | None) -> "Glossary":
        """From files in any corpus format. A table without a header has the source first."""
        from langbins.formats import from_arguments, read

        entries, warnings, skipped = [], [], Counter[str]()
        corpora = from_arguments(files, languages=direction, encoding=encoding)
        for corpus in corpora:
            for unit in read(corpus):
                if isinstance(unit, Note):
                    warnings += [f"{corpus.name}: {unit.text}"] * unit.is_warning
                elif not isinstance(unit, Row):
                    skipped[unit.reason] += 1
                elif all(normalise(unit.texts.get(language, "")) for language in direction):
                    entries.append((unit.texts[direction.source], unit.texts[direction.target]))
                else:
                    skipped["one side is empty"] += 1
        if not entries:
            raise InputError(
                f"The glossary {', '.join(files)} has no entry with both {direction.source} and "
                f"{direction.target}. Give a table with a column for each."
            )
        glossary = Glossary(entries)
        left_out = [f"{count:,} glossary entries were left out: {why}." for why, count in skipped.items()]
        glossary.warnings += warnings + left_out
        glossary.paths = [path for corpus in corpora for path in corpus.paths]
        return glossary

    def line(self, text: str) -> str | None:
        return self._exact.get(_key(text))

    def terms(self, tokens: Sequence[Token]) -> list[Term]:
        """Whole words, from left to right, and the longest where several begin at one word."""
        if whole := self._term(tokens, 0, len(tokens)):
            return [whole]
        found, start = [], 0
        while start < len(tokens):
            ends = range(min(start + _TERM_TOKENS, len(tokens)), start, -1)
            term = next(filter(None, (self._term(tokens, start, end) for end in ends)), None)
            found += [term] if term else []
            start = term.end if term else start + 1
        return found

    def _term(self, tokens: Sequence[Token], start: int, end: int) -> Term | None:
        own = tokens[start:end]
        if len(own) > self._longest or any(token.span for token in own):
            return None
        key = _key(render(own))
        target = self._exact.get(key) or self._any_case.get(key.casefold())
        return Term(start, end, render(own), normalise(target)) if target else None


def open_glossary(
    given: GlossarySource | None, direction: Direction, encoding: str | None = None
) -> Glossary | None:
    if isinstance(given, Mapping):
        return Glossary(given.items())
    files = [given] if isinstance(given, str | os.PathLike) else given or []
    return Glossary.read([os.fspath(file) for file in files], direction, encoding) if files else None


def missing(terms: Sequence[Term], output: Sequence[Token]) -> Iterator[Term]:
    """The terms whose translation is not in `output` as given. A sentence may capitalise its first word."""
    written, found = _words(render(output)), Counter[str]()
    for target in {term.target for term in terms}:
        words = _words(target)
        capital = _words(target[0].upper() + target[1:])
        found[target] = sum(written[start : start + len(words)] == words for start in range(len(written)))
        found[target] += capital != words and written[: len(capital)] == capital
    for term in terms:
        found[term.target] -= 1
        if found[term.target] < 0:
            yield term


def _key(text: str) -> str:
    return normalise(text).replace("’", "'")


def _words(text: str) -> list[str]:
    """A term may be one part of a hyphenated compound."""
    return [token.text for token in tokenize(text.replace("-", " - "))]
