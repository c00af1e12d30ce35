"""The description of a system and its models that a checkpoint stores as system.json."""

from collections.abc import Iterable
from typing import Any, Literal

from pydantic import BaseModel, Field

from couple.families.control import ControlTokens
from couple.pretrained.source import Source
from couple.vocab import Recipe

Side = Literal["outward", "inward"]
SIDES: tuple[Side, ...] = ("outward", "inward")


class ModelConfig(BaseModel, extra="forbid", frozen=True, validate_by_name=True, serialize_by_alias=True):
    """All that it takes to build one model, but for its trained tensors. Aliases are the stored names."""

    # Exactly one of: a pretrained model, the config of a new one, the name of a derived one's body.
    source: Source | None = None
    architecture: dict[str, Any] | None = Field(
        default=None, validation_alias="config", serialization_alias="config"
    )
    body: str | None = None

    # Applied in order to the source's or the body's tokenizer.
    vocabulary: tuple[Recipe, ...] = ()
    tags: dict[str, str] = {}
    # The languages that an extended vocabulary gave to a pretrained model.
    added_languages: tuple[str, ...] = ()
    control: ControlTokens = Field(validation_alias="signals", serialization_alias="signals")
    lora_rank: int | None = None
    # Whether a derived model reads the body's languages through adapters of its own.
    adapts_encoder: bool = False
    # None for no bridges, 0 for affine ones.
    bridge_layers: int | None = None
    # Those that an earlier run trained.
    trained_bridges: tuple[Side, ...] = ()

    @property
    def kind(self) -> Literal["new", "derived", "pretrained"]:
        return "pretrained" if self.source else "derived" if self.body else "new"

    @property
    def has_own_vocabulary(self) -> bool:
        return self.source is None

    @property
    def fresh_bridges(self) -> list[Side]:
        present = () if self.bridge_layers is None else SIDES
        present = present[:1] if self.control.encoder_only else present
        present = present[1:] if self.control.decoder_only else present
        return [side for side in present if side not in self.trained_bridges]

    def must_learn(self, language: str) -> bool:
        """Whether the model has this language only once it was trained on it."""
        return self.has_own_vocabulary or language in self.added_languages


class TrainingHistory(BaseModel, extra="forbid"):
    """What training has shown a model. It decides which routes are available, and joins later runs."""

    # "read et", "write et", "ask for et", "outward" and "inward", once a gradient has come that way.
    skills: list[str] = []
    # By written language: how many target tokens a source token gave. It widens the length cap.
    # "into et" holds for this model's encoder with another's decoder.
    stretch: dict[str, float] = {}
    # The languages that it reads with copy labels, and those that it writes with them, each with its script.
    reads_labels: list[str] = []
    writes_labels: dict[str, str] = {}
    # By direction that it learned from few sentences: the stems of the capitalised words that are no names.
    translated_stems: dict[str, list[str]] = {}

    def add_stems(self, direction: str, stems: Iterable[str]) -> None:
        self.translated_stems[direction] = sorted({*self.translated_stems.get(direction, ()), *stems})


class Manifest(BaseModel, extra="forbid"):
    """A coupled system without its tensors. The first model is the anchor."""

    models: dict[str, ModelConfig]
    experience: dict[str, TrainingHistory] = {}
    # Direction to the routes that were trained on it.
    trained: dict[str, list[str]] = {}

    def history(self, name: str) -> TrainingHistory:
        """A model's training history, which is empty if it has never trained."""
        return self.experience.get(name, TrainingHistory())

    def skills(self, name: str) -> list[str]:
        return self.history(name).skills

    def learned(self, name: str) -> ControlTokens:
        """A model's control tokens, for only the languages that it has learned to read or write."""
        model, skills = self.models[name], self.skills(name)
        update = {
            f"{verb}s": {
                language: ids
                for language, ids in getattr(model.control, f"{verb}s").items()
                if not model.must_learn(language) or f"{verb} {language}" in skills
            }
            for verb in ("read", "write")
        }
        return model.control.model_copy(update=update)
