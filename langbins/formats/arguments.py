"""File arguments to corpora: line-aligned files that belong together become one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.formats import aligned
from langbins.formats.detection import reader_for
from langbins.formats.names import parse_file_name
from langbins.languages import canonical


def from_arguments(
    arguments: Sequence[str],
    *,
    languages: Sequence[str] = (),
    columns: Mapping[str, str] = {},
    encoding: str | None = None,
) -> list[Corpus]:
    """One corpus for each file or set of line-aligned files, in the order of their first files."""
    options = Corpus(
        languages=tuple(map(canonical, languages)),
        columns={name: canonical(language) for name, language in columns.items()},
        encoding=encoding,
    )
    if len(set(options.languages)) < len(languages):
        raise InputError(f"`languages` names a language twice: {', '.join(languages)}. Name each once.")
    found: list[Corpus | dict[str, Path]] = []
    latest: dict[str, dict[str, Path]] = {}
    for argument, (language, family, path) in zip(arguments, _describe(arguments, options), strict=True):
        if language is None:
            found.append(replace(options, path=Path(argument)))
            continue
        if family not in latest or language in latest[family]:
            latest[family] = {}
            found.append(latest[family])
        latest[family][language] = path
    return [each if isinstance(each, Corpus) else _aligned(each, options) for each in found]


def _describe(arguments: Sequence[str], options: Corpus) -> list[tuple[str | None, str, Path]]:
    """Each argument's language if it is a line-aligned file, the family that it belongs to, and its path."""
    described: list[tuple[str | None, str, Path]] = []
    unnamed = []
    for argument in arguments:
        label, equals, file = argument.partition("=")
        path = Path(argument)
        if equals and "/" not in label and not path.exists():
            described.append((canonical(label), "", Path(file).expanduser()))
        elif path.is_file() and reader_for(Corpus(path=path, encoding=options.encoding)) is not aligned:
            described.append((None, "", path))
        else:
            name = parse_file_name(path)
            described.append((name.language, name.family, path))
            if name.language is None:
                unnamed.append(len(described) - 1)
    count = len(options.languages)
    if count > 1 and len(unnamed) % count == 0 and not options.columns:  # train.src train.tgt
        for position, index in enumerate(unnamed):
            described[index] = (options.languages[position % count], "", described[index][2])
    families = [family for language, family, _ in described if language]
    if families.count("") == 1:  # en=source.txt test.de
        described = [
            (code, family if families.count(family) > 1 else "", path) for code, family, path in described
        ]
    return described


def _aligned(files: dict[str, Path], options: Corpus) -> Corpus:
    (language, path), *others = files.items()
    if not others and parse_file_name(path).language == language and _is_plain(path, options):
        return replace(options, path=path)
    return replace(options, files=files, columns={})


def _is_plain(path: Path, options: Corpus) -> bool:
    return not path.is_file() or reader_for(Corpus(path=path, encoding=options.encoding)) is aligned
