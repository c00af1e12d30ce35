"""Dictionaries: which column holds which language, and how much of training they get."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from couple.adding.corpus import own_codes, pairs_with
from couple.alignment.spelling import Spellings
from couple.audit.word_lists import sampled_rows
from couple.console import say
from couple.spec.defaults import DICTIONARY_SHARE
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.languages import english_name
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.table import Column, Table

# What an order of the columns needs: the logarithm of its odds, and a share of the entries that agree.
_SURE_ODDS = 10
_SURE_SHARE = 0.6


def dictionary_weight(
    dictionaries: Sequence[Table], sentences: Sequence[Table], languages: Sequence[str]
) -> float:
    """1, or as much less as keeps the dictionaries within their share."""
    words, text = (
        sum(amount_of_text(table.columns[code]) for table in tables for code in own_codes(languages, table))
        for tables in (dictionaries, sentences)
    )
    return (
        min(float(f"{DICTIONARY_SHARE / (1 - DICTIONARY_SHARE) * text / words:.2g}"), 1.0)
        if words and text
        else 1.0
    )


def amount_of_text(column: Column) -> int:
    """In Latin letters, of which four stand for each row's end token."""
    return int(column.widths.sum()) + 4 * int(column.present.sum())


def with_languages(
    corpus: Corpus, languages: Sequence[str], sentences: Sequence[Table], store: Store
) -> Corpus:
    """The dictionary, with `languages` in the order of its columns unless it names them itself."""
    for named in (corpus, replace(corpus, columns={})):
        with suppress(InputError):
            table = store.table(named, Cleaning())
            if pairs_with(languages, table):
                say(f"{corpus.name} is a dictionary of {', '.join(map(english_name, table.columns))}.")
                return named
    pairs = dict.fromkeys(pair[::-1] for table in sentences for pair in pairs_with(languages, table))
    tables: dict[tuple[str, ...], Table] = {}
    problem = _undecided(corpus, languages)
    for order in (order for pair in pairs for order in (pair, pair[::-1])):
        try:
            table = store.table(replace(corpus, columns={}, languages=order), Cleaning())
        except InputError as error:
            problem = error
        else:
            tables |= {order: table} if table.columns.keys() == set(order) else {}
    if not tables:
        raise problem
    if (best := _likeliest(tables, sentences, languages)) is None:
        raise _undecided(corpus, languages)
    example = ", ".join(f'"{tables[best].columns[code][0][:40]}" is {english_name(code)}' for code in best)
    say(f"{corpus.name} is a dictionary. Going by the spelling of the sentences, {example}.")
    return replace(corpus, columns={}, languages=best)


def _likeliest(
    tables: dict[tuple[str, ...], Table], sentences: Sequence[Table], languages: Sequence[str]
) -> tuple[str, ...] | None:
    """The order of columns that fits the sentences best, if it clearly beats its reverse.

    It must also beat every order that has another of the added `languages`.
    """
    # For each entry: its fit as it is read, and with the two languages exchanged.
    fits: dict[tuple[str, ...], np.ndarray] = {}
    for order, table in tables.items():
        first, second = (table.columns[code] for code in order)
        if texts := [
            side[row] for row in sampled_rows(first) if second.present[row] for side in (first, second)
        ]:
            one, other = (_fits(texts, code, sentences).reshape(-1, 2) for code in order)
            fits[order] = one + other[:, ::-1]
    if not fits:
        return None
    best = max(fits, key=lambda order: fits[order][:, 0].mean())
    rivals = (fits[order][:, 0] for order in fits if (set(order) ^ set(best)) & set(languages))
    if not all(len(rival) == len(fits[best]) and _is_sure(fits[best][:, 0] - rival) for rival in rivals):
        return None
    (own, other_code), reverse = best, tables.get(best[::-1])
    if (
        reverse
        and reverse.columns[own].key == tables[best].columns[own].key != reverse.columns[other_code].key
    ):
        return best  # The header names one of the two.
    return best if _is_sure(fits[best][:, 0] - fits[best][:, 1]) else None


def _is_sure(gains: np.ndarray) -> bool:
    return bool(gains.sum() > _SURE_ODDS and (gains > 0).sum() >= _SURE_SHARE * np.count_nonzero(gains))


def _fits(texts: Sequence[str], language: str, sentences: Sequence[Table]) -> np.ndarray:
    """Each text's log-probability, by the spelling of the language's words in the sentences."""
    columns = [table.columns[language] for table in sentences if language in table.columns]
    words = sorted(
        {word for column in columns for row in sampled_rows(column) for word in column[row].lower().split()}
    )
    is_taught = np.arange(len(words) + len(texts)) < len(words)
    return Spellings([*words, *map(str.lower, texts)]).log_probabilities(is_taught)[len(words) :]


def _undecided(corpus: Corpus, languages: Sequence[str]) -> InputError:
    names = " or ".join(map(english_name, languages))
    return InputError(
        f"It is not clear which column of {corpus.name} holds {names}. A dictionary has a "
        f"column for each language: name them in its first line, as in en,{languages[0]}."
    )
