"""Prints an evaluation as tables."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from couple.console import console, printable, show_table
from couple.evaluation.faithfulness import share
from langbins.languages import english_name

_METRICS = {"bleu": "BLEU", "chrf++": "chrF++"}
_COUNTS = ("names", "numbers", "loops")
_FEW_ROWS = 30


def show_evaluation(report: Mapping[str, Any]) -> None:
    """Prints what `evaluate` returns, on standard output."""
    results = report["directions"]
    rows = [
        (
            direction,
            result["status"],
            *(f"{result[metric]:.1f} ± {result['intervals'][metric]:.1f}" for metric in _METRICS),
            *_counts(result),
        )
        for direction, result in results.items()
    ]
    beams = "greedy" if report["beams"] == 1 else f"{report['beams']} beams"
    sizes = [result["rows"] for result in results.values()]
    size = f"{min(sizes):,}" + (f" to {max(sizes):,}" if len(set(sizes)) > 1 else "")
    header = ["direction", "status", *_METRICS.values(), *_COUNTS]
    show_table(f"{report['run']}, {size} rows, {beams}", header, rows, results=True)
    header = ["direction", "copy input", "copies", "wrong lang"]
    show_table("Copying and the wrong language", header, _diagnoses(results), results=True)
    notes = [
        "±: the 95% confidence interval. Copy input: BLEU/chrF++ without translating.",
        "Names, numbers: the share kept of those in both the source and the reference.",
    ]
    if compared := list(_comparisons(report)):
        header = ["", *(cell for name in _METRICS.values() for cell in (name, "gain", "p")), *_COUNTS]
        show_table("Against others, with this run's gain over each", header, compared, results=True)
        notes.append("p: by paired bootstrap. Below 0.05, the gain or loss is unlikely to be chance.")
    if len(languages := list(_languages(results))) > 2:
        header = ["language", "rows", "chrF++ into it", "chrF++ out of it"]
        show_table("By language: the mean of its directions", header, languages, results=True)
    for key, name in (("varieties", "variety"), ("by", report.get("by"))):
        if groups := list(_groups(report, key)):
            header = ["direction", name or key, "rows", *_METRICS.values(), *_COUNTS]
            show_table(f"By {name}", header, groups, results=True)
    verdicts = {
        direction: verdict
        for direction, result in results.items()
        for verdict in below_copying(direction, result["chrf++"], result["copy_baseline"]["chrf++"])
    }
    if len(verdicts) > 1:
        notes.append(
            f"{', '.join(verdicts)} are not usable yet: their chrF++ is below what copying the input gets. "
            "Train longer, or on more data."
        )
    else:
        notes += verdicts.values()
    if min(sizes) < _FEW_ROWS:
        notes.append(
            f"On fewer than {_FEW_ROWS} rows, resampling makes a score look more certain than it is."
        )
    notes += _signature_lines(report["signatures"])
    if file := next(iter(results.values()))["translations"]:
        notes.append(f"The translations are kept in {Path(file).parent}")
    for note in notes:
        console(results=True).print(printable(note), soft_wrap=True)


def below_copying(name: str, chrf: float, copy_chrf: float) -> list[str]:
    """Returns a verdict if the score is below that of the untranslated input, and else none."""
    verdict = (
        f"{name} is not usable yet: its chrF++ of {chrf:.1f} is below the {copy_chrf:.1f} that "
        "copying the input gets. Train it longer, or on more data."
    )
    return [verdict] if chrf < copy_chrf else []


def _counts(result: Mapping[str, Any], *, with_total: bool = True) -> list[object]:
    return [*(share(result[kind], with_total=with_total) for kind in ("names", "numbers")), result["loops"]]


def _diagnoses(results: Mapping[str, Any]) -> Iterator[list[object]]:
    for direction, result in results.items():
        yield [
            direction,
            "/".join(f"{result['copy_baseline'][metric]:.1f}" for metric in _METRICS),
            *("-" if result[key] is None else f"{result[key]:.1%}" for key in ("copies", "wrong_language")),
        ]


def _baselines(report: Mapping[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the figures of the other runs and of the pivot, by the label of their row."""
    pivot = {f"via {report['pivot']}": result["pivot"]} if "pivot" in result else {}
    return {f"  {name}": other for name, other in (result.get("others", {}) | pivot).items()}


def _comparisons(report: Mapping[str, Any]) -> Iterator[list[object]]:
    for direction, result in report["directions"].items():
        if others := _baselines(report, result):
            own = (cell for metric in _METRICS for cell in (f"{result[metric]:.1f}", "", ""))
            yield [direction, *own, *_counts(result, with_total=False)]
        for label, other in others.items():
            row: list[object] = [label]
            for metric in _METRICS:
                gain, p = result[metric] - other[metric], other["p_values"][metric]
                row += [f"{other[metric]:.1f}", f"{gain:+.1f}", f"{p:.3f}"]
            yield [*row, *_counts(other, with_total=False)]


def _languages(results: Mapping[str, Any]) -> Iterator[list[object]]:
    """A language's rows are those of its largest direction, since a multi-way corpus repeats them in all."""
    sides: dict[str, tuple[list[Any], list[Any]]] = {}
    for direction, result in results.items():
        for side, code in enumerate(direction.split(":")):
            sides.setdefault(code, ([], []))[side].append(result)
    for code, (out_of, into) in sides.items():
        means = (f"{fmean(each['chrf++'] for each in own):.1f}" if own else "-" for own in (into, out_of))
        yield [f"{english_name(code)} ({code})", max(each["rows"] for each in (*into, *out_of)), *means]


def _groups(report: Mapping[str, Any], key: str) -> Iterator[list[object]]:
    def cells(part: Mapping[str, Any]) -> list[object]:
        return [part["rows"], *(f"{part[metric]:.1f}" for metric in _METRICS), *_counts(part)]

    for direction, result in report["directions"].items():
        for value, part in result.get(key, {}).items():
            yield [direction, value or "(empty)", *cells(part)]
            for label, other in _baselines(report, result).items():
                yield [label, "", *cells(other[key][value])]


def _signature_lines(signatures: Mapping[str, str]) -> list[str]:
    named = (key.partition(" ") for key in signatures)
    labels = (f"{_METRICS[metric]}{space}{direction}" for metric, space, direction in named)
    return [f"{label}: {signature}" for label, signature in zip(labels, signatures.values(), strict=True)]
