"""Places ELAN's annotations in time, and finds those that share a stretch of the recording."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from langbins.errors import InputError

Span = tuple[float, float]

# Added to each time slot by its rank, so that slots without a time, or with the same, stay in order.
_TICK = 1e-4


class Annotation(NamedTuple):
    """It has two time slots, or else a parent, whose time it shares with the others of its tier."""

    id: str
    tier: str
    text: str
    line: int
    slots: tuple[str, str]
    parent: str | None
    previous: str | None


class Timed(NamedTuple):
    """An annotation of a tier that is read."""

    start: float
    end: float
    language: str
    tier: str
    annotation: Annotation


def timed(annotations: Sequence[Annotation], slots: Mapping[str, str | None], path: Path) -> dict[str, Span]:
    """The span of each annotation, by its id."""
    times, known = {}, 0
    for rank, (slot, value) in enumerate(slots.items()):
        known = int(value) if value and value.isdecimal() and len(value) < 13 else known
        times[slot] = known + rank * _TICK
    spans: dict[str, Span] = {}
    children: dict[str, dict[str, list[Annotation]]] = defaultdict(lambda: defaultdict(list))
    for each in annotations:
        if each.parent is not None:
            children[each.parent][each.tier].append(each)
        elif all(slot in times for slot in each.slots):
            start, end = sorted(times[slot] for slot in each.slots)
            spans[each.id] = (start, max(end, start + _TICK))
    waiting = list(spans)
    while waiting:
        start, end = spans[parent := waiting.pop()]
        for siblings in children.pop(parent, {}).values():
            step = (end - start) / len(siblings)
            for rank, each in enumerate(_in_order(siblings)):
                spans[each.id] = (start + rank * step, start + (rank + 1) * step)
                waiting.append(each.id)
    if lost := next((each for each in annotations if each.id not in spans), None):
        raise InputError(
            f"{path}, line {lost.line}: annotation {lost.id[:40]!r} of the tier {lost.tier[:60]!r} refers to "
            "a time or an annotation that is not there. Correct it, or use ELAN's backup of the file."
        )
    return spans


def stretches(annotations: Sequence[Timed]) -> Iterator[list[Timed]]:
    """An annotation joins those before it if they overlap for more than half of the shorter."""
    stretch: list[Timed] = []
    end = 0.0
    for each in sorted(annotations, key=lambda each: (each.start, -each.end)):
        if stretch and 2 * (min(end, each.end) - each.start) <= min(
            end - stretch[0].start, each.end - each.start
        ):
            yield stretch
            stretch = []
        end = max(end, each.end) if stretch else each.end
        stretch.append(each)
    if stretch:
        yield stretch


def _in_order(siblings: Sequence[Annotation]) -> Sequence[Annotation]:
    """Each names the one before it. Where that chain is broken, the file's order holds."""
    after = {each.previous: each for each in siblings}
    chain: list[Annotation] = []
    while following := after.pop(chain[-1].id if chain else None, None):
        chain.append(following)
    return chain if len(chain) == len(siblings) else siblings
