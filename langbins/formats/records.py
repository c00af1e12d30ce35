"""Makes rows from records that map keys to values, as JSON and Arrow hold them."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from langbins.corpus import Corpus, Note, Row, Skipped, Unit
from langbins.errors import InputError
from langbins.formats.columns import SAMPLE_ROWS, Column, Columns
from langbins.formats.groups import group_key
from langbins.formats.language_cells import Layout, find_layout

Record = Mapping[str, Any]
# How many keys are named that the first rows did not have.
_LATE_KEYS = 10


def read_records(corpus: Corpus, numbered: Iterable[tuple[int, Record]]) -> Iterator[Unit]:
    records = ((line, _flat(record, corpus.group_by)) for line, record in numbered)
    first = list(islice(records, SAMPLE_ROWS))
    if not first:
        return
    sample: dict[str, list[str]] = {}
    for _, record in first:
        for key, value in record.items():
            sample.setdefault(key, []).append("" if value is None or isinstance(value, bool) else str(value))
    group = group_key(corpus, sample)
    if by_cells := find_layout(corpus, sample):
        yield from by_cells.read(sample, _as_strings(corpus, by_cells, chain(first, records), group), group)
        return
    columns = Columns(corpus, sample, f"{corpus.path or corpus.name}, line {first[0][0]}")
    yield from columns.notes()
    seen = set(sample)

    @lru_cache(maxsize=1024)
    def layout(keys: tuple[str, ...]) -> list[tuple[str, Column]]:
        columns.check_distinct(keys)
        return [(key, column) for key in keys if (column := columns.get(key))]

    for line, record in chain(first, records):
        texts, varieties = dict.fromkeys(columns.languages, ""), dict[str, str]()
        found = layout(tuple(record))
        if len(seen) < len(sample) + _LATE_KEYS and not seen.issuperset(record):
            late = [repr(key[:40]) for key in record if key not in seen and not columns.get(key)]
            seen.update(record)
            if late:
                yield Note(f"not read: {', '.join(late[:_LATE_KEYS])}, first on line {line}.")
        for key, (language, is_variety) in found:
            if text := _text(record[key], corpus, line, key):
                (varieties if is_variety else texts)[language] = text
        if not found:
            yield Skipped("no language key", line, ascii(record)[:200])
        elif not all(map(_is_unicode, chain(texts.values(), varieties.values()))):
            yield Skipped("half of a surrogate pair", line, ascii(texts)[:200])
        else:
            yield Row(texts, line, varieties, None if group is None else _group(record, group))


def _as_strings(
    corpus: Corpus, layout: Layout, records: Iterable[tuple[int, Record]], group: str | None
) -> Iterator[tuple[int, dict[str, str]] | Skipped]:
    for line, record in records:
        cells = {key: _text(record.get(key), corpus, line, key) for key in layout.keys}
        if group is not None:
            cells.setdefault(group, _group(record, group))
        whole = all(map(_is_unicode, cells.values()))
        yield (line, cells) if whole else Skipped("half of a surrogate pair", line, ascii(cells)[:200])


def _group(record: Record, key: str) -> str:
    return "" if record.get(key) is None else str(record[key])


def _flat(record: Record, group: str | None) -> Record:
    """Lifts the texts out of `{"translation": {...}}`. What stands beside them describes the row."""
    inner = record.get("translation")
    if not isinstance(inner, dict):
        return record
    if isinstance(inner.get("language"), list) and isinstance(inner.get("translation"), list):
        return dict(
            zip(inner["language"], inner["translation"], strict=False)
        )  # TranslationVariableLanguages
    return {key: value for key, value in record.items() if key.endswith("-dia") or key == group} | inner


def _text(value: Any, corpus: Corpus, line: int, key: str) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes NaN for a missing text
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    raise InputError(
        f"{corpus.path or corpus.name}, line {line}: {key!r} holds {ascii(value)[:60]}, not a text. "
        "Give each row one string for each language, or choose other keys with `columns`."
    )


def _is_unicode(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
