"""The tasks, and the recipe that each trainer was tuned to."""

from dataclasses import dataclass
from typing import Any, Literal

from benchmarks.czech import ANCHOR, PAIRS


@dataclass(frozen=True)
class Recipe:
    """`settings` are `--set` keys for couple, and those of its script for a peer."""

    name: str
    # "earlier" is couple from another checkout.
    trainer: Literal["couple", "earlier", "seq2seq", "eole"]
    settings: dict[str, Any]
    # For couple: the step at which the run is stopped, short of its own length.
    stop_after: int | None = None


@dataclass(frozen=True)
class Task:
    """English into `language`, from the first `pairs` of a corpus. The first recipe is couple's."""

    language: str
    pairs: int
    anchor: str | None
    score: float
    recipes: tuple[Recipe, ...]
    metric: Literal["BLEU", "chrF++"] = "BLEU"
    # The name of the corpus's validation files.
    valid: str = "val"


# All three get the shape that took couple least time.
_SHAPE = {"width": 128, "encoder_layers": 3, "decoder_layers": 2, "heads": 4, "ffn": 512, "vocab_size": 5000}
_COUPLE_NEW = {"models.anchor.new": _SHAPE, "models.anchor.dropout": 0, "training.steps": 1300}
_COUPLE_NEW |= {"training.optimizer": "muon", "training.lr": 0.006, "training.weight_decay": 0.1}
_PEER_NEW = _SHAPE | {"epochs": 7, "lr": 0.0022, "warmup": 0.1, "tokens": 1024, "label_smoothing": 0.1}
_PEER_NEW |= {"dropout": 0.05, "init_std": 0.06}

_COUPLE_ADDED = {"training.tokens_per_step": 256, "models.czech.dropout": 0}
_PEER_ADDED = {"vocab_size": 1500, "warmup": 0.1, "tokens": 256, "label_smoothing": 0.1, "dropout": 0}
_PEER_LORA = _PEER_ADDED | {"lr": 0.001, "rows_lr": 0.5, "rank": 32}

TASKS = {
    "german": Task(
        "de",
        29_000,
        None,
        35,
        (
            Recipe("couple", "couple", _COUPLE_NEW),
            Recipe("eole", "eole", _PEER_NEW),
            Recipe("seq2seq", "seq2seq", _PEER_NEW),
        ),
    ),
    "czech": Task(
        "cs",
        PAIRS,
        ANCHOR,
        18,
        (
            Recipe("couple", "couple", _COUPLE_ADDED | {"training.steps": 260, "training.valid_steps": 260}),
            Recipe(
                "seq2seq-full", "seq2seq", _PEER_ADDED | {"epochs": 2, "lr": 0.02, "optimizer": "adafactor"}
            ),
            Recipe("seq2seq-peft", "seq2seq", _PEER_LORA | {"epochs": 3}),
            Recipe("earlier", "earlier", _COUPLE_ADDED | {"training.epochs": 4}),
        ),
    ),
    "tswana": Task(
        "tsn",
        2100,
        ANCHOR,
        31,
        (
            Recipe("couple", "couple", {}, stop_after=80),
            Recipe("seq2seq-peft", "seq2seq", _PEER_LORA | {"epochs": 8, "unrepeated": 3}),
        ),
        metric="chrF++",
        valid="dev",
    ),
}
