"""Puts the breaks and marks that the model never saw into a translation, about as far in as they stood."""

from bisect import bisect_left
from itertools import groupby
from typing import NamedTuple

import regex

from couple.documents.inline import Code, Part, Role, merged, role_of
from couple.text.spans import UNSPACED

_UNSPACED = f"[{UNSPACED}、。，！？]"
_IS_UNSPACED = regex.compile(_UNSPACED)
# Where a line may end. The spaces inside a placeholder or a tag are no such place.
_PLACE = regex.compile(
    rf"(?:\{{[^{{}}]*\}}|<[^<>]*>)(*SKIP)(*FAIL)|( +(?![:;?!»])|(?<={_UNSPACED})(?={_UNSPACED})(?=\p{{Lo}}))"
)
_PAUSE = regex.compile(r"[\p{Term}…—]")
# How far a break moves to follow a comma, in letters.
_PULL = 12


class Gap(NamedTuple):
    """Where a hidden code stood in the source."""

    code: Code
    role: Role
    position: float  # the share of the text that is before it
    previous: str  # the character before it
    is_in_span: bool


class _Place(NamedTuple):
    atom: int
    letters: int
    is_pause: bool
    is_in_span: bool


def is_unspaced(character: str) -> bool:
    return bool(_IS_UNSPACED.match(character))


def restore(parts: list[Part], gaps: list[Gap]) -> list[Part]:
    if not gaps:
        return parts
    atoms, places, length = _atoms(parts)
    head, tail = ([gap.code for gap in gaps if gap.position == edge] for edge in (0, 1))
    groups = [list(group) for position, group in groupby(gaps, lambda gap: gap.position) if 0 < position < 1]
    if len(places) < sum(map(_is_break, groups)):
        groups = [kept for group in groups if (kept := [gap for gap in group if gap.role is not Role.WRAP])]
    offsets = [place.letters for place in places]
    before: dict[int, list[Part]] = {}
    first = 0  # the first place that is still free
    left = sum(map(_is_break, groups))
    for group in groups:
        left -= _is_break(group)
        wanted = group[0].position * length
        last = max(len(places) - left, first + 1)
        near = min(max(bisect_left(offsets, wanted), first), last - 1)
        options = range(max(first, near - 8), min(last, near + 8, len(places)))
        # A cue's end must not fall inside a span, which would be left open.
        is_strict = not group[0].is_in_span and any(gap.role is Role.SEAM for gap in group)
        allowed = [at for at in options if not (is_strict and places[at].is_in_span)]
        if allowed:
            is_pause = bool(_PAUSE.match(group[0].previous))
            at = min(
                allowed, key=lambda at: abs(offsets[at] - wanted) - _PULL * (is_pause and places[at].is_pause)
            )
            atom, first = places[at].atom, at + _is_break(group)
            if _is_break(group):
                atoms[atom] = ""
        else:
            atom, first = len(atoms), len(places)
            group = [gap for gap in group if gap.role is not Role.WRAP]
        before.setdefault(atom, []).extend(gap.code for gap in group)
    body = [part for index, atom in enumerate([*atoms, ""]) for part in (*before.get(index, ()), atom)]
    return merged([*head, *body, *tail])


def _is_break(group: list[Gap]) -> bool:
    return any(gap.role is not Role.MARK for gap in group)


def _atoms(parts: list[Part]) -> tuple[list[Part], list[_Place], int]:
    """The words, spaces and codes; which of them a break may replace; and the count of letters."""
    atoms: list[Part] = []
    places: list[_Place] = []
    letters, depth, previous = 0, 0, ""
    for part in parts:
        if isinstance(part, Code):
            atoms.append(part)
            depth += (role_of(part) is Role.OPEN) - (role_of(part) is Role.CLOSE)
            letters += part.role is Role.WORD
            continue
        for index, piece in enumerate(_PLACE.split(part)):
            if index % 2:
                places.append(_Place(len(atoms), letters, bool(_PAUSE.match(previous)), depth > 0))
            letters, previous = letters + len("".join(piece.split())), piece[-1:] or previous
            atoms.append(piece)
    return atoms, places, letters
