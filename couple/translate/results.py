"""What a translator returns for a text, made from the draft of one pass or the drafts of two."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from couple.console import listed_characters
from couple.text.numbers import lost_numbers
from couple.translate.faults import Fault, FaultKind, Remarks, confidence
from couple.translate.lines import Draft


class Alternatives(list[str]):
    """Other translations of a whole text. `by_sentence` has each sentence's own, after its best one."""

    by_sentence: Sequence[list[str]] = ()


@dataclass(frozen=True)
class Translation:
    """A text's translation. `confidence`, from 0 to 1, ranks one model's outputs, and is no probability."""

    text: str
    confidence: float
    alternatives: Alternatives
    warnings: list[str]
    # The language that it went through, if any.
    via: str | None = None


class Pass(NamedTuple):
    """A text's draft in a `language`, with the characters of its source that the model could not read."""

    draft: Draft
    language: str
    unreadable: Counter[str]

    def faults(self) -> list[Fault]:
        unknown = [Fault(FaultKind.UNREADABLE, listed_characters(self.unreadable))] if self.unreadable else []
        return self.draft.faults + unknown


def translation(
    source: str, passes: Sequence[Pass], alternatives: int, remarks: Remarks, number: int
) -> Translation:
    """Returns the last pass's text with the faults of all, which `remarks` counts for line `number`."""
    first, last = passes[0], passes[-1]
    text, *others = dict.fromkeys(last.draft.texts)
    changed = []
    # The first pass may write a number in words, which the second is not held to.
    if first is not last and not first.draft.given:
        changed = [Fault(FaultKind.NUMBER, each) for each in lost_numbers(source, text, last.language)]
    faults = [*(each.faults() for each in passes[:-1]), last.faults() + changed]
    remarks.add(number, [*(x for each in passes for x in each.draft.faults), *changed], _unreadable(passes))
    shares = (confidence(each.draft.hypotheses, own) for each, own in zip(passes, faults, strict=True))
    found = Alternatives(list(filter(None, others))[:alternatives])
    found.by_sentence = [
        [best, *filter(None, rest)][: alternatives + 1] for best, *rest in last.draft.sentences
    ]
    warnings = list(dict.fromkeys(str(fault) for own in faults for fault in own))
    via = None if first is last else first.language
    return Translation(text, round(math.prod(shares), 4), found, warnings, via)


def _unreadable(passes: Sequence[Pass]) -> Counter[str]:
    return sum((each.unreadable for each in passes), Counter[str]())
