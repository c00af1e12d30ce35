"""How a spec that is given for a resume relates to the one that the run stored."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from couple.spec.errors import validate
from couple.spec.loading import rival_of
from couple.spec.schema import Spec

LENGTH = ("epochs", "steps", "max_epochs", "patience")
MEMORY = (
    "tokens_per_sub_batch",
    "sentences_per_sub_batch",
    "precision",
    "gradient_checkpointing",
    "encoder_cache_mb",
    "compile",
    "sharding",
    "offload",
    "deterministic",
)
RECORDS = (
    "log_steps",
    "valid_steps",
    "save_steps",
    "save_minutes",
    "valid_rows",
    "valid_total",
    "keep_checkpoints",
    "trackers",
    "average",
)
# Files and models may move: they are compared by content, not by these keys.
_LOCATIONS = ("path", "files", "dataset", "with", "run", "revision", "architecture", "mends")
# What a corpus says for the model card. Training does not read it.
TERMS = ("license", "credit")


@dataclass(frozen=True)
class Change:
    """A key whose value differs between two specs."""

    key: str
    old: Any
    new: Any

    @property
    def allowed(self) -> bool:
        section, _, key = self.key.partition(".")
        return section == "training" and key in (*LENGTH, *MEMORY, *RECORDS)


def completed(given: Spec, stored: Spec) -> Spec:
    """The given spec, with the stored values for all that it omits."""
    new, old = given.as_json(given_only=True), stored.as_json()
    merged = _overlay(old, new)
    merged["models"] = {
        name: _overlay(old["models"].get(name, {}), model) for name, model in new["models"].items()
    }
    for name, model in merged["models"].items():
        model |= {key: None for key in ("from", "new", "derive") if new["models"][name].get(key) is None}
    for use in ("train", "valid"):
        for corpus, before in zip(merged["data"][use], old["data"][use], strict=False):
            corpus |= {key: before.get(key) for key in (*TERMS, "literal") if key not in corpus}
    for key, value in new.get("training", {}).items():
        if value is not None and (rival := rival_of(key)):
            merged["training"][rival] = None
    return validate(merged, "The spec")


def changes(stored: Spec, spec: Spec) -> list[Change]:
    if list(stored.models) != list(spec.models):
        return [Change("models", list(stored.models), list(spec.models))]
    return list(_differences(stored.as_json(), spec.as_json(), ()))


def _overlay(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    merged = dict(old)
    for key, value in new.items():
        both_objects = isinstance(value, dict) and isinstance(old.get(key), dict)
        merged[key] = _overlay(old[key], value) if both_objects else value
    return merged


def _differences(old: Any, new: Any, path: tuple[str, ...]) -> Iterator[Change]:
    if len(path) > 2 and (
        path[-1] in (*_LOCATIONS, *TERMS) or (path[2:] == ("from",) and type(old) is type(new) is str)
    ):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _differences(old.get(key), new.get(key), (*path, key))
    elif (
        isinstance(old, list)
        and isinstance(new, list)
        and len(old) == len(new)
        and old
        and type(old[0]) is dict
    ):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _differences(pair[0], pair[1], (*path, str(index)))
    elif old != new:
        yield Change(".".join(path), old, new)
