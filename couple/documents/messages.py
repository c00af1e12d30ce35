"""A program's messages, as PO, XLIFF and JSON hold them: strings with placeholders, tags and plural forms."""

import re
from collections.abc import Callable

from couple.documents import icu
from couple.documents.inline import Code, Part, Role, Writer, split_texts, write
from couple.documents.job import Job
from couple.documents.plurals import Form
from couple.documents.text import lines
from couple.text.icu import has_choice

_COUNT_NAME = r"\w*(?:count|num|total)\w*|n"
_COUNT = re.compile(
    rf"%(?:\d\$|\(\w+\))?'?(?:l{{0,2}}|z)[diu]|%n|%\((?:{_COUNT_NAME})\)s"
    rf"|\{{\{{ *(?:{_COUNT_NAME}) *\}}\}}|%?\{{(?:{_COUNT_NAME})\}}",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"%(?:\d\$|\(\w+\))?[-+#0-9.']*[a-zA-Z@]|\{[^{}]*\}")
# What the translator's protection does not know: i18next's and vue-i18n's links to other messages,
# Chrome's variables, and the bar between vue-i18n's plural forms, but not that of `{{ name | upper }}`.
_SYNTAX = re.compile(
    r"(?P<text>\{[^{}]*\}|<[^<>]*>)|(?P<bar> \| )|\$t\([^()]*\)|@(?:\.\w+)?:\w+(?:\.\w+)*|\$\w+\$"
)
_TAG = re.compile(r"<[/!]?[a-zA-Z](?:[^<>]*>)?")


def add(job: Job, text: str) -> Writer:
    """Adds a message to the batch."""
    return _add(job, text, "")


def add_form(job: Job, singular: str, plural: str, form: Form, forms: int) -> Writer:
    """Adds the message for one of the target's plural forms."""
    # "One file" cannot serve a form that 21 takes too.
    fits = form.numbers == (1,) or set(_PLACEHOLDER.findall(singular)) >= set(_PLACEHOLDER.findall(plural))
    is_plural = not (form.is_singular and fits)
    text = plural if is_plural else singular
    # With two forms, the source's own singular and plural tell the model all that it needs.
    example = form.example(is_plural) if forms > 2 and len(_COUNT.findall(text)) == 1 else ""
    return _add(job, text, example)


def without_new_tags(translation: str, source: str) -> str:
    """A program may show its messages as HTML, so a tag that the source lacks gets look-alike brackets."""
    own = {tag.casefold() for tag in _TAG.findall(source)}

    def checked(match: re.Match[str]) -> str:
        return match[0] if match[0].casefold() in own else match[0].replace("<", "‹").replace(">", "›")

    return _TAG.sub(checked, translation)


def _add(job: Job, text: str, example: str) -> Writer:
    if has_choice(text):

        def add_sentence(source: list[Part]) -> Callable[[], list[Part] | None]:
            segment = job.segments.add(
                [new for p in source for new in (lines(p) if isinstance(p, str) else [p])]
            )
            return lambda: segment.parts if segment.changed else None

        writer = icu.add(job, text, add_sentence, is_flutter=job.path.suffix.lower() == ".arb")
        return lambda: without_new_tags(writer(), text)
    parts = split_texts(lines(text), _SYNTAX, _syntax)
    if example:
        parts = split_texts(parts, _COUNT, lambda match: Code(Role.WORD, match[0], example=example))
    segment = job.segments.add(parts)
    return lambda: without_new_tags(write(segment.parts), text)


def _syntax(match: re.Match[str]) -> Part:
    return match["text"] or Code(Role.WALL if match["bar"] else Role.WORD, match[0])
