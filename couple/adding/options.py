"""What `add-language` is given, and what it returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langbins.corpus import Corpus

if TYPE_CHECKING:
    from couple.runs.artifact import Artifact


class Method(StrEnum):
    """How a language is added."""

    derive = "derive"
    new = "new"
    finetune = "finetune"
    lora = "lora"

    @property
    def freezes(self) -> bool:
        """Whether the old languages stay as they are."""
        return self in (Method.derive, Method.new)


class Effort(StrEnum):
    """How long an addition trains, and in how many rounds it back-translates."""

    quick = "quick"
    normal = "normal"
    best = "best"


@dataclass(frozen=True)
class Addition:
    """The languages to add to a model, with their corpora."""

    model: "Artifact"
    # Canonical codes, each once, in the order that they were given.
    languages: Sequence[str]
    data: Sequence[Corpus]
    valid: Sequence[Corpus] = ()
    like: str | None = None
    method: Method | None = None
    # Languages to translate into without data, taught by the model itself.
    teach: Sequence[str] = ()
    settings: Sequence[str] = ()
    dictionaries: Sequence[Corpus] = ()
    monolingual: Sequence[Corpus] = ()
    effort: Effort = Effort.normal
    # Those of `data` that replace older translations.
    corrections: Sequence[Corpus] = ()
    # A pretrained encoder that is to read the languages, as a spec's "from" names it.
    reader: str | None = None

    @property
    def named(self) -> str:
        """The languages, as messages quote them."""
        return ", ".join(f'"{language}"' for language in self.languages)


@dataclass(frozen=True)
class AddedLanguage:
    """What `add_language` returns. It can stand wherever the run's path is wanted."""

    run: Path
    finished: bool
    # What `evaluate` returns for the new directions, on the validation rows. Where a run was improved,
    # each direction's "against" has the scores before, and the p-values.
    evaluation: dict[str, Any] | None = None
    # By old direction: how many "sentences" were translated before and after, and how many "identical".
    old_directions: dict[str, dict[str, int]] = field(default_factory=dict)
    # What became of the old directions, in a sentence.
    verdict: str = ""
    # Whether it trained a model of an earlier run on.
    improves: bool = False

    def __fspath__(self) -> str:
        return str(self.run)
