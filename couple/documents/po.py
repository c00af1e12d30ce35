"""gettext catalogs and templates. Only the lines that change are written anew, so a diff stays small."""

import re
from itertools import accumulate, takewhile

import polib

from couple.documents import messages, plurals
from couple.documents.inline import Writer
from couple.documents.job import Job, is_language
from couple.documents.messages import Dialect
from couple.documents.text import Edit, TextFile, splice
from langbins.errors import InputError
from langbins.formats.po import CHARSET, parse_entries
from langbins.formats.text import declared_encoding

_STRINGS = r'(?:\s*"(?:[^"\\\n]++|\\.)*+")++'
_ENTRY = re.compile(rf"(?:\s*msg(?:ctxt|id_plural|id){_STRINGS})++\s*((?:\s*msgstr(?:\[\d+\])?{_STRINGS})++)")
_DIALECTS = {
    Dialect.JAVA: "java",
    Dialect.ICU: "icu-message",
    Dialect.BRACES: r"python-brace|csharp|c\+\+|rust",
    Dialect.PRINTF: "c|objc|python|php|perl|ruby|lua|tcl|awk|go|d|javascript|java-printf"
    "|boost|elisp|gcc-internal",
}
_TWO_FORMS = "nplurals=2; plural=(n != 1);"
# Programs show these as the names of the people who translated them.
_CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


def translate(job: Job) -> bytes:
    text = _Catalog(job)
    if existing := job.read_existing(_Catalog):
        existing.take_new(text, job)
        text = existing
    file, found = text.file, [(line, entry) for line, entry in text.entries if not entry.obsolete]
    header_line, header = next(((n, e.msgstr) for n, e in found if _is_header(e)), (0, ""))
    found = [(line, entry) for line, entry in found if entry.msgid and entry.msgid not in _CREDITS]
    new_header, forms = _header(job, header, [entry for _, entry in found])
    edits = []
    if new_header != header:
        lines = _translation_lines({None: new_header})
        if header_line:
            edits.append(Edit(*text.translation(header_line), lambda: lines))
        else:
            edits.append(Edit(0, 0, lambda: f'msgid ""\n{lines}\n\n'))
    for line, entry in found:
        if writer := _add(job, entry, forms, text.dialect(line)):
            edits.append(Edit(*text.translation(line), writer))
            edits += [] if entry.fuzzy else [text.fuzzy_flag(line)]
        else:
            job.kept += 1
    job.segments.translate()
    return file.encode(splice(file.text, edits))


class _Catalog:
    """A catalog's text and entries. It finds the places of an entry from the line of its first string."""

    def __init__(self, job: Job) -> None:
        self._job, self.file = job, TextFile(job, CHARSET)
        self.file.encoding = "utf-8"  # msgfmt takes no byte order mark
        self._encoding = job.encoding or declared_encoding(job.path, CHARSET)
        self._parse(self.file.text)
        if all(entry.obsolete for _, entry in self.entries):
            raise InputError(f"{job.path} has no entries. Check that it is a gettext catalog.")

    def _parse(self, text: str) -> None:
        self.file.text = self._text = text
        self._lines = text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]
        self.entries = list(parse_entries(self._lines, self._job.path, self._encoding))

    def take_new(self, template: "_Catalog", job: Job) -> None:
        """Appends the template's new entries, and revives the obsolete ones that it has again."""
        wanted = {_key(e): line for line, e in template.entries if not (e.obsolete or _is_header(e))}
        live = {_key(entry) for _, entry in self.entries if not (entry.obsolete or _is_header(entry))}
        job.require_related(len(live & wanted.keys()), len(live), "messages")
        obsolete = {_key(entry): line for line, entry in self.entries if entry.obsolete}
        lines, added = list(self._lines), []
        for key, line in wanted.items():
            if key in live:
                continue
            if key in obsolete:
                self._revive(lines, obsolete[key] - 1)
            else:
                start = template._starts[min([line - 1, *template._comments(line)])]
                added.append("\n" + template._text[start : template.translation(line)[1]].strip() + "\n")
        if wanted.keys() - live:
            self._parse("\n".join(lines).rstrip("\n") + "\n" + "".join(added))

    def _revive(self, lines: list[str], first: int) -> None:
        above = takewhile(lambda at: lines[at].startswith("#~|"), range(first - 1, -1, -1))
        has_ended = False
        for at in [*above, *range(first, len(lines))]:
            if not lines[at].startswith("#~") or (
                has_ended and re.match(r"#~(?:\||\s*msg(?:id|ctxt))", lines[at])
            ):
                break
            has_ended |= re.match(r"#~\s*msgstr", lines[at]) is not None
            lines[at] = "#" + lines[at][2:] if lines[at][2:3] == "|" else lines[at][2:].lstrip()

    def translation(self, line: int) -> tuple[int, int]:
        if not (match := _ENTRY.match(self._text, self._starts[line - 1])):
            raise InputError(f"{self._job.path}, line {line}: not valid PO. Check it with `msgfmt --check`.")
        return match.span(1)

    def dialect(self, line: int) -> Dialect:
        flags = ",".join(
            self._lines[at] for at in self._comments(line) if self._lines[at].lstrip()[:2] == "#,"
        )
        found = (each for each, names in _DIALECTS.items() if re.search(rf",\s*(?:{names})-format", flags))
        return next(found, Dialect.UNKNOWN)

    def fuzzy_flag(self, line: int) -> Edit:
        """Marks an entry as fuzzy in its last line of flags, the only one that gettext reads."""
        at = line - 1
        for above in self._comments(line):
            if (comment := self._lines[above].strip()).startswith("#,"):
                start = self._text.index("#,", self._starts[above])
                return Edit(start, start + 2, lambda: "#, fuzzy,")
            at = above if comment.startswith("#|") else at
        return Edit(self._starts[at], self._starts[at], lambda: "#, fuzzy\n")

    def _comments(self, line: int) -> list[int]:
        """The indexes of the comments and blank lines above an entry, the nearest first."""
        return list(
            takewhile(lambda at: re.match(r"\s*(?:#(?!~)|$)", self._lines[at]), range(line - 2, -1, -1))
        )


