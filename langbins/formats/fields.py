"""Decides which tier, marker or writing system of a linguist's file holds which language, and makes rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from langbins import languages
from langbins.corpus import Corpus, Note, Row, Skipped, Unit
from langbins.errors import InputError
from langbins.formats import markup
from langbins.formats.columns import fold, listed, serves

_LISTED = 30
_PRIVATE = re.compile(r"q[a-t][a-z]\b")
_TRANSCRIPTION = re.compile(r"-(?:fonipa|fonxsamp|fonupa)\b", re.IGNORECASE)
# Glosses are written without spaces: `go.out`, `grand_child`.
_JOINT = re.compile(r"_|(?<=[^\W\d_A-Z]{2})\.(?=[^\W\d_A-Z]{2})")


class Field(NamedTuple):
    """A column of a file. One that is not `usual` is read only if `columns` names it."""

    name: str
    texts: Sequence[str]
    language: str | None = None
    is_usual: bool = True


class Entry(NamedTuple):
    """A word or sentence in each of its spellings, and its translations, by the names of their fields."""

    line: int
    forms: Mapping[str, str]
    meanings: Mapping[str, Sequence[str]]


def choose(corpus: Corpus, fields: Sequence[Field], kind: str) -> dict[str, str]:
    """The language of each field that is read. `kind` is what the format calls its fields."""

    def unclear(problem: str) -> InputError:
        example = ",".join(f"{field.name[:60]}={field.language or 'LANG'}" for field in fields[:2])
        held = [
            f"  {field.name[:60]!r}: {len(field.texts):,}, such as {field.texts[0][:50]!r}"
            for field in fields
        ]
        remedy = f"Say which hold which language with `columns` (--columns {example}). Its {kind} are:"
        return InputError("\n".join([f"{corpus.path}: {problem}. {remedy}", *held[:_LISTED]]))

    given = {fold(name): language for name, language in corpus.columns.items()}
    if absent := [name for name in corpus.columns if fold(name) not in [fold(each.name) for each in fields]]:
        raise unclear(f"`columns` names {absent[0]!r}, which is not there or is empty")
    chosen = {field.name: given[fold(field.name)] for field in fields if fold(field.name) in given}
    # As in a table, one entry of `columns` completes what the file says, and two say all.
    others = [field for field in fields if field.is_usual and field.name not in chosen and len(given) < 2]
    found = _found([field for field in others if field.language not in given.values()], corpus, chosen)
    if unnamed := [name for name, language in found.items() if language is None]:
        raise unclear(f"the language of {listed(unnamed)} is not given")
    if twice := [language for language, count in Counter(found.values()).items() if count > 1]:
        raise unclear(f"{listed(name for name in found if found[name] == twice[0])} are all in {twice[0]}")
    chosen |= {name: language for name, language in found.items() if language}
    if missing := [language for language in corpus.languages if not serves(chosen.values(), language)]:
        raise unclear(f"none of its {kind} is known to hold {' or '.join(missing)}")
    if len(chosen) < min(len(fields), 2) and not given and not corpus.languages:
        raise unclear(f"it is not clear which {kind} hold a text and its translation")
    return chosen


def _found(fields: Sequence[Field], corpus: Corpus, chosen: Mapping[str, str]) -> dict[str, str | None]:
    """What no field is known to hold of `languages` goes to those without a language, in order."""
    if not corpus.languages:
        return {field.name: field.language for field in fields}
    asked = {
        field.name: field.language
        for field in fields
        if field.language and any(serves([field.language], language) for language in corpus.languages)
    }
    taken = [*chosen.values(), *asked.values()]
    free = [language for language in corpus.languages if not serves(taken, language)]
    # A private code says only that the program did not know the language.
    unnamed = [each for each in fields if each.name not in asked and _PRIVATE.match(each.language or "qaa")]
    if len(free) == len(unnamed) or (len(free) == 1 and unnamed[:1] == fields[:1]):
        return {**asked, **dict(zip((field.name for field in unnamed), free, strict=False))}
    return {**asked}


def notes(fields: Sequence[Field], chosen: Mapping[str, str]) -> Iterator[Note]:
    if read := [f"{name[:60]!r} as {language}" for name, language in chosen.items()]:
        unread = [field.name for field in fields if field.name not in chosen]
        yield Note(f"read: {', '.join(read)}." + f" Not read: {listed(unread)}." * bool(unread))


def texts_by_field(entries: Iterable[Entry]) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """Those of the forms, and those of the meanings."""
    forms: dict[str, list[str]] = {}
    meanings: dict[str, list[str]] = {}
    for entry in entries:
        for name, text in entry.forms.items():
            forms.setdefault(name, []).append(text)
        for name, texts in entry.meanings.items():
            meanings.setdefault(name, []).extend(texts)
    return forms, meanings


def writing_systems(entries: Sequence[Entry]) -> list[Field]:
    """The fields of a FLEx file, which are named by tags such as `seh`, `seh-fonipa` and `qaa-x-kal`."""
    forms, meanings = texts_by_field(entries)
    fields = []
    for side in (forms, {tag: texts for tag, texts in meanings.items() if tag not in forms}):
        tags = [tag for tag in side if not tag.lower().endswith("-audio")]
        spelled = [tag for tag in tags if not _TRANSCRIPTION.search(tag)] or tags
        for tag in tags:
            is_usual = tag in spelled and (_plain(tag) == tag or _plain(tag) not in tags)
            fields.append(Field(tag, side[tag], tag_language(tag), is_usual))
    return sorted(fields, key=lambda field: not field.is_usual)


def tag_language(tag: str) -> str | None:
    return languages.parse_code(_plain(tag))


def _plain(tag: str) -> str:
    return _TRANSCRIPTION.sub("", tag).split("-x-")[0]


def glosses(text: str) -> list[str]:
    return [gloss for part in text.split(";") if (gloss := " ".join(_JOINT.sub(" ", part).split()))]


def is_affix(form: str) -> bool:
    return form.startswith(("-", "=")) or form.endswith(("-", "="))


def rows(corpus: Corpus, entries: Sequence[Entry], fields: Sequence[Field], kind: str) -> Iterator[Unit]:
    """A row for each of an entry's translations."""
    chosen = choose(corpus, fields, kind)
    yield from notes(fields, chosen)
    empty = dict.fromkeys(chosen.values(), "")
    spellings = {name for entry in entries for name in entry.forms}
    for line, forms, meanings in entries:
        own = {chosen[name]: text for name, text in forms.items() if name in chosen}
        # A definition in the headword's own language is no translation.
        others = {
            chosen[name]: meanings[name] for name in meanings if name in chosen and name not in spellings
        }
        for translations in list(zip_longest(*others.values(), fillvalue="")) or [()]:
            yield row(empty | dict(zip(others, translations, strict=True)) | own, line)


def row(texts: dict[str, str], line: int) -> Row | Skipped:
    filled = [text for text in texts.values() if text]
    if any(markup.FORBIDDEN in text for text in filled):
        return Skipped(markup.FORBIDDEN_REASON, line, " | ".join(filled))
    return (
        Row(texts, line)
        if len(filled) >= min(len(texts), 2)
        else Skipped("untranslated", line, "".join(filled))
    )
