"""Reads JSON or Parquet files of one language each, as FLORES+ has them, and joins their rows by id."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from langbins.corpus import Corpus, Unit
from langbins.errors import InputError
from langbins.formats import arrow, json_rows, names
from langbins.formats.language_cells import id_keys, is_label, text_keys
from langbins.formats.records import Record, read_records

EXTENSIONS = (*json_rows.EXTENSIONS, *arrow.EXTENSIONS)


def read(corpus: Corpus) -> Iterator[Unit]:
    return read_records(replace(corpus, columns={}), _labelled(corpus))


def is_part(path: Path, encoding: str | None) -> bool:
    """Whether a file's rows have an id, one text and its language."""
    if names.extension(path) in EXTENSIONS:
        with suppress(InputError, StopIteration):
            keys = list(next(_records(path, encoding))[1])
            return bool(id_keys(keys)) and len(text_keys(keys)) == 1 and any(map(is_label, keys))
    return False


def _labelled(corpus: Corpus) -> Iterator[tuple[int, Record]]:
    for language, path in corpus.files.items():
        layout: tuple[str, ...] = ()
        for line, record in _records(path, corpus.encoding):
            key, text = layout = layout or _layout(path, list(record))
            row = {"id": record.get(key), "split": record.get("split"), "text": record.get(text)}
            if corpus.group_by:
                row[corpus.group_by] = record.get(corpus.group_by)
            yield line, row | {"language": language}


def _layout(path: Path, keys: list[str]) -> tuple[str, ...]:
    ids, texts = id_keys(keys), text_keys(keys)
    if not ids or len(texts) != 1:
        raise InputError(
            f"{path} is given as one language's file, but its rows are not an `id` and a `text`. "
            "Give it without a language if it holds pairs, or as plain text with one segment a line."
        )
    return ids[0], *texts.values()


def _records(path: Path, encoding: str | None) -> Iterator[tuple[int, Record]]:
    reader = arrow if names.extension(path) in arrow.EXTENSIONS else json_rows
    return reader.records(Corpus(path, encoding=encoding))
