"""Every key of a spec. `None` stands for a default that defaults.py takes from the models or the data.

After a change, describe it in docs/spec.md and run scripts/spec_schema.py.
"""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    Tag,
    ValidationInfo,
    field_validator,
    model_validator,
)

from couple.spec.values import (
    PARTS,
    Count,
    Directions,
    ExactDirection,
    Interval,
    Language,
    Languages,
    Length,
    ModelName,
    OneOrMore,
    Part,
    Probability,
    Prompt,
    Rate,
    Section,
    Trained,
    Warmup,
)

FORMAT_VERSION = 2

# Far above any published translation model's, so that only a slip of the finger meets them.
Width = Annotated[Count, Field(le=16_384)]
Layers = Annotated[Count, Field(le=256)]
Heads = Annotated[Count, Field(le=256)]
Ffn = Annotated[Count, Field(le=131_072)]
Pieces = Annotated[Count, Field(le=1_000_000)]
Rank = Annotated[Count, Field(le=4096)]

# Union members are told apart by shape, so that an error speaks of the one that the user meant.
SHAPE_TAGS = ("<plain>", "<object>")
_BY_SHAPE = Discriminator(lambda value: SHAPE_TAGS[isinstance(value, dict | Section)])
_PLAIN, _OBJECT = (Tag(tag) for tag in SHAPE_TAGS)


class RunModel(Section):
    """A model of an earlier run or pack."""

    run: str
    model: str


class New(Section):
    """The sizes of a model that is trained from scratch."""

    architecture: str | None = None
    width: Width | None = None
    encoder_layers: Layers | None = None
    decoder_layers: Layers | None = None
    heads: Heads | None = None
    ffn: Ffn | None = None
    vocab_size: Pieces | None = None


class Derive(Section):
    """A model with its own vocabulary and adapters on another's frozen body."""

    from_: str = Field(alias="from")
    like: Language | None = None
    vocab_size: Pieces | None = None
    adapt_encoder: bool = False


class BridgeLayers(Section):
    """A bridge with Transformer layers."""

    layers: Layers


class ModelSpec(Section):
    """One model: where it comes from, its languages, and what of it trains."""

    from_: Annotated[Annotated[str, _PLAIN] | Annotated[RunModel, _OBJECT], _BY_SHAPE] | None = Field(
        default=None, alias="from"
    )
    revision: str | None = None
    new: New | None = None
    derive: Derive | None = None
    languages: Languages | None = None
    reads: Languages | None = None
    writes: Languages | None = None
    train: Trained | None = None
    lr: Rate | None = None
    relative_lr: bool | None = None
    dropout: Probability | None = None
    lora_rank: Rank = 32
    bridge: Annotated[
        Annotated[Literal["auto", "identity", "linear"], _PLAIN] | Annotated[BridgeLayers, _OBJECT], _BY_SHAPE
    ] = "auto"
    prompt: Prompt | None = None
    vocabulary: Annotated[list[Literal["extend", "trim"]], OneOrMore] = []
    like: Language | None = None

    @model_validator(mode="after")
    def _default_train(self) -> Self:
        """The key still counts as left out, since an encoder-only model has another default."""
        if self.train is None:
            vars(self)["train"] = "none" if isinstance(self.from_, RunModel) else "all"
            self.model_fields_set.discard("train")
        return self

    def parts(self, trained: Trained | None = None) -> set[Part]:
        """The parts that `train`, or a stage's value in its place, names. Fresh bridges come on top."""
        trained = self.train if trained is None else trained
        if isinstance(trained, list):
            return set(trained)
        if trained == "lora":
            new_rows = self.derive or "extend" in self.vocabulary
            return {"adapters", "embeddings"} if new_rows else {"adapters"}
        return set(PARTS) if trained == "all" else set()


class MachineSide(Section):
    """A corpus's `translate`: the side that a model adds to each row."""

    direction: ExactDirection
    with_: str = Field(alias="with")
    beams: Count = 1


class CorpusSpec(Section):
    """One corpus: where it lies, how to read it, and what it trains."""

    path: str | None = None
    files: Annotated[dict[Language, str], Field(min_length=1)] | None = None
    dataset: str | None = None
    subset: str | None = None
    split: str | None = None
    languages: Languages | None = None
    columns: dict[str, Language] | None = None
    encoding: str | None = None
    literal: bool = False
    directions: Directions | None = None
    weight: Rate = 1.0
    limit: Count | None = None
    dictionary: bool = False
    corrections: bool = False
    translate: MachineSide | None = None
    license: str | None = None
    credit: str | None = None


def _as_corpus(value: Any) -> Any:
    return {"path": value} if isinstance(value, str) else value


