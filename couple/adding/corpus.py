"""A corpus of the command line, read under the codes that the run will use."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import langcodes

from couple.spec.loading import corpus_paths
from couple.spec.schema import CorpusSpec, MachineSide
from langbins.corpus import Corpus
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import best_match
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.table import Table


@dataclass(frozen=True)
class Reading:
    """A corpus, and its rows under the run's language codes."""

    corpus: Corpus
    table: Table
    # The corpus's codes to the table's, if any differ.
    renamed: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def of(
        corpus: Corpus, languages: Sequence[str], usual_code: Callable[[str], str], store: Store
    ) -> "Reading":
        """en-US and en-GB become the model's one `en`, unless a row has both or the user named the codes."""
        table = store.table(corpus, Cleaning())
        own = own_codes(languages, table)
        akin = {code for code in table.columns for language in languages if best_match(code, [language])}
        codes = {
            code: own.get(code) or (code if code in akin else usual_code(code)) for code in table.columns
        }
        wanted = tuple(dict.fromkeys(codes.values()))
        if wanted != tuple(codes) and not corpus.languages:
            with suppress(InputError):
                merged = store.table(replace(corpus, languages=wanted), Cleaning())
                if _count_texts(merged) == _count_texts(table):
                    return Reading(corpus, merged, codes)
        return Reading(corpus, table)

    def entry(self, used: Collection[str] | None = None) -> CorpusSpec:
        """The corpus as a spec gives it. Languages not `used` stay out, so that no vocabulary learns them."""
        corpus = self.corpus
        kept = [code for code in self.table.columns if used is None or code in used]
        entry: dict[str, Any] = {}
        if corpus.path:
            chosen = kept if self.renamed or len(kept) < len(self.table.columns) else []
            entry |= {"path": str(corpus.path.absolute()), "languages": list(corpus.languages) or chosen}
        else:
            files = {self.renamed.get(code, code): path for code, path in corpus.files.items()}
            unread = {code for code in files if code not in self.table.columns and not best_match(code, kept)}
            spare = (self.table.columns.keys() - kept) | unread
            entry["files"] = {code: str(path.absolute()) for code, path in files.items() if code not in spare}
        entry |= {"columns": dict(corpus.columns), "encoding": corpus.encoding}
        return CorpusSpec(**{key: value for key, value in entry.items() if value})


def machine_side(direction: Direction, teacher: str) -> MachineSide:
    return MachineSide.model_validate({"direction": str(direction), "with": teacher})


def same_files(one: CorpusSpec, other: CorpusSpec) -> bool:
    return files_of(one) == files_of(other)


def files_of(*corpora: CorpusSpec) -> set[str]:
    return {os.path.realpath(path) for corpus in corpora for path in corpus_paths(corpus)}


def own_codes(languages: Sequence[str], table: Table) -> dict[str, str]:
    """The columns that hold any of these languages, each with its language. An exact code goes first."""
    found = {code: language for language in reversed(languages) for code in codes_of(language, table)}
    return {code: code if code in languages else found[code] for code in table.columns if code in found}


def pairs_with(languages: Sequence[str], table: Table) -> list[Direction]:
    """The table's directions out of one of these languages, and into any other language."""
    own = own_codes(languages, table)
    return [Direction(code, other) for code in own for other in table.columns if own.get(other) != own[code]]


def codes_of(language: str, table: Table) -> list[str]:
    """The columns that hold a language. `pt` takes every region; `pt-BR` its own, or else plain `pt`."""
    regions = {code: _region(code) for code in table.columns if best_match(code, [language])}
    wanted = _region(language)
    own = [code for code, region in regions.items() if wanted in (None, region)]
    return own or [code for code, region in regions.items() if region is None]


def _region(code: str) -> str | None:
    return langcodes.Language.get(code, normalize=False).territory


def _count_texts(table: Table) -> int:
    return sum(int(column.present.sum()) for column in table.columns.values())
