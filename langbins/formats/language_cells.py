"""Reads tables and records in which each row names its own languages, as Tatoeba's and FLORES+'s do."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from langbins.corpus import Corpus, Note, Row, Skipped, Unit
from langbins.formats import names
from langbins.formats.columns import holds_identifiers, listed, serves
from langbins.languages import is_common, parse

Record = Mapping[str, str]
Sample = Mapping[str, Sequence[str]]

_SOURCE, _TARGET, _EITHER = range(3)
_SIDES = {
    **dict.fromkeys([*names.SOURCE_WORDS, "from", "1", "a"], _SOURCE),
    **dict.fromkeys([*names.TARGET_WORDS, "to", "2", "b"], _TARGET),
    "": _EITHER,
}
_LABEL = re.compile(r"(?:lang(?:uage)?|locale|lng|iso6393)(?:code|id|name|tag)?")
_SHORT_LABELS = {"sl": _SOURCE, "tl": _TARGET, "l1": _SOURCE, "l2": _TARGET}
_TEXT = re.compile(r"text|txt|sent(?:ence)?|segment|string|phrase")
_PAIR = re.compile(r"lp|(?:lang(?:uage)?)?(?:pair|direction)|langs|languages")
_ID = re.compile(r"(?:sent(?:ence)?|seg(?:ment)?|string)?id|key|vref")


@dataclass(frozen=True)
class Layout:
    """The keys that hold a row's one or two texts, and a function that finds their languages in the row."""

    texts: tuple[str, ...]
    labels: tuple[str, ...]
    languages: Callable[[Record], Sequence[str | None]]
    # Rows of one text are translations of each other if they agree in these keys.
    joined_by: tuple[str, ...] = ()

    @property
    def keys(self) -> tuple[str, ...]:
        return (*self.texts, *self.labels, *self.joined_by)

    def read(
        self, sample: Sample, records: Iterable[tuple[int, Record] | Skipped], group: str | None
    ) -> Iterator[Unit]:
        if unread := [key for key, cells in sample.items() if key not in (*self.keys, group) and any(cells)]:
            yield Note(f"not read: {listed(unread)}.")
        if self.joined_by:
            yield Note(f"texts with the same {self.joined_by[0]!r} are read as translations of each other.")
        joined: dict[tuple[str, ...], Row] = {}
        for numbered in records:
            if isinstance(numbered, Skipped):
                yield numbered
                continue
            unit = self._row(*numbered, group)
            key = tuple(numbered[1][name].strip() for name in self.joined_by)
            if isinstance(unit, Row) and any(key[:1]):
                yield from _join(joined.setdefault(key, unit._replace(texts={})), unit)
            else:
                yield unit
        yield from joined.values()

    def _row(self, line: int, record: Record, group: str | None) -> Row | Skipped:
        languages = self.languages(record)
        texts = {code: record[key] for code, key in zip(languages, self.texts, strict=True) if code}
        if len(texts) == len(self.texts):
            return Row(texts, line, group=None if group is None else record[group])
        reason = "one language on both sides" if all(languages) else "no known language in the row"
        return Skipped(reason, line, " | ".join(record[key] for key in (*self.labels, *self.texts)))


def find_layout(corpus: Corpus, sample: Sample) -> Layout | None:
    """Returns the layout if the rows name their own languages, and `columns` is not given."""
    if corpus.columns:
        return None
    labels = _labels(sample)
    others = [key for key in sample if key not in labels.values()]
    texts = text_keys(others)
    named = {key: code for key in others if (code := _own_language(key, sample[key]))}
    if len(named) > 1:
        return None
    if len(texts) == 1 and not named and _EITHER in labels:
        return _one_text(corpus, sample, next(iter(texts.values())), labels[_EITHER])
    if len(texts) == len(labels) == len(named) == 1 and "source" not in map(_squashed, texts.values()):
        [(key, language)], [text], [label] = named.items(), texts.values(), labels.values()
        if not _mostly(lambda cell: parse(cell) == language, sample[label], 0.5):
            return _two_texts(sample, {key: (None, language), text: (label, None)})
    is_labelled = len(texts) == 2 and (len(labels) > 1 or not named)
    return _source_and_target(corpus, sample, texts, labels) if is_labelled else None


def text_keys(keys: Iterable[str]) -> dict[int, str]:
    """Finds the keys that hold text, by side. Beside `text`, `source` only says where it is from."""
    found: dict[int, str] = {}
    for key in sorted(keys, key=lambda key: (not _TEXT.search(_squashed(key)), _side(_TEXT, key) == _EITHER)):
        if (side := _side(_TEXT, key)) is not None and _squashed(key):
            found.setdefault(_SOURCE if side == _EITHER else side, key)
    return found


def id_keys(keys: Sequence[str]) -> tuple[str, ...]:
    """Finds the keys that identify a row. `split` is one, since FLORES+ counts from 0 in each split."""
    ids = [key for key in keys if _ID.fullmatch(_squashed(key))]
    return (ids[0], *(key for key in keys if key == "split")) if ids else ()


def is_label(key: str) -> bool:
    """Whether a column's name says that it holds languages, as `lang` and `target_language` do."""
    name = _squashed(key)
    return bool(_PAIR.fullmatch(name) or (_LABEL.search(name) and _side(_LABEL, key) is not None))


