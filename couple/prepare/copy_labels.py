"""Decides which routes learn copy labels, and puts the labels into their training rows."""

import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np

from couple.models.routing import Router
from couple.text.copying import LABEL, LETTERS, TAUGHT_NUMBERS, Labelled
from couple.text.names import script_of, translated_stems, usual_script
from langbins.directions import Direction, Route
from langbins.store import Store
from langbins.table import Column, Table, digest

# Data that copies fewer words than this cannot teach the labels.
_LEAST_COPIES = 30
_COUNTED_ROWS = 5000
# Over all directions. More rows are slow to go through, and teach a model to lose few names.
_MOST_LISTED_ROWS = 100_000
# Of a hundred rows: those without labels, so that a model also reads plain text, and those that start higher.
_PLAIN, _SHIFTED = 5, 35


def teach_labels(
    router: Router, cases: Sequence[tuple[Direction, Route, Sequence[Table]]], fresh: Mapping[str, str]
) -> None:
    """Notes where the `fresh` models learn the labels. Each maps to its relative, or else to itself.

    The data of one direction must show how to use them. Once a model knows that, its others need not.
    """
    if sum(len(table) for _, _, tables in cases for table in tables) < _MOST_LISTED_ROWS:
        for case in cases:
            _note_translated_words(router, *case, fresh)
    waiting = [case for case in cases if not _taught(router, *case, fresh, _LEAST_COPIES)]
    for direction, route, tables in waiting:
        histories = (
            [router.manifest.history(each) for each in (name, fresh[name])] for name in route if name in fresh
        )
        if all(any(each.reads_labels or each.writes_labels for each in own) for own in histories):
            _taught(router, direction, route, tables, fresh, 1)


def _note_translated_words(
    router: Router, direction: Direction, route: Route, tables: Sequence[Table], fresh: Collection[str]
) -> None:
    """Notes which capitalised words the data translates. Any other must stand in a translation."""
    is_learned = any(router.manifest.models[name].has_own_vocabulary for name in route)
    if direction.denoising or not is_learned:
        return
    source, target = (_script(tables, language) for language in direction)
    if source and source == target:
        pairs = (pair for table in tables for pair in _sample(table, direction, _MOST_LISTED_ROWS))
        router.learn_stems(direction, route, translated_stems(pairs), fresh)


def _script(tables: Sequence[Table], language: str) -> str:
    return script_of(sum((table.columns[language].characters for table in tables), Counter[str]()))


def _taught(
    router: Router,
    direction: Direction,
    route: Route,
    tables: Sequence[Table],
    fresh: Collection[str],
    least: int,
) -> bool:
    """Has a route learn the labels, if its data copies at `least` so many words."""
    learners = [name for name in route if name in fresh]
    encoder, decoder = (router.tokenizers[name] for name in route)
    if direction.denoising or not learners or encoder.source.lost(LETTERS) or decoder.target.lost(LETTERS):
        return False
    script = _script(tables, direction.target) if route.decoder in fresh else usual_script(direction.target)
    if sum(_copies(table, direction, script) for table in tables) < least:
        return False
    router.learn_labels(direction, route, script, fresh)
    return True


def labelled_columns(store: Store, table: Table, direction: Direction, script: str) -> tuple[Column, Column]:
    """A direction's sources and targets, as a model with copy labels reads and writes them."""
    source, target = (table.columns[language] for language in direction)
    key = digest("copy labels", source.key, script)
    sources = (_labelled(text, script).text for text in source)
    targets = (_labelled(text, script).target(own) for text, own in zip(source, target, strict=True))
    return store.rewritten(source, sources, key), store.rewritten(target, targets, key)


def _copies(table: Table, direction: Direction, script: str) -> int:
    return sum(
        len(LABEL.findall(Labelled.of(source, script).target(target)))
        for source, target in _sample(table, direction, _COUNTED_ROWS)
    )


def _sample(table: Table, direction: Direction, most: int) -> Iterator[tuple[str, str]]:
    source, target = (table.columns[language] for language in direction)
    rows = np.flatnonzero(source.present & target.present)
    return ((source[row], target[row]) for row in rows[:: len(rows) // most + 1])


def _labelled(source: str, script: str) -> Labelled:
    """The chances follow from the text, so a row's labels are the same in every run."""
    offset, chance = divmod(zlib.crc32(source.encode()), 100)
    if chance < _PLAIN:
        return Labelled(source)
    labelled = Labelled.of(source, script)
    spare = len(TAUGHT_NUMBERS) - len(labelled.words) // 2
    return (
        Labelled.of(source, script, 2 + offset % spare)
        if chance < _PLAIN + _SHIFTED and spare > 0
        else labelled
    )
