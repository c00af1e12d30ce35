"""Finds the column by which a corpus's rows are grouped, such as `domain`."""

from collections.abc import Collection

from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.formats.columns import fold, listed


def group_key(corpus: Corpus, names: Collection[str]) -> str | None:
    """Returns `corpus.group_by` as the file spells it, or None if no grouping is asked for."""
    if corpus.group_by is None:
        return None
    for name in names:
        if fold(name) == fold(corpus.group_by):
            return name
    raise InputError(f"--by: {corpus.name} has no column {corpus.group_by!r}. It has {listed(names)}.")
