"""Fills the page's template from a run's folder."""

from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from pydantic import BaseModel

from couple.audit.findings import Audit, Table
from couple.audit.outline import OUTLINE, Outline
from couple.console import cells_of, is_numeric, printable, warn
from couple.evaluation.recorded import recorded_scores
from couple.reports.chart import Chart, chart
from couple.reports.history import History
from couple.reports.matrix import side_by_side, tested, validated
from couple.reports.standing import is_at_work, standing
from couple.runs import checkpoint
from couple.runs.artifact import Artifact
from couple.runs.run import Run

Facts = TypeVar("Facts", bound=BaseModel)
NAME = "report.html"
# With more directions than this, each target language gets a chart of its own.
_DIRECTIONS_A_CHART = 10


def write(
    run: Run, history: History | None = None, *, training: bool = False, path: Path | None = None
) -> Path:
    """Without a `history`, the run's metrics are read. `training` says that the run is still at work."""
    path, training = path or run.path / NAME, training or (history is None and is_at_work(run))
    checkpoint.replace_text(path, _render(run, history or History(run.metrics.read()), training))
    return path


def refresh(run: Run, history: History | None = None, *, training: bool = False) -> bool:
    """Writes the page on the side of other work, which a failure here must not end. Says whether it could."""
    try:
        write(run, history, training=training)
    except Exception as error:
        warn(f"The report was not refreshed, and `couple report {run.path}` tries again. {error}")
        return False
    return True


def _render(run: Run, history: History, training: bool) -> str:
    spec, outline, audit = run.spec(), _read(Outline, run.path / OUTLINE), _read(Audit, run.audit)
    step = max([history.step, *run.steps()])
    steps = max(step, history.new_length or (outline.steps if outline else 0))
    # Matching test scores to a checkpoint reads all its weights, and training is about to replace it.
    evaluated = [] if training else recorded_scores(Artifact.named(run.path))
    results = history.best["directions"] if history.best else {}
    untrained = outline.untrained if outline else []
    now = standing(run, history, steps, untrained, training)
    return _template().render(
        name=run.path.resolve().name,
        standing=now,
        validates=bool(spec.data.valid),
        written=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M %Z"),
        step=step,
        steps=steps,
        duration=timedelta(seconds=round(now.seconds)),
        history=history,
        outline=outline,
        charts=_charts(history, step),
        by_target=_charts_by_target(history, step),
        matrices=[*validated(history.best, untrained), *tested(evaluated)],
        score_tables=side_by_side(history.best, evaluated),
        samples=_by_target(results),
        audit=audit,
        tables=[*_bins(audit), *audit.tables()] if audit else [],
        spec=checkpoint.as_text(spec.as_json()),
    )


def _read(kind: type[Facts], path: Path) -> Facts | None:
    """The rest of the page is worth having without it."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None


def _bins(audit: Audit) -> list[Table]:
    staged = any(bin_.stages != audit.bins[0].stages for bin_ in audit.bins)
    rows = [
        (bin_.direction, bin_.route, bin_.rows, bin_.tokens, f"{bin_.share:.1%}")
        + (", ".join(map(str, bin_.stages)),) * staged
        for bin_ in audit.bins
    ]
    return [Table("Bins", ("direction", "route", "rows", "tokens", "share") + ("stages",) * staged, rows)]


def _charts(history: History, steps: int) -> list[Chart]:
    curves, group = history.curves, history.group
    best = history.best["step"] if history.best else None
    charts = [
        chart(
            "Training loss by route", group("route_loss"), steps, ".2f", overall=("all", curves["train/loss"])
        ),
        chart(
            "Validation chrF++ by direction",
            group("valid_chrf"),
            steps,
            ".1f",
            overall=("mean of trained", curves["valid/chrf"]),
            mark=best,
        ),
        chart("Validation loss by direction", group("valid_loss"), steps, ".2f", mark=best),
        chart("Gradient magnitude by model", group("grad_magnitude"), steps, ".1e", logarithmic=True),
        chart("Learning rate", {"last": curves["train/lr"]}, steps, ".2e"),
        chart("Speed, in target tokens a second", {"last": curves["train/tokens_per_second"]}, steps, ",.0f"),
    ]
    return [each for each in charts if each]


def _charts_by_target(history: History, steps: int) -> list[Chart]:
    curves = history.group("valid_chrf")
    if len(curves) <= _DIRECTIONS_A_CHART or len(targets := _by_target(curves)) == 1:
        return []
    charts = (chart(f"Into {target}", own, steps, ".1f", budget=800) for target, own in targets.items())
    return [each for each in charts if each]


def _by_target(directions: dict[str, Any]) -> dict[str, dict[str, Any]]:
    targets: dict[str, dict[str, Any]] = {}
    for direction in sorted(directions, key=lambda direction: direction.split(":")[::-1]):
        targets.setdefault(direction.partition(":")[2], {})[direction] = directions[direction]
    return targets


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("couple.reports", "."),
        autoescape=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"count": _count, "cells": cells_of, "is_numeric": is_numeric}
    return environment.get_template("page.html")


def _count(number: float) -> str:
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}"
    return f"{number:.0f}"
