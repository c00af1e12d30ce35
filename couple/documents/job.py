"""What a format is given to translate a file, and what the caller is told of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from couple.documents.segments import Segments
from langbins import languages
from langbins.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class DocumentReport:
    """What became of a document's paragraphs, messages or cells."""

    translated: int
    kept: int  # had a translation already
    repaired: int  # were translated in pieces, since their tags did not come back right
    warnings: list[str]


@dataclass
class Job:
    """One file's translation, while it is being made."""

    path: Path
    source: str
    target: str
    segments: Segments
    column: str | None = None
    encoding: str | None = None
    # An earlier output, whose translations stay.
    existing: Path | None = None
    # By the text that the model was given.
    confidences: Mapping[str, float] = field(default_factory=dict)
    kept: int = 0
    warnings: list[str] = field(default_factory=list)

    def may_relabel(self, label: str | None, has_translations: bool) -> bool:
        """Whether a file that names another target language, or none, is to name ours."""
        if label and is_language(label, self.target):
            return False
        if has_translations and label and languages.parse(label):
            remedy = "choose another --output" if self.existing else "start from a file without translations"
            raise InputError(
                f"{self.existing or self.path} already has translations into {label!r}, which would be mixed "
                f"with {self.target!r}. Check --to, or {remedy}."
            )
        return True

    def read_existing(self, read: Callable[["Job"], T]) -> T | None:
        """What the document's reader makes of the existing output, if there is one."""
        try:
            return read(replace(self, path=self.existing, existing=None)) if self.existing else None
        except InputError as error:
            raise self.unrelated(str(error).partition(". ")[0]) from None

    def require_related(self, shared: int, total: int, what: str) -> None:
        """Refuses an existing output if most of its entries are not in the document."""
        if 2 * shared < total:
            raise self.unrelated(f"{total - shared:,} of its {total:,} {what} are not in the document")

    def unrelated(self, why: str) -> InputError:
        return InputError(
            f"{self.existing} exists, and is no translation of {self.path}: {why}. "
            "Choose another --output, or add --overwrite to replace it."
        )

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def report(self) -> DocumentReport:
        repaired, empty = self.segments.repaired, self.segments.empty
        for texts, what in (
            (repaired, "Translated in pieces, since the model lost or misplaced formatting"),
            (empty, "Left untranslated, since the model wrote nothing"),
        ):
            if texts:
                self.warn(f"{what}: {len(texts)} of the texts, such as {texts[0][:60]!r}.")
        if not self.segments.translated and not self.kept:
            self.warn(f"{self.path.name} has no text to translate.")
        return DocumentReport(self.segments.translated, self.kept, len(repaired), self.warnings)


def is_language(label: str, language: str) -> bool:
    """Whether a file's label, such as `de_AT`, names this language or a regional form of it."""
    code = languages.parse(label)
    return bool(code and languages.best_match(language, [code]))


def is_right_to_left(language: str) -> bool:
    scripts = {"Adlm", "Arab", "Hebr", "Mand", "Nkoo", "Rohg", "Samr", "Syrc", "Thaa", "Yezi"}
    return languages.expected_script(language) in scripts