def _key(entry: polib.POEntry) -> tuple[str | None, str]:
    return entry.msgctxt, entry.msgid


def _is_header(entry: polib.POEntry) -> bool:
    return not entry.msgid and entry.msgctxt is None


def _add(job: Job, entry: polib.POEntry, forms: list[plurals.Form], dialect: Dialect) -> Writer | None:
    """Adds what the entry lacks to the batch."""
    if not entry.msgid_plural:
        writer = None if entry.msgstr else messages.add(job, entry.msgid, dialect)
        return writer and (lambda: _translation_lines({None: writer()}))
    old = {index: text for index, text in entry.msgstr_plural.items() if text}
    new = {
        index: messages.add_form(job, entry.msgid, entry.msgid_plural, form, len(forms), dialect)
        for index, form in enumerate(forms)
        if index not in old
    }
    return (lambda: _translation_lines(old | {index: new[index]() for index in new})) if new else None


def _translation_lines(texts: dict) -> str:
    """The `msgstr` lines for one text under None, or for the plural forms under their numbers."""
    entry = polib.POEntry(msgstr=texts[None]) if None in texts else polib.POEntry(msgstr_plural=texts)
    # polib may wrap a line in the middle of an escape, so it is told to break only at line ends.
    return entry.__unicode__(wrapwidth=0).removeprefix('msgid ""\n').removesuffix("\n")


def _header(job: Job, header: str, found: list[polib.POEntry]) -> tuple[str, list[plurals.Form]]:
    """The header for the target language, and its plural forms."""
    label, rule = _field(header, "Language"), _field(header, "Plural-Forms")
    has_translations = any(entry.msgstr or any(entry.msgstr_plural.values()) for entry in found)
    has_plurals = any(entry.msgid_plural for entry in found)
    if job.may_relabel(label, has_translations):
        header = _with_field(header, "Language", _locale_name(job.target))
        # A template's rule is the source's, and an emptied catalog's is its old language's.
        if not has_translations and (label or plurals.gettext_header(job.target)):
            rule = rule if label and is_language(label, job.target) else ""
    if not (forms := plurals.gettext_forms(rule)):
        rule = plurals.gettext_header(job.target) or _TWO_FORMS
        forms = plurals.gettext_forms(rule) or []
        if has_plurals or _field(header, "Plural-Forms"):
            header = _with_field(header, "Plural-Forms", rule)
        if has_plurals and not plurals.gettext_header(job.target):
            plurals.warn_unknown(
                job, "If it has others, set Language and Plural-Forms in the input's header."
            )
    if not re.search(r"charset=utf-8\b", _field(header, "Content-Type"), re.IGNORECASE):
        header = _with_field(header, "Content-Type", "text/plain; charset=UTF-8")
    return header, forms


def _locale_name(language: str) -> str:
    """Spells a language as gettext does: `pt_BR`, `sr@latin`."""
    name = language.replace("-", "_")
    for script, modifier in (("_Latn", "@latin"), ("_Cyrl", "@cyrillic")):
        name = name.replace(script, "") + modifier if script in name else name
    return name


def _field(header: str, name: str) -> str:
    match = re.search(rf"^{name}:(.*)", header, re.MULTILINE | re.IGNORECASE)
    return match[1].strip() if match else ""


def _with_field(header: str, name: str, value: str) -> str:
    header, count = re.subn(rf"^{name}:.*", f"{name}: {value}", header, flags=re.MULTILINE | re.IGNORECASE)
    return header if count else f"{header.rstrip()}\n{name}: {value}\n".lstrip()
