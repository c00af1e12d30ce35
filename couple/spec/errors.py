"""Checks a spec, and reports all its mistakes at once, each with its place."""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from couple.spec.rules import broken_rules
from couple.spec.schema import FORMAT_VERSION, SHAPE_TAGS, Spec
from couple.spec.values import Section, suggestion
from langbins.errors import InputError

# What other tools call these keys.
_SYNONYMS = {
    **dict.fromkeys(["dev", "eval", "val", "validation"], "valid"),
    **dict.fromkeys(["batch_size", "batch_tokens"], "tokens_per_step"),
    **dict.fromkeys(["num_epochs", "num_train_epochs", "max_epochs"], "epochs"),
    "learning_rate": "lr",
    "max_steps": "steps",
    "max_length": "max_tokens",
}
# Where a key that stands in the wrong place is looked for.
_HOMES = ("training", "data", "data.clean", "models.NAME", "models.NAME.new", "data.train.0")


def validate(raw: dict[str, Any], origin: str) -> Spec:
    if isinstance(version := raw.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{origin} has format version {version}, from a later release. Upgrade couple to open it."
        )
    problems = list(broken_rules(raw))
    try:
        spec = Spec.model_validate(raw)
    except ValidationError as error:
        problems = [*map(_describe, error.errors()), *problems]
    if problems:
        count = "a mistake" if len(problems) == 1 else f"{len(problems)} mistakes"
        raise InputError("\n  ".join([f"{origin} has {count}:", *problems]))
    return spec


def _describe(details: ErrorDetails) -> str:
    path = [key for key in details["loc"] if key not in (*SHAPE_TAGS, "[key]")]
    match details["type"]:
        case "extra_forbidden":
            message = f"Unknown key. {_right_key(str(path[-1]), _keys_at(path[:-1]))}"
        case "missing":
            message = "This key is required."
        case "value_error":
            message = details["msg"].removeprefix("Value error, ")
        case "literal_error":
            known = re.findall(r"'([^']*)'", details["ctx"]["expected"])
            message = f"Unknown value {_shown(details['input'])}. {suggestion(details['input'], known)}"
        case "model_type" | "dict_type":
            message = f"Give an object in braces, not {_shown(details['input'])}."
        case "too_short":
            message = "It must not be empty."
        case _:
            message = f"{details['msg'].replace('Input should', 'It must')}, not {_shown(details['input'])}."
    return f"{'.'.join(map(str, path)) or 'spec'}: {message}"


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:80]


def _right_key(key: str, known: list[str]) -> str:
    meant = _SYNONYMS.get(key.lower(), key.lower())
    if meant not in known and not get_close_matches(meant, known, cutoff=0.8):
        for home in _HOMES:
            if meant in _keys_at(home.split(".")):
                return f"Did you mean {home}.{meant}?"
    return suggestion(meant, known)


def _keys_at(path: Sequence[str | int]) -> list[str]:
    section: type[Section] = Spec
    keys = iter(path)
    for key in keys:
        fields = {field.alias or name: field for name, field in section.model_fields.items()}
        if key in fields:
            section = next(_sections_in(fields[key].annotation), section)
        if key == "models":
            next(keys, None)  # A model may be named like a key.
    return [field.alias or name for name, field in section.model_fields.items() if not field.exclude]


def _sections_in(annotation: Any) -> Iterator[type[Section]]:
    if isinstance(annotation, type) and issubclass(annotation, Section):
        yield annotation
    for inner in get_args(annotation):
        yield from _sections_in(inner)
