"""Decides from their names which files are the sides of one corpus."""

import os
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from langbins.corpus import Corpus
from langbins.formats import aligned, joined, names, paratext
from langbins.formats.columns import serves
from langbins.formats.detection import reader_for
from langbins.languages import canonical

LABELLED = "="  # the family of the files whose language the user gave


class File(NamedTuple):
    """A file argument. Files of one `family` belong together, and each reference goes with its source."""

    path: Path
    is_plain: bool
    language: str | None = None
    family: str | None = None
    source_family: str | None = None


def describe(argument: str, options: Corpus) -> File:
    path = Path(argument)
    label, equals, rest = argument.partition("=")
    if equals and not {"/", os.sep} & set(label) and not path.exists():
        return File(Path(rest).expanduser(), True, canonical(label), LABELLED)
    alone = Corpus(path, encoding=options.encoding, literal=options.literal)
    if not path.is_file() or reader_for(alone) is aligned:
        return File(path, True, *names.parse_file_name(path))
    if len(options.languages) != 1 and not options.columns and joined.is_part(path, options.encoding):
        return File(path, False, *names.parse_file_name(path))
    return File(path, False)


def groups(files: list[File], options: Corpus) -> list[list[File]]:
    """Groups files by corpus. A file joins its family's latest group, unless that has its language."""
    bibles = [
        file for file in files if not options.literal and paratext.is_scripture(file.path, options.encoding)
    ]
    if len(bibles) == 1 and bibles[0].family == LABELLED:
        bibles = []  # it is meant to go with other files, which the reader objects to
    given = [(file.path, file.language if file.family == LABELLED else None) for file in bibles]
    found = _by_names([file for file in files if file not in bibles], options) + [
        [File(path, False, language, LABELLED) for language, path in sides.items()]
        for sides in paratext.grouped(given, options)
    ]
    paths = [file.path for file in files]
    return sorted(found, key=lambda group: paths.index(group[0].path)) if bibles else found


def _by_names(files: list[File], options: Corpus) -> list[list[File]]:
    """A file joins the latest group of its family, unless that has its language."""
    if not options.columns:
        files = _label_in_order(files, options.languages) if options.languages else _with_implied(files)
    found: list[list[File]] = []
    latest: dict[str | None, list[File]] = {}
    for file in _join_lone(_with_folders(files)):
        group = latest.get(file.family, [])
        if file.language and group and all(other.language != file.language for other in group):
            group.append(file)
        else:
            latest[file.family] = [file]
            found.append(latest[file.family])
    return _with_sources(found)


def _label_in_order(files: list[File], languages: tuple[str, ...]) -> list[File]:
    """Gives files such as `train.src train.tgt` those of `languages` that no other file has."""
    unnamed = [file for file in files if file.is_plain and not file.language]
    named = [file.language for file in files if file.language]
    free = [language for language in languages if not serves(named, language)]
    completes = len(languages) == 2 and len(unnamed) == len(named) == len(free) == 1
    if not completes and (len(languages) < 2 or len(unnamed) % len(languages)):
        return files
    turns = cycle(free if completes else languages)
    return [
        file._replace(language=next(turns), family=LABELLED) if file in unnamed else file for file in files
    ]


def _with_implied(files: list[File]) -> list[File]:
    """Believes what a name only implies if another file then holds its translation."""
    implied = [
        File(file.path, True, *names.implied_file_name(file.path))
        if file.is_plain and file.family != LABELLED
        else file
        for file in files
    ]
    placed = _with_folders(implied)
    languages = defaultdict(set)
    for file in placed:
        languages[file.source_family or file.family].add(file.language)
    paired = (len(languages[file.source_family or file.family] - {None}) > 1 for file in placed)
    return [new if is_paired else old for old, new, is_paired in zip(files, implied, paired, strict=True)]


def _with_folders(files: list[File]) -> list[File]:
    """Puts its folder into each family. A folder such as `et` does not count, unless it has both sides."""
    languages = defaultdict(set)
    for file in files:
        languages[file.path.absolute().parent, file.source_family or file.family].add(file.language)

    def placed(file: File) -> File:
        folder = file.path.absolute().parent
        is_alone = len(languages[folder, file.source_family or file.family]) == 1
        if is_alone and names.is_side_folder(folder.name, file.language):
            folder = folder.parent
        source_family = None if file.source_family is None else f"{folder}/{file.source_family}"
        return file._replace(family=f"{folder}/{file.family}", source_family=source_family)

    return [placed(file) if file.language and file.family != LABELLED else file for file in files]


def _join_lone(files: list[File]) -> list[File]:
    """Pairs a labelled file with a lone named one, as in `en=source.txt test.de`."""
    plain = [file for file in files if file.language]
    if len(plain) != 2 or all(file.family != LABELLED for file in plain):
        return files
    return [file._replace(family=LABELLED) if file.language else file for file in files]


def _with_sources(found: list[list[File]]) -> list[list[File]]:
    """Gives each reference its source: `news.ref.A.fr` and `news.ref.B.fr` both get `news.src.en`."""
    files = [file for group in found for file in group if file.language]
    files.sort(key=lambda file: names.SOURCE_WORDS.isdisjoint(names.words(file.path.name)))
    paired, used = [], []
    for first, *others in found:
        fitting = (
            file for file in files if file.family == first.source_family and file.language != first.language
        )
        source = None if others or not first.source_family else next(fitting, None)
        paired.append([source, first] if source else [first, *others])
        used.append([source])
    return [group for group in paired if group not in used]
