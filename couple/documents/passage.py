"""One text for the model: writes its codes as tags, and checks the tags that come back."""

import re
from itertools import count

import regex

from couple.documents.inline import Code, Part, Role, pairs, split, split_texts
from couple.documents.layout import Gap, is_unspaced, restore

_TAG = re.compile(r"<\s*(/?)\s*([gx])\s*(\d{1,9})\s*/?\s*>", re.IGNORECASE)
_LETTER = regex.compile(r"\p{L}")
# XML cannot hold most of these, and the others would end a line, a cue or a record.
_LINE_ENDS = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]+")
_CONTROLS = re.compile(r"[\0-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_SPACE_INSIDE = re.compile(r"((?:<g\d+>)+) +|(?<! ) +((?:</g\d+>)+)")


def has_letters(text: str) -> bool:
    return bool(_LETTER.search(text))


class Passage:
    """Sentences that are translated together. `parts` is their translation, or else the source."""

    def __init__(self, source: list[Part], roles: dict[Code, Role]) -> None:
        self.source = self.parts = source
        self.is_unanswered = False
        self._roles = {part: roles.get(part, part.role) for part in source if isinstance(part, Code)}
        self._examples = {code.example: code for code in self._roles if code.example}
        self._encode()

    def drop_examples(self) -> None:
        """Shows the model tags in place of example numbers."""
        self._examples = {}
        self._encode()

    def accept(self, translation: str) -> bool:
        """Takes the translation, unless a code is missing, repeated or in another span than it was."""
        translation = self._clean(_TAG.sub(self._tidy, translation))
        if translation == self.text:
            return True
        parts = split(translation, _TAG, lambda match: self._codes.get(match[0], match[0]))
        for number, code in self._examples.items():
            parts = _with_example(parts, number, code)
        if not any(isinstance(part, str) and part.strip() for part in parts):
            self.is_unanswered = not self._shown
            return self.is_unanswered
        if _outline(parts) != _outline(self._shown):
            return False
        self.parts = restore(parts, self._gaps)
        return True

    def _encode(self) -> None:
        own = [match for part in self.source if isinstance(part, str) for match in _TAG.finditer(part)]
        self._literal = set(map(_normal, own))
        taken = {int(match[3]) for match in own}
        numbers = (number for number in count(1) if number not in taken)
        partners, opened = pairs(self.source), dict[Code, int]()
        self._codes: dict[str, Code] = {}
        self._shown: list[Part] = []
        self._gaps: list[Gap] = []
        text, length, is_break = "", 0, False
        for part in self.source:
            role = self._roles[part] if isinstance(part, Code) else None
            if isinstance(part, Code) and role not in (None, Role.OPEN, Role.CLOSE, Role.WORD):
                self._gaps.append(Gap(part, role or part.role, length, text[-1:], bool(opened)))
                is_break |= role is not Role.MARK
                continue
            if isinstance(part, str):
                shown = part
            elif self._examples.get(part.example) is part:
                shown = part.example
            elif role is Role.OPEN:
                opened[part] = next(numbers)
                shown = f"<g{opened[part]}>"
            else:
                shown = f"</g{opened.pop(partners[part])}>" if role is Role.CLOSE else f"<x{next(numbers)}/>"
            if is_break and not (is_unspaced(text[-1:]) and is_unspaced(shown[0])):
                text, shown = text.rstrip() + " ", shown.lstrip()
            if isinstance(part, Code):
                self._codes[shown] = part
            if self._roles:
                self._shown.append(part)
            text, is_break = text + shown, False
            length += len("".join(part.split())) if isinstance(part, str) else role is Role.WORD
        self._gaps = [gap._replace(position=gap.position / length) for gap in self._gaps]
        self._shown = self._shown if self._codes else []
        self.text = self._clean(text)

    def _tidy(self, match: re.Match[str]) -> str:
        """Normalises an output's tag. One that was text in the source stays, and a made-up one goes."""
        tag = _normal(match)
        return tag if tag in self._codes else match[0] if tag in self._literal else ""

    def _clean(self, text: str) -> str:
        text = _CONTROLS.sub("", _LINE_ENDS.sub(" ", text))
        if not self._literal:  # a space belongs outside a span: Markdown demands it
            text = _SPACE_INSIDE.sub(lambda match: f" {match[1]}" if match[1] else f"{match[2]} ", text)
        return re.sub(" {2,}", " ", text).strip()


def _with_example(parts: list[Part], number: str, code: Code) -> list[Part]:
    return split_texts(parts, re.compile(rf"(?<![\d.,]){number}(?![.,]?\d)"), lambda _: code)


def _normal(match: re.Match[str]) -> str:
    return f"<x{int(match[3])}/>" if match[2] in "xX" else f"<{match[1]}g{int(match[3])}>"


def _outline(parts: list[Part]) -> dict[Code, object] | None:
    """Describes what a translation must keep: each code once, and each span nested and filled as it was."""
    outline: dict[Code, object] = {}
    partners, stack, size = pairs(parts), list[tuple[Code, int]](), 0
    for part in parts:
        if isinstance(part, str):
            size += bool(part.strip())
        elif part in outline or (part.role is not Role.WORD and part not in partners):
            return None
        elif part.role is Role.OPEN:
            outline[part] = stack[-1][0] if stack else None
            stack.append((part, size))
        elif part.role is Role.CLOSE:
            opener, start = stack.pop()
            outline[part] = (opener, size > start)
        else:
            outline[part], size = None, size + 1
    return outline
