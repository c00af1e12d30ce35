"""JSON locale files, as i18next, FormatJS, vue-i18n, Chrome extensions and Flutter (ARB) have them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from couple.documents import messages, plurals
from couple.documents.inline import Writer
from couple.documents.job import Job, is_language
from couple.documents.messages import Dialect
from couple.documents.text import Edit, TextFile, splice
from couple.text.icu import has_choice
from langbins import languages
from langbins.errors import InputError

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_PLURAL_KEY = re.compile(rf"(.*(?<!_ordinal)_)({'|'.join(plurals.CATEGORIES)})", re.DOTALL)
_MESSAGE_KEYS = {"message", "defaultMessage"}
_MAX_DEPTH = 50
_NOTE_KEYS = {"description", "placeholders", "id"}


class _Object(list[tuple[str, Any]]):
    """An object's members, in the file's order and with any repeated key."""


def translate(job: Job) -> bytes:
    file, root = _read(job)
    existing = job.read_existing(_read)
    old = json.loads(existing[0].text) if existing else None
    if existing:
        _check_existing(job, json.loads(file.text), old)
    edits = list(_Reader(job, file.text, _has_notes(root)).edits(root, True, old))
    job.segments.translate()
    text = splice(file.text, edits)
    if existing:
        file, whole = existing[0], _merged(old, json.loads(text))
        indent = re.search(r'\n([ \t]*)"', file.text)
        new = json.dumps(whole, ensure_ascii=False, indent=indent[1] if indent else None) + "\n"
        text = file.text if whole == old else new
    return file.encode(text)


def _read(job: Job) -> tuple[TextFile, Any]:
    file = TextFile(job)
    try:
        level = [root := json.loads(file.text, object_pairs_hook=_Object, parse_int=float)]
    except json.JSONDecodeError as error:
        raise InputError(
            f"{job.path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it."
        ) from None
    except RecursionError:
        level = []
    for _ in range(2 * _MAX_DEPTH if level else 0):  # an object's members are pairs, so it counts twice
        if not (level := [each for value in level if isinstance(value, list | tuple) for each in value]):
            return file, root
    raise InputError(f"{job.path} is nested too deeply. Check that it is a locale file.")


def _check_existing(job: Job, document: Any, old: Any) -> None:
    if type(old) is not type(document) or not isinstance(old, dict | list):
        raise job.unrelated("it has another structure")
    wanted, found = set(_paths(document)), set(_paths(old))
    job.require_related(len(found & wanted), len(found), "keys")
    members = _children(old)
    if isinstance(label := members.get("@@locale"), str) and job.may_relabel(label, bool(found)):
        members["@@locale"] = ""  # so that it counts as missing


def _children(value: Any) -> dict[Any, Any]:
    """Returns an object's members, or a list's items by their `id` or else their place."""
    if isinstance(value, list):
        ids = ((item.get("id") if isinstance(item, dict) else None, item) for item in value)
        named = {name: item for name, item in ids if isinstance(name, str)}
        return named if len(named) == len(value) else dict(enumerate(value))
    return value if isinstance(value, dict) else {}


def _paths(value: Any) -> Iterator[tuple[str, ...]]:
    """Yields the path of each value, without ARB's notes. A message's plural forms count as one."""
    if not isinstance(value, dict | list):
        yield ()
    for key, child in _children(value).items():
        name = stem[1] if (stem := _PLURAL_KEY.fullmatch(str(key))) else str(key)
        yield from ((name, *path) for path in _paths(child) if not name.startswith("@"))


def _merged(old: Any, new: Any) -> Any:
    """Adds to `old` what it lacks of `new`."""
    if type(old) is not type(new) or not isinstance(old, dict | list):
        return new if _is_missing(old) else old
    whole = dict(_children(old))
    for key, child in _children(new).items():
        whole[key] = _merged(whole.get(key), child)
    return whole if isinstance(old, dict) else list(whole.values())


def _is_missing(old: Any) -> bool:
    return old is None or old == ""


def _has_notes(root: Any) -> bool:
    """Whether each message is an object that also has notes for its translator."""
    values = [value for _, value in root] if isinstance(root, _Object) else root
    return isinstance(values, list) and all(
        isinstance(value, _Object)
        and len(keys := dict(value).keys() - _NOTE_KEYS) == 1
        and keys <= _MESSAGE_KEYS
        for value in values
    )


class _Reader:
    """Walks the parsed values and the text's strings side by side, so that all else stays as it was typed."""

    def __init__(self, job: Job, text: str, has_notes: bool) -> None:
        self._job, self._text, self._has_notes = job, text, has_notes
        self._strings = _STRING.finditer(text)
        is_icu = '"defaultMessage"' in text or has_choice(text)
        self._dialect = (
            Dialect.FLUTTER
            if job.path.suffix.lower() == ".arb"
            else Dialect.ICU
            if is_icu
            else Dialect.UNKNOWN
        )

    def edits(self, value: Any, is_text: bool, old: Any) -> Iterator[Edit]:
        """Adds a value's strings to the batch, but for those that `old`, an earlier output's value, has."""
        if isinstance(value, _Object):
            yield from self._members(value, is_text, _children(old))
        elif isinstance(value, list):
            keys = _children([dict(item) if isinstance(item, _Object) else item for item in value])
            olds = _children(old)
            if is_text and 0 in keys and 0 in olds and len(keys) != len(olds):
                raise InputError(
                    f"A list has {len(keys)} items in {self._job.path} and {len(olds)} in the output, so "
                    'it is not known which translates which. In the output, put "" for each new item, and '
                    "delete those that are gone."
                )
            for key, item in zip(keys, value, strict=True):
                yield from self.edits(item, is_text, olds.get(key))
        elif isinstance(value, str):
            place = next(self._strings)
            if is_text and not self._keeps(old):
                yield _replace(place, value, messages.add(self._job, value, self._dialect))

    def _keeps(self, old: Any) -> bool:
        self._job.kept += not _is_missing(old)
        return not _is_missing(old)

    def _members(self, members: _Object, is_text: bool, old: dict[str, Any]) -> Iterator[Edit]:
        texts = {key: value for key, value in members if isinstance(value, str)}
        is_message = self._has_notes and bool(_MESSAGE_KEYS & texts.keys())
        for key, value in members:
            place = next(self._strings)
            match = _PLURAL_KEY.fullmatch(key)
            if key == "@@locale" and key in texts:
                ours = (self._job.source, self._job.target)
                if languages.parse(value) and not any(is_language(value, each) for each in ours):
                    raise InputError(
                        f"{self._job.path} says that it is in {value!r}, not {self._job.source!r}. "
                        "Check --from, or give the source's file as --document and this one as --output."
                    )
                yield _replace(next(self._strings), value, lambda: self._job.target.replace("-", "_"))
            elif is_text and match and isinstance(value, str) and _is_plural(match[1], texts):
                yield from self._plural(place, match[1], match[2], texts, old)
            else:
                is_note = key.startswith(("@", "$schema")) or (is_message and key in _NOTE_KEYS)
                yield from self.edits(value, is_text and not is_note, old.get(key))

    def _plural(
        self, key: re.Match[str], stem: str, name: str, texts: dict[str, str], old: dict[str, Any]
    ) -> Iterator[Edit]:
        """One of i18next's forms. Those that only the target has go in front of `_other`."""
        place, forms = next(self._strings), plurals.categories(self._job.target)
        if forms is None:
            plurals.warn_unknown(self._job, "Add the forms that it needs to the translated file.")
        forms, own, other = forms or {}, texts[stem + name], texts[stem + "other"]

        def add(name: str) -> Writer:
            if self._keeps(old.get(stem + name)):
                return lambda: own
            if name not in forms:
                return messages.add(self._job, own, self._dialect)
            singular, plural = texts.get(stem + "one", other), texts.get(stem + name, other)
            singular = plural if name == "other" else singular
            return messages.add_form(
                self._job,
                singular,
                other if name == "one" else plural,
                forms[name],
                len(forms),
                self._dialect,
            )

        yield _replace(place, own, add(name))
        if name == "other":
            new = {stem + name: add(name) for name in forms if stem + name not in texts}
            before = self._text[max(key.start() - 200, 0) : key.start()]
            colon, comma = self._text[key.end() : place.start()], "," + before[len(before.rstrip()) :]
            yield Edit(
                key.start(),
                key.start(),
                lambda: "".join(_quote(k) + colon + _quote(new[k]()) + comma for k in new),
            )


def _is_plural(stem: str, texts: dict[str, str]) -> bool:
    """Tells plural forms from a key such as `gender_other`."""
    if stem + "other" not in texts:
        return False
    return stem + "one" in texts or "count" in "".join(re.findall(r"\{[^{}]*\}", texts[stem + "other"]))


def _replace(place: re.Match[str], old: str, writer: Writer) -> Edit:
    return Edit(*place.span(), lambda: place[0] if (new := writer()) == old else _quote(new))


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
