"""Reads corpora as people have them. Each format is a module with a `read(corpus)`."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path

from langbins.corpus import Corpus, Row, Unit
from langbins.errors import InputError
from langbins.formats import arrow, names, paratext
from langbins.formats.arguments import from_arguments
from langbins.formats.detection import reader_for
from langbins.formats.placeholders import without_ranges
from langbins.formats.selection import select

__all__ = ["fingerprint", "from_arguments", "read"]

# Raise it with any change that makes the same file give other rows, so that stores are rebuilt.
READER_VERSION = 4


def read(corpus: Corpus) -> Iterator[Unit]:
    """Streams a corpus's rows, with raw texts under canonical codes, and the units that it leaves out."""
    _check_files(corpus)
    units = reader_for(corpus).read(corpus)
    if corpus.languages:
        units = select(corpus, units)
    if not corpus.keep_marked:
        units = without_ranges(units)
    return units if corpus.limit is None else _first_rows(units, corpus.limit)


def fingerprint(corpus: Corpus) -> str:
    """Changes whenever the rows could change, and not when the files are moved."""
    _check_files(corpus)
    facts: list[object] = [READER_VERSION, list(corpus.files), corpus.languages, list(corpus.columns.items())]
    facts += [corpus.encoding, corpus.limit, corpus.keep_marked, corpus.literal, corpus.subset, corpus.split]
    if corpus.path:
        facts += [names.parse_file_name(corpus.path).language, names.named_language(corpus.path)]
    facts += [(names.extension(path), names.has_tags(path)) for path in corpus.paths]
    facts += (_digest(file) for path in corpus.paths for file in paratext.files_read(path, corpus.encoding))
    if corpus.dataset:
        facts += [(name, _digest(path)) for name, path in arrow.dataset_files(corpus)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _check_files(corpus: Corpus) -> None:
    for path in corpus.paths:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if path.is_dir():
            if paratext.is_scripture(path, corpus.encoding):
                continue
            raise InputError(f"{path} is a folder. Name the files in it, or give a data set as `dataset`.")
        if not path.is_file():
            raise InputError(f"{path} is a pipe or a device, and a corpus is read twice. Save it as a file.")


def _first_rows(units: Iterator[Unit], limit: int) -> Iterator[Unit]:
    while limit > 0 and (unit := next(units, None)) is not None:
        limit -= isinstance(unit, Row)
        yield unit
