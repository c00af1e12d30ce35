"""Carries placeholders through a model: it is shown a stand-in for each, and its output gets them back."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice, pairwise
from typing import NamedTuple

import regex

from couple.text.spans import UNSPACED, Kind, Span
from couple.text.stand_ins import LETTER, stand_in
from couple.text.tokens import Token, render, tokenize, without
from couple.translate.jobs import Hypothesis, Job
from couple.vocab import Codec
from langbins.store.cleaning import normalise


class Style(NamedTuple):
    """A series of stand-ins, and what looks like one of them in an output."""

    name: Callable[[int], str]
    pattern: regex.Pattern[str]


# Numbers are the second try: a model that spells X in another script still copies them.
_STYLES = (
    Style(stand_in, regex.compile(r"(?<![A-Za-z\d])[XxХΧ] ?\d+")),
    Style(lambda number: str(31 + 6 * number), regex.compile(r"(?<!\d[.,]?)\d++(?![.,]\d)")),
)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_ENDS_AN_ADDRESS = regex.compile(r"""[.,;:!?"'\p{Pe}\p{Pf}\p{Pi}、。，！？；：]""")


class Candidate(NamedTuple):
    """A hypothesis with its placeholders, but for those that it `lost`."""

    hypothesis: Hypothesis
    tokens: list[Token]
    lost: tuple[Span, ...] = ()
    # Placeholders whose stand-in was doubled or miswritten.
    mended: tuple[Span, ...] = ()
    reordered: bool = False

    @property
    def damage(self) -> tuple[int, int, bool]:
        return len(self.lost), len(self.mended), self.reordered


def usable_styles(codecs: Sequence[Codec]) -> list[Style]:
    """Those that a route's vocabularies can read and write."""
    return [style for style in _STYLES if not any(codec.lost(style.name(1)) for codec in codecs)]


def carry(words: list[Token], styles: Sequence[Style]) -> Job[list[Candidate]]:
    """The translations of a sentence without marks, the least damaged first, and of those the likeliest."""
    spans = tuple(token.span for token in words if token.span)
    candidates: list[Candidate] = []
    for style in styles if spans else ():
        names = dict(zip(_names(style, words), (token for token in words if token.span), strict=False))
        [hypotheses] = yield [_shown(words, names)]
        candidates += [_restored(each, style, names, words) for each in hypotheses]
        candidates.sort(key=lambda candidate: candidate.damage)
        if not candidates[0].lost:
            return candidates
    # What a model makes of stand-ins that it cannot copy is worse than a gap.
    if candidates and len(candidates[0].lost) < len(spans):
        return candidates
    [hypotheses] = yield [normalise(render(without(words, spans=True)))]
    return [Candidate(each, tokenize(each.text), spans) for each in hypotheses]


def _names(style: Style, words: list[Token]) -> Iterator[str]:
    taken = set(_found(style, render(without(words, spans=True))))
    free = (name for name in map(style.name, count(1)) if name not in taken)
    return islice(free, sum(token.span is not None for token in words))


def _found(style: Style, text: str) -> list[str]:
    return [_name(found) for found in style.pattern.findall(text)]


def _name(written: str) -> str:
    digits = "".join(str(int(each)) for each in written if each.isdecimal())
    return digits if written[0].isdecimal() else LETTER + digits


def _shown(words: list[Token], names: dict[str, Token]) -> str:
    """A stand-in is a word of its own, also where its placeholder was part of one."""
    named = {token.span: name for name, token in names.items()}
    shown = []
    for before, token in pairwise([Token(""), *words]):
        touching = bool(before.span or token.span) and _is_spaced_word(before) and _is_spaced_word(token)
        shown.append(Token(named.get(token.span, token.text), " " if touching else token.space))
    return normalise(render(shown))


def _is_spaced_word(token: Token) -> bool:
    return token.is_word and (token.span is not None or not _UNSPACED.match(token.text))


def _restored(hypothesis: Hypothesis, style: Style, names: dict[str, Token], words: list[Token]) -> Candidate:
    text, own = hypothesis.text, _found(style, render(without(words, spans=True)))
    places: dict[tuple[int, int], Token | None] = {}
    unseen, mended = dict(names), []
    for found in style.pattern.finditer(text):
        name = _name(found[0])
        if name in unseen:
            places[found.span()] = unseen.pop(name)
        elif name in names or (name == found[0] and name not in own and not name.isdecimal()):
            places[found.span()] = None
            mended += [names.get(name) or next(iter(names.values()))]
    # A stand-in too many takes the place of one that is missing.
    for place, name in zip(
        [place for place, token in places.items() if not token], list(unseen), strict=False
    ):
        places[place] = unseen.pop(name)
    turns = [place for place, token in places.items() if token and token.span and token.span.positional]
    written = [places[place] for place in turns]
    ordered = [token for token in names.values() if token in written]
    places |= zip(turns, ordered, strict=True)

    spans = [Span(*place, Kind.WORD) for place in places]
    originals = dict(zip(spans, places.values(), strict=True))
    tokens = []
    for token in tokenize(text, spans):
        if not token.span:
            tokens.append(token)
        elif original := originals[token.span]:
            tokens.append(original._replace(space=token.space))
    lost, changed = (tuple(each.span for each in some if each.span) for some in (unseen.values(), mended))
    return Candidate(hypothesis, _joined_as_before(tokens, words), lost, changed, ordered != written)


def _joined_as_before(tokens: list[Token], words: list[Token]) -> list[Token]:
    """A placeholder that was part of a word is so again, as in %dpx. No word may run into an address."""
    touching = {
        (before.span, token.span)
        for before, token in pairwise(words)
        if not token.space and _is_spaced_word(before) and _is_spaced_word(token)
    } - {(None, None)}
    joined = tokens[:1]
    for before, token in pairwise(tokens):
        space = token.space
        # A model sets a stand-in apart even from a prefix, such as Zulu's "ngo-".
        follows_prefix = token.span and before.text == "-" and not before.space and len(joined) > 1
        if follows_prefix or ((before.span, token.span) in touching and before.is_word and token.is_word):
            space = ""
        elif (before.kind is Kind.ADDRESS and not _ENDS_AN_ADDRESS.match(token.text)) or (
            (before.span or token.span) and _is_spaced_word(before) and _is_spaced_word(token)
        ):
            space = " "
        joined.append(token._replace(space=space))
    return joined
