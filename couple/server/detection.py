"""Language identification, also for languages that no stock identifier knows.

py3langid is a naive Bayes classifier over byte n-grams, with a column of probabilities for each of 140
languages. A pack holds no text, so a column for any other language is made of what it does hold: the
vocabulary, which ranks its training text's commonest n-grams, and sentences that the model writes.
"""

import math
import random
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from py3langid.langid import MODEL_FILE, LanguageIdentifier, visit_counts

from couple.server.languages import Languages
from couple.translate.translator import Translator
from couple.vocab import Own
from couple.vocab.tokens import SPACE
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match, parse_code

_SEEDS = Path(__file__).with_name("seeds.txt")
# A column's ingredients. The nearest stock languages fill in the n-grams that the other two lack.
_VOCABULARY_SHARE, _SAMPLE_SHARE, _NEIGHBOUR_SHARE = 0.42, 0.18, 0.4
_NEIGHBOURS = 3
# By Zipf's law, the piece at a rank has a frequency of about 1 / (rank + offset).
_ZIPF_OFFSET = 100
# Beyond this many, as in NLLB, only trained languages get a column, since each takes a batch of translations.
_MOST_UNTRAINED = 8
# Before a text is seen, a language that is not served is this much less likely than one that is.
_UNSERVED_ODDS = 0.01
_READ_CHARACTERS = 2000
_NOT_WORDS = regex.compile(r"<[^<>]*>|\{[^{}]*\}|%\(\w+\)\w|\[X\d+X\]|https?://\S+")


class Detection(NamedTuple):
    """A text's possible language, with a confidence from 0 to 100."""

    language: str
    confidence: float


class Detector:
    """An identifier of a translator's languages. Making one runs the model."""

    def __init__(self, translator: Translator, languages: Languages) -> None:
        self._stock = _Stock.load()
        self._fallback = next(code for code, targets in languages.targets.items() if targets)
        self._columns = [_served(label, languages) for label in self._stock.labels]
        unknown = [code for code in languages.targets if code not in self._columns]
        if len(unknown) > _MOST_UNTRAINED:
            manifests = [router.manifest for router in translator.planner.routers.values()]
            trained = {code for each in manifests for key in each.trained for code in key.split(":")}
            unknown = [code for code in unknown if code in trained]
        learned = []
        for code in unknown:
            column = self._stock.column(_pieces(translator, code), _sample(translator, languages, code))
            if column is not None:
                learned.append(column)
                self._columns.append(code)
        self._table = np.column_stack([self._stock.table, *learned])
        self._odds = np.array([1 if code else _UNSERVED_ODDS for code in self._columns])

    def __call__(self, text: str) -> list[Detection]:
        """The served languages, likeliest first. A text in none of them gets low confidences."""
        text = unicodedata.normalize("NFC", _NOT_WORDS.sub(" ", text[:_READ_CHARACTERS]))
        text = f" {text.lower() if text.isupper() else text} "
        counts = self._stock.features(text) if any(map(str.isalpha, text)) else {}
        shares: dict[str, float] = {}
        if counts:
            scores = np.log1p(list(counts.values())) @ self._table[list(counts)]
            # Overlapping n-grams are no independent evidence. This temperature is py3langid's.
            weights = self._odds * np.exp((scores - scores.max()) / math.sqrt(len(text.encode())))
            for code, share in zip(self._columns, (weights / weights.sum()).tolist(), strict=True):
                if code:
                    shares[code] = shares.get(code, 0) + share
        ranked = sorted(shares, key=lambda code: -shares[code]) or [self._fallback]
        return [Detection(code, round(100.0 * shares.get(code, 0), 1)) for code in ranked]


class _Stock:
    """py3langid's features, and its log-probability of each feature in each language."""

    def __init__(self, identifier: LanguageIdentifier) -> None:
        self.labels: list[str] = identifier.nb_classes
        self.table: np.ndarray = identifier.nb_ptc
        self._automaton = (
            identifier.tk_nextmove,
            [row << 8 for row in identifier.tk_row],
            identifier.tk_output,
        )

    @staticmethod
    @cache
    def load() -> "_Stock":
        return _Stock(LanguageIdentifier.from_model_file(MODEL_FILE))

    def features(self, text: str) -> Mapping[int, int]:
        return visit_counts(*self._automaton, text.encode()) or {}

    def column(self, pieces: Sequence[str], sample: Sequence[str]) -> np.ndarray | None:
        """A new language's log-probabilities, or None where there is nothing to learn them from."""
        vocabulary, written = np.zeros((2, len(self.table)))
        for rank, piece in enumerate(pieces):
            # A piece's count includes the longer pieces that hold it, and it may well end a word.
            for text, share in ((piece, 1), (f"{piece} ", 0.5)):
                rows = list(self.features(text.replace(SPACE, " ")))
                vocabulary[rows] = np.maximum(vocabulary[rows], share / (rank + _ZIPF_OFFSET))
        # The root keeps a weak model's loops from drowning the rest.
        for word, count in Counter(" ".join(sample).split()).items():
            written[list(self.features(f" {word} "))] += math.sqrt(count)
        parts = [(_VOCABULARY_SHARE, vocabulary), (_SAMPLE_SHARE, written)]
        own = np.sum([share * part / (part.sum() or 1) for share, part in parts], axis=0)
        if not (seen := own.nonzero()[0]).size:
            return None
        nearest = np.argsort(-(own[seen] @ self.table[seen]))[:_NEIGHBOURS]
        neighbours = np.exp(self.table[:, nearest].astype(float)).mean(1)
        mixed = (1 - _NEIGHBOUR_SHARE) * own / own.sum() + _NEIGHBOUR_SHARE * neighbours
        return np.log(mixed).astype(self.table.dtype)


def _served(label: str, languages: Languages) -> str | None:
    """The served language that a stock column stands for. Of several equally near ones, it is none."""
    with suppress(InputError):
        return best_match(parse_code(label) or label, languages.targets)
    return None


def _pieces(translator: Translator, language: str) -> list[str]:
    """The pieces of several characters in a vocabulary that was learned on this language, commonest first."""
    routers = translator.planner.routers.values()
    for model in (model for router in routers for model in router.manifest.models.values()):
        for recipe in model.vocabulary:
            if isinstance(recipe, Own) and language in model.control.languages:
                return [piece for piece in recipe.pieces if len(piece) > 1]
    return []


def _sample(translator: Translator, languages: Languages, language: str) -> list[str]:
    """Text that the model writes, which tells apart languages that share a vocabulary."""
    seeds = _SEEDS.read_text(encoding="utf-8").splitlines()
    sources = [code for code in languages.targets if languages.serves(Direction(code, language))]
    for source in sorted(sources, key=lambda code: code != "en"):
        if source != "en":
            pieces = _pieces(translator, source)
            words = [piece[1:] for piece in pieces if piece[0] == SPACE and len(piece) > 3]
            if not words:
                continue
            draw = random.Random(0)
            seeds = [" ".join(draw.choices(words[:1000], k=10)) for _ in seeds]
        return [each.text for each in translator.translations(seeds, source, language, beams=1)]
    return []
