"""The kinds of argument that the public functions share."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from couple.public import public as public
from langbins.errors import InputError

if TYPE_CHECKING:
    from langbins.corpus import Corpus

AnyPath = str | os.PathLike[str]
Paths = AnyPath | Sequence[AnyPath]
# "en,de" or ["en", "de"].
Names = str | Sequence[str]
# "NAME=L,NAME=L", or a mapping.
Columns = str | Mapping[str, str]
# {"training.lr": 0.001}, or ["training.lr=0.001"] as `--set` takes it.
Settings = Mapping[str, Any] | Sequence[str]
# Where referenced models now lie, by name.
Locations = Mapping[str, AnyPath]


def at_least_one(name: str, value: int | None) -> None:
    if value is not None and value < 1:
        raise InputError(f"{name} must be at least 1, not {value}.")


def as_path(path: AnyPath | None) -> Path | None:
    return Path(path) if path else None


def as_names(paths: Paths) -> list[str]:
    return [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def as_list(names: Names | None) -> list[str]:
    from langbins.formats.arguments import listed

    return list(listed(",".join([names] if isinstance(names, str) else names or [])))


def as_languages(names: Names | None) -> list[str]:
    """Returns each language's canonical code once. Spaces part codes too, but not the words of a name."""
    from langbins.languages import canonical, parse, parse_code

    codes: list[str] = []
    for name in as_list(names):
        words = name.split()
        codes += map(canonical, words if not parse(name) and all(map(parse_code, words)) else [name])
    return list(dict.fromkeys(codes))


def as_settings(settings: Settings | None) -> list[str]:
    if isinstance(settings, Mapping):
        return [f"{key}={json.dumps(value, default=os.fspath)}" for key, value in settings.items()]
    return list(settings or [])


def as_locations(models: Locations | None) -> dict[str, str]:
    """Makes each folder's path absolute. Anything else is taken for a hub name."""
    places = {name: os.fspath(place) for name, place in (models or {}).items()}
    return {
        name: str(Path(place).absolute()) if Path(place).exists() else place for name, place in places.items()
    }


def as_corpora(
    files: Paths, languages: Names | None, columns: Columns | None, encoding: str | None
) -> list["Corpus"]:
    from langbins.formats.arguments import from_arguments, named_columns

    named = dict(columns) if isinstance(columns, Mapping) else named_columns(columns)
    return from_arguments(as_names(files), languages=as_list(languages), columns=named, encoding=encoding)
