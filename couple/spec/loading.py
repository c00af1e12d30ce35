"""From a file and `--set` options to a checked spec whose paths are absolute."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import json5

from couple.spec.errors import validate
from couple.spec.schema import EITHER_OR, CorpusSpec, ModelSpec, RunModel, Spec
from couple.spec.values import as_list
from langbins.errors import InputError
from langbins.formats.text import read_text

# A spec that was copied from a chat or a manual often keeps its Markdown fence.
_FENCE = re.compile(r"^```\w*$", re.MULTILINE)


def load_spec(source: str | os.PathLike[str] | Mapping[str, Any], settings: Sequence[str] = ()) -> Spec:
    """Paths in a file are relative to it; those in a mapping, to the working folder."""
    if isinstance(source, Mapping):
        raw, origin, folder = json.loads(json.dumps(source, default=os.fspath)), "The spec", Path.cwd()
    else:
        raw, origin, folder = read_spec_file(Path(source)), str(source), Path(source).absolute().parent
    return checked_spec(raw, settings, origin, folder)


def checked_spec(raw: dict[str, Any], settings: Sequence[str], origin: str, folder: Path) -> Spec:
    """Applies `--set`, validates, and makes paths absolute. `origin` names the spec in errors."""
    return _with_absolute_paths(validate(with_settings(raw, settings), origin), folder)


def with_locations(spec: Spec, locations: Mapping[str, str]) -> Spec:
    """Names each moved model's new place, so that the next resume needs no `--model`."""
    models = dict(spec.models)
    for name, model in spec.models.items():
        if isinstance(model.from_, str) and (found := locations.get(name) or locations.get(model.from_)):
            models[name] = model.with_values(from_=found, revision=None)
    return spec.with_values(models=models)


def corpus_paths(corpus: CorpusSpec) -> list[str]:
    return [corpus.path] if corpus.path else list((corpus.files or {}).values())


def require_files(spec: Spec) -> None:
    """Names every missing corpus file at once, before the seconds that importing torch takes."""
    missing = [
        f"data.{use}.{index}: {path} does not exist."
        for use, corpora in (("train", spec.data.train), ("valid", spec.data.valid))
        for index, corpus in enumerate(corpora)
        for path in corpus_paths(corpus)
        if not os.path.exists(path)  # noqa: PTH110 (Path raises on a name that is too long)
    ]
    if missing:
        advice = "Check these paths, which are relative to the spec and have / or \\\\ between folders:"
        raise InputError("\n  ".join([advice, *missing]))


def with_settings(raw: dict[str, Any], settings: Sequence[str]) -> dict[str, Any]:
    raw = json.loads(json.dumps(raw))
    for setting in settings:
        key, equals, text = setting.partition("=")
        if not equals or not key.strip():
            raise InputError(f'--set takes KEY=VALUE, such as training.lr=0.001, not "{setting}".')
        _assign(raw, key.strip().split("."), _value(text))
    return raw


def rival_of(key: str) -> str | None:
    """The training key that this one replaces, as `steps` replaces `epochs`."""
    return next((pair[1 - pair.index(key)] for pair in EITHER_OR if key in pair), None)


def _value(text: str) -> Any:
    """JSON, or what a Python user types for it."""
    spelled = {"True": "true", "False": "false", "None": "null"}.get(text, text)
    try:
        return json.loads(re.sub(r"^\.(?=\d)", "0.", spelled))
    except (ValueError, RecursionError):
        return text  # The shell has usually eaten a string's quotes.


def _assign(raw: dict[str, Any], path: list[str], value: Any) -> None:
    node: Any = raw
    for depth, key in enumerate(path):
        last = depth == len(path) - 1
        place: str | int = key
        if isinstance(node, list) and key.isdigit() and int(key) < len(node):
            place = int(key)
        elif not isinstance(node, dict):
            holder = ".".join(path[:depth])
            has_items = isinstance(node, list) and node
            remedy = f"Give an index below {len(node)}" if has_items else f"Set {holder} as a whole"
            raise InputError(f'--set {".".join(path)}: {holder} has no "{key}". {remedy}.')
        if last:
            node[place] = value
        else:
            if (
                isinstance(node, dict)
                and path[depth + 1].isdigit()
                and path[:depth] in (["data"], ["training"])
            ):
                node[key] = as_list(node.get(key) or [])
            elif isinstance(node, dict) and node.get(key) is None:
                node[key] = {}
            elif isinstance(node, list) and isinstance(node[int(key)], str) and path[0] == "data":
                node[int(key)] = {"path": node[int(key)]}
            node = node[place]
    if path[0] == "training" and value is not None and (rival := rival_of(path[-1])):
        node.pop(rival, None)
    if path == ["training", "sentences_per_step"] and value is not None:
        # No rivals: a run stores both, the tokens as they were worked out from the sentences.
        node.pop("tokens_per_step", None)


