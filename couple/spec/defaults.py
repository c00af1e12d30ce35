"""Every default that depends on the models, the data or the device. The fixed ones are in schema.py."""

import math
import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from couple.spec.schema import New
from couple.spec.values import Part

Kind = Literal["new", "derived", "pretrained"]
_LAYERS = {"encoder", "decoder", "cross_attention"}

NEW_WIDTH = 256
NEW_DROPOUT = 0.1
_NEW_LAYERS = 3

_NEW_LR = 1.5e-3
# The rates for a new language were chosen on t5-small. A wider body gets less.
_TUNED_WIDTH = 512
_DERIVED_LR = 4e-3
_FINE_TUNING_LR = 1e-4
# Adafactor made these, and its steps are in proportion to a matrix's size, which so varies thirtyfold.
_T5_TYPES = ("t5", "mt5", "umt5")
_T5_FINE_TUNING_LR = 5e-4
_T5_NEW_LANGUAGE_LR = 2e-3
ADDED_PARTS_LR = 1e-3
# Where rates are relative, weights of this RMS train at the model's own rate.
USUAL_WEIGHT_SIZE = 0.1

_MUON_TRAINING = {"optimizer": "muon", "lr": 0.003, "weight_decay": 0.1}
# New models on less text than this, in characters of all languages, are smaller and more regularised.
_LITTLE_TEXT = 1_000_000
_SMALL_SIZES = {"width": 128, "encoder_layers": 2, "decoder_layers": 2}
_SMALL_DROPOUT = 0.3
_SMALL_TRAINING = _MUON_TRAINING | {"lr": 0.006, "weight_decay": 0.3}

# An encoder-only model's bridge starts near its goal. A frozen decoder cannot adapt to noise or to smoothing.
READER_BRIDGE_LAYERS = 1
READER_LR = 5e-4
READER_TRAINING = {"label_smoothing": 0.0}
_READER_LENGTH = (1000, 1, 6)
# It needs few epochs, so each has this many times the usual steps.
READER_STEP_FACTOR = 4

_STEPS_PER_EPOCH = 256
# A round with back-translated text takes at least the steps of so many usual epochs.
_MIXED_EPOCHS = 8
VALID_TOTAL = 4000
_TOKENS_PER_STEP = (512, 32768)
# A GPU spends a small step on launching kernels, so an epoch there takes half the steps, up to this size.
# It is reasoned, not measured.
_CUDA_TOKENS = 2048
# A step with Muon has a fixed cost, so it takes more tokens where the data has this many.
_MUON_TOKENS, _MUON_DATA = 1024, 20_000
# The steps to aim at, and the fewest and most epochs.
_LENGTH = {"pretrained": (750, 4, 20), "new": (3000, 5, 40), "muon": (1200, 5, 40)}
_REGULARISED_LENGTH = (2000, 5, 80)
_MOST_VALIDATIONS = 5
AVERAGED = 3
# A run whose validation still rises by so many chrF++ points may grow to this multiple of its length.
WORTHWHILE_GAIN = 1.0
_MOST_GROWTH = 1.5
CPU_BUDGET = 4096
_CUDA_BUDGET = 16384


@dataclass(frozen=True)
class AddingDefaults:
    """What `add-language` chooses. Lengths are passes over the real pairs, against a default run."""

    run_length: Mapping[str, tuple[int, int, int]]
    # By effort: without back-translation, and in the round that mixes it in.
    length: Mapping[str, float]
    mixed_length: Mapping[str, float]
    way_back_length: float
    # For a round that goes on from the one before. Its rate is a share of that round's.
    going_on_length: float
    going_on_rate: float
    # How much machine-made text is drawn for each real text, where there is more than that.
    made_to_real: float


ADDING = AddingDefaults(
    run_length=_LENGTH,
    length={"quick": 1 / 3, "normal": 1.0, "best": 2.0},
    mixed_length={"normal": 2 / 3, "best": 1.0},
    way_back_length=1 / 2,
    going_on_length=1 / 3,
    going_on_rate=1 / 3,
    made_to_real=2,
)
# The efforts at which a derived model gets adapters on the encoder.
ADAPTING_EFFORTS = ("normal", "best")
# The most of the trained text that dictionaries make up together.
DICTIONARY_SHARE = 0.2
# The share of a multi-way corpus's text for the directions between languages that are added together.
BETWEEN_SHARE = 1 / 3


def scratch_recipe(characters: int) -> tuple[dict[str, Any], dict[str, int], float | None]:
    """The training settings, sizes and dropout for models that are all new, on so much text."""
    if characters >= _LITTLE_TEXT:
        return _MUON_TRAINING, {}, None
    return _SMALL_TRAINING, _SMALL_SIZES, _SMALL_DROPOUT


