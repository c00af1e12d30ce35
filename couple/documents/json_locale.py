"""JSON locale files, as i18next, FormatJS, vue-i18n, Chrome extensions and Flutter (ARB) have them."""

import json
import re
from collections.abc import Iterator
from typing import Any

from couple.documents import messages, plurals
from couple.documents.inline import Writer
from couple.documents.job import Job
from couple.documents.messages import Dialect
from couple.documents.text import Edit, TextFile, splice
from couple.text.icu import has_choice
from langbins.errors import InputError

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_PLURAL_KEY = re.compile(rf"(.*(?<!_ordinal)_)({'|'.join(plurals.CATEGORIES)})", re.DOTALL)
_MESSAGE_KEYS = {"message", "defaultMessage"}
_NOTE_KEYS = {"description", "placeholders", "id"}


class _Object(list[tuple[str, Any]]):
    """An object's members, in the file's order and with any repeated key."""


def translate(job: Job) -> bytes:
    file = TextFile(job)
    try:
        root = json.loads(file.text, object_pairs_hook=_Object, parse_int=float)
        reader = _Reader(job, file.text, _has_notes(root))
        edits = list(reader.edits(root, True))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{job.path}, line {error.lineno}: not valid JSON ({error.msg}). Correct it."
        ) from None
    except RecursionError:
        raise InputError(f"{job.path} is nested too deeply. Check that it is a locale file.") from None
    job.segments.translate()
    return file.encode(splice(file.text, edits))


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

    def edits(self, value: Any, is_text: bool) -> Iterator[Edit]:
        if isinstance(value, _Object):
            yield from self._members(value, is_text)
        elif isinstance(value, list):
            for item in value:
                yield from self.edits(item, is_text)
        elif isinstance(value, str):
            place = next(self._strings)
            if is_text:
                yield _replace(place, value, messages.add(self._job, value, self._dialect))

    def _members(self, members: _Object, is_text: bool) -> Iterator[Edit]:
        texts = {key: value for key, value in members if isinstance(value, str)}
        is_message = self._has_notes and bool(_MESSAGE_KEYS & texts.keys())
        for key, value in members:
            place = next(self._strings)
            match = _PLURAL_KEY.fullmatch(key)
            if key == "@@locale" and key in texts:
                yield _replace(next(self._strings), value, lambda: self._job.target.replace("-", "_"))
            elif is_text and match and isinstance(value, str) and _is_plural(match[1], texts):
                yield from self._plural(place, match[1], match[2], texts)
            else:
                is_note = key.startswith(("@", "$schema")) or (is_message and key in _NOTE_KEYS)
                yield from self.edits(value, is_text and not is_note)

    def _plural(self, key: re.Match[str], stem: str, name: str, texts: dict[str, str]) -> Iterator[Edit]:
        """One of i18next's forms. Those that only the target has go in front of `_other`."""
        place, forms = next(self._strings), plurals.categories(self._job.target)
        if forms is None:
            plurals.warn_unknown(self._job, "Add the forms that it needs to the translated file.")
        forms, own, other = forms or {}, texts[stem + name], texts[stem + "other"]

        def add(name: str) -> Writer:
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
    """`gender_other` alone is a key like any other."""
    if stem + "other" not in texts:
        return False
    return stem + "one" in texts or "count" in "".join(re.findall(r"\{[^{}]*\}", texts[stem + "other"]))


def _replace(place: re.Match[str], old: str, writer: Writer) -> Edit:
    return Edit(*place.span(), lambda: place[0] if (new := writer()) == old else _quote(new))


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
