"""Collects a document's paragraphs, cuts them into passages, and has all those translated in one batch."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from couple.documents import limits
from couple.documents.inline import (
    LINKS,
    Code,
    Part,
    Role,
    codes,
    ends_sentence,
    merged,
    pairs,
    role_of,
    runs_on,
    text_of,
)
from couple.documents.passage import Passage, has_letters
from couple.pausing import pause

Translate = Callable[[list[str]], list[str]]

_BREAKS = (Role.WRAP, Role.SEAM, Role.BREAK)
_HIDDEN = (Role.MARK, *_BREAKS)
_SEPARATOR = re.compile(r"[\s|·•/>›»→–—-]*")


class Segment:
    """A paragraph, message or cell. `parts` is its translation, once the batch has been translated."""

    __slots__ = ("_held", "changed")

    def __init__(self, source: Sequence[Part]) -> None:
        self._hold(merged(source))
        self.changed = False

    @property
    def parts(self) -> list[Part]:
        return list(self._held) if isinstance(self._held, tuple) else [self._held]

    def _hold(self, parts: list[Part]) -> None:
        # A list would take more memory than a short text does.
        self._held = parts[0] if len(parts) == 1 else tuple(parts)

    def fill(self, pieces: list[Part | Passage]) -> None:
        self._hold(_parts(pieces))
        self.changed = any(passage.parts != passage.source for passage in _passages(pieces))


class Segments:
    """The batch of a document's segments.

    Passages are large, so a segment is cut into them twice: to list their texts, and to take the results.
    """

    def __init__(self, translate: Translate) -> None:
        self._translate = translate
        self._segments: list[Segment] = []
        self.texts: list[str] = []
        self._characters = 0
        self._known: dict[str, str] = {}
        self.translated = 0
        self.repaired: list[str] = []
        self.empty: list[str] = []

    def add(self, parts: Sequence[Part]) -> Segment:
        pause()
        segment = Segment(parts)
        self._characters += len(text_of(segment.parts))
        limits.CHARACTERS.check(self._characters, "The document")
        if texts := [passage.text for passage in _passages(_pieces(segment.parts))]:
            self._segments.append(segment)
            self.texts += texts
            self.translated += 1
            limits.TEXTS.check(len(self.texts), "The document")
        return segment

    def translate(self) -> None:
        self._fetch(self.texts)
        failed, unfinished = list[Passage](), []
        for segment in self._segments:
            pieces = list(_pieces(segment.parts))
            if own := self._attempt(_passages(pieces)):
                failed += own
                unfinished.append((segment, pieces))
            else:
                segment.fill(pieces)
        self._repair(failed)
        for segment, pieces in unfinished:
            segment.fill(pieces)

    def _repair(self, failed: list[Passage]) -> None:
        # The model may spell an example's number out. It has less freedom with a tag.
        for passage in failed:
            passage.drop_examples()
        failed = self._attempt(failed)
        self.repaired += [passage.text for passage in failed]
        cuts = [_between_codes(passage) for passage in failed]
        self._attempt([passage for pieces in cuts for passage in _passages(pieces)])
        for passage, pieces in zip(failed, cuts, strict=True):
            passage.parts = _parts(pieces)

    def _fetch(self, texts: Iterable[str]) -> None:
        if new := [text for text in dict.fromkeys(texts) if text not in self._known]:
            self._known.update(zip(new, self._translate(new), strict=True))

    def _attempt(self, passages: list[Passage]) -> list[Passage]:
        """Returns the passages whose codes did not come back right."""
        pause()
        self._fetch(passage.text for passage in passages)
        failed = []
        for passage in passages:
            if not passage.accept(self._known[passage.text]):
                failed.append(passage)
            elif passage.is_unanswered:
                self.empty.append(passage.text)
        return failed


def _passages(pieces: Iterable[Part | Passage]) -> list[Passage]:
    return [piece for piece in pieces if isinstance(piece, Passage)]


def _parts(pieces: list[Part | Passage]) -> list[Part]:
    return merged([p for piece in pieces for p in (piece.parts if isinstance(piece, Passage) else [piece])])


def _between_codes(passage: Passage) -> list[Part | Passage]:
    """Cuts a passage at every code, so that no output can make it invalid."""
    return [piece for part in passage.source for piece in _trimmed([part], {})]


def _pieces(parts: list[Part]) -> Iterator[Part | Passage]:
    roles = _roles(parts)
    walls = {code for code in codes(parts) if roles.get(code, code.role) is Role.WALL}
    for stretch in _cut(parts, walls):
        for item in _menu_items(stretch):
            yield from _balanced(item, roles)


def _menu_items(parts: list[Part]) -> Iterator[list[Part]]:
    """Cuts between links that have no word between them, unless they plainly go on with a sentence."""
    ends = [at for at, part in enumerate(parts) if isinstance(part, Code) and part.name in LINKS]
    edges = [0, *ends, len(parts)]
    has_words = any(has_letters(text_of(parts[a:b])) for a, b in zip(edges[::2], edges[1::2], strict=False))
    start = 0
    for close, opening, end in zip(ends, ends[1:], ends[2:], strict=False):
        between = text_of(parts[close:opening]).strip()
        if role_of(parts[close]) is Role.CLOSE and _SEPARATOR.fullmatch(between):
            is_sentence = has_words and not between and text_of(parts[opening:end]).lstrip()[:1].islower()
            if not is_sentence:
                yield from (parts[start : close + 1], parts[close + 1 : opening])
                start = opening
    yield parts[start:]


def _balanced(parts: list[Part], roles: dict[Code, Role]) -> Iterator[Part | Passage]:
    """Makes passages of a stretch. It cuts at the ends of any span that is not whole in it."""
    partners = pairs(parts)
    lone = {code for code in codes(parts) if code.role in (Role.OPEN, Role.CLOSE) and code not in partners}
    if lone and len(parts) > 1:
        for piece in _cut(parts, lone):
            yield from _balanced(piece, roles)
    else:
        roles.update(dict.fromkeys(_empty_spans(parts, partners), Role.MARK))
        yield from _trimmed(parts, roles)


def _cut(parts: list[Part], walls: set[Code]) -> Iterator[list[Part]]:
    """The stretches between walls, and each wall alone."""
    start = 0
    for index, part in enumerate(parts):
        if part in walls:
            yield parts[start:index]
            yield [part]
            start = index + 1
    yield parts[start:]


def _roles(parts: list[Part]) -> dict[Code, Role]:
    """Decides for each line break whether a sentence runs over it."""
    roles, before, waiting = {}, "", list[Code]()
    for part in parts:
        if isinstance(part, Code) and part.role in _BREAKS:
            waiting.append(part)
        elif role_of(part) is Role.WORD or (isinstance(part, str) and part.strip()):
            after = part if isinstance(part, str) else "_"
            is_single = sum(code.role is Role.BREAK for code in waiting) == 1
            for code in waiting:
                if code.role is Role.BREAK:
                    roles[code] = Role.SEAM if is_single and runs_on(before, after) else Role.WALL
                elif ends_sentence(before, after):
                    roles[code] = Role.WALL
            before, waiting = before[-40:] + " " * bool(waiting) + after, []
    return roles


def _empty_spans(parts: list[Part], partners: dict[Code, Code]) -> Iterator[Code]:
    """The ends of spans around nothing, such as an icon or an anchor."""
    opened: set[Code] = set()
    for part in parts:
        if role_of(part) is Role.WORD or (isinstance(part, str) and part.strip()):
            opened.clear()
        elif isinstance(part, Code) and part in partners:
            if partners[part] in opened:
                yield from (part, partners[part])
            opened.add(part)


def _trimmed(parts: list[Part], roles: dict[Code, Role]) -> list[Part | Passage]:
    """Splits off the spaces and codes at a passage's edges, which the model need not see."""
    if not any(isinstance(part, str) and has_letters(part) for part in parts):
        return list(parts)
    partners, start, end = pairs(parts), 0, len(parts)

    def is_silent(part: Part) -> bool:
        return part.isspace() if isinstance(part, str) else roles.get(part, part.role) in _HIDDEN

    while True:
        if is_silent(first := parts[start]):
            start += 1
        elif is_silent(parts[end - 1]):
            end -= 1
        elif isinstance(first, Code) and partners.get(first) is parts[end - 1]:
            start, end = start + 1, end - 1
        else:
            break
    core, head, tail = parts[start:end], parts[:start], parts[end:]
    if isinstance(text := core[0], str):
        head, core[0] = [*head, text[: -len(text.lstrip())]], text.lstrip()
    if isinstance(text := core[-1], str):
        tail, core[-1] = [text[len(text.rstrip()) :], *tail], text.rstrip()
    return [*head, Passage(core, roles), *tail]
