"""Reads what earlier releases stored. All that today's code knows of older formats is here.

A new key, or a changed default, gets a line in one of the tables: its path, where * stands for every model
or corpus, and the value that does what the earlier format did. A value that a file holds always stays.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

from couple.spec.loading import checked_spec, read_spec_file
from couple.spec.schema import Spec

# What format 1 did where a spec lacks the key.
SPEC_1: dict[str, Any] = {
    **{f"data.{use}.*.{key}": None for use in ("train", "valid") for key in ("license", "credit")},
    "models.*.derive.adapt_encoder": False,
    "training.copy_labels": False,
}
# What format 1 did where a manifest (system.json) lacks the key.
MANIFEST_1: dict[str, Any] = {
    "experience.*.reads_labels": [],
    "experience.*.writes_labels": {},
    "models.*.adapts_encoder": False,
    "models.*.signals.other_ends": [],
    "models.*.signals.ends_source": True,
    "models.*.signals.text_rules": 1,
    "models.*.signals.chat": None,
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


def load_stored_spec(path: Path, settings: Sequence[str] = ()) -> Spec:
    """Reads a run's or a checkpoint's coupling.json, which spells out every key that its release had."""
    raw = _filled(read_spec_file(path), _EARLY_SPEC_1 | SPEC_1)
    return checked_spec(raw, settings, str(path), path.absolute().parent)


def upgraded_manifest(raw: Any) -> Any:
    """Returns the content of a system.json in today's format."""
    return _filled(raw, MANIFEST_1)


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
