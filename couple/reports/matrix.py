"""Lays scores out by source and target language, and beside the counts of names, numbers and loops."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from couple.audit.findings import Table
from couple.evaluation.faithfulness import share
from couple.evaluation.recorded import Recorded
from couple.runs.metrics import Event


@dataclass(frozen=True)
class Cell:
    """One direction's score."""

    score: float
    untrained: bool
    # What hovering shows.
    detail: str


@dataclass(frozen=True)
class Matrix:
    """A table of scores by source and target language."""

    title: str
    about: str
    targets: list[str]
    # By source: a cell for each target, or None where that direction has no score.
    rows: dict[str, list[Cell | None]]
    has_untrained: bool


def validated(best: Event | None, untrained: Collection[str]) -> list[Matrix]:
    if not best:
        return []
    cells = {}
    for direction, own in best["directions"].items():
        loss = "" if own["loss"] is None else f", loss {own['loss']:.2f}"
        note = ", zero-shot" if own.get("zero_shot") else f" on {own['route']}" if "route" in own else ""
        detail = f"{direction}{note}: {own['rows']:,} rows{loss}"
        cells[direction] = Cell(own["chrf++"], direction in untrained, detail)
    return [_matrix("Validation chrF++", f"data.valid\nstep {best['step']:,}, the best; greedy", cells)]


def tested(scores: Iterable[Recorded]) -> list[Matrix]:
    """chrF++ and BLEU for each test set and beam width. A direction's second route starts another matrix."""
    groups: dict[tuple[str, int, int], list[Recorded]] = {}
    seen: Counter[tuple[str, int, str]] = Counter()
    for own in scores:
        groups.setdefault((own.corpus, own.beams, seen[own.corpus, own.beams, own.direction]), []).append(own)
        seen[own.corpus, own.beams, own.direction] += 1
    matrices = []
    for (corpus, beams, other), group in groups.items():
        about = f"{corpus}\n{group[0].checkpoint}; {f'{beams} beams' if beams > 1 else 'greedy'}"
        for title, key in (("Test chrF++", "chrf++"), ("Test BLEU", "bleu")):
            cells = {own.direction: _cell(own, key) for own in group}
            matrices.append(_matrix(title + (", on another route" if other else ""), about, cells))
    return matrices


def side_by_side(best: Event | None, scores: Iterable[Recorded]) -> list[Table]:
    """A table for the best validation and for each test set. Older records lack these counts."""
    results: dict[str, Event] = best["directions"] if best else {}
    records = [("Validation", direction, own) for direction, own in results.items()]
    for each in scores:
        title = f"{each.corpus}, {f'{each.beams} beams' if each.beams > 1 else 'greedy'}"
        records.append(
            (title, each.direction, each.model_dump() | {"chrf++": each.chrf, "copy_chrf++": each.copy_chrf})
        )
    tables: dict[str, list[tuple[object, ...]]] = {}
    for title, direction, own in records:
        if own.get("loops") is not None:
            chrf = (f"{own[key]:.1f}" for key in ("chrf++", "copy_chrf++"))
            loops = f"{own['loops']:,}\xa0of\xa0{own['rows']:,}"
            tables.setdefault(title, []).append(
                (direction, *chrf, share(own["names"]), share(own["numbers"]), loops)
            )
    header = ("direction", "chrF++", "copying the input", "names kept", "numbers kept", "lines that loop")
    return [Table(title, header, rows) for title, rows in tables.items()]


def _cell(own: Recorded, key: str) -> Cell:
    score = own.bleu if key == "bleu" else own.chrf
    detail = (
        f"{own.direction} on {own.route}, {own.status}: {score:.1f} ± {own.intervals[key]:.1f} "
        f"on {own.rows:,} rows\n{own.signatures[key]}"
    )
    return Cell(score, own.status != "trained", detail)


def _matrix(title: str, about: str, cells: Mapping[str, Cell]) -> Matrix:
    sources, targets = (sorted({direction.split(":")[side] for direction in cells}) for side in (0, 1))
    rows = {source: [cells.get(f"{source}:{target}") for target in targets] for source in sources}
    return Matrix(title, about, targets, rows, any(cell.untrained for cell in cells.values()))
