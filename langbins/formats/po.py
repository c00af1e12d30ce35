"""gettext catalogs, an entry at a time. polib would load the whole file, and break lines at U+2028."""

import gettext
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from langbins.corpus import Corpus, Row, Skipped
from langbins.errors import InputError
from langbins.formats.labels import two_sides
from langbins.formats.text import MAX_LINE, declared_encoding, read_lines, too_long

EXTENSIONS = (".po", ".pot")

_START = re.compile(r'(?:\s|#[^\r\n]*)*+(?:msgctxt|msgid)\s*"')
_CHARSET = rb'"Content-Type:[^"\n]*charset=([\w-]+)'
_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d{1,2}\])?\s*"((?:[^"\\]++|\\.)*+)"')
_ESCAPE = re.compile(r"((?:\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{2})+)|\\(.)")
_ESCAPED = dict(zip('ntrabfv"\\', '\n\t\r\a\b\f\v"\\', strict=True))


@dataclass
class _Entry:
    line: int = 0
    strings: dict[str, str] = field(default_factory=dict)
    fuzzy: bool = False
    obsolete: bool = False

    @property
    def forms(self) -> dict[str, str]:
        return {key: text for key, text in self.strings.items() if key.startswith("msgstr")}


def recognises(head: bytes, text: str) -> bool:
    return bool(_START.match(text))


def read(corpus: Corpus) -> Iterator[Row | Skipped]:
    header, sides, plural_keys = "", None, _plural_keys("")
    for entry in _entries(corpus):
        original = entry.strings.get("msgid", "")
        if not original and "msgctxt" not in entry.strings:
            header = entry.strings.get("msgstr", "")
            sides, plural_keys = None, _plural_keys(header)
        elif entry.obsolete or entry.fuzzy:
            yield Skipped("obsolete" if entry.obsolete else "fuzzy", entry.line, original)
        else:
            for pair in _pairs(entry, plural_keys):
                if isinstance(pair, Skipped):
                    yield pair
                else:
                    sides = sides or _sides(corpus, header, entry.line)
                    yield Row(dict(zip(sides, pair, strict=True)), entry.line)


def _pairs(entry: _Entry, plural_keys: dict[str, str]) -> Iterator[tuple[str, str] | Skipped]:
    keys = plural_keys if "msgid_plural" in entry.strings else {"msgid": "msgstr"}
    for source, target in keys.items():
        original, translation = entry.strings.get(source, ""), entry.strings.get(target, "")
        yield (
            (original, translation) if translation.strip() else Skipped("untranslated", entry.line, original)
        )
    for key, text in entry.forms.items():
        if text and key not in keys.values():
            yield Skipped("further plural form", entry.line, text)


def _plural_keys(header: str) -> dict[str, str]:
    """The forms for one and for three: form 0 is Arabic's zero, and the form for two is often a dual."""
    rule = re.search(r"plural\s*=([^;\n]+)", _field(header, "Plural-Forms") or "")
    try:
        form = gettext.c2py(rule[1] if rule else "n != 1")
        one, several = form(1), form(3)
    except (ValueError, ArithmeticError):  # a template says plural=EXPRESSION
        one, several = 0, 1
    return {"msgid": f"msgstr[{one}]", "msgid_plural": f"msgstr[{several}]"}


def _sides(corpus: Corpus, header: str, line: int) -> tuple[str, str]:
    labels = {"msgid": _field(header, "X-Source-Language"), "msgstr": _field(header, "Language")}
    return two_sides(corpus, labels, line, usual_source="en")


def _field(header: str, name: str) -> str | None:
    match = re.search(rf"^{name}:(.*)", header, re.MULTILINE | re.IGNORECASE)
    return match and match[1].strip()


def _entries(corpus: Corpus) -> Iterator[_Entry]:
    path = corpus.paths[0]
    encoding = corpus.encoding or declared_encoding(path, _CHARSET)
    entry, key = _Entry(), ""
    for number, raw in enumerate(read_lines(path, encoding), 1):
        obsolete = raw.lstrip().startswith("#~") and not raw.lstrip().startswith("#~|")
        line = raw.strip().removeprefix("#~" if obsolete else "").strip()
        if key.startswith("msgstr") and line.startswith(("#,", "msgctxt", "msgid")):
            yield entry
            entry, key = _Entry(), ""
        if not line or line.startswith("#"):
            entry.fuzzy |= line.startswith("#,") and "fuzzy" in line
            continue
        match = _LINE.fullmatch(line)
        if not match or not (match[1] or key) or match[1] in entry.strings:
            raise _syntax_error(corpus, number, f"{line[:60]!r} does not belong here")
        key = match[1] or key
        entry.line, entry.obsolete = entry.line or number, obsolete
        entry.strings[key] = entry.strings.get(key, "") + _unescape(match[2], encoding)
        if len(entry.strings[key]) > MAX_LINE:
            raise too_long(path, entry.line)
    if key.startswith("msgstr"):
        yield entry
    elif key:
        raise _syntax_error(corpus, entry.line, "the last entry has no msgstr")


def _unescape(text: str, encoding: str | None) -> str:
    def character(escape: re.Match[str]) -> str:
        if escape[2]:
            return _ESCAPED.get(escape[2], escape[0])
        codes = [int(code[1:], 16) if code[0] == "x" else int(code, 8) for code in escape[1].split("\\")[1:]]
        return bytes(codes).decode(encoding or "utf-8", "replace")

    return _ESCAPE.sub(character, text)


def _syntax_error(corpus: Corpus, line: int, problem: str) -> InputError:
    return InputError(f"{corpus.path}, line {line}: {problem}. Check the catalog with `msgfmt --check`.")
