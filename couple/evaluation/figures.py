"""Computes the figures of one direction's translations, under the keys that `--json` prints."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from couple.evaluation.cache import Translations
from couple.evaluation.diagnosis import copy_share, wrong_language_share
from couple.evaluation.faithfulness import faithfulness
from couple.evaluation.references import References
from couple.evaluation.scores import intervals, paired, score
from langbins.languages import best_match
from langbins.table import Table

_SAMPLE_ROWS = 2000


@dataclass(frozen=True)
class Case:
    """One direction's translations, with their references and baselines."""

    references: References
    route: str
    status: str
    outputs: Translations
    # By the name of the other run or model.
    others: dict[str, Translations]
    pivot: Translations | None


def language_samples(tables: Sequence[Table]) -> dict[str, list[str]]:
    """Collects text of each language, to train the language identifier on."""
    samples: dict[str, list[str]] = {}
    for table in tables:
        for language, column in table.columns.items():
            samples.setdefault(language, []).extend(islice(filter(None, column), _SAMPLE_ROWS))
    return samples


def figures(case: Case, samples: Mapping[str, list[str]]) -> dict[str, Any]:
    sources, targets, lines = case.references.sources, case.references.targets, case.outputs.lines
    language = case.references.direction.target
    copied = score(sources, targets, language)
    # en-GB is not the wrong language for en-US.
    others = {code: texts for code, texts in samples.items() if code == language or not _akin(code, language)}
    result: dict[str, Any] = {
        **_scored(case.references, lines),
        "intervals": intervals(lines, targets, language),
        "signatures": copied.signatures,
        "route": case.route,
        "status": case.status,
        "rows": len(lines),
        "copy_baseline": {"bleu": copied.bleu, "chrf++": copied.chrf},
        "copies": copy_share(sources, lines, targets),
        "wrong_language": wrong_language_share(lines, language, others),
        "translations": case.outputs.file,
    }

    def compared(other: Translations) -> dict[str, Any]:
        p_values = paired(lines, other.lines, targets, language)
        return _scored(case.references, other.lines) | {"p_values": p_values, "translations": other.file}

    if case.others:
        result["others"] = {name: compared(other) for name, other in case.others.items()}
    if case.pivot:
        result["pivot"] = compared(case.pivot)
    return result


def _scored(references: References, lines: Sequence[str]) -> dict[str, Any]:
    """Scores all rows and, under "by" and "varieties", those of each group and variety."""

    def of(rows: Sequence[int]) -> dict[str, Any]:
        sides = (references.sources, lines, references.targets)
        sources, outputs, targets = ([side[row] for row in rows] for side in sides)
        scores = score(outputs, targets, references.direction.target)
        return {"bleu": scores.bleu, "chrf++": scores.chrf, **faithfulness(sources, outputs, targets)}

    groups = defaultdict(list)
    for row, group in enumerate(references.groups):
        groups[group].append(row)
    parts = {"by": dict(sorted(groups.items())), "varieties": references.by_variety()}
    return of(range(len(lines))) | {
        key: {name: {"rows": len(rows), **of(rows)} for name, rows in own.items()}
        for key, own in parts.items()
        if own
    }


def all_signatures(directions: Mapping[str, dict[str, Any]]) -> dict[str, str]:
    """Returns each metric's commonest signature, and any other under a key such as "bleu en:zh"."""
    signatures = {}
    for metric in ("bleu", "chrf++"):
        own = {direction: result["signatures"][metric] for direction, result in directions.items()}
        signatures[metric] = usual = Counter(own.values()).most_common(1)[0][0]
        signatures |= {f"{metric} {direction}": other for direction, other in own.items() if other != usual}
    return signatures


def _akin(first: str, second: str) -> bool:
    return best_match(first, [second]) is not None