def new_sizes(new: New, anchor_width: int | None) -> New:
    """The sizes of a new model's network."""
    width = new.width or anchor_width or NEW_WIDTH
    return new.with_values(
        width=width,
        heads=new.heads or next(count for count in range(max(width // 64, 2), 0, -1) if width % count == 0),
        ffn=new.ffn or 4 * width,
        encoder_layers=new.encoder_layers or _NEW_LAYERS,
        decoder_layers=new.decoder_layers or _NEW_LAYERS,
    )


def vocabulary_size(characters: Counter[str], *, derived: bool = False) -> int:
    """A size at which most pieces are seen often enough to be learned.

    A derived model's pieces start from its body's, so they may be rarer.
    """
    pieces = min((10 if derived else 4) * math.sqrt(characters.total()), 32_000)
    return max(round(pieces / 500) * 500, math.ceil(len(characters) / 500 + 0.5) * 500)


def learning_rate(
    kind: Kind, model_type: str, width: int, trained: Collection[Part], *, adds_language: bool
) -> float:
    if kind == "new":
        return float(f"{_NEW_LR * min(math.sqrt(NEW_WIDTH / width), 2):.2g}")
    if kind == "derived":
        return _DERIVED_LR * min(_TUNED_WIDTH / width, 1)
    if _LAYERS.isdisjoint(trained):
        return ADDED_PARTS_LR
    if model_type not in _T5_TYPES:
        return _FINE_TUNING_LR
    return _T5_NEW_LANGUAGE_LR * min(_TUNED_WIDTH / width, 1) if adds_language else _T5_FINE_TUNING_LR


def is_rate_relative(kind: Kind, model_type: str, trained: Collection[Part], *, given: bool) -> bool:
    """A rate that is `given` for a pretrained model comes from some recipe, and means what it does there."""
    if kind != "pretrained":
        return kind == "derived"
    return not given and (_LAYERS.isdisjoint(trained) or model_type in _T5_TYPES)


def tokens_per_step(target_tokens: int, optimizer: str = "adamw", device_type: str = "cpu") -> int:
    """Small corpora get small steps, and so enough of them. The run stores it, so a resume keeps its rows."""
    fewest, most = _TOKENS_PER_STEP
    if optimizer == "muon" and target_tokens >= _MUON_DATA:
        fewest = _MUON_TOKENS
    if device_type == "cuda":
        fewest = max(fewest, min(2 * target_tokens // _STEPS_PER_EPOCH, _CUDA_TOKENS))
    return min(2 ** int(math.log2(max(target_tokens / _STEPS_PER_EPOCH, fewest))), most)


def reader_epochs(steps_per_epoch: int) -> int:
    """The length of a run that trains only bridges, for an encoder-only model."""
    return epochs(steps_per_epoch, has_new_model=False, lengths={"pretrained": _READER_LENGTH})


def mixed_step(real_tokens: int, all_tokens: int, epochs: int) -> int:
    """Tokens a step with back-translated text, whose few epochs need more steps each than usual."""
    spread = tokens_per_step(all_tokens * epochs // _MIXED_EPOCHS)
    return min(max(2 * tokens_per_step(real_tokens), spread), tokens_per_step(all_tokens))


def epochs(
    steps_per_epoch: int,
    *,
    has_new_model: bool,
    optimizer: str = "adamw",
    dropout: float = 0,
    lengths: Mapping[str, tuple[int, int, int]] = _LENGTH,
) -> int:
    """Under Muon, a model with heavy dropout goes on gaining for much longer."""
    kind = "new" if has_new_model else "pretrained"
    steps, fewest, most = lengths["muon" if optimizer == "muon" else kind]
    if optimizer == "muon" and dropout >= _SMALL_DROPOUT:
        steps, fewest, most = _REGULARISED_LENGTH
    return min(max(round(steps / steps_per_epoch), fewest), most)


def with_default_length(epochs: int, given: Collection[str], *, may_grow: bool = True) -> dict[str, float]:
    """The settings that go with a length that couple chose, but for the `given` keys of `training`.

    So few validations keep to a small share of the time. Patience counts them, and so expects one an epoch.
    """
    between, found = math.ceil(epochs / _MOST_VALIDATIONS), dict[str, float]()
    if between > 1 and {"valid_steps", "patience"}.isdisjoint(given):
        found["valid_steps"] = between / epochs
    if epochs >= AVERAGED and {"average", "save_steps", "patience"}.isdisjoint(given):
        found["average"] = AVERAGED
    if may_grow and "max_epochs" not in given:
        found["max_epochs"] = math.ceil(_MOST_GROWTH * epochs)
    return found


def with_steps(steps: int, epochs: float, given: Collection[str], *, may_grow: bool) -> dict[str, float]:
    """Like `with_default_length`, for a run of so many `epochs` that its length is given in steps."""
    found: dict[str, float] = {"steps": steps}
    if {"valid_steps", "patience"}.isdisjoint(given):
        found["valid_steps"] = 1 / _MOST_VALIDATIONS
    if {"average", "save_steps", "patience"}.isdisjoint(given):
        found |= {"average": AVERAGED, "save_steps": 1 / (2 * _MOST_VALIDATIONS)}
    if may_grow and "max_epochs" not in given and (most := math.floor(_MOST_GROWTH * epochs)) > epochs:
        found["max_epochs"] = most
    return found


def word_budget(device_type: str) -> int:
    return _CUDA_BUDGET if device_type == "cuda" else CPU_BUDGET


def cache_folder() -> Path:
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "couple"
    return Path(os.environ.get("COUPLE_CACHE") or usual)
