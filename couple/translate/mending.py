"""Decodes a sentence again, under a constraint, where its translation loops or has a wrong number."""

from collections.abc import Callable, Iterable
from itertools import groupby
from typing import Protocol, TypeVar

import regex

from couple.decoding.constraint import Constraint
from couple.text.numbers import written_numbers
from couple.text.spans import Kind, Span
from couple.text.tokens import Token, tokenize
from couple.translate.faults import Fault, FaultKind
from couple.translate.jobs import Job, constrained

# For each try, the length of the n-grams that a looping sentence may not repeat. Sound sentences repeat many
# a pair of tokens, so that is the last resort. The second try also mends a fault that the first brought.
_UNREPEATED = (3, 2)
_OF_NUMBERS = (FaultKind.NUMBER, FaultKind.INVENTED)
MENDED = (FaultKind.LOOP, *_OF_NUMBERS)
# The worst first. A mended translation must not be empty or lose a glossary term.
_RANKED = (FaultKind.EMPTY, FaultKind.TERM, *MENDED, FaultKind.NAME)
_BEFORE_WORDS = regex.compile(r"(?<=\d)(?=-\p{Ll}\D*$)")


class _Attempt(Protocol):
    @property
    def faults(self) -> list[Fault]: ...


A = TypeVar("A", bound=_Attempt)


def unsoundness(faults: Iterable[Fault]) -> list[int]:
    """A key by which the soundest translation of a sentence sorts first."""
    kinds = [fault.kind for fault in faults]
    return [kinds.count(kind) for kind in _RANKED]


def mended(
    tokens: list[Token], attempt: Callable[[list[Token]], Job[A]], is_carried: Callable[[str], bool] | None
) -> Job[A]:
    """Returns a sentence's first translation if that is sound, and otherwise the soundest of several.

    A lost or doubled number is carried as a placeholder is, a loop may repeat no n-gram, and where the
    model invents a number it may begin none. With `is_carried`, a lost name is carried too.
    """
    best = last = yield from attempt(tokens)
    constraint = Constraint()
    for size in _UNREPEATED:
        kinds = {fault.kind for fault in last.faults}
        tried = tokens, constraint
        tokens = _with_spans(tokens, [each.detail for each in last.faults if each.kind in _OF_NUMBERS])
        # A changed number counts as lost and as invented, and carrying the right one mends both.
        invents = FaultKind.INVENTED in kinds and FaultKind.NUMBER not in kinds and tokens == tried[0]
        if is_carried and (names := {each.detail for each in last.faults if each.kind is FaultKind.NAME}):
            tokens = _with_names(tokens, names, is_carried)
        constraint = Constraint(
            unrepeated=size if FaultKind.LOOP in kinds else constraint.unrepeated,
            no_numbers=constraint.no_numbers or invents,
        )
        if (tokens, constraint) == tried:
            break
        last = yield from constrained(attempt(tokens), constraint)
        best = min(best, last, key=lambda each: unsoundness(each.faults))
    return best


def _with_spans(tokens: list[Token], numbers: list[str]) -> list[Token]:
    """The sentence with a span for each word that holds one of the numbers, or a group of its digits."""
    parts = {part for number in numbers for part in regex.split(r"[\s'’٫٬]", number)}
    found = []
    for token in tokens:
        if token.span or parts.isdisjoint(written_numbers(token.text)):
            found.append(token)
        else:
            # The words of "33-year-old" are still to be translated.
            word, *rest = _BEFORE_WORDS.split(token.text, maxsplit=1)
            found += [Token(word, token.space, Span(0, 0, Kind.WORD)), *tokenize("".join(rest))]
    return found


def _with_names(tokens: list[Token], names: set[str], is_carried: Callable[[str], bool]) -> list[Token]:
    """The sentence with one span for each run of capitalised words that holds one of the names."""

    def is_part(token: Token) -> bool:
        return token.text[:1].isupper() and not token.span and is_carried(token.text)

    found = tokens[:1]
    for is_name, group in groupby(tokens[1:], is_part):
        run = list(group)
        if is_name and not names.isdisjoint(token.text for token in run):
            text = run[0].text + "".join(token.space + token.text for token in run[1:])
            run = [run[0]._replace(text=text, span=Span(0, 0, Kind.WORD))]
        found += run
    return found
