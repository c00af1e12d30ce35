"""The access key of a menu's item or a button, as in `E&xit`, `_Open` and `~Save`."""

from typing import NamedTuple

import regex

from couple.documents.inline import Code, Part, Role, text_of
from couple.text.spans import find_spans

# Not in R&D, &amp; or user_name.
_MARK = regex.compile(
    r"(?:(?<![&\p{Lu}])&&?|(?<=\p{Lu})&&?(?=\p{Ll}))(?!#?\w+;)(?=[\p{L}\d])"
    r"|(?<=(?<![\w~])(?:\p{Lu}\p{Ll}*)?)[_~](?=\p{L}+(?![\w~]))"
)
_LONGEST_LABEL = 80
_LABEL_END = regex.compile(r"(?:\.\.\.|[…:：])?\s*\Z")


class AccessKey(NamedTuple):
    """A label's mark and the letter behind it, and whether its `&` are written `&&`."""

    mark: str = ""
    letter: str = ""
    doubles: bool = False

    @staticmethod
    def taken_from(parts: list[Part]) -> tuple["AccessKey", list[Part]]:
        """The label's key, if it has one, and its words without the mark."""
        if len(text_of(parts)) > _LONGEST_LABEL:
            return AccessKey(), parts
        marks = _matches(parts, _MARK)
        key, parts = AccessKey(), list(parts)
        if len(marks) == 1:
            [(at, found)] = marks
            key = AccessKey(found[0], found.string[found.end()])
            parts[at] = found.string[: found.start()] + found.string[found.end() :]
        key = key._replace(doubles=key.mark == "&" or " && " in text_of(parts))
        return key, [p.replace("&&", "&") if key.doubles and isinstance(p, str) else p for p in parts]

    def put_into(self, parts: list[Part]) -> list[Part]:
        """Marks the same letter if the translation has it, so that the keys of a menu stay distinct."""
        if self.doubles:
            parts = [regex.sub(r"&(?!#?\w+;)", "&&", p) if isinstance(p, str) else p for p in parts]
        if not self.mark:
            return parts
        own = regex.escape(self.letter)
        for pattern in (rf"(?i)\b{own}", f"(?i){own}", r"\p{Cased}"):
            if place := next(iter(_matches(parts, regex.compile(pattern))), None):
                return _inserted(parts, place[0], place[1].start(), self.mark)
        # Chinese, Japanese and Korean programs add the key in brackets.
        at = max(at for at, part in enumerate(parts) if isinstance(part, str) or part.role is Role.WORD)
        last, key = parts[at], f"({self.mark}{self.letter.upper()})"
        if isinstance(last, Code):
            return [*parts[: at + 1], key, *parts[at + 1 :]]
        return _inserted(parts, at, next(_LABEL_END.finditer(last)).start(), key)


def _matches(parts: list[Part], pattern: regex.Pattern[str]) -> list[tuple[int, regex.Match[str]]]:
    """Finds a pattern outside of placeholders, tags and addresses, and says in which part."""
    return [
        (at, found)
        for at, part in enumerate(parts)
        if isinstance(part, str)
        for found in pattern.finditer(part)
        if not any(span.start <= found.start() < span.end for span in find_spans(part))
    ]


def _inserted(parts: list[Part], at: int, place: int, text: str) -> list[Part]:
    old = text_of([parts[at]])
    return [*parts[:at], old[:place] + text + old[place:], *parts[at + 1 :]]
