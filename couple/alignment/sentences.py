"""Pairs the sentences of two texts that run in the same order.

The first pass has only lengths and shared terms. Each later one learns from the sure pairs of the one before.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from couple.alignment.band import Band, anchors
from couple.alignment.lengths import Lengths
from couple.alignment.lexicon import Lexicon, Pair
from couple.alignment.paths import chances
from couple.alignment.terms import Side, sides_of

# How far each pass looks from what is known, in sentences.
_MARGINS = (20, 8, 4)
# The chance and the evidence of a pair that is learned from.
_SURE, _PLAUSIBLE = 0.8, -2
# Terms are not independent, so their evidence is not taken in full.
_TRUST = 0.7
_BLOCK = 32
# How many pairs a prior is worth.
_PRIOR_PAIRS = 100
# The evidence for each sentence that shows two documents to be translations of each other.
_RELATED = 1.0


@dataclass(frozen=True)
class Prior:
    """What is expected of an alignment before the texts are read."""

    # The probability of a pair by how many sentences it has of each side, with (1, 1) first.
    shapes: Mapping[tuple[int, int], float]
    gap: float
    # The share of pairs that are in the right place though nothing in them shows it.
    loose: float
    # How many times likelier a pair is for having the same place in both texts.
    in_place: float = 1

    def after(self, pairs: Sequence[Pair]) -> "Prior":
        """Returns this prior, moved toward the shapes that the texts turn out to have."""
        found = Counter((len(pair.first), len(pair.second)) for pair in pairs)
        shapes = {
            shape: (found[shape] + _PRIOR_PAIRS * share) / (len(pairs) + _PRIOR_PAIRS)
            for shape, share in self.shapes.items()
        }
        return replace(
            self, shapes={shape: max(share, self.shapes[shape] / 2) for shape, share in shapes.items()}
        )


DOCUMENTS = Prior(
    {
        (1, 1): 0.9,
        (1, 2): 0.04,
        (2, 1): 0.04,
        (2, 2): 0.004,
        (1, 3): 0.005,
        (3, 1): 0.005,
        (2, 3): 0.0005,
        (3, 2): 0.0005,
        (1, 4): 0.001,
        (4, 1): 0.001,
    },
    gap=0.03,
    loose=0.002,
)


class Evidence:
    """All that two texts, and some pairs of them, tell about any other pair."""

    def __init__(self, sides: tuple[Side, Side], pairs: Sequence[Pair] = ()) -> None:
        self.sides = sides
        self.lexicon, self.lengths = Lexicon(sides, pairs), Lengths(sides, pairs)

    def in_band(self, band: Band, shapes: Sequence[tuple[int, int]]) -> np.ndarray:
        """Returns the log odds of each pair, by its shape and its first node."""
        odds = np.empty((len(shapes), len(band)), np.float32)
        for own, shape in zip(odds, shapes, strict=True):
            own[:] = self.lengths.evidence(band.rows, band.columns, shape)
        (rows, columns), reach = map(len, self.sides), max(map(max, shapes)) - 1
        for start in range(0, rows, _BLOCK):
            stop = min(start + _BLOCK, rows)
            firsts = range(start, min(stop + reach, rows))
            low = min(band.low[start:stop].min(), columns - 1)
            seconds = range(low, min(band.high[start:stop].max() + reach, columns))
            nodes = slice(band.starts[start], band.starts[stop])
            block = self.lexicon.evidence(firsts, seconds, shapes)
            odds[:, nodes] += (
                _TRUST
                * block[:, band.rows[nodes] - start, np.minimum(band.columns[nodes], columns - 1) - low]
            )
        return odds


def align_documents(
    documents: Sequence[tuple[Sequence[str], Sequence[str]]], hints: Sequence[str] = ()
) -> list[list[Pair]]:
    """Returns the pairs of each two documents, and none for two that are no translations of each other.

    `hints` are a machine's translations of all the first documents' sentences.
    """
    firsts, seconds = ([text for both in documents for text in both[at]] for at in (0, 1))
    found: list[list[Pair]] = [[] for _ in documents]
    if not firsts or not seconds:
        return found
    ends = np.cumsum([(len(first), len(second)) for first, second in documents], axis=0)
    starts = [(0, 0), *ends.tolist()]
    for pair in align(sides_of(firsts, seconds, hints), DOCUMENTS, breaks=ends[:-1])[0]:
        index = np.searchsorted(ends[:, 0], pair.first.start, "right")
        first, second = (
            range(span.start - start, span.stop - start)
            for span, start in zip(pair[:2], starts[index], strict=True)
        )
        found[index].append(pair._replace(first=first, second=second))
    return [
        pairs if _are_translations(pairs, list(map(len, both))) else []
        for pairs, both in zip(found, documents, strict=True)
    ]


def align(
    sides: tuple[Side, Side], prior: Prior, *, breaks: np.ndarray | None = None, doubted: Collection[int] = ()
) -> tuple[list[Pair], Evidence]:
    """Returns in order the pairs that are more likely than not, and what was learned. No side is empty.

    `breaks` are the nodes between documents. Nothing is learned from a `doubted` place in either text.
    """
    breaks = np.zeros((0, 2), int) if breaks is None else breaks
    pairs: list[Pair] = []
    sure: list[Pair] = []
    for margin in _MARGINS:
        evidence = Evidence(
            sides, [one for one in sure if one.first.start not in doubted and one.second.start not in doubted]
        )
        guides = [anchors(evidence.lexicon)]
        if sure:
            guides.append(np.array([(pair.first.start, pair.second.start) for pair in sure]))
        guides = [
            np.unique([*own[_lies_within(own[:, 0], own[:, 1], (1, 1), breaks)], *breaks], axis=0)
            for own in guides
        ]
        pairs = _likely(
            evidence, Band.around(guides, (len(sides[0]), len(sides[1])), margin), prior.after(pairs), breaks
        )
        sure = [pair for pair in pairs if pair.chance > _SURE and pair.evidence > _PLAUSIBLE]
    return pairs, evidence


def _likely(evidence: Evidence, band: Band, prior: Prior, breaks: np.ndarray) -> list[Pair]:
    """Finds the pairs that are more likely than not. These cannot cross, so no best path is needed."""
    shapes = list(prior.shapes)
    scores = evidence.in_band(band, shapes)
    odds = scores.astype(np.float16)
    scores[0] = np.logaddexp(scores[0], np.log(prior.loose)) + np.log(prior.in_place) * (
        band.rows == band.columns
    )
    for own, shape in zip(scores, shapes, strict=True):
        own += np.where(
            _lies_within(band.rows, band.columns, shape, breaks), np.log(prior.shapes[shape]), -np.inf
        )
    pairs = []
    for (down, right), own, found in zip(
        shapes, odds, chances(band, shapes, scores, np.log(prior.gap)), strict=True
    ):
        for node in np.flatnonzero(found > 0.5):
            i, j = int(band.rows[node]), int(band.columns[node])
            pairs.append(
                Pair(range(i, i + down), range(j, j + right), min(float(found[node]), 1.0), float(own[node]))
            )
    return sorted(pairs, key=lambda pair: pair.first.start)


def _lies_within(
    rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int], breaks: np.ndarray
) -> np.ndarray:
    """Tells which pairs have all their sentences in one document and its translation."""
    first, *others = (
        np.searchsorted(breaks[:, at], starts + step, "right")
        for at, starts in enumerate((rows, columns))
        for step in (0, shape[at] - 1)
    )
    return np.all([first == other for other in others], axis=0)


def _are_translations(pairs: Sequence[Pair], sizes: Sequence[int]) -> bool:
    """Short documents give little evidence, but chance seldom pairs all their sentences."""
    is_whole = sum(len(pair.first) + len(pair.second) for pair in pairs) == sum(sizes)
    return sum(pair.evidence for pair in pairs) > (0 if is_whole else _RELATED * min(sizes))
