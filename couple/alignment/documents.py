"""Aligns two documents, or the documents of two folders, into the rows of a table."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from couple.alignment.lexicon import Pair
from couple.alignment.sentences import align_documents
from couple.documents import EXTENSIONS
from couple.documents.formats import read_passages
from couple.text import sentences
from langbins.errors import InputError
from langbins.formats.names import column_language, file_language
from langbins.formats.text import read_lines
from langbins.languages import best_match, english_name
from langbins.store.cleaning import normalise

MOST_SENTENCES = 100_000


@dataclass(frozen=True)
class Document:
    """A file's sentences, and the number of each: its line, or else its place among the sentences."""

    name: str
    language: str
    sentences: Sequence[str]
    numbers: Sequence[int]

    def text(self, span: range) -> str:
        return sentences.join(self.sentences[span.start : span.stop], self.language)

    def place(self, span: range) -> str:
        ends = dict.fromkeys(str(self.numbers[index]) for index in (*span[:1], *span[-1:]))
        # With spaces, a reader of the table would take the places for text in some language.
        return f"{'_'.join(self.name.split())}:{'-'.join(ends)}" if span else ""


@dataclass(frozen=True)
class Aligned:
    """Two documents and their pairs. They have none if they are no translations of each other."""

    first: Document
    second: Document
    pairs: Sequence[Pair]

    def rows(self) -> Iterator[list[object]]:
        """Yields the score, both texts and both places. A sentence with no partner has a row to itself."""
        done = 0, 0
        ends = len(self.first.sentences), len(self.second.sentences)
        for pair in [*self.pairs, Pair(range(ends[0], ends[0]), range(ends[1], ends[1]))]:
            for index in range(done[0], pair.first.start):
                yield self._row("", range(index, index + 1), range(0))
            for index in range(done[1], pair.second.start):
                yield self._row("", range(0), range(index, index + 1))
            if pair.first:
                yield self._row(round(pair.chance, 2), pair.first, pair.second)
            done = pair.first.stop, pair.second.stop

    def _row(self, score: float | str, first: range, second: range) -> list[object]:
        return [
            score,
            self.first.text(first),
            self.second.text(second),
            self.first.place(first),
            self.second.place(second),
        ]


def header(languages: Sequence[str]) -> list[str]:
    """Names the columns of `Aligned.rows`. A code such as "alt" would not be read back as a language."""
    names = (code if column_language(code) == code else english_name(code) for code in languages)
    return ["score", *names, "first_place", "second_place"]


def paired_files(
    first: Path, second: Path, languages: Sequence[str]
) -> tuple[list[tuple[Path, Path]], list[Path]]:
    """Returns the files that belong together by their names, and those that have no partner."""
    for path in (first, second):
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
    if first.samefile(second) and first.is_dir():
        raise InputError(f"{first} is given twice. Put each language's documents into a folder of its own.")
    if first.is_dir() != second.is_dir():
        raise InputError(f"One of {first} and {second} is a folder. Give two documents or two folders.")
    if not first.is_dir():
        return [(first, second)], []
    ones, others = _by_name(first, languages[0]), _by_name(second, languages[1])
    if ones.keys().isdisjoint(others):
        raise InputError(
            f"No file in {first} has a namesake in {second}. Give each document and its translation the same "
            "name, apart from the language and the extension."
        )
    lone = [
        path for own in (ones, others) for name, path in own.items() if not (name in ones and name in others)
    ]
    return [(path, others[name]) for name, path in ones.items() if name in others], lone


def read_document(
    path: Path,
    name: str,
    language: str,
    *,
    is_split: bool,
    column: str | None = None,
    encoding: str | None = None,
) -> Document:
    if is_split and path.suffix.lower() not in {*EXTENSIONS} - {".txt"}:
        texts = list(read_lines(path, encoding))
    else:
        passages = read_passages(path, language, column=column, encoding=encoding)
        texts = (
            passages if is_split else [each for text in passages for each in sentences.split(text, language)]
        )
    numbered = {number: clean for number, text in enumerate(texts, 1) if (clean := normalise(text))}
    return Document(name, language, list(numbered.values()), list(numbered))


def aligned(
    documents: Sequence[tuple[Document, Document]],
    translate: Callable[[Sequence[str]], Sequence[str]] | None = None,
) -> list[Aligned]:
    """Aligns each two documents, with what all of them teach. `translate` takes the first language."""
    for side in zip(*documents, strict=True):
        if sum(len(each.sentences) for each in side) > MOST_SENTENCES:
            raise InputError(
                f"There are more than {MOST_SENTENCES:,} sentences in {side[0].language}, the limit. "
                "Align them in parts."
            )
    hints = translate([text for first, _ in documents for text in first.sentences]) if translate else ()
    found = align_documents([(first.sentences, second.sentences) for first, second in documents], hints)
    return [Aligned(*both, pairs) for both, pairs in zip(documents, found, strict=True)]


def _by_name(folder: Path, language: str) -> dict[tuple[str, ...], Path]:
    """Finds a folder's files by the words of their paths, without the language and the extension."""

    def is_language(word: str) -> bool:
        return bool((code := file_language(word)) and best_match(code, [language]))

    found: dict[tuple[str, ...], Path] = {}
    for path in sorted(folder.rglob("*")):
        inner = path.relative_to(folder)
        is_hidden = any(part.startswith((".", "~$")) for part in inner.parts) or path.name.lower() in (
            "thumbs.db",
            "desktop.ini",
        )
        if path.is_file() and not is_hidden:
            stem = inner.with_suffix("") if inner.suffix.lower() in EXTENSIONS else inner
            words = re.findall(r"[^\W_]+", normalise(stem.as_posix()))
            name = tuple(word.casefold() for word in words if not is_language(word))
            if name in found:
                raise InputError(
                    f"{found[name]} and {path} seem to be one document. Move or rename one of them."
                )
            found[name] = path
    return found
