"""The scores that `evaluate` left in a run's folder. Reading them needs no torch."""

from contextlib import suppress

from pydantic import BaseModel

from couple.evaluation.faithfulness import Kept
from couple.runs.artifact import Artifact
from langbins.errors import InputError

EVALUATIONS = "evaluations"
SCORES = ".scores.json"


class Recorded(BaseModel, frozen=True):
    """One direction's scores on one test set. `intervals` and `signatures` hold "bleu" and "chrf++"."""

    corpus: str
    direction: str
    route: str
    status: str
    rows: int
    beams: int
    bleu: float
    chrf: float
    intervals: dict[str, float]
    signatures: dict[str, str]
    checkpoint: str
    weights: str
    # Scores that an earlier release recorded lack these.
    names: Kept | None = None
    numbers: Kept | None = None
    loops: int | None = None
    copy_chrf: float | None = None


def recorded_scores(artifact: Artifact) -> list[Recorded]:
    """Returns the scores of a checkpoint, or of the weights that a run translates with."""
    try:
        files = sorted((artifact.required_run().path / EVALUATIONS).glob(f"*{SCORES}"))
        weights = files and artifact.weights_key
    except (InputError, OSError):
        return []
    found = []
    for file in files:
        with suppress(OSError, ValueError):
            found.append(Recorded.model_validate_json(file.read_bytes()))
    current = (scores for scores in found if scores.weights == weights)
    return sorted(current, key=lambda scores: (scores.corpus, scores.beams, scores.direction, scores.route))