def guess_names(columns: Sequence[Sequence[str]]) -> dict[int, str]:
    """Names the columns of a table without a header, if some of them hold nothing but languages."""
    labels = [at for at, cells in enumerate(columns) if _mostly(_is_language, cells[1:] or cells, 0.6)]
    is_pair = _mostly(names.is_pair, columns[0][1:] or columns[0], 0.6)
    texts = [at for at, cells in enumerate(columns) if at not in labels and _is_text(cells)]
    texts = [at for at in texts if at or not is_pair]
    # Most words of three letters are codes too, so a short word list could pass for a column of languages.
    repeats = any(2 * len(set(columns[at])) <= len(columns[at]) for at in labels)
    are_phrases = all(_mostly(lambda cell: not cell.isalpha(), columns[at], 0.5) for at in texts[:2])
    if not repeats and not are_phrases:
        return {}
    if is_pair and len(texts) > 1 and len(labels) < 2:
        return dict(zip([0, *texts], ["pair", "source", "target"], strict=False))
    if not any(_mostly(lambda cell: is_common(parse(cell) or "qaa"), columns[at], 0.5) for at in labels):
        return {}
    if len(labels) == 2 and len(texts) > 1:
        return dict(zip([*labels, *texts], ["source_lang", "target_lang", "source", "target"], strict=False))
    if labels == [1] and len(texts) == 1 and holds_identifiers(columns[0]):
        return {0: "id", 1: "language", texts[0]: "text"}
    return {}


def _labels(sample: Sample) -> dict[int, str]:
    """Finds the keys that hold languages, by side. Names such as `from` and `to` count only as a pair."""
    clear: dict[int, str] = {}
    vague: dict[int, str] = {}
    for key, cells in sample.items():
        name = _squashed(key)
        side = _SHORT_LABELS.get(name, _side(_LABEL, key))
        # The language that a text was first written in need not be that of either column.
        if side is not None and name and "original" not in name and _mostly(parse, cells, 0.5):
            (clear if _LABEL.search(name) else vague).setdefault(side, key)
    return clear or (vague if len(vague) == 2 else {})


def _own_language(key: str, cells: Sequence[str]) -> str | None:
    """Returns the language that a column of text is named after. Keys under `id` are not Indonesian."""
    is_id = _ID.fullmatch(_squashed(key)) and not any(" " in cell for cell in cells)
    return names.column_language(key) if _is_text(cells) and not is_id else None


def _one_text(corpus: Corpus, sample: Sample, text: str, label: str) -> Layout:
    labels = (label, *(key for key in sample if _squashed(key) in ("iso15924", "script")))

    def languages(record: Record) -> list[str | None]:
        return [parse("_".join(record[key] for key in labels)) or parse(record[label])]

    return Layout((text,), labels, languages, id_keys(list(sample)) if len(corpus.languages) != 1 else ())


def _source_and_target(
    corpus: Corpus, sample: Sample, texts: dict[int, str], labels: dict[int, str]
) -> Layout | None:
    source, target = texts[_SOURCE], texts[_TARGET]
    if _SOURCE in labels and _TARGET in labels:
        return _two_texts(sample, {source: (labels[_SOURCE], None), target: (labels[_TARGET], None)})
    if pairs := [key for key, cells in sample.items() if _holds_pairs(key, cells)]:
        return Layout((source, target), (pairs[0],), lambda record: _pair(record[pairs[0]]) or (None, None))
    if len(labels) != 1 or len(corpus.languages) != 2:
        return None
    # One side is labelled, and the other is the one of `languages` that no label names.
    [(side, label)] = labels.items()
    found = set(filter(None, map(parse, sample[label])))
    free = [at for at, language in enumerate(corpus.languages) if not serves(found, language)]
    if not free or (len(free) == 2 and side == _EITHER):
        return None
    side = 1 - free[0] if side == _EITHER else side
    other = corpus.languages[free[0] if len(free) == 1 else 1 - side]
    return _two_texts(sample, {texts[side]: (label, None), texts[1 - side]: (None, other)})


def _two_texts(sample: Sample, sides: Mapping[str, tuple[str | None, str | None]]) -> Layout:
    """Builds a layout. `sides` has for each text either the key of its label, or its language."""
    texts = tuple(key for key in sample if key in sides)
    ordered = [sides[key] for key in texts]
    return Layout(
        texts,
        tuple(label for label, _ in ordered if label),
        lambda record: [parse(record[label]) if label else language for label, language in ordered],
    )


def _join(joined: Row, row: Row) -> Iterator[Skipped]:
    for language, text in row.texts.items():
        if joined.texts.get(language):
            yield Skipped("second text in one language", row.line, text)
        else:
            joined.texts[language] = text


def _holds_pairs(key: str, cells: Sequence[str]) -> bool:
    """Whether a column holds directions. `fr-CA` is one under `direction`, but not under `language`."""
    if _PAIR.fullmatch(_squashed(key)):
        return _mostly(_pair, cells, 0.5)
    return is_label(key) and _mostly(
        lambda cell: names.is_pair(cell) and cell not in names.REGIONAL, cells, 0.5
    )


@lru_cache(maxsize=4096)
def _pair(cell: str) -> tuple[str, str] | None:
    """Parses `en-de`, `en-pt_BR` or `en > de`. An underscore is the last separator to try."""
    for separator in (r"-?>|[-:|/→2]", "_"):
        for match in re.finditer(separator, cell[:80]):
            if (source := parse(cell[: match.start()])) and (target := parse(cell[match.end() :])):
                return source, target
    return None


def _side(word: re.Pattern[str], key: str) -> int | None:
    return _SIDES.get(word.sub("", _squashed(key), count=1))


def _squashed(key: str) -> str:
    return re.sub(r"[\W_]", "", key).casefold()


def _is_language(cell: str) -> bool:
    return cell.casefold() not in ("yes", "no") and parse(cell) is not None


def _is_text(cells: Sequence[str]) -> bool:
    return not holds_identifiers(cells)


def _mostly(test: Callable[[str], object], cells: Sequence[str], share: float) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and sum(bool(test(cell)) for cell in filled) >= share * len(filled)
