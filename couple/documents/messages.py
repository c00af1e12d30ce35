"""A program's messages, as PO, XLIFF and JSON hold them: strings with placeholders, tags and plural forms."""

import re
from collections import Counter
from dataclasses import dataclass
from enum import Enum, auto

from couple.documents import icu
from couple.documents.access_keys import AccessKey
from couple.documents.inline import Code, Part, Role, Writer, split, split_texts, write
from couple.documents.job import Job
from couple.documents.message_markup import is_literal, with_markup
from couple.documents.plurals import Form
from couple.documents.segments import Segment
from couple.documents.text import lines
from couple.text.icu import has_choice

_COUNT_NAME = r"\w*(?:count|num|total)\w*|n"
_COUNT = re.compile(
    rf"%(?:\d\$|\(\w+\))?'?(?:l{{0,2}}|z)[diu]|%n|%\((?:{_COUNT_NAME})\)s"
    rf"|\{{\{{ *(?:{_COUNT_NAME}) *\}}\}}|%?\{{(?:{_COUNT_NAME})\}}",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"%(?:\d\$|\(\w+\))?[-+#0-9.']*[a-zA-Z@]|\{[^{}]*\}")
_TAG = re.compile(r"<[/!]?[a-zA-Z](?:[^<>]*>)?")
_PRINTF = re.compile(r"%%|%(?:\d+\$|\([^()]*\))?[-+#0-9.*'$]*[a-zA-Z@<{\[]|%")
_PLAINLY_PRINTF = re.compile(r"%(?:\d\$|\(\w+\))?[sd@](?![a-z])")
_BRACES = re.compile(r"\{\{|\}\}|\{(?:[^{}]|\{[^{}]*\})*\}|[{}]")
_JAVA = re.compile(r"''|'[{}][^']*'|\{(?:[^{}]|\{[^{}]*\})*\}")


class Dialect(Enum):
    """How a program reads its message, and so what has to be escaped in it."""

    UNKNOWN = auto()
    CELL = auto()  # of a table, where `&` and `_` mark no access keys
    PRINTF = auto()
    BRACES = auto()
    JAVA = auto()
    ICU = auto()
    FLUTTER = auto()  # ICU without escapes


@dataclass(frozen=True, slots=True)
class _Sentence:
    """Gives a translation with its access key, or None if nothing changed. A closure is far larger."""

    segment: Segment
    key: AccessKey

    def __call__(self) -> list[Part] | None:
        return self.key.put_into(self.segment.parts) if self.segment.changed else None


@dataclass(frozen=True, slots=True)
class _Message:
    """Writes a message that has no ICU choice."""

    sentence: _Sentence
    source: str
    dialect: Dialect

    def __call__(self) -> str:
        if not (parts := self.sentence()):
            return self.source
        return without_new_tags(_escaped(parts, self.source, self.dialect), self.source)


def add(job: Job, text: str, dialect: Dialect = Dialect.UNKNOWN, example: str = "") -> Writer:
    """Adds a message to the batch. The model is shown the number `example` in place of its count."""
    if is_literal(text):
        return lambda: text
    if dialect is Dialect.ICU or has_choice(text):
        writer = icu.add(
            job, text, lambda parts: _add_sentence(job, parts, dialect), is_flutter=dialect is Dialect.FLUTTER
        )
        return lambda: without_new_tags(writer(), text)
    parts: list[Part] = split(text, _JAVA, _java_part) if dialect is Dialect.JAVA else [text]
    if example:
        parts = split_texts(parts, _COUNT, lambda match: Code(Role.WORD, match[0], example=example))
    return _Message(_add_sentence(job, parts, dialect), text, dialect)


def add_form(job: Job, singular: str, plural: str, form: Form, forms: int, dialect: Dialect) -> Writer:
    """Adds the message for one of the target's plural forms."""
    # "One file" cannot serve a form that 21 takes too.
    fits = form.numbers == (1,) or set(_PLACEHOLDER.findall(singular)) >= set(_PLACEHOLDER.findall(plural))
    is_plural = not (form.is_singular and fits)
    text = plural if is_plural else singular
    # With two forms, the source's own singular and plural tell the model all that it needs.
    example = form.example(is_plural) if forms > 2 and len(_COUNT.findall(text)) == 1 else ""
    return add(job, text, dialect, example)


def without_new_tags(translation: str, source: str) -> str:
    """Gives look-alike brackets to any tag that the source lacks, since a program may show it as HTML."""
    own = {tag.casefold() for tag in _TAG.findall(source)}

    def checked(match: re.Match[str]) -> str:
        return match[0] if match[0].casefold() in own else match[0].replace("<", "‹").replace(">", "›")

    return _TAG.sub(checked, translation)


def _add_sentence(job: Job, parts: list[Part], dialect: Dialect) -> _Sentence:
    parts = [new for part in with_markup(parts) for new in (lines(part) if isinstance(part, str) else [part])]
    key, parts = (AccessKey(), parts) if dialect is Dialect.CELL else AccessKey.taken_from(parts)
    return _Sentence(job.segments.add(parts), key)


def _java_part(match: re.Match[str]) -> Part:
    return "'" if match[0] == "''" else Code(Role.WORD, match[0])


def _escaped(parts: list[Part], source: str, dialect: Dialect) -> str:
    if dialect is Dialect.JAVA:
        return write(parts, lambda text: re.sub("[{}]+", r"'\g<0>'", text.replace("'", "''")))
    if dialect is Dialect.BRACES:
        return _doubled(write(parts), source, _BRACES, "[{}]")
    is_printf = _PLAINLY_PRINTF.search(source) and "%" not in _PRINTF.findall(source)
    if dialect is Dialect.PRINTF or (dialect is Dialect.UNKNOWN and is_printf):
        return _doubled(write(parts), source, _PRINTF, "%")
    return write(parts)


def _doubled(text: str, source: str, directive: re.Pattern[str], signs: str) -> str:
    """Doubles the signs that are neither doubled yet nor a part of one of the source's directives."""
    left = Counter(directive.findall(source))

    def checked(match: re.Match[str]) -> str:
        left[match[0]] -= 1
        is_kept = left[match[0]] >= 0 or match[0] in ("%%", "{{", "}}")
        return match[0] if is_kept else re.sub(signs, r"\g<0>\g<0>", match[0])

    return directive.sub(checked, text)
