"""Puts tags, emoji and lost placeholders into a translation, at the words that they had in the source.

A pair of tags goes around the words that look most like its own words translated alone. Any other mark
goes to the same place, measured from the punctuation, numbers and names that both sides share.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise
from math import log2
from typing import NamedTuple

import numpy as np

from couple.text.markup import Markup, Pair, Point
from couple.text.spans import Kind
from couple.text.tokens import Token, render, tokenize

# Below this likeness, from 0 to 1, a pair's place is a guess.
_LIKE_ENOUGH = 0.2
# What it costs to lie a whole sentence away from the expected place, and to be twice the expected length.
_DISTANCE_COST = 0.3
_LENGTH_COST = 0.1
# How many words a pair may move.
_REACH = 30


class Window(NamedTuple):
    """A stretch of the output's tokens that a pair could go around."""

    score: float
    start: int
    end: int
    is_guess: bool = False


class Alignment:
    """A marked sentence and its translation. `hints` are the translations of the markup's phrases."""

    def __init__(self, markup: Markup, output: list[Token], hints: Mapping[str, str]) -> None:
        self._markup, self._source, self._hints = markup, markup.words, hints
        self._output = list(_cut_as_in(markup.words, output))
        # The tags whose words were not found, and which were placed by position.
        self.guessed: list[str] = []

    def marked(self) -> list[Token]:
        return _spaced(list(self._fill(self._markup.root, 0, len(self._output))))

    def _fill(self, outer: Pair, start: int, end: int) -> Iterator[Token | Point]:
        """The output's tokens from `start` to `end`, with all that lies inside `outer`."""
        windows = self._share_out(outer, start, end)
        placed: list[tuple[int, int, Pair | Point]] = []
        for item in outer.inside:
            if isinstance(item, Pair):
                placed.append((windows[item].start, windows[item].end, item))
            else:
                place = min(max(self._place(item.place), start), end)
                place = next((each.end for each in windows.values() if each.start < place < each.end), place)
                placed.append((place, place, item))
        for first, last, item in sorted(placed, key=lambda each: each[:2]):
            yield from self._output[start:first]
            if isinstance(item, Pair):
                yield from filter(None, [item.open, *self._fill(item, first, last), item.close])
            else:
                yield item
            start = last
        yield from self._output[start:end]

    def _share_out(self, outer: Pair, start: int, end: int) -> dict[Pair, Window]:
        """Gives each pair of tags a window of its own. Those that cross the sentence's edge go first."""
        pairs = [item for item in outer.inside if isinstance(item, Pair)]
        wishes = {pair: self._window(pair, outer, start, end) for pair in pairs}
        free, windows = [(start, end)], {}
        for pair in sorted(pairs, key=lambda pair: (bool(pair.open and pair.close), -wishes[pair].score)):
            wish = wishes[pair]
            # Nothing may follow a pair that stays open, or come before one that was open already.
            gaps = free[-1:] if not pair.close else free if pair.open else free[:1]
            offers = [(wish, gap) for gap in gaps if gap[0] <= wish.start and wish.end <= gap[1]]
            window, gap = max(offers or [(self._window(pair, outer, *gap), gap) for gap in gaps])
            at = free.index(gap)
            free[at : at + 1] = [(gap[0], window.start), (window.end, gap[1])]
            windows[pair] = window
            if window.is_guess:
                self.guessed.append((pair.open or pair.close or Token("")).text)
        return windows

    def _window(self, pair: Pair, outer: Pair, low: int, high: int) -> Window:
        """The best place for a pair between the output's tokens `low` and `high`."""
        inner = self._source[pair.start : pair.end]
        own = [index for index, token in enumerate(inner) if token.is_word]
        words = [index for index in range(low, high) if self._output[index].is_word]
        if not own or not words:
            start, end = (min(max(self._place(place), low), high) for place in (pair.start, pair.end))
            window = Window(-1, start, end, is_guess=bool(own))
        else:
            window = (
                Window(2, words[0], words[-1] + 1)
                if self._markup.fills(pair, outer)
                else max(self._candidates(pair, words, len(own)))
            )
            window = self._with_punctuation(window, own[0], len(inner) - 1 - own[-1], low, high)
        to_start = not pair.open or (pair.start == outer.start and window.score == 2)
        to_end = not pair.close or (pair.end == outer.end and window.score == 2)
        return window._replace(start=low if to_start else window.start, end=high if to_end else window.end)

    def _candidates(self, pair: Pair, words: list[int], count: int) -> Iterator[Window]:
        inner = self._source[pair.start : pair.end]
        hint = [
            each.text for each in tokenize(self._hints.get(self._markup.phrase(pair), "")) if each.is_word
        ]
        wanted = [_grams([token.text for token in inner if token.is_word])]
        wanted += [_grams([*hint, *(token.text for token in inner if token.span)])] if hint else []
        sizes = [grams.total() for grams in wanted]
        middle = self._place(pair.start) + self._place(pair.end)
        expected = count * len(self._output) / len(self._source)
        near = bisect_left(words, self._place(pair.start))
        for first in range(max(near - _REACH, 0), min(near + _REACH, len(words))) if pair.open else [0]:
            seen: Counter[str] = Counter()
            shared, total = [0] * len(wanted), 0
            longest = first + int(2 * expected) + 3 if pair.open and pair.close else len(words)
            for length, last in enumerate(words[first:longest], 1):
                for gram in _trigrams(self._output[last].text):
                    seen[gram] += 1
                    total += 1
                    shared = [
                        n + (seen[gram] <= grams[gram]) for n, grams in zip(shared, wanted, strict=True)
                    ]
                if pair.close or last == words[-1]:
                    like = max(2 * n / (total + size) for n, size in zip(shared, sizes, strict=True))
                    distance = abs(words[first] + last + 1 - middle) / (2 * len(self._output))
                    cost = _DISTANCE_COST * distance + _LENGTH_COST * abs(log2(length / expected))
                    yield Window(like - cost, words[first], last + 1, like < _LIKE_ENOUGH)

    def _with_punctuation(self, window: Window, before: int, after: int, low: int, high: int) -> Window:
        """Takes in as many marks of punctuation as the tags held in the source."""
        start, end = window.start, window.end
        while start > max(low, window.start - before) and not self._output[start - 1].is_word:
            start -= 1
        while end < min(high, window.end + after) and not self._output[end].is_word:
            end += 1
        return window._replace(start=start, end=end)

    def _place(self, place: int) -> int:
        """Maps a place in the source to one in the output."""
        if place in (0, len(self._source)):
            return place and len(self._output)
        return round(float(np.interp(place, *self._anchors)))

    @cached_property
    def _anchors(self) -> tuple[list[int], list[int]]:
        before, after = ([token.text for token in tokens] for tokens in (self._source, self._output))
        anchors = {0: 0}
        for source, output, size in SequenceMatcher(None, before, after).get_matching_blocks():
            anchors |= {source + step: output + step for step in range(size + 1)}
        return list(anchors), list(anchors.values())


