"""All that it takes to build a model again, as a checkpoint stores it."""

from typing import Any

from pydantic import BaseModel

from couple.models.signals import Signals
from couple.models.vocabulary import Recipe


class Source(BaseModel, frozen=True):
    """A pretrained model, by reference. The hash covers its tensors and pieces, wherever they lie."""

    name: str
    revision: str | None = None
    hash: str | None = None


class Blueprint(BaseModel, frozen=True):
    # Exactly one of: a pretrained model, the config of a new one, the name of a derived one's body.
    source: Source | None = None
    config: dict[str, Any] | None = None
    body: str | None = None

    # Applied in order to the source's or the body's tokenizer.
    vocabulary: tuple[Recipe, ...] = ()
    tags: dict[str, str] = {}
    signals: Signals
    lora_rank: int | None = None
    # None for no bridges, 0 for affine ones.
    bridge_layers: int | None = None
    inherited_bridges: bool = False

    @property
    def has_own_vocabulary(self) -> bool:
        return self.source is None


class Experience(BaseModel):
    """What training has shown a model. It decides which routes are available, and joins later runs."""

    # "read et", "write et", "ask for et", "outward" and "inward", once a gradient has come that way.
    skills: list[str] = []
    # By written language: how many target tokens a source token gave. It widens the length cap.
    stretch: dict[str, float] = {}


class Manifest(BaseModel):
    """A coupled system without its tensors. The first model is the anchor."""

    models: dict[str, Blueprint]
    experience: dict[str, Experience] = {}
    # Direction to the routes that were trained on it.
    trained: dict[str, list[str]] = {}
