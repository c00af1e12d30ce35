"""Reads what earlier releases stored. All that today's code knows of older formats is here.

A new key, or a changed default, gets a line in one of the tables: its path, where * stands for every model
or corpus, and the value that does what the earlier format did. A value that a file holds always stays.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from couple.runs import checkpoint
from couple.runs.checkpoint import CHECKSUMS, SYSTEM
from couple.spec.defaults import AddingDefaults
from couple.spec.loading import checked_spec, read_spec_file
from couple.spec.schema import Spec
from langbins.table import digest

# What format 1 did where a spec lacks the key.
SPEC_1: dict[str, Any] = {
    **{f"data.{use}.*.{key}": None for use in ("train", "valid") for key in ("license", "credit")},
    **{f"data.{use}.*.corrections": False for use in ("train", "valid")},
    **{f"data.{use}.*.literal": True for use in ("train", "valid")},
    "data.clean.mends": None,
    "models.*.derive.adapt_encoder": False,
    "training.copy_labels": False,
}
# What format 1 did where a manifest (system.json) lacks the key.
MANIFEST_1: dict[str, Any] = {
    "experience.*.reads_labels": [],
    "experience.*.writes_labels": {},
    "experience.*.translated_stems": {},
    "models.*.adapts_encoder": False,
    "models.*.source.fingerprint": None,
    "models.*.signals.other_ends": [],
    "models.*.signals.ends_source": True,
    "models.*.signals.text_rules": 1,
    "models.*.signals.chat": None,
    "models.*.signals.prefix_prompt": None,
    "models.*.signals.encoder_only": False,
}
# Format 1 gained these keys without a new version, so its earliest runs lack them.
_EARLY_SPEC_1: dict[str, Any] = {
    "models.*.relative_lr": False,
    "data.train.*.dictionary": False,
    "data.valid.*.dictionary": False,
    "data.clean.marked": False,
    "training.max_epochs": None,
    "training.optimizer": "adamw",
    "training.betas": [0.9, 0.98],
    "training.eps": 1e-8,
    "training.ngram_rate": 0.0,
    "training.sampled_softmax": False,
    "training.sentences_per_step": None,
    "training.stand_ins": 0.0,
    "training.encoder_cache_mb": 0,
    "training.offload": False,
    "training.valid_total": None,
}
_STATE_1 = {
    "frozen_weights": "fp32",
    "progress.validation_due": False,
    "timetable.added": 0,
    "timetable.ends_when_perfect": False,
}
# For the rounds of a format 1 addition that have not begun, whose specs it did not store.
ADDING_1 = AddingDefaults(
    run_length={"pretrained": (750, 4, 20), "new": (3000, 5, 40)},
    length={"quick": 1 / 3, "normal": 1.0, "best": 2.0},
    mixed_length={"normal": 2 / 3, "best": 1.0},
    way_back_length=1 / 2,
    going_on_length=1 / 3,
    going_on_rate=1 / 3,
    made_to_real=2,
)


def load_stored_spec(path: Path, settings: Sequence[str] = ()) -> Spec:
    """Reads a run's or a checkpoint's coupling.json, which spells out every key that its release had."""
    raw = _filled(read_spec_file(path), _EARLY_SPEC_1 | SPEC_1)
    return checked_spec(raw, settings, str(path), path.absolute().parent)


def upgraded_spec(raw: dict[str, Any]) -> dict[str, Any]:
    """Gives the spec of a round, which holds only the keys that were chosen, the defaults of its format."""
    if raw.get("format_version", 1) > 1:
        return dict(raw)
    return _filled(_filled(raw, {"training": {}, "data.clean": {}}), SPEC_1)


def replanned_spec_1(raw: dict[str, Any], effort: str, settings: Sequence[str]) -> dict[str, Any]:
    """Takes from a round that was planned today what format 1 chose only at the best effort."""
    raw = deepcopy(raw)
    if effort != "best" and not any("adapt_encoder" in each for each in settings):
        for derive in _sections(raw, ["models", "*", "derive"]):
            derive.pop("adapt_encoder", None)
    return raw


def upgraded_manifest(raw: Any) -> Any:
    """Returns the content of a system.json in today's format."""
    raw = _filled(raw, MANIFEST_1)
    raw.pop("teacher_rules", None)
    return raw


def upgraded_state(raw: Any) -> Any:
    return _filled(raw, _STATE_1)


def addition_options(path: Path) -> dict[str, Any]:
    """Reads an addition's options.json. The earliest had none, and neither of these options."""
    return checkpoint.read_json(path) if path.exists() else {"effort": "normal", "monolingual": []}


def lacks_machine_text(folder: Path) -> bool:
    """True if the checkpoint is of format 1, which left its machine-made text in the store alone."""
    return checkpoint.read_json(folder / CHECKSUMS)["format_version"] == 1


def teacher_key_1(key: str, folder: Path) -> str:
    """The key under which the store has the translations that a format 1 checkpoint was trained on."""
    rules = checkpoint.read_json(folder / SYSTEM).get("teacher_rules", 1)
    return digest(key, rules) if rules > 1 else key


def _filled(raw: Any, values: Mapping[str, Any]) -> Any:
    """Returns a copy with each of `values` whose section is there and lacks the key."""
    raw = deepcopy(raw)
    for path, value in values.items():
        *parents, key = path.split(".")
        for section in _sections(raw, parents):
            section.setdefault(key, deepcopy(value))
    return raw


def _sections(node: Any, path: Sequence[str]) -> list[dict[str, Any]]:
    if not path:
        return [node] if isinstance(node, dict) else []
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    return [found for key, child in children if path[0] in ("*", key) for found in _sections(child, path[1:])]
