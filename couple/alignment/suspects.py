"""Finds the rows of two columns that are no translation of each other, and mends those that can be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import pairwise

import numpy as np

from couple.alignment import languages
from couple.alignment.band import Band
from couple.alignment.lexicon import Pair
from couple.alignment.sentences import Prior, align
from couple.alignment.terms import sides_of
from couple.progress import report

# Fewer rows teach too little to judge them by.
FEWEST_ROWS = 40
# Rows are judged this many at a time, which bounds the memory.
_PART_ROWS = 10_000
_ROWS = Prior({(1, 1): 1, (1, 2): 0.002, (2, 1): 0.002}, gap=0.002, loose=0.02, in_place=1.5)
# The log odds by which a slip must beat the rows as they are.
_SURE_SLIP = 15
# The chance that a new pair needs.
_SURE = 0.95
# The chance of being misaligned from which a row is listed, and from which it is set aside.
_DOUBTFUL, _BAD = 0.2, 0.8
_DOUBTFUL_ODDS = -2
# The log odds, in all and for each character, that put a text in the other column's language.
_CROSSED, _CROSSED_RATE = 15, 0.5
# The deviations from which a text is odd, and from which it is foreign.
_STRANGE, _FOREIGN = 4.5, 6
_DIALECT_ROWS = 10
# More odd rows than this share are no strays, and may be a second script.
_STRAY_SHARE = 0.2
# A row with no more terms on either side is a phrase, whose true translation can have any length.
_PHRASE_TERMS = 4
# Shorter texts may well be the same in both languages.
_COPY_LETTERS = 20


class Reason(StrEnum):
    """What is wrong with a row."""

    slipped = "slipped"
    swapped = "swapped"
    untranslated = "untranslated"
    wrong_language = "wrong language"
    misaligned = "misaligned"


@dataclass(frozen=True)
class Suspect:
    """A row that seems wrong. A sure one is to be replaced by `mended`, or left out if that is None."""

    row: int
    reason: Reason
    is_sure: bool
    mended: tuple[str, str] | None = None
    # For a slipped row, the row where its slip starts.
    since: int | None = None


def find_suspects(firsts: Sequence[str], seconds: Sequence[str]) -> list[Suspect]:
    """Returns the suspects in order. Rows that lack a side are passed over."""
    rows = [row for row, texts in enumerate(zip(firsts, seconds, strict=True)) if all(map(str.strip, texts))]
    if len(rows) < FEWEST_ROWS:
        return []
    found: list[Suspect] = []
    for part in np.array_split(np.array(rows), -(-len(rows) // _PART_ROWS)):
        own = part.tolist()
        report("Looking for bad rows", own[0], len(firsts))
        for one in _in_part([firsts[row] for row in own], [seconds[row] for row in own]):
            since = None if one.since is None else own[one.since]
            # A slip may go on from the part before.
            if one.since == 0 and found and found[-1].since is not None:
                since = found[-1].since
            found.append(replace(one, row=own[one.row], since=since))
    return found


def _in_part(firsts: list[str], seconds: list[str]) -> list[Suspect]:
    fit = languages.fit(firsts, seconds)
    leans = fit.crossed > _CROSSED_RATE * fit.sizes
    is_swapped = (
        (fit.crossed > 0).all(axis=0)
        & leans.any(axis=0)
        & (fit.crossed.min(axis=0) > _CROSSED / 3)
        & (fit.crossed.sum(axis=0) > 2 * _CROSSED)
    )
    for row in np.flatnonzero(is_swapped).tolist():
        firsts[row], seconds[row] = seconds[row], firsts[row]
    is_crossed = leans & (fit.crossed > _CROSSED) & ~is_swapped
    # Where both sides are strange, it is their subject that is.
    strangeness = np.where(is_swapped, 0, fit.strangeness - np.maximum(fit.strangeness[::-1], 0))
    copies = _copies(firsts, seconds, fit)
    is_odd = is_crossed | (strangeness > _STRANGE)
    doubted = {*np.flatnonzero(is_odd.any(axis=0)).tolist(), *copies}

    sides = sides_of(firsts, seconds)
    pairs, evidence = align(sides, _ROWS, doubted=doubted)
    diagonal = np.arange(len(firsts) + 1)
    odds = evidence.in_band(Band(diagonal, diagonal + 1), [(1, 1)])[0, :-1]
    found: dict[int, Suspect] = {}
    for rows, moved in _slips(pairs, odds):
        found |= {row: Suspect(row, Reason.slipped, True, since=rows.start) for row in rows}
        for pair in moved:
            i, j = pair.first.start, pair.second.start
            is_good = (
                pair.chance > _SURE
                and pair.evidence > np.log(_ROWS.loose)
                and not (is_odd[0, i] or is_odd[1, j])
            )
            if is_good and len(pair.first) == len(pair.second) and firsts[i] != seconds[j]:
                found[i] = replace(found[i], mended=(firsts[i], seconds[j]))

    found = {row: Suspect(row, Reason.untranslated, is_sure) for row, is_sure in copies.items()} | found
    rest = np.array([row for row in range(len(firsts)) if row not in found], int)
    is_foreign = is_crossed.any(axis=0) | (strangeness.max(axis=0) > _FOREIGN)
    is_phrase = np.maximum(*(np.diff(side.starts) for side in sides)) <= _PHRASE_TERMS
    found |= {one.row: one for one in _mismatches(rest, odds, is_odd.any(axis=0), is_foreign, is_phrase)}
    for row in np.flatnonzero(is_swapped).tolist():
        if row not in found or not found[row].is_sure:
            found[row] = Suspect(row, Reason.swapped, True, (firsts[row], seconds[row]))
    return [found[row] for row in sorted(found)]


def _copies(firsts: Sequence[str], seconds: Sequence[str], fit: languages.Fit) -> dict[int, bool]:
    """Returns the rows whose sides are the same words, and whether that is surely a fault.

    It is none where the languages are so close that the text could be in either.
    """
    is_one_language = np.abs(fit.crossed[0]) > _CROSSED_RATE / 2 * fit.sizes[0]
    return {
        row: bool(is_one_language[row] and fit.sizes[0, row] >= _COPY_LETTERS)
        for row, (first, second) in enumerate(zip(firsts, seconds, strict=True))
        if fit.sizes[0, row] >= _COPY_LETTERS / 2 and languages.is_copy(first, second)
    }


def _slips(pairs: Sequence[Pair], odds: np.ndarray) -> Iterator[tuple[range, Sequence[Pair]]]:
    """Yields the stretches of rows that are surely better paired another way, with those pairs."""
    in_place = [(index, pair.first.start) for index, pair in enumerate(pairs) if pair.first == pair.second]
    for (before, above), (after, below) in pairwise([(-1, -1), *in_place, (len(pairs), len(odds))]):
        moved, rows = pairs[before + 1 : after], range(above + 1, below)
        as_given = np.maximum(odds[rows.start : rows.stop], 0).sum() + np.log(_ROWS.in_place) * len(rows)
        if sum(max(pair.evidence, np.log(_ROWS.loose)) for pair in moved) - as_given > _SURE_SLIP:
            yield rows, moved


def _mismatches(
    rows: np.ndarray, odds: np.ndarray, is_odd: np.ndarray, is_foreign: np.ndarray, is_phrase: np.ndarray
) -> Iterator[Suspect]:
    """Yields those of the rows whose sides do not match. Their spelling tells the reason."""
    chances, usual = _chances_of_misalignment(odds[rows]), np.median(odds)
    # Where most rows seem wrong, too little has been learned to be sure of any.
    if 2 * (chances > _BAD).sum() > len(odds):
        chances = np.minimum(chances, _BAD)
    chances = np.where(is_phrase[rows], np.minimum(chances, _BAD), chances)
    # Another dialect or spelling looks strange too, but most of its rows still match the other side.
    is_unmatched = odds < usual / 4
    among_odd = is_unmatched[rows][is_odd[rows]]
    is_dialect = len(among_odd) >= _DIALECT_ROWS and (
        among_odd.mean() < 0.5 or len(among_odd) > _STRAY_SHARE * len(odds)
    )
    for row, chance in zip(rows.tolist(), chances.tolist(), strict=True):
        if is_odd[row] and (is_unmatched[row] or (is_foreign[row] and odds[row] < 0.75 * usual)):
            is_sure = (is_foreign[row] and is_unmatched[row]) or chance > _BAD
            yield Suspect(row, Reason.wrong_language, bool(is_sure and not is_dialect))
        elif chance > _DOUBTFUL or odds[row] < _DOUBTFUL_ODDS:
            yield Suspect(row, Reason.misaligned, chance > _BAD)


def _chances_of_misalignment(odds: np.ndarray) -> np.ndarray:
    """Weighs each row's log odds with how common bad rows are, in the corpus and among its neighbours."""
    neighbours = np.array([1, 1, 1, 1, 0, 1, 1, 1, 1])
    # The odds are too timid, except that a free translation can look as bad as any wrong one.
    ratios = np.exp(1.5 * np.minimum(odds, 30) - 1, dtype=float) + 0.001
    chances = 0.1 / (0.1 + 0.9 * ratios)
    for _ in range(20 if len(odds) else 0):
        share = np.maximum(np.convolve(chances, neighbours)[4:-4] / 16, chances.mean())
        chances = share / (share + (1 - share) * ratios)
    return chances
