"""All of a model but its weights, which is enough to settle its config."""

import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import transformers

from couple.families import Family, family_of
from couple.pretrained.fingerprint import files_digest, fingerprint_of
from couple.pretrained.hub import load_config, load_generation_config, load_tokenizer
from couple.pretrained.load_cache import once
from couple.pretrained.source import Fingerprint, Source
from couple.vocab import Recipe
from couple.vocab.embeddings import renumber_settings
from langbins.errors import InputError


class VocabularyChange(NamedTuple):
    """A recipe, with the tokenizers before and after it."""

    recipe: Recipe
    base: Any
    tokenizer: Any


@dataclass(frozen=True)
class ModelFiles:
    """A model's transformers config, tokenizer and family, and the changes to its vocabulary since."""

    base_config: Any
    base_tokenizer: Any
    family: Family
    source: Source | None = None
    # The hash of a source's config and tokenizer files, as they were when they were loaded.
    digest: str = ""
    changes: tuple[VocabularyChange, ...] = ()

    @staticmethod
    def published(source: Source) -> "ModelFiles":
        """Loads a pretrained model's files, which must fit the source's fingerprint if it has one."""
        config, tokenizer, digest = once(
            ("assets", source.name, source.revision),
            lambda: (load_config(source), load_tokenizer(source), files_digest(source) or ""),
        )
        family = family_of(config, tokenizer)
        files, known = (
            ModelFiles(family.text_config(config), tokenizer, family, source, digest),
            source.fingerprint,
        )
        if known and known.files != digest and (changed := known.changed_in(files.fingerprint())):
            raise InputError(
                f"The model at {source.name} has changed: this run was trained with another "
                f"{' and '.join(changed)}. Restore its files, or give the original with --model NAME=PATH."
            )
        return files

    @staticmethod
    def new(architecture: dict[str, Any], tokenizer: Any) -> "ModelFiles":
        config = transformers.M2M100Config(**architecture)
        return ModelFiles(config, tokenizer, family_of(config, tokenizer))

    def fingerprint(self) -> Fingerprint:
        return once(
            ("fingerprint", self.digest),
            lambda: fingerprint_of(self.digest, self.base_config, self.base_tokenizer),
        )

    def changed(self, recipe: Recipe) -> "ModelFiles":
        change = VocabularyChange(recipe, self.tokenizer, recipe.tokenizer(self.tokenizer))
        return replace(self, changes=(*self.changes, change))

    def as_body(self) -> "ModelFiles":
        """The files that a derived model starts from."""
        return ModelFiles(self.network_config(), self.tokenizer, self.family)

    @property
    def tokenizer(self) -> Any:
        return self.changes[-1].tokenizer if self.changes else self.base_tokenizer

    @property
    def width(self) -> int:
        return self.family.width(self.base_config)

    def network_config(self) -> Any:
        """The transformers config, with its token ids as the present tokenizer numbers them."""
        config = copy.deepcopy(self.base_config)
        for change in self.changes:
            renumber_settings([config], *change)
        return config

    def generation_config(self) -> Any:
        """The generation config as it was published."""
        return load_generation_config(self.source) if self.source else transformers.GenerationConfig()

    def published_languages(self) -> tuple[list[str], list[str]]:
        """What the model reads and writes. A side that it does not name is empty."""
        return self.family.own_languages(self, self.family.tags(self.tokenizer))
