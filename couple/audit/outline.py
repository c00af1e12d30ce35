"""What a run trains, for its page. Training writes this down, since it takes the models to know."""

from typing import Literal

from pydantic import BaseModel

from couple.runs.checkpoint import replace_text
from couple.runs.run import Run

OUTLINE = "outline.json"


class ModelOutline(BaseModel):
    """One model in the report's picture of the system."""

    name: str
    origin: str
    reads: list[str]
    writes: list[str]
    decoder_only: bool
    encoder_only: bool = False
    # The model whose frozen body a derived one runs on.
    body: str | None
    # None for no bridges, 0 for affine ones.
    bridge_layers: int | None
    # Parameters by part. A part counts as trained if any stage trains it.
    trained: dict[str, int]
    frozen: dict[str, int]

    def state(self, *parts: str) -> Literal["trained", "partly", "frozen"]:
        """Of the first part, which the others belong to or adapt."""
        if parts[0] in self.trained:
            return "trained"
        return "partly" if self.trained.keys() & parts else "frozen"


class Outline(BaseModel):
    """A run's outline.json: its length and its models."""

    steps: int
    # The first is the anchor.
    models: list[ModelOutline]
    # The validation directions that the run does not train.
    untrained: list[str]

    def write(self, run: Run) -> None:
        replace_text(run.path / OUTLINE, self.model_dump_json(indent=1))
