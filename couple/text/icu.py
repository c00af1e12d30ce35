"""Parses ICU messages that choose by number or kind, such as `{n, plural, one {# file} other {# files}}`."""

import re
from typing import NamedTuple

CHOICE = r"\{\s*[\w.]+\s*,\s*(?:plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?"

_CHOICE = re.compile(CHOICE)
_KEY = re.compile(r"\s*(=?[\w.-]+)\s*\{")
_END = re.compile(r"\s*\}")
_ARGUMENT = re.compile(r"\{\{[^{}]*\}\}|\{[^{}]*\}")
_QUOTED = re.compile(r"''|'(?=[{}])((?:''|[^'])*+)'?")
_QUOTED_IN_PLURAL = re.compile(r"''|'(?=[{}#])((?:''|[^'])*+)'?")
_TEXT = re.compile(r"[^{}#']+|[#']")
_MAX_DEPTH = 8


class Argument(NamedTuple):
    """A value that the program fills in: `{name}`, or `#` for the number of a plural."""

    source: str


class Option(NamedTuple):
    """One of a choice's messages, and where it stands in the text."""

    message: "Message"
    start: int
    end: int


class Choice(NamedTuple):
    """A plural, selectordinal or select. `head` is its text before the first option."""

    head: str
    options: dict[str, Option]
    end: int

    @property
    def kind(self) -> str:
        return self.head.split(",")[1].strip()


Message = list[str | Argument | Choice]


def has_choice(text: str) -> bool:
    return _CHOICE.search(text) is not None


def parse(text: str, *, quotes: bool) -> Message | None:
    """The message, if it is valid. With `quotes` an apostrophe escapes, as in ICU but not in Flutter."""
    try:
        message, end = _message(text, 0, quotes, False, 0)
    except ValueError:
        return None
    return message if end == len(text) else None


def choice_at(text: str, start: int) -> Choice | None:
    """The valid choice that starts here, if any. Apostrophes are taken as text."""
    try:
        return _choice(text, head, False, False, 1) if (head := _CHOICE.match(text, start)) else None
    except ValueError:
        return None


def escape(text: str, *, in_plural: bool = False, ends_message: bool = False) -> str:
    """Text as ICU reads it. An apostrophe is syntax only next to other syntax, as in French `l''{name}`."""

    def quoted(match: re.Match[str]) -> str:
        if match[0].strip("'"):
            bare = match[0].lstrip("'")
            return "''" * (len(match[0]) - len(bare)) + "'" + bare.replace("'", "''") + "'"
        is_before_syntax = text.startswith("<", match.end()) or (
            match.end() == len(text) and not ends_message
        )
        return match[0] * 2 if len(match[0]) > 1 or is_before_syntax else match[0]

    return re.sub("['{}#]+" if in_plural else "['{}]+", quoted, text)


def _message(text: str, at: int, quotes: bool, in_plural: bool, depth: int) -> tuple[Message, int]:
    """The message that starts here, and where it ends."""
    message: Message = []
    while at < len(text) and text[at] != "}":
        if match := _CHOICE.match(text, at):
            message.append(choice := _choice(text, match, quotes, in_plural, depth + 1))
            at = choice.end
            continue
        if quotes and (match := (_QUOTED_IN_PLURAL if in_plural else _QUOTED).match(text, at)):
            message.append("'" if match[1] is None else match[1].replace("''", "'"))
        elif match := _ARGUMENT.match(text, at) or _TEXT.match(text, at):
            is_argument = match[0][0] == "{" or (in_plural and match[0] == "#")
            message.append(Argument(match[0]) if is_argument else match[0])
        else:
            raise ValueError
        at = match.end()
    return message, at


def _choice(text: str, head: re.Match[str], quotes: bool, in_plural: bool, depth: int) -> Choice:
    choice, at = Choice(head[0], {}, 0), head.end()
    while depth <= _MAX_DEPTH and (key := _KEY.match(text, at)) and key[1] not in choice.options:
        message, end = _message(text, key.end(), quotes, in_plural or choice.kind != "select", depth)
        choice.options[key[1]], at = Option(message, key.end(), end), end + 1
    if not (closing := _END.match(text, at)) or "other" not in choice.options:
        raise ValueError
    return choice._replace(end=closing.end())
