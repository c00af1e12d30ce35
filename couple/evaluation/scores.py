"""BLEU and chrF++ as the `sacrebleu` command computes them, on text in one normal form (NFC)."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric
from sacrebleu.significance import PairedTest, estimate_ci

from langbins.errors import InputError

# Mandarin, Cantonese and Literary Chinese have codes of their own beside "zh".
_CHINESE = {"zh", "cmn", "yue", "lzh"}
_RESAMPLES = 1000
_SEED = 12345


@dataclass(frozen=True)
class Scores:
    """BLEU and chrF++, from 0 to 100, and sacreBLEU's signatures under "bleu" and "chrf++"."""

    bleu: float
    chrf: float
    signatures: dict[str, str]


def score(hypotheses: Sequence[str], references: Sequence[str], language: str) -> Scores:
    """Scores translations into `language`, a canonical BCP 47 code."""
    hypotheses, references = _aligned(hypotheses, references)
    metrics = _metrics(language)
    values = {name: metric.corpus_score(hypotheses, [references]).score for name, metric in metrics.items()}
    signatures = {name: str(metric.get_signature()) for name, metric in metrics.items()}
    return Scores(values["bleu"], values["chrf++"], signatures)


def chrf(hypotheses: Sequence[str], references: Sequence[str]) -> float:
    """Computes chrF++ alone, which needs no tokenizer."""
    hypotheses, references = _aligned(hypotheses, references)
    return CHRF(word_order=2).corpus_score(hypotheses, [references]).score


def require_tokenizer(language: str) -> None:
    """Raises now if BLEU in `language` needs a package that is not installed."""
    _bleu(language)


def intervals(hypotheses: Sequence[str], references: Sequence[str], language: str) -> dict[str, float]:
    """Returns half the width of each score's 95% confidence interval, by bootstrap resampling."""
    hypotheses, references = _aligned(hypotheses, references)
    # These are the command's resamples, drawn one at a time. Its own loop holds them all in memory, and
    # fails where some score exactly 0.
    found = {}
    for name, metric in _metrics(language).items():
        counts = np.array(metric._extract_corpus_statistics(hypotheses, [references]))
        random = np.random.default_rng(_SEED)
        sums = (counts[random.choice(len(counts), len(counts))].sum(0) for _ in range(_RESAMPLES))
        scores = [metric._compute_score_from_stats(total.tolist()).score for total in sums]
        found[name] = float(estimate_ci(np.array(scores))[1])
    return found


def paired(
    hypotheses: Sequence[str], baseline: Sequence[str], references: Sequence[str], language: str
) -> dict[str, float]:
    """Returns each score's p-value for the difference from `baseline`, by paired bootstrap."""
    hypotheses, references = _aligned(hypotheses, references)
    baseline, _ = _aligned(baseline, references)
    metrics = _metrics(language)
    systems: list[tuple[str, Sequence[str]]] = [("baseline", baseline), ("system", hypotheses)]
    test = PairedTest(systems, metrics, [references], test_type="bs", n_samples=_RESAMPLES)
    columns: Any = test()[1]
    del columns["System"]
    # sacreBLEU counts the resamples that differ by strictly more, so it calls equal scores significant.
    return {
        name: 1.0 if new.score == old.score else float(new.p_value)
        for name, (old, new) in zip(metrics, columns.values(), strict=True)
    }


def _metrics(language: str) -> dict[str, Metric]:
    return {"bleu": _bleu(language), "chrf++": CHRF(word_order=2)}


def _bleu(language: str) -> BLEU:
    base, *subtags = language.split("-")
    if "Latn" in subtags:  # Romanised text has spaces between its words.
        base = ""
    try:
        # force: no advice about tokenised text, which names an option that couple does not have.
        return BLEU(trg_lang="zh" if base in _CHINESE else base, force=True)
    except RuntimeError as error:
        raise InputError(
            f"BLEU for {language} needs a word segmenter that is not installed. "
            f"Install it with: pip install 'sacrebleu[{base}]'"
        ) from error


def _aligned(hypotheses: Sequence[str], references: Sequence[str]) -> tuple[list[str], list[str]]:
    if len(hypotheses) != len(references):
        raise InputError(
            f"There are {len(hypotheses)} translations and {len(references)} references. "
            "Give one reference line for each input line."
        )
    if not references:
        raise InputError("There is nothing to score. Give at least one line and its reference.")
    return _normal(hypotheses), _normal(references)


def _normal(lines: Sequence[str]) -> list[str]:
    return [unicodedata.normalize("NFC", line).rstrip() for line in lines]
