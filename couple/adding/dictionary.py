"""Dictionaries: how to know a word list, which of its columns is which, and how much of training it gets."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from couple.adding.corpus import codes_of
from couple.console import say
from couple.spec.defaults import DICTIONARY_SHARE
from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.languages import english_name
from langbins.store import Store
from langbins.store.cleaning import Cleaning
from langbins.table import Column, Table

_SAMPLE_ROWS = 1000
_ENTRY_WORDS = 3
_ENTRY_WIDTH = 30
# What an order of the columns needs: the logarithm of its odds, and a share of the entries that agree.
_SURE_ODDS = 10
_SURE_SHARE = 0.6

Spelling = Callable[[str], float]


def is_word_list(table: Table) -> bool:
    """Whether one side is nearly all headwords. The other may be definitions."""
    for column in table.columns.values():
        rows, widths = _sample(column), column.widths
        entries = sum(
            widths[row] <= _ENTRY_WIDTH
            and len(column[row].split()) <= _ENTRY_WORDS
            and not column[row].endswith((*".?!。？！।؟",))
            for row in rows
        )
        if len(rows) and entries >= 0.8 * len(rows):
            return True
    return False


def dictionary_weight(dictionaries: Sequence[Table], sentences: Sequence[Table], language: str) -> float:
    """1, or as much less as keeps the dictionaries within their share."""
    words, text = (
        sum(amount_of_text(table.columns[code]) for table in tables for code in codes_of(language, table))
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


def with_languages(corpus: Corpus, language: str, sentences: Sequence[Table], store: Store) -> Corpus:
    """The dictionary, with `languages` in the order of its columns unless it names them itself."""
    for named in (corpus, replace(corpus, columns={})):
        with suppress(InputError):
            table = store.table(named, Cleaning())
            if 0 < len(codes_of(language, table)) < len(table.columns):
                say(f"{corpus.name} is a dictionary of {', '.join(map(english_name, table.columns))}.")
                return named
    pairs = dict.fromkeys(
        (other, own)
        for table in sentences
        for own in codes_of(language, table)
        for other in table.columns
        if other not in codes_of(language, table)
    )
    tables: dict[tuple[str, ...], Table] = {}
    problem = _undecided(corpus, language)
    for order in (order for pair in pairs for order in (pair, pair[::-1])):
        try:
            table = store.table(replace(corpus, columns={}, languages=order), Cleaning())
        except InputError as error:
            problem = error
        else:
            tables |= {order: table} if table.columns.keys() == set(order) else {}
    if not tables:
        raise problem
    if (best := _likeliest(tables, sentences)) is None:
        raise _undecided(corpus, language)
    example = ", ".join(f'"{tables[best].columns[code][0][:40]}" is {english_name(code)}' for code in best)
    say(f"{corpus.name} is a dictionary. Going by the spelling of the sentences, {example}.")
    return replace(corpus, columns={}, languages=best)


def _likeliest(tables: dict[tuple[str, ...], Table], sentences: Sequence[Table]) -> tuple[str, ...] | None:
    """Of the ways to read one file, that which fits the sentences best, if it clearly beats its reverse."""
    spellings = {code: _spelling(code, sentences) for code in {code for order in tables for code in order}}
    # For each entry: its fit as it is read, and with the two languages exchanged.
    fits: dict[tuple[str, ...], np.ndarray] = {}
    for order, table in tables.items():
        first, second = (table.columns[code] for code in order)
        one, other = (spellings[code] for code in order)
        if entries := [(first[row], second[row]) for row in _sample(first) if second.present[row]]:
            fits[order] = np.array([(one(a) + other(b), other(a) + one(b)) for a, b in entries])
    if not fits:
        return None
    best = max(fits, key=lambda order: fits[order][:, 0].mean())
    (own, other_code), reverse = best, tables.get(best[::-1])
    if (
        reverse
        and reverse.columns[own].key == tables[best].columns[own].key != reverse.columns[other_code].key
    ):
        return best  # The header names one of the two.
    gains = fits[best][:, 0] - fits[best][:, 1]
    is_sure = gains.sum() > _SURE_ODDS and (gains > 0).sum() >= _SURE_SHARE * np.count_nonzero(gains)
    return best if is_sure else None


def _spelling(language: str, sentences: Sequence[Table]) -> Spelling:
    """A text's log-probability, under a character trigram model of the language's sentences."""
    columns = [table.columns[language] for table in sentences if language in table.columns]
    words = {word for column in columns for row in _sample(column) for word in column[row].lower().split()}
    counts = Counter(gram[start:] for word in words for gram in _trigrams(word) for start in range(3))
    contexts: Counter[str] = Counter()
    for gram, count in counts.items():
        contexts[gram[:-1]] += count

    def probability(gram: str) -> float:
        shorter = probability(gram[1:]) if len(gram) > 1 else 0.001
        return (counts[gram] + 10 * shorter) / (contexts[gram[:-1]] + 10)

    return lambda text: sum(
        math.log(probability(gram)) for word in text.lower().split() for gram in _trigrams(word)
    )


def _trigrams(word: str) -> list[str]:
    return [f"  {word} "[start : start + 3] for start in range(len(word) + 1)]


def _sample(column: Column) -> np.ndarray:
    rows = np.flatnonzero(column.present)
    return rows[:: max(len(rows) // _SAMPLE_ROWS, 1)]


def _undecided(corpus: Corpus, language: str) -> InputError:
    return InputError(
        f"It is not clear which column of {corpus.name} holds {english_name(language)}. A dictionary has a "
        f"column for each language: name them in its first line, as in en,{language}."
    )