def _cut_as_in(source: list[Token], output: list[Token]) -> Iterator[Token]:
    """Cuts the output's copy of a word with tags inside, such as H<sub>2</sub>O, into the same parts."""
    runs: list[list[Token]] = []
    for before, token in pairwise([Token(""), *source]):
        if before.is_word and token.is_word and not (token.space or token.span or before.span):
            runs[-1].append(token)
        else:
            runs.append([token])
    parted = {render(run).casefold(): run for run in runs if len(run) > 1}
    for token in output:
        # The copy may be a part of a compound, as in CO2-Gehalt.
        pieces = [token.text] if token.text.casefold() in parted else re.split("(-)", token.text)
        if token.span or parted.keys().isdisjoint(map(str.casefold, pieces)):
            yield token
            continue
        first, *rest = [
            each for piece in pieces for each in _cut_like(piece, parted.get(piece.casefold(), []))
        ]
        yield from (Token(first, token.space), *map(Token, rest))


def _cut_like(word: str, parts: list[Token]) -> list[str]:
    cuts = [0, *accumulate(len(part.text) for part in parts[:-1]), len(word)]
    return [word[start:end] for start, end in pairwise(cuts)]


def _grams(words: Sequence[str]) -> Counter[str]:
    return Counter(gram for word in words for gram in _trigrams(word))


@lru_cache(4096)
def _trigrams(word: str) -> list[str]:
    """Returns a word's trigrams, which match it in another case, or inside a compound."""
    padded = f" {word.casefold()} "
    return [padded[start : start + 3] for start in range(len(padded) - 2)]


def _spaced(items: list[Token | Point]) -> list[Token]:
    """Sets the spaces: none inside a pair of tags, and around a single mark those that it had."""
    tokens: list[Token] = []
    previous: Token | Point | None = None
    for item in items:
        token = item.token if isinstance(item, Point) else item
        space = "" if token.kind in (Kind.OPEN, Kind.CLOSE) else token.space
        if isinstance(previous, Point) and not space and token.is_word:
            space = previous.after
        if tokens and tokens[-1].kind is Kind.WRAP:
            space = ""
        opened = len(tokens)
        while space and opened and tokens[opened - 1].kind is Kind.OPEN:
            opened -= 1
        if opened < len(tokens):
            wrapped = opened and tokens[opened - 1].kind is Kind.WRAP
            tokens[opened], space = tokens[opened]._replace(space="" if wrapped else space), ""
        tokens.append(token._replace(space=space))
        previous = previous if token.kind in (Kind.OPEN, Kind.CLOSE) else item
    return tokens
