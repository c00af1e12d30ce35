"""Reads a spec's corpora into the store."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

from couple.progress import report
from couple.spec import defaults
from couple.spec.changes import TERMS
from couple.spec.schema import Clean, CorpusSpec
from langbins.corpus import Corpus
from langbins.formats import from_arguments
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.store.corrections import with_replaced
from langbins.store.mends import mended, read_mends
from langbins.table import Table, digest


@dataclass(frozen=True, eq=False)
class Entry:
    """A corpus of the spec, and its rows."""

    spec: CorpusSpec
    table: Table

    @property
    def fingerprint(self) -> str:
        """A key of the rows' text, which depends on no path."""
        return digest({code: column.key for code, column in self.table.columns.items()})


def open_store(cache: Path | None) -> Store:
    return Store(cache or defaults.cache_folder(), report)


def cleaning_of(clean: Clean) -> Cleaning:
    return Cleaning(**{rule.name: getattr(clean, rule.name) for rule in fields(Cleaning)})


def read_corpora(specs: Sequence[CorpusSpec], store: Store, cleaning: Cleaning) -> list[Entry]:
    mends, entries = read_mends(Path(cleaning.mends)) if cleaning.mends else [], []
    for spec, corpus in _corpora(specs):
        table = replace(store.table(corpus, cleaning), is_dictionary=spec.dictionary)
        # A person's correction overrules a mend.
        entries.append(Entry(spec, table if spec.corrections else mended(table, mends, store)))
    return entries


def with_corrections(train: Sequence[Entry]) -> list[Entry]:
    """Marks the rows that the corpora with `corrections` replace."""
    corrections = [entry.table for entry in train if entry.spec.corrections]
    return [replace(entry, table=with_replaced(entry.table, corrections)) for entry in train]


def _corpora(specs: Sequence[CorpusSpec]) -> list[tuple[CorpusSpec, Corpus]]:
    """Paths with the same options go together, so that ["train.en", "train.de"] is one aligned corpus."""
    groups: dict[object, list[CorpusSpec]] = {}
    for index, spec in enumerate(specs):
        groups.setdefault(spec.model_dump_json(exclude={"path", *TERMS}) if spec.path else index, []).append(
            spec
        )
    found = []
    for group in groups.values():
        spec = group[0]
        languages, columns = tuple(spec.languages or ()), spec.columns or {}
        if spec.path:
            paths = [str(member.path) for member in group]
            corpora = from_arguments(
                paths, languages=languages, columns=columns, encoding=spec.encoding, literal=spec.literal
            )
        else:
            files = {language: Path(path) for language, path in (spec.files or {}).items()}
            named = Corpus(files=files, dataset=spec.dataset, subset=spec.subset, split=spec.split)
            corpora = [replace(named, languages=languages, columns=columns, encoding=spec.encoding)]
        found += [(spec, replace(corpus, limit=spec.limit, literal=spec.literal)) for corpus in corpora]
    return found
