"""From a file and `--set` options to a checked spec whose paths are absolute."""

import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from couple.spec.errors import validate
from couple.spec.schema import EITHER_OR, CorpusSpec, RunModel, Spec
from couple.spec.values import as_list
from langbins.errors import InputError
from langbins.formats.text import read_text

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)|^```\w*$", re.MULTILINE)
_LAST_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])")


def load_spec(source: str | os.PathLike[str] | Mapping[str, Any], settings: Sequence[str] = ()) -> Spec:
    """Paths in a file are relative to it; those in a mapping, to the working folder."""
    if isinstance(source, Mapping):
        raw, origin, folder = json.loads(json.dumps(source, default=os.fspath)), "The spec", Path.cwd()
    else:
        raw, origin, folder = _read(Path(source)), str(source), Path(source).absolute().parent
    spec = validate(with_settings(raw, settings), origin)
    _resolve_paths(spec, folder)
    return spec


def require_files(spec: Spec) -> None:
    """Names every missing corpus file at once, before the seconds that importing torch takes."""
    missing = [
        f"data.{use}.{index}: {path} does not exist."
        for use, corpora in (("train", spec.data.train), ("valid", spec.data.valid))
        for index, corpus in enumerate(corpora)
        for path in filter(None, [corpus.path, *(corpus.files or {}).values()])
        if not os.path.exists(path)  # noqa: PTH110 (Path raises on a name that is too long)
    ]
    if missing:
        raise InputError("\n  ".join(["Check these paths, which are relative to the spec:", *missing]))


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


def _read(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"There is no spec file {path}. `couple init DIR` writes one to start from.")

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
            raise InputError(f'{path} gives the key "{repeated[0]}" twice in one object. Keep one.')
        return dict(pairs)

    text = _plain(read_text(path))
    if not text.strip():
        raise InputError(f"{path} is empty. `couple init DIR` writes a spec to start from.")
    try:
        raw = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}, is not JSON: {error.msg}. "
            "JSON takes straight double quotes, commas between items, and / or \\\\ in paths."
        ) from None
    except InputError:
        raise
    except (ValueError, RecursionError):
        raise InputError(f"{path} holds too long a number, or is nested too deeply, to be a spec.") from None
    if not isinstance(raw, dict):
        raise InputError(f'{path} must hold one JSON object, with the keys "models" and "data".')
    return raw


def _plain(text: str) -> str:
    """Comments, Markdown's fences and trailing commas become spaces, so that errors keep their place."""
    for pattern in (_COMMENT, _LAST_COMMA):
        text = pattern.sub(lambda match: match[1] or re.sub(r".", " ", match[0]), text)
    return text


def _resolve_paths(spec: Spec, folder: Path) -> None:
    def absolute(path: str) -> str:
        # An accent may be one character in the spec and two on the disk, as in a name from macOS.
        names = [path, *(unicodedata.normalize(form, path) for form in ("NFC", "NFD"))]
        # Path's own methods raise on "~$book.xlsx" and on a name that is too long.
        places = [os.path.normpath(folder / os.path.expanduser(name)) for name in names]  # noqa: PTH111
        return next(filter(os.path.exists, places), places[0])

    def folder_or_name(name: str) -> str:
        is_folder = name.startswith((".", "~")) or os.path.isdir(absolute(name))  # noqa: PTH112
        return absolute(name) if is_folder else name

    def resolve_corpus(corpus: CorpusSpec) -> None:
        if corpus.path is not None:
            corpus.path = absolute(corpus.path)
        if corpus.files:
            corpus.files = {language: absolute(path) for language, path in corpus.files.items()}
        if corpus.dataset:
            corpus.dataset = folder_or_name(corpus.dataset)
        if corpus.translate and corpus.translate.with_ not in spec.models:
            corpus.translate.with_ = folder_or_name(corpus.translate.with_)

    for model in spec.models.values():
        if isinstance(model.from_, RunModel):
            model.from_.run = absolute(model.from_.run)
        elif model.from_:
            model.from_ = folder_or_name(model.from_)
        if model.new and model.new.architecture and model.new.architecture not in spec.models:
            model.new.architecture = folder_or_name(model.new.architecture)
    for corpus in (*spec.data.train, *spec.data.valid):
        resolve_corpus(corpus)