Corpora = Annotated[
    list[Annotated[CorpusSpec, BeforeValidator(_as_corpus, json_schema_input_type=str | CorpusSpec)]],
    OneOrMore,
]


class Clean(Section):
    """The rules by which training rows are dropped."""

    normalise: bool = True
    empty: bool = True
    duplicates: bool = True
    overlap: bool | Literal["rows"] = True
    max_ratio: Annotated[float, Field(ge=1)] | None = 4.0
    max_characters: Count | None = 4000
    max_lost: Annotated[float, Field(ge=0, le=1)] | None = 0.01
    marked: bool = True
    mends: str | None = None

    @field_validator("overlap", mode="before")
    @classmethod
    def _known(cls, value: Any) -> Any:
        if not isinstance(value, bool) and value != "rows":
            raise ValueError('It must be true, false or "rows".')
        return value

    @field_validator(
        "max_ratio", "max_characters", "max_lost", mode="before", json_schema_input_type=bool | float | None
    )
    @classmethod
    def _switched(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, bool):
            return cls.model_fields[info.field_name or ""].default if value else None
        return value


class Data(Section):
    """The corpora, and the directions and routes to train."""

    train: Annotated[Corpora, Field(min_length=1)]
    valid: Corpora = []
    directions: Directions = ["*:*"]
    routes: Annotated[list[str], OneOrMore] = []
    clean: Clean = Field(default_factory=Clean)


class Stage(Section):
    """A span of the run with its own trained parts, rate and directions."""

    share: Length | None = None
    train: dict[str, Trained] = {}
    lr: Rate | None = None
    directions: Directions | None = None


class Training(Section):
    """The run's length, optimizer, sampling, memory and records."""

    epochs: Count | None = None
    steps: Count | None = None
    max_epochs: Count | None = None
    patience: Count | None = None
    stages: Annotated[list[Stage], OneOrMore] = []
    average: Count = 1

    optimizer: Literal["adamw", "muon"] = "adamw"
    lr: Rate | None = None
    schedule: Literal["linear", "cosine", "inverse_sqrt", "constant"] = "linear"
    warmup: Warmup = 0.1
    weight_decay: Annotated[float, Field(ge=0)] = 0.01
    betas: Annotated[list[Probability], Field(min_length=2, max_length=2)] = [0.9, 0.98]
    eps: Rate = 1e-8
    clip_norm: Annotated[float, Field(ge=0)] | None = 1.0
    ngram_rate: Annotated[float, Field(ge=0)] = 0.5
    label_smoothing: Probability = 0.1
    sampled_softmax: bool | None = None

    tokens_per_step: Count | None = None
    sentences_per_step: Count | None = None
    routes_per_step: Count = 2
    max_tokens: Count = 512
    temperature: Rate = 1.0
    stand_ins: Probability = 0.05
    copy_labels: bool = True
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 1

    tokens_per_sub_batch: Count | None = None
    sentences_per_sub_batch: Count | None = None
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    gradient_checkpointing: bool = False
    encoder_cache_mb: Annotated[int, Field(ge=0)] = 1000
    compile: bool = False
    sharding: bool = False
    offload: bool = False
    deterministic: bool = False

    log_steps: Count = 10
    valid_steps: Interval = "epoch"
    save_steps: Interval = "epoch"
    save_minutes: Rate | None = 15.0
    valid_rows: Count = 300
    valid_total: Count | None = None
    keep_checkpoints: Count = 2
    trackers: Annotated[list[Literal["tensorboard", "wandb"]], OneOrMore] = []

    def rows_a_direction(self, directions: int) -> int:
        """How many rows of each of so many directions a validation takes."""
        share = max(self.valid_total // max(directions, 1), 1) if self.valid_total else self.valid_rows
        return min(self.valid_rows, share)


EITHER_OR = (("epochs", "steps"), ("tokens_per_sub_batch", "sentences_per_sub_batch"))


class Spec(Section):
    """A spec as the user wrote it. `ResolvedSpec` has the defaults filled in."""

    schema_: str | None = Field(default=None, alias="$schema", exclude=True)
    # Whatever it was read from, a spec is stored in today's format.
    format_version: Annotated[
        int, Field(ge=1, le=FORMAT_VERSION), AfterValidator(lambda _: FORMAT_VERSION)
    ] = FORMAT_VERSION
    models: Annotated[dict[ModelName, ModelSpec], Field(min_length=1)]
    data: Data
    training: Training = Field(default_factory=Training)

    def stages(self) -> list[Stage]:
        return self.training.stages or [Stage()]

    def trains(self, name: str) -> list[Trained]:
        """A model's `train` in each stage."""
        return [stage.train.get(name, self.models[name].train or "none") for stage in self.stages()]

    def as_json(self, *, given_only: bool = False) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True, exclude_unset=given_only, warnings=False)
