"""What state.json holds. With the weights and the optimizer, it is all that a resume needs."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from couple.runs import checkpoint
from couple.runs.checkpoint import STATE
from couple.runs.migrations import upgraded_state


@dataclass
class Timetable:
    """The run's length, warm-up and stages, in steps. A longer run keeps its warm-up and borders."""

    steps: int
    warmup: int
    # The last step of each stage but the last.
    borders: list[int]
    # The steps that a rising validation score has added to the spec's. A perfect score takes some away.
    added: int = 0
    ends_when_perfect: bool = True


@dataclass
class TrainState:
    """The counters of a run."""

    step: int = 0
    # Without validation, only a finished run that was made longer has one: the step that it ended with.
    best_step: int | None = None
    best_score: float | None = None
    validations_since_best: int = 0
    # A stop signal came before this step's validation was through, so a resume begins with that.
    validation_due: bool = False
    # Steps in a row whose loss or gradient was not finite.
    failures: int = 0
    # The latest steps that `save_steps` saved. Averaging uses only these, since kills do not move them.
    scheduled: list[int] = field(default_factory=list)
    # Since the last line of metrics.
    tokens: int = 0
    seconds: float = 0.0

    def note_score(self, score: float, in_last_stage: bool) -> bool:
        """Returns True for the best so far. Only the last stage spends patience, so each has its turn."""
        if self.best_score is None or score > self.best_score:
            self.best_step, self.best_score, self.validations_since_best = self.step, score, 0
            return True
        self.validations_since_best += in_last_stage
        return False

    @property
    def is_perfect(self) -> bool:
        """True if the best chrF++ is shown as 100.0."""
        return round(self.best_score or 0, 1) == 100

    def is_finished(self, timetable: Timetable, patience: int | None) -> bool:
        """True if the steps or the patience are used up, and no validation is still to come."""
        has_lost = patience is not None and self.validations_since_best >= patience
        return (has_lost or self.step >= timetable.steps) and not self.validation_due


class SavedState(BaseModel):
    """The state.json of a checkpoint."""

    progress: TrainState
    timetable: Timetable
    loss_scale: dict[str, Any] = {}
    # The number type that the frozen matrices are held in.
    frozen_weights: str = "fp32"
    # The epoch, and the step's index in it.
    position: dict[str, int] = {}
    # What a resume compares: the fingerprints of corpora and bins, and the devices, settings and versions.
    data: dict[str, str] = {}
    environment: dict[str, Any] = {}

    @staticmethod
    def read(folder: Path) -> "SavedState":
        return SavedState.model_validate(upgraded_state(checkpoint.read_json(folder / STATE)))


class Average(BaseModel):
    """An average of checkpoints. If it is `preferred`, it stands in for the last of them."""

    steps: list[int]
    preferred: bool = True
    score: float | None = None


class Averaged(BaseModel):
    """The state.json of an average."""

    average: Average
    validation: dict[str, Any] = {}

    @staticmethod
    def read(folder: Path) -> "Averaged | None":
        """Returns None for a checkpoint."""
        raw = checkpoint.read_json(folder / STATE)
        return Averaged.model_validate(raw) if "average" in raw else None
