"""The scores that a model card states, which are those of the exported weights."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from couple.evaluation.faithfulness import Kept
from couple.evaluation.recorded import recorded_scores
from couple.evaluation.scores import score
from couple.evaluation.tables import below_copying
from couple.models.routing import Router
from couple.runs.artifact import Artifact
from couple.runs.state import Averaged, SavedState
from langbins.directions import Direction
from langbins.errors import InputError


@dataclass(frozen=True)
class Score:
    """One row of a model card's table of scores."""

    direction: str
    route: str
    corpus: str
    rows: int
    beams: int
    bleu: float | None
    chrf: float
    signatures: dict[str, str]
    is_validation: bool
    # Records of earlier releases lack these.
    names: Kept | None
    numbers: Kept | None
    loops: int | None
    # True if the direction takes another route by default, as one that trained a reader's bridge does.
    is_aside: bool = False

    @property
    def label(self) -> str:
        return _label(self.direction, self.route if self.is_aside else None)


def scores_of(artifact: Artifact, router: Router) -> list[Score]:
    """Returns what `couple evaluate` recorded and, for other directions, the checkpoint's validation."""
    valid = _validation_names(artifact)
    evaluated = [
        Score(
            *(s.direction, s.route, s.corpus, s.rows, s.beams, s.bleu, s.chrf, s.signatures),
            not valid.isdisjoint(re.split(r", | \+ ", s.corpus)),
            *(s.names, s.numbers, s.loops),
        )
        for s in recorded_scores(artifact)
    ]
    tested = {(one.direction, one.route) for one in evaluated}
    others = [one for one in _validated(artifact, router) if (one.direction, one.route) not in tested]
    aside = _routes_aside(artifact)
    return [replace(one, is_aside=aside.get(one.direction) == one.route) for one in evaluated + others]


def verdicts_of(artifact: Artifact) -> dict[str, str]:
    """Returns "not usable yet" for each direction that scored below copying its input."""
    aside = _routes_aside(artifact)
    scores = [
        (one.direction, one.route if aside.get(one.direction) == one.route else None, one.chrf, one.copy_chrf)
        for one in recorded_scores(artifact)
    ]
    tested = {direction for direction, *_ in scores}
    for direction, result in _validation(artifact).get("directions", {}).items():
        if direction not in tested and not Direction(*direction.split(":")).denoising:
            scores.append((direction, aside.get(direction), result["chrf++"], result.get("copy_chrf++")))
    return {
        direction: verdict
        for direction, route, chrf, copied in scores
        for verdict in below_copying(_label(direction, route), chrf, copied or 0)
    }


def _label(direction: str, route: str | None) -> str:
    return f"{direction} on {route}" if route else direction


def _routes_aside(artifact: Artifact) -> dict[str, str]:
    """Returns the directions that were validated on another route than their usual one, with that route."""
    results = _validation(artifact).get("directions", {})
    return {direction: result["route"] for direction, result in results.items() if "route" in result}


def _validation_names(artifact: Artifact) -> set[str]:
    """Returns the names of the files that chose the checkpoint. `add-language` records scores on them."""
    try:
        corpora = artifact.required_run().spec().data.valid
    except InputError:
        return set()
    paths = (path for corpus in corpora for path in (corpus.path, *(corpus.files or {}).values()))
    return {Path(path).name for path in paths if path}


def _validation(artifact: Artifact) -> dict[str, Any]:
    """Returns the weights' validation. An average holds its own; a checkpoint's is in the run's metrics."""
    try:
        if averaged := Averaged.read(artifact.folder):
            return averaged.validation
        events, step = artifact.required_run().metrics.read(), SavedState.read(artifact.folder).progress.step
    except (InputError, OSError):  # A pack, or a checkpoint away from its run.
        return {}
    return next((one for one in reversed(events) if (one["event"], one["step"]) == ("validation", step)), {})


def _validated(artifact: Artifact, router: Router) -> list[Score]:
    signatures = {"chrf++": score(["a"], ["a"], "en").signatures["chrf++"]}
    scores = []
    for text, result in _validation(artifact).get("directions", {}).items():
        route = result.get("route") or str(router.route_for(Direction(*text.split(":"))))
        rows, chrf = result["rows"], result["chrf++"]
        counts = map(result.get, ("names", "numbers", "loops"))
        scores.append(Score(text, route, "validation", rows, 1, None, chrf, signatures, True, *counts))
    return scores
