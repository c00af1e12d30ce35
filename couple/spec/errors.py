"""Checks a spec, and reports all its mistakes at once, each with its place."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from couple.spec.schema import FORMAT_VERSION, SHAPE_TAGS, Spec
from couple.spec.values import Section, split_pair, suggestion
from langbins.errors import InputError


def validate(raw: dict[str, Any], origin: str) -> Spec:
    if isinstance(version := raw.get("format_version"), int) and version > FORMAT_VERSION:
        raise InputError(
            f"{origin} has format version {version}, from a later release. Upgrade couple to open it."
        )
    try:
        spec = Spec.model_validate(raw)
    except ValidationError as error:
        raise refusal(origin, [_describe(details) for details in error.errors()]) from None
    if problems := list(_broken_references(spec)):
        raise refusal(origin, problems)
    return spec


def refusal(origin: str, problems: Sequence[str]) -> InputError:
    count = "a mistake" if len(problems) == 1 else f"{len(problems)} mistakes"
    return InputError("\n  ".join([f"{origin} has {count}:", *problems]))


def _describe(details: ErrorDetails) -> str:
    path = [key for key in details["loc"] if key not in (*SHAPE_TAGS, "[key]")]
    match details["type"]:
        case "extra_forbidden":
            message = f"Unknown key. {suggestion(path[-1], _keys_at(path[:-1]))}"
        case "missing":
            message = "This key is required."
        case "value_error":
            message = details["msg"].removeprefix("Value error, ")
        case "literal_error":
            known = re.findall(r"'([^']*)'", details["ctx"]["expected"])
            message = f"Unknown value {_shown(details['input'])}. {suggestion(details['input'], known)}"
        case "model_type" | "dict_type":
            message = f"Give an object in braces, not {_shown(details['input'])}."
        case _:
            message = f"{details['msg'].replace('Input should', 'It must')}, not {_shown(details['input'])}."
    return f"{'.'.join(map(str, path)) or 'spec'}: {message}"


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)[:80]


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


def _broken_references(spec: Spec) -> Iterator[str]:
    names = list(spec.models)
    if spec.models[names[0]].bridge not in ("auto", "identity"):
        yield f"models.{names[0]}.bridge: The first model is the anchor, and has no bridges. Remove it."
    for position, (name, model) in enumerate(spec.models.items()):
        if model.derive:
            yield from _derive_problems(spec, name, model.derive.from_, names[:position])
    for index, route in enumerate(spec.data.routes):
        try:
            unknown = [name for name in split_pair(route, "voro:anchor") if name not in names]
        except InputError as error:
            yield f"data.routes.{index}: {error}"
        else:
            yield from (
                f'data.routes.{index}: No model "{name}". {suggestion(name, names)}' for name in unknown
            )
    for index, stage in enumerate(spec.training.stages):
        for name in stage.train.keys() - names:
            yield f'training.stages.{index}.train: No model "{name}". {suggestion(name, names)}'
    for index, corpus in enumerate(spec.data.train):
        teacher = corpus.translate.with_ if corpus.translate else None
        if teacher in spec.models and spec.models[teacher].from_ is None:
            place = f"data.train.{index}.translate.with"
            yield f'{place}: "{teacher}" is not trained yet. Name a pretrained model or a run.'
    for index, corpus in enumerate(spec.data.valid):
        for key in ("translate", "weight"):
            if getattr(corpus, key) not in (None, 1.0):
                yield f"data.valid.{index}.{key}: This key is for training corpora only."
    if spec.training.patience and not spec.data.valid:
        yield 'training.patience: Early stopping needs validation data. Add "data.valid".'


def _derive_problems(spec: Spec, name: str, body: str, earlier: list[str]) -> Iterator[str]:
    place = f"models.{name}"
    if body not in earlier:
        hint = suggestion(body, earlier) if earlier else "List a pretrained model first."
        yield f'{place}.derive.from: No model "{body}" is listed before this one. {hint}'
    elif spec.models[body].from_ is None:
        yield f'{place}.derive.from: "{body}" is not pretrained. Derive from a model that has "from".'
    elif any(spec.models[body].parts(trained) - {"bridges"} for trained in spec.trains(body)):
        yield f'{place}.derive.from: A derived model needs a frozen body. Give "{body}" "train": "none".'
    for trained in spec.trains(name):
        if isinstance(trained, list) and {"encoder", "decoder", "cross_attention"} & set(trained):
            yield f"{place}.train: A derived model owns only its embeddings, adapters and bridges."
