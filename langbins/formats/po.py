"""Reads gettext catalogs: a translated entry is a row."""

import gettext
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import polib

from langbins.corpus import Corpus, Row, Skipped, Unit
from langbins.errors import InputError
from langbins.formats.labels import two_sides
from langbins.formats.placeholders import warning_of_keys
from langbins.formats.text import MAX_LINE, declared_encoding, read_lines, too_long

EXTENSIONS = (".po", ".pot")

_START = re.compile(r'(?:\s|#[^\r\n]*)*+(?:msgctxt|msgid)\s*"')
CHARSET = rb'"Content-Type:[^"\n]*charset=([\w-]+)'
_STRING_LINE = re.compile(r'(#~)?\s*(msg[\w\[\]]+)?\s*("(?:[^"\\]++|\\.)*+")')
_BYTE_ESCAPES = re.compile(r"\\\\|((?:\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{2}|\\a)+)")


class CatalogText(str):
    """A catalog's text, in which only a line feed ends a line. polib would also break at U+2028."""

    def splitlines(self, keepends: object = False) -> list[str]:
        return self.split("\n")


def recognises(head: bytes, text: str) -> bool:
    return bool(_START.match(text))


def read(corpus: Corpus) -> Iterator[Unit]:
    return warning_of_keys(_rows(corpus))


def _rows(corpus: Corpus) -> Iterator[Row | Skipped]:
    header, sides, forms = "", None, _plural_forms("")
    for line, entry in entries(corpus):
        if not entry.msgid and entry.msgctxt is None:
            header, sides, forms = entry.msgstr, None, _plural_forms(entry.msgstr)
            continue
        if entry.obsolete or entry.fuzzy:
            yield Skipped("obsolete" if entry.obsolete else "fuzzy", line, entry.msgid)
            continue
        for original, translation in _pairs(entry, forms):
            if max(len(original), len(translation)) > MAX_LINE:
                raise too_long(corpus.paths[0], line)
            if translation.strip():
                sides = sides or _sides(corpus, header, line)
                yield Row(dict(zip(sides, (original, translation), strict=True)), line)
            else:
                yield Skipped("untranslated", line, original)
        further = (text for form, text in entry.msgstr_plural.items() if text and form not in forms)
        yield from (Skipped("further plural form", line, text) for text in further)


def _pairs(entry: polib.POEntry, forms: tuple[int, int]) -> list[tuple[str, str]]:
    if not entry.msgid_plural:
        return [(entry.msgid, entry.msgstr)]
    one, several = (entry.msgstr_plural.get(form, "") for form in forms)
    return [(entry.msgid, one), (entry.msgid_plural, several)]


def _plural_forms(header: str) -> tuple[int, int]:
    """Finds the forms for one and for three. Form 0 is Arabic's zero, and that for two is often a dual."""
    rule = re.search(r"plural\s*=([^;\n]+)", _field(header, "Plural-Forms") or "")
    try:
        form = gettext.c2py(rule[1] if rule else "n != 1")
        return form(1), form(3)
    except (ValueError, ArithmeticError):  # a template says plural=EXPRESSION
        return 0, 1


def _sides(corpus: Corpus, header: str, line: int) -> tuple[str, str]:
    labels = {"msgid": _field(header, "X-Source-Language"), "msgstr": _field(header, "Language")}
    return two_sides(corpus, labels, line, usual_source="en")


def _field(header: str, name: str) -> str | None:
    match = re.search(rf"^{name}:(.*)", header, re.MULTILINE | re.IGNORECASE)
    return match and match[1].strip()


def entries(corpus: Corpus) -> Iterator[tuple[int, polib.POEntry]]:
    """Yields the entries and headers, each with the line of its first string, without comments."""
    path = corpus.paths[0]
    encoding = corpus.encoding or declared_encoding(path, CHARSET)
    return parse_entries(read_lines(path, encoding), path, encoding)


def parse_entries(
    text: Iterable[str], path: Path, encoding: str | None
) -> Iterator[tuple[int, polib.POEntry]]:
    """As `entries`, from the lines of the catalog at `path`."""
    lines = [_plain(line.strip(), encoding) for line in text]
    try:
        # polib takes away the last header. With one added, those of joined catalogs all keep their places.
        catalog = polib.pofile(CatalogText("\n".join([*lines, 'msgid ""', 'msgstr ""'])), encoding="utf-8")
    except OSError as error:
        line = min(int(re.findall(r"\d+", str(error))[0]), len(lines))
        raise InputError(f"{path}, line {line}: not valid PO. Check it with `msgfmt --check`.") from None
    for entry in catalog:
        onwards = range(max(entry.linenum, 1), len(lines) + 1)
        yield next((line for line in onwards if lines[line - 1].endswith('"')), 0), entry


def _plain(line: str, encoding: str | None) -> str:
    """Rewrites a line for polib, which knows few comments, no octal escapes and no unclosed string."""

    def characters(escapes: re.Match[str]) -> str:
        data = escapes[0].encode().decode("unicode_escape").encode("latin-1")
        return polib.escape(data.decode(encoding or "utf-8", "replace")) if escapes[1] else escapes[0]

    if match := _STRING_LINE.fullmatch(line):
        return _BYTE_ESCAPES.sub(characters, " ".join(filter(None, match.groups())))
    if line.startswith("#,") and "fuzzy" in line:
        return "#, fuzzy"
    return "" if not line or line.startswith("#") else "invalid"
