"""Turns file arguments into corpora. Line-aligned files that belong together become one corpus."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from langbins.corpus import Corpus, Row
from langbins.errors import InputError
from langbins.formats import aligned
from langbins.formats.columns import serves
from langbins.formats.detection import reader_for
from langbins.formats.pairing import LABELLED, File, describe, groups
from langbins.languages import canonical


def from_arguments(
    arguments: Sequence[str],
    *,
    languages: Sequence[str] = (),
    columns: Mapping[str, str] = {},
    encoding: str | None = None,
    literal: bool = False,
) -> list[Corpus]:
    """Returns a corpus for each file or set of line-aligned files, in the order of the arguments."""
    options = Corpus(
        languages=tuple(map(canonical, languages)),
        columns={name: canonical(language) for name, language in columns.items()},
        encoding=encoding,
        literal=literal,
    )
    if len(set(options.languages)) < len(languages):
        raise InputError(f"`languages` names a language twice: {', '.join(languages)}. Name each once.")
    files = [describe(argument, options) for argument in arguments]
    # `columns` is meant for the tables. Where there is none, the plain files' reader objects to it.
    plain = options if all(file.is_plain for file in files) else replace(options, columns={})
    corpora = [_corpus(group, plain if group[0].language else options) for group in groups(files, options)]
    return _with_needed_options(corpora) if len(corpora) > 1 and (languages or columns) else corpora


def listed(option: str | None) -> list[str]:
    """Splits an option such as `--languages en,et` into its items."""
    return [item.strip() for item in (option or "").split(",") if item.strip()]


def named_columns(option: str | None) -> dict[str, str]:
    """Parses `--columns NAME=L,NAME=L`. A name may hold commas; a language cannot."""
    pairs = re.findall(r"(.+?)=([^,=]+)(?:,|$)", option or "")
    if option is not None and (not pairs or ",".join(map("=".join, pairs)) != option.removesuffix(",")):
        raise InputError(f"--columns: {option!r} is not of the form NAME=L,NAME=L.")
    if len({name.strip() for name, _ in pairs}) < len(pairs):
        raise InputError(f"--columns: {option!r} names a column twice. Name each once.")
    return {name.strip(): language.strip() for name, language in pairs}


def _corpus(group: list[File], options: Corpus) -> Corpus:
    if len(group) == 1 and group[0].family != LABELLED:
        return replace(options, path=group[0].path)
    return replace(options, files={file.language: file.path for file in group if file.language})


def _with_needed_options(corpora: list[Corpus]) -> list[Corpus]:
    """Drops an option from each corpus that it does not fit, provided that it fits another."""
    chosen = []
    for corpus in corpora:
        fewer = [replace(corpus, columns={}), replace(corpus, languages=())]
        tries = (each for each in [*fewer, replace(corpus, columns={}, languages=())] if each != corpus)
        chosen.append(corpus if _fits(corpus) else next(filter(_fits, tries), corpus))
    for option in ("languages", "columns"):
        if any(getattr(each, option) for each in corpora) and not any(
            getattr(each, option) for each in chosen
        ):
            return corpora
    return chosen


def _fits(corpus: Corpus) -> bool:
    """Whether it can be read, and has all of its `languages`."""
    if not all(path.is_file() for path in corpus.paths):
        return True  # reading it will say what is wrong
    with suppress(InputError):
        reader, found = reader_for(corpus), set[str]()
        rows = (unit for unit in reader.read(corpus) if isinstance(unit, Row))
        for row in islice(rows, 1 if reader is aligned else None):
            if not found.issuperset(row.texts):
                found.update(row.texts)
                if all(serves(found, language) for language in corpus.languages):
                    return True
        return not found
    return False
