"""The description of a corpus, and the rows, skipped units and notes that a reader yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Corpus:
    """A corpus to read: one of `path`, `files` and `dataset`, with options. Its codes are canonical."""

    path: Path | None = None
    files: Mapping[str, Path] = field(default_factory=dict)
    dataset: str | None = None
    languages: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)
    encoding: str | None = None
    limit: int | None = None
    # Whether to read a spreadsheet's errors, a Bible's ranges and unconfirmed segments like any other text.
    keep_marked: bool = False
    # Whether a cell's guard against formulas and the markers of Toolbox or USFM are text like any other.
    literal: bool = False
    # Only for `dataset`.
    subset: str | None = None
    split: str | None = None
    # A column or key that is no language, such as "domain". Its value becomes each row's `group`.
    group_by: str | None = None

    @property
    def paths(self) -> list[Path]:
        return [self.path] if self.path else list(self.files.values())

    @property
    def name(self) -> str:
        return self.dataset or " + ".join(path.name for path in self.paths)


class Row(NamedTuple):
    """Translations of one text, by language, as the file has them."""

    texts: dict[str, str]
    line: int
    varieties: Mapping[str, str] = {}
    group: str | None = None


class Skipped(NamedTuple):
    """A unit that the file itself marks as unusable, such as a fuzzy PO entry."""

    reason: str
    line: int
    text: str


class Note(NamedTuple):
    """What a user should know of how a file was read. A warning is of something that may be a mistake."""

    text: str
    is_warning: bool = False


Unit = Row | Skipped | Note
