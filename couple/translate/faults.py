"""What can go wrong in a translation: how each fault is found, what it costs in confidence, and its count."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from couple.console import listed_characters, warn
from couple.text.loops import loops, repeats
from couple.text.numbers import added_numbers, lost_numbers
from couple.text.tokens import Token, render, without
from couple.translate.jobs import Hypothesis
from langbins.directions import Direction

# A name or a short label may well stay as it is.
_COPIED_WORDS = 3
_SHOWN = 5
_WORD_BYTES = 5


class FaultKind(Enum):
    """A kind of fault: its message, and the share of the confidence that it leaves."""

    TOO_LONG = "longer than the model's positions, and translated in pieces", 0.8
    CUT = "the output hit its length cap, and was cut", 0.2
    UNWRITABLE = "the model wrote its unknown token, which was left out", 0.8
    EMPTY = "the translation is empty", 0.0
    LOOP = "the output repeats itself", 0.2
    COPY = "the output copies the input", 0.3
    NUMBER = "a number changed or vanished", 0.8
    INVENTED = "the output has a number that the input lacks", 0.7
    NAME = "a name changed or vanished", 0.8
    REPAIRED = "the model lost a placeholder or a number, which was put back", 0.7
    REORDERED = "placeholders without a number were put back in their order", 0.7
    TAG = "a tag's words were not found, so it was placed by position", 0.9
    TERM = "a glossary term is missing", 0.8
    UNREADABLE = "the model does not know some characters", 0.9


class Fault(NamedTuple):
    """A fault of one translation. `detail` names the number, the span or the term."""

    kind: FaultKind
    detail: str = ""

    def __str__(self) -> str:
        message = self.kind.value[0]
        return f"{message[0].upper()}{message[1:]}{': ' if self.detail else '.'}{self.detail}"


def confidence(hypotheses: Sequence[Hypothesis], faults: Iterable[Fault]) -> float:
    """The model's probability for an average word's worth of its output, lowered for each kind of fault.

    A mean over bytes ranks better than one over tokens: a rare word's later pieces are all but certain.
    """
    size = sum(len(each.text.encode()) for each in hypotheses)
    mean = math.exp(min(_WORD_BYTES * sum(each.log_probability for each in hypotheses) / max(size, 1), 0))
    return round(mean * math.prod(sorted(kind.value[1] for kind in {fault.kind for fault in faults})), 4)


def faults_of(hypothesis: Hypothesis) -> Iterator[Fault]:
    flags = {
        FaultKind.TOO_LONG: hypothesis.in_pieces,
        FaultKind.CUT: hypothesis.cut,
        FaultKind.UNWRITABLE: hypothesis.has_unknown,
    }
    return (Fault(kind) for kind, found in flags.items() if found)


def compare(
    source: Sequence[Token], output: Sequence[Token], direction: Direction, given: str
) -> Iterator[Fault]:
    """The faults that show in the two texts. `given` is what a glossary asks the output to have."""
    # The words on both sides of a placeholder are not in a row.
    is_loop = loops(render(output)) and not repeats(render(source))
    source, output = without(source, spans=True), without(output, spans=True)
    before, after = ([each.text.casefold() for each in side if each.is_word] for side in (source, output))
    if before and not after:
        yield Fault(FaultKind.EMPTY)
        return
    may_copy = direction.denoising or given
    if before == after and not may_copy and sum(not word.isdigit() for word in before) >= _COPIED_WORDS:
        yield Fault(FaultKind.COPY)
    if is_loop:
        yield Fault(FaultKind.LOOP)
    read, written = render(source), render(output)
    yield from (Fault(FaultKind.NUMBER, number) for number in lost_numbers(read, written, direction.target))
    for number in added_numbers(f"{read}\n\n{given}", written, direction.source):
        yield Fault(FaultKind.INVENTED, number)


@dataclass
class Remarks:
    """The faults of many lines, counted. Lines count from 1, on across calls."""

    lines: int = 0
    too_long: list[int] = field(default_factory=list)
    cut: list[int] = field(default_factory=list)
    unwritable: list[int] = field(default_factory=list)
    unreadable: Counter[str] = field(default_factory=Counter)
    # By mark of punctuation that the model lacks: what it was read as.
    folded: dict[str, str] = field(default_factory=dict)
    others: defaultdict[FaultKind, list[int]] = field(default_factory=lambda: defaultdict(list))
    details: defaultdict[FaultKind, list[str]] = field(default_factory=lambda: defaultdict(list))

    def add(self, number: int, faults: Iterable[Fault], unreadable: Counter[str]) -> None:
        self.unreadable.update(unreadable)
        for kind, detail in faults:
            self._lines_with(kind).append(number)
            if detail and len(self.details[kind]) < _SHOWN and detail not in self.details[kind]:
                self.details[kind].append(detail)

    def messages(self, texts: Sequence[str] = ()) -> Iterator[str]:
        """With the `texts`, it quotes them: a document's have no numbers that a reader could look up."""
        for kind in FaultKind:
            if numbers := sorted(set(self._lines_with(kind))):
                names = [
                    f'"{texts[number - 1]:.60}"' if texts else str(number) for number in numbers[:_SHOWN]
                ]
                shown = ", ".join(names) + (", ..." if len(numbers) > _SHOWN else "")
                where = f"texts ({shown})" if texts else f"lines (line {shown})"
                such = f" ({'; '.join(self.details[kind])})" if self.details[kind] else ""
                yield f"{len(numbers)} of {self.lines} {where}: {kind.value[0]}{such}."
        if self.folded:
            shown = ", ".join(self.folded.values())
            yield f"Punctuation that the model lacks was read as plainer marks: {shown}"
        if self.unreadable:
            shown = listed_characters(self.unreadable)
            yield f"Input characters that the model does not know ({self.unreadable.total():,}): {shown}"

    def say(self, about: str = "") -> None:
        for message in self.messages():
            warn(about + message)

    def clear(self) -> None:
        for found in (self.too_long, self.cut, self.unwritable, self.unreadable, self.others, self.details):
            found.clear()
        self.folded.clear()

    def _lines_with(self, kind: FaultKind) -> list[int]:
        named = {
            FaultKind.TOO_LONG: self.too_long,
            FaultKind.CUT: self.cut,
            FaultKind.UNWRITABLE: self.unwritable,
        }
        return named[kind] if kind in named else self.others[kind]
