"""Reads Toolbox (Shoebox) files: dictionaries with MDF's markers or their own, and interlinear texts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from langbins.corpus import Corpus, Skipped, Unit
from langbins.errors import InputError
from langbins.formats import fields, names
from langbins.formats.columns import fold
from langbins.formats.fields import Entry, Field
from langbins.formats.text import MAX_LINE, read_lines, too_long

EXTENSIONS = ()

_FIELD = re.compile(r"[ \t]*\\([\w-]+)(?:\s+|$)(.*)")
# MDF's English, national and regional language. Each has a gloss, a definition and an example's translation.
_GLOSSES = ("ge", "gn", "gr")
_DEFINITIONS = {"de": "ge", "dn": "gn", "dr": "gr"}
_TRANSLATIONS = {"xe": "ge", "xn": "gn", "xr": "gr"}
_FONT = re.compile(r"\b(?:f[vesnrl]|uc|ub|ui|sc):(?=\S)|\|\w\w\{([^{}]*)\}")


class _Line(NamedTuple):
    """A field, with the lines that continue it."""

    number: int
    marker: str
    text: str


def recognises(head: bytes, text: str) -> bool:
    """By its header, or else by records: lines that begin with a few markers, again and again."""
    lines = [line for line in text.splitlines()[:200] if line.strip()]
    markers = [field[1] for line in lines if (field := _FIELD.match(line))]
    if markers[:1] == ["_sh"] or ("lx" in markers and len(markers) > 1):
        return True
    return 2 * len(markers) > len(lines) and 1 < len(set(markers)) < len(markers)


def read(corpus: Corpus) -> Iterator[Unit]:
    lines = [line for line in _lines(corpus) if not line.marker.startswith("_")]
    texts: dict[str, list[str]] = {}
    for line in filter(lambda line: line.text, lines):
        texts.setdefault(line.marker, []).append(line.text)
    named = set(map(fold, corpus.columns))
    # A marker that `columns` names is a column of its own. Otherwise MDF's go by their language.
    merged = {
        marker: gloss for marker, gloss in (_DEFINITIONS | _TRANSLATIONS).items() if marker not in named
    }
    usual: dict[str, str | None] = {}
    if "lx" in texts:
        usual["lx"] = names.named_language(corpus.paths[0])
        for marker in [marker for marker in merged if marker in texts]:
            texts.setdefault(merged[marker], []).extend(texts.pop(marker))
        usual |= {gloss: "en" if gloss == "ge" else None for gloss in _GLOSSES if gloss in texts}
    entries: list[Entry] = []
    if "ref" in texts and "lx" not in texts:
        entries += map(_sentence, _records(lines, "ref"))
    elif texts:
        # Without MDF's markers, a record begins with the first one that comes again.
        repeated = (marker for marker in texts if len(texts[marker]) > 1)
        head = "lx" if "lx" in texts else next(repeated, next(iter(texts)))
        for record in _records(lines, head):
            for entry in _entries(record, named):
                if fields.is_affix(form := entry.forms.get(head, "")) and " " not in form:
                    yield Skipped("affix", entry.line, form)
                else:
                    entries.append(entry)
    found = [Field(name, texts[name], usual.get(name), name in usual) for name in {**usual, **texts}]
    yield from fields.rows(corpus, entries, found, "markers")


def _lines(corpus: Corpus) -> Iterator[_Line]:
    path, start, marker, parts, size = corpus.paths[0], 0, "", list[str](), 0

    def finished() -> _Line:
        return _Line(start, marker, " ".join(_FONT.sub(r"\1", " ".join(parts)).split()))

    for number, line in enumerate(read_lines(path, corpus.encoding), 1):
        if field := _FIELD.match(line):
            if marker:
                yield finished()
            start, marker, parts, size = number, fold(field[1]), [], 0
            line = line[field.start(2) :]
        elif line.strip() and not marker:
            raise InputError(
                f"{path}, line {number}: text before the first marker of a Toolbox file. "
                "Remove it, or begin its line with a marker such as \\nt."
            )
        parts.append(line)
        if (size := size + len(line)) > MAX_LINE:
            raise too_long(path, start)
    if marker:
        yield finished()


def _records(lines: Sequence[_Line], head: str) -> list[Sequence[_Line]]:
    starts = [index for index, line in enumerate(lines) if line.marker == head]
    return [lines[start:end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=True)]


def _sentence(record: Sequence[_Line]) -> Entry:
    """A long sentence is wrapped, with each of its markers again."""
    parts: dict[str, list[str]] = {}
    for line in filter(lambda line: line.text, record):
        parts.setdefault(line.marker, []).append(line.text)
    return Entry(record[0].number, {marker: " ".join(texts) for marker, texts in parts.items()}, {})


def _entries(record: Sequence[_Line], named: set[str]) -> list[Entry]:
    """A record's senses and subentries that have a meaning, and its examples."""
    first, head = record[0], record[0].marker
    forms = {head: first.text}
    senses: list[tuple[Entry, dict[str, list[str]], dict[str, list[str]]]] = []
    examples: list[tuple[int, str, dict[str, list[str]]]] = []
    for index, (number, marker, text) in enumerate(record):
        if marker == "se":
            forms = {head: text}
        if index == 0 or marker in ("se", "sn", "ps"):
            senses.append((Entry(number, forms, {}), {}, {}))
        _, glosses, definitions = senses[-1]
        if not text or index == 0:
            continue
        if marker == "lc":
            forms[head] = text
        elif marker == "xv":
            examples.append((number, text, {}))
        elif marker in _TRANSLATIONS and examples:
            examples[-1][2].setdefault(marker if marker in named else _TRANSLATIONS[marker], [text])
        elif marker in _DEFINITIONS:
            definitions.setdefault(marker if marker in named else _DEFINITIONS[marker], []).append(text)
        elif marker in _GLOSSES or marker in named:
            glosses.setdefault(marker, []).extend(fields.glosses(text))
    meant = [entry._replace(meanings=longer | short) for entry, short, longer in senses if short or longer]
    vernacular = "xv" if "xv" in named else head
    return (meant or [senses[0][0]]) + [Entry(line, {vernacular: text}, by) for line, text, by in examples]
