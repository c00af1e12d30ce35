"""A stored corpus: its columns of text, and their token ids."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from langbins.arrays import Ragged, load
from langbins.corpus import Note

DROP_EXAMPLES = 3
EXAMPLE_CHARACTERS = 200


def digest(*parts: object) -> str:
    """A key for values that JSON can hold."""
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Drop:
    """The rows left out for one reason, with the line and text of the first few."""

    corpus: str
    direction: str | None
    reason: str
    count: int
    examples: tuple[tuple[int, str], ...]


class Column:
    """One language's text for every row of a table, "" where a row has none. `key` hashes the content."""

    def __init__(self, folder: Path, name: str, machine_made: bool = False) -> None:
        facts = json.loads((folder / "column.json").read_bytes())
        self.name = name
        self.machine_made = machine_made
        self.key: str = facts["key"]
        self.varieties: tuple[str, ...] = tuple(facts["varieties"])
        self.characters: Counter[str] = Counter(facts["characters"])
        self.words: int = facts["words"]
        self._folder = folder

    def __len__(self) -> int:
        return len(self._texts)

    def __getitem__(self, row: int) -> str:
        return self._texts[row].decode()

    def __iter__(self) -> Iterator[str]:
        for chunk in self.chunks():
            yield from chunk

    def chunks(self) -> Iterator[list[str]]:
        return ([text.decode() for text in chunk] for chunk in self._texts.chunks())

    def first_with(self, character: str) -> int:
        """The first row that holds one of its `characters`."""
        return self._texts.find(character.encode())

    @cached_property
    def present(self) -> np.ndarray:
        """Whether a row has anything but whitespace."""
        return self.widths > 0

    @cached_property
    def variety_ids(self) -> np.ndarray:
        """Each row's index in `varieties`, or -1."""
        return load(self._folder / "varieties", "<i4")

    # Only cleaning reads these three, so they are not kept.
    @property
    def hashes(self) -> np.ndarray:
        return load(self._folder / "hashes", "<u8")

    @property
    def lengths(self) -> np.ndarray:
        """In characters."""
        return load(self._folder / "lengths", "<i4")

    @property
    def widths(self) -> np.ndarray:
        """Lengths that compare across scripts: about the Latin letters that a text is worth."""
        return load(self._folder / "widths", "<i4")

    @cached_property
    def _texts(self) -> Ragged:
        return Ragged(self._folder / "texts")


class Tokens:
    """A column's token ids under one tokenizer, without control ids."""

    DTYPE = np.dtype("<i4")

    def __init__(self, folder: Path) -> None:
        self._ids = Ragged(folder / "ids")

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, row: int) -> np.ndarray:
        return np.frombuffer(self._ids[row], self.DTYPE).astype(np.int64)

    @cached_property
    def lengths(self) -> np.ndarray:
        return (self._ids.sizes() // self.DTYPE.itemsize).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Table:
    """The rows of one corpus. `normalised` counts the texts that normalising changed."""

    name: str
    key: str
    columns: dict[str, Column]
    lines: np.ndarray
    skipped: list[Drop]
    normalised: int
    # Whether its text is in normal form, as a column added later then has to be.
    normal_form: bool
    notes: list[Note]
    # The cleaning rules that were made for sentences spare a dictionary.
    is_dictionary: bool = False
    # By language: which texts a correction replaces, if there are corrections.
    replaced: Mapping[str, np.ndarray] | None = None
    # For `evaluate --by`: each row's value in that column.
    groups: Sequence[str] = ()

    def __len__(self) -> int:
        return len(self.lines)

    @classmethod
    def open(cls, folder: Path, name: str) -> "Table":
        facts = json.loads((folder / "table.json").read_bytes())
        columns = {
            language: Column(folder / str(index), f"{name} ({language})")
            for index, language in enumerate(facts["languages"])
        }
        skipped = [
            Drop(name, None, reason, count, tuple(map(tuple, facts["examples"][reason])))
            for reason, count in facts["skipped"].items()
        ]
        lines = load(folder / "lines", "<i8")
        notes = [Note(*note) for note in facts["notes"]]
        return cls(
            name, folder.name, columns, lines, skipped, facts["normalised"], facts["normal_form"], notes
        )
