"""The store, a folder of text and token ids that are made once and keyed by what they were made from."""

import errno
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from filelock import FileLock

from langbins import formats
from langbins.atomic import PARTIAL, whole_folder
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.store.cleaning import Cleaning
from langbins.store.writing import Report, write_column, write_table, write_tokens
from langbins.table import Column, Table, Tokens, digest

# Raise it when the files or the normal form change, so that older entries are not used.
VERSION = 1
MANIFEST = ".entry.json"
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Tokenizer(Protocol):
    """What the store needs of a tokenizer."""

    @property
    def fingerprint(self) -> str:
        """Differs between any two tokenizers that could give different ids."""

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        """Ids without control ids."""


class Store:
    """A folder that any number of processes share. `progress` gets a label and the rows done so far."""

    def __init__(self, root: Path, progress: Callable[[str, int], None] | None = None) -> None:
        self.root = root
        self._progress = progress

    def table(self, corpus: Corpus, cleaning: Cleaning) -> Table:
        corpus = replace(corpus, keep_marked=not cleaning.marked)
        fingerprint = formats.fingerprint(corpus)

        def build(folder: Path) -> None:
            report = self._report(f"Reading {corpus.name}")
            write_table(folder, corpus.name, formats.read(corpus), cleaning.normalise, report)
            if formats.fingerprint(corpus) != fingerprint:
                raise InputError(f"{corpus.name} changed while it was read. Start again when it is complete.")

        return Table.open(self.entry(["table", fingerprint, str(cleaning.normalise)], build), corpus.name)

    def tokens(self, column: Column, tokenizer: Tokenizer) -> Tokens:
        report = self._report(f"Tokenising {column.name}")
        key_parts = ["tokens", column.key, tokenizer.fingerprint]
        folder = self.entry(key_parts, lambda folder: write_tokens(folder, column, tokenizer.encode, report))
        return Tokens(folder)

    def with_column(self, table: Table, language: str, texts: Iterable[str], key: str) -> Table:
        """The table with a machine-made column, in place of any that it has in that language.

        `key` says how the texts are made; they are consumed only if they are not stored yet.
        """
        name = f"{table.name} ({language})"
        report = self._report(f"Translating {name}")
        folder = self.entry(
            ["column", table.key, language, key],
            lambda folder: write_column(folder, texts, len(table), table.normal_form, report),
        )
        column = Column(folder, name, machine_made=True)
        return replace(
            table, key=digest(table.key, language, column.key), columns={**table.columns, language: column}
        )

    def rewritten(self, column: Column, texts: Iterable[str], key: str) -> Column:
        """A column of `texts`, one for each row of `column`. `key` says how they are made from it."""
        report = self._report(f"Preparing {column.name}")
        folder = self.entry(
            ["rewritten", column.key, key],
            lambda folder: write_column(folder, texts, len(column), False, report),
        )
        return Column(folder, column.name, column.machine_made)

    def entry(self, key_parts: Sequence[str], build: Callable[[Path], None]) -> Path:
        """The folder for this key. Unless it is whole, one process has `build` fill it and others wait."""
        folder = self.root / digest(VERSION, *key_parts)
        # No lock for a whole entry, so that a read-only store serves what it has.
        if _is_whole(folder):
            return folder
        lock = FileLock(folder.with_suffix(".lock"))
        with self._writing():
            self.root.mkdir(parents=True, exist_ok=True)
            self._remove_leftovers()
            lock.acquire()
        try:
            if not _is_whole(folder):
                self._build(folder, build)
        finally:
            lock.release()
        return folder

    def _build(self, folder: Path, build: Callable[[Path], None]) -> None:
        with ExitStack() as building:
            with self._writing():
                partial = building.enter_context(whole_folder(folder))
            # Any other error in there is about the builder's input, not about the store.
            with self._writing(only=NO_ROOM):
                build(partial)
            with self._writing():
                _write_manifest(partial)
                building.close()

    def _remove_leftovers(self) -> None:
        """Removes what killed builds left. A live build holds its lock, and taking that raises an OSError."""
        for partial in self.root.glob(PARTIAL + "[0-9a-f]" * len(digest())):
            lock = self.root / f"{partial.name.removeprefix(PARTIAL)}.lock"
            with suppress(OSError), FileLock(lock, timeout=0):
                shutil.rmtree(partial)

    @contextmanager
    def _writing(self, only: Sequence[int] | None = None) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if only and error.errno not in only:
                raise
            raise InputError(
                f"Cannot write to the store in {self.root}: {error.strerror or error}. "
                "Give --cache a folder that is writable and has room."
            ) from error

    def _report(self, label: str) -> Report:
        return lambda rows: self._progress(label, rows) if self._progress else None


def _write_manifest(folder: Path) -> None:
    """Lists the files with their sizes."""
    files = [path for path in folder.rglob("*") if path.is_file()]
    sizes = {path.relative_to(folder).as_posix(): path.stat().st_size for path in files}
    (folder / MANIFEST).write_text(json.dumps(sizes))


def _is_whole(folder: Path) -> bool:
    try:
        sizes = json.loads((folder / MANIFEST).read_bytes())
        return all((folder / name).stat().st_size == size for name, size in sizes.items())
    except (OSError, ValueError):
        return False
