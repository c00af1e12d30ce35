"""A paragraph as a list of text and codes, which is how every format describes its inline structure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import regex

_SENTENCE_END = regex.compile(
    r"(?<!\b(?:Mr|Mrs|Ms|Dr|St|Prof|\p{Lu}|e\.g|i\.e))[\p{STerm}…][\p{Pe}\p{Pf}\p{Pi}\"']*\s*\Z"
)
_LOWER_CASE = regex.compile(r"[\s.…]*\p{Ll}")
_NO_CAPITAL = regex.compile(r"\s*[\p{Ll}\p{Lo}]")


class Role(Enum):
    """What a code means to the sentence around it. The model sees only the first three."""

    OPEN = auto()  # with CLOSE, formatting or a link around words
    CLOSE = auto()
    WORD = auto()  # stands for a word, and moves with the grammar: a variable, a code span, an image
    MARK = auto()  # has no width: a bookmark, a comment
    WRAP = auto()  # a line end that is only layout; dropped if the translation has too few words
    SEAM = auto()  # a break that sentences run over, and that is always kept: the end of a cue
    BREAK = auto()  # a line break: a SEAM if the sentence plainly goes on, else a WALL
    WALL = auto()  # no sentence runs over it


@dataclass(eq=False, slots=True)
class Code:
    """Something in a paragraph that is not text. `value` is whatever its format needs to write it."""

    role: Role
    value: Any
    name: str = ""  # which an OPEN shares with its CLOSE
    example: str = ""  # a number that the model is shown in place of a WORD, to get its plural form


# The names of the codes around a link.
LINKS = ("a", "md:a")

Part = str | Code
Writer = Callable[[], str]


def text_of(parts: Sequence[Part]) -> str:
    return "".join(part for part in parts if isinstance(part, str))


def role_of(part: Part) -> Role | None:
    return None if isinstance(part, str) else part.role


def merged(parts: Sequence[Part]) -> list[Part]:
    """The same parts, without empty or adjacent texts."""
    result: list[Part] = []
    for part in parts:
        if isinstance(part, str) and result and isinstance(result[-1], str):
            result[-1] += part
        elif part != "":
            result.append(part)
    return result


def split(text: str, pattern: Any, code: Callable[[Any], Part]) -> list[Part]:
    """The text, with `code(match)` for each match of the pattern."""
    parts: list[Part] = []
    end = 0
    for match in pattern.finditer(text):
        parts += [text[end : match.start()], code(match)]
        end = match.end()
    return merged([*parts, text[end:]])


def split_texts(parts: Sequence[Part], pattern: Any, code: Callable[[Any], Part]) -> list[Part]:
    """`split` for each text among the parts."""
    return [
        new for part in parts for new in (split(part, pattern, code) if isinstance(part, str) else [part])
    ]


def write(parts: Sequence[Part], escape: Callable[[str], str] = str) -> str:
    """The parts as a string, for formats whose codes hold their own source, or a Writer of it."""
    return "".join(escape(part) if isinstance(part, str) else source_of(part) for part in parts)


def source_of(code: Code) -> str:
    return code.value() if callable(code.value) else code.value


def pairs(parts: Sequence[Part]) -> dict[Code, Code]:
    """Each properly nested OPEN with its CLOSE, and the other way round."""
    partners: dict[Code, Code] = {}
    stack: list[Code] = []
    for code in codes(parts):
        if code.role is Role.OPEN:
            stack.append(code)
        elif code.role is Role.CLOSE:
            # Only a few are searched, so that thousands of unclosed tags take no quadratic time.
            at = next((-n for n, opened in enumerate(stack[:-20:-1], 1) if opened.name == code.name), 0)
            if at:
                partners[code], partners[stack[at]] = stack[at], code
                del stack[at:]
    return partners


def codes(parts: Sequence[Part]) -> Iterator[Code]:
    return (part for part in parts if isinstance(part, Code))


def ends_sentence(before: str, after: str) -> bool:
    """Whether a sentence ends between these two texts."""
    return bool(_SENTENCE_END.search(before[-40:])) and not _LOWER_CASE.match(after)


def runs_on(before: str, after: str) -> bool:
    """Whether a sentence plainly goes on in the next line, unlike a list, a heading or an address."""
    is_open = before.rstrip()[-1:] not in ("", ":") and not _SENTENCE_END.search(before[-40:])
    return is_open and bool(_NO_CAPITAL.match(after))