def read_spec_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no spec file {path}. `couple init DIR` writes one to start from.")
    raw = read_json(path)
    if raw is None:
        raise InputError(f"{path} is empty. `couple init DIR` writes a spec to start from.")
    if not isinstance(raw, dict):
        raise InputError(f'{path} must hold one JSON object, with the keys "models" and "data".')
    return raw


def read_json(path: Path) -> Any:
    """JSON as people write it, with comments and trailing commas. An empty file gives None."""

    def without_repeats(given: Iterable[tuple[str, Any]]) -> dict[str, Any]:
        pairs = list(given)
        if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
            raise InputError(f'{path} gives the key "{repeated[0]}" twice in one object. Keep one.')
        return dict(pairs)

    text = _FENCE.sub("", read_text(path))
    if not text.strip():
        return None
    try:
        # json5 is slow, and a run reads its spec at every validation.
        with suppress(json.JSONDecodeError):
            return json.loads(text, object_pairs_hook=without_repeats)
        # json5 leaves the two halves of an escaped emoji apart, and json joins them.
        return json.loads(json.dumps(json5.loads(text, object_pairs_hook=without_repeats)))
    except InputError:
        raise
    except ValueError as error:
        place = re.sub(r"<string>:(\d+) .* at (column \d+)", r"line \1, near \2, is not JSON", str(error))
        raise InputError(
            f"{path}, {place}. "
            "JSON takes straight double quotes, commas between items, and / or \\\\ in paths."
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None


def _with_absolute_paths(spec: Spec, folder: Path) -> Spec:
    def absolute(path: str) -> str:
        # An accent may be one character in the spec and two on the disk, as in a name from macOS.
        names = [path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))]
        # Path's own methods raise on "~$book.xlsx" and on a name that is too long.
        places = [os.path.normpath(folder / os.path.expanduser(name)) for name in names]  # noqa: PTH111
        return next(filter(os.path.exists, places), places[0])

    def folder_or_name(name: str) -> str:
        is_folder = name.startswith((".", "~")) or os.path.isdir(absolute(name))  # noqa: PTH112
        return absolute(name) if is_folder else name

    return with_paths(spec, absolute, folder_or_name)


def with_paths(spec: Spec, absolute: Callable[[str], str], folder_or_name: Callable[[str], str]) -> Spec:
    """Maps each path of a spec: by `folder_or_name` where a hub name may stand too, else by `absolute`."""

    def placed_corpus(corpus: CorpusSpec) -> CorpusSpec:
        side = corpus.translate
        if side and side.with_ not in spec.models:
            side = side.with_values(with_=folder_or_name(side.with_))
        return corpus.with_values(
            path=None if corpus.path is None else absolute(corpus.path),
            files=corpus.files and {language: absolute(path) for language, path in corpus.files.items()},
            dataset=corpus.dataset and folder_or_name(corpus.dataset),
            translate=side,
        )

    def placed_model(model: ModelSpec) -> ModelSpec:
        origin, new = model.from_, model.new
        if isinstance(origin, RunModel):
            return model.with_values(from_=origin.with_values(run=absolute(origin.run)))
        if new and new.architecture and new.architecture not in spec.models:
            return model.with_values(new=new.with_values(architecture=folder_or_name(new.architecture)))
        return model.with_values(from_=origin and folder_or_name(origin))

    train, valid = (list(map(placed_corpus, corpora)) for corpora in (spec.data.train, spec.data.valid))
    models = {name: placed_model(model) for name, model in spec.models.items()}
    data = spec.data.with_values(train=train, valid=valid)
    if data.clean.mends:
        data = data.with_values(clean=data.clean.with_values(mends=absolute(data.clean.mends)))
    return spec.with_values(models=models, data=data)
