"""Finds what stands in a text's place: a spreadsheet's error, a Bible's `<range>`, or a program's key."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from langbins.corpus import Note, Row, Skipped, Unit
from langbins.formats.columns import SAMPLE_ROWS

# Those of Excel, Google Sheets and LibreOffice, and the commonest as other languages' versions write them.
_ERROR_VALUES = """
    #N/A #NAME? #VALUE! #REF! #DIV/0! #NULL! #NUM! #SPILL! #CALC! #FIELD! #BLOCKED! #CONNECT! #BUSY!
    #UNKNOWN! #GETTING_DATA #ERROR! #NV #WERT! #BEZUG! #ZAHL! #NOM? #VALEUR! #NOMBRE! #N/D #¿NOMBRE? #¡VALOR!
    #¡REF! #NOME? #VALOR! #VALORE! #RIF! #N/B #NAAM? #WAARDE! #VERW! #Н/Д #ИМЯ? #ЗНАЧ! #ССЫЛКА! #NAZWA? #ARG!
    #ADR! #N/D! #PUUTTUU! #NIMI? #ARVO! #SAKNAS! #NAMN? #VÄRDEFEL! #I/T #NAVN? #YOK #AD? #DEĞER! #NÁZEV?
    #HODNOTA! #NENÍ_K_DISPOZICI #HIÁNYZIK #NÉV? #ÉRTÉK!
"""
_ERRORS = frozenset([*_ERROR_VALUES.split(), *(f"Err:{number}" for number in range(501, 541))])
_RANGE = "<range>"
_KEY = re.compile(r"\d+|[a-z]+[A-Z]\w*|\S*\w[_.:/-]+\w\S*")


def without_errors(units: Iterator[Unit]) -> Iterator[Unit]:
    """Leaves out of a table's rows the cells in which a formula has failed."""
    for unit in units:
        if not isinstance(unit, Row) or _ERRORS.isdisjoint(map(str.strip, unit.texts.values())):
            yield unit
            continue
        yield Skipped("spreadsheet error", unit.line, " | ".join(unit.texts.values()))
        yield from _narrowed(unit, [code for code, text in unit.texts.items() if text.strip() not in _ERRORS])


def without_ranges(units: Iterator[Unit]) -> Iterator[Unit]:
    """Leaves out verses that do not match because `<range>` joins some to the verse before."""
    last: Unit | None = None
    ranges: list[Row] = []
    for unit in chain(units, [None]):
        if isinstance(unit, Row) and _RANGE in unit.texts.values():
            ranges.append(unit)
            continue
        if ranges and isinstance(last, Row):
            ranges.insert(0, last)
        elif last:
            yield last
        if ranges:
            yield from _verses(ranges)
            ranges = []
        last = unit


def warning_of_keys(units: Iterator[Unit]) -> Iterator[Unit]:
    """Adds a warning if the sources are mostly keys, such as `menu.open`, instead of text."""
    first = list(islice(units, SAMPLE_ROWS))
    pairs = [[*unit.texts.items()] for unit in first if isinstance(unit, Row)]
    keys = [side for side, (_, target) in pairs if _KEY.fullmatch(side[1][:200]) and side[1] != target]
    if 2 * len(keys) > len(pairs):
        language, key = keys[0]
        yield Note(
            f"the sources look like keys, such as {key[:40]!r}, but are read as {language} text. "
            "Export a file that has the source text, or read the translations alone with `languages`.",
            is_warning=True,
        )
    yield from chain(first, units)


def _verses(rows: Sequence[Row]) -> Iterator[Unit]:
    """Keeps of each row the texts that cover the same verses."""
    following: Counter[str] = Counter()  # by language, the ranges right below the row
    units: list[Unit] = []
    for row in reversed(rows):
        spans = {code: following[code] for code, text in row.texts.items() if text.strip() and text != _RANGE}
        usual = max(sorted(spans.values()), key=[*spans.values()].count, default=0)
        kept = _narrowed(row, [code for code, span in spans.items() if span == usual])
        units += kept or [Skipped("part of a range of verses", row.line, " | ".join(row.texts.values()))]
        following = Counter({code: following[code] + 1 for code, text in row.texts.items() if text == _RANGE})
    return reversed(units)


def _narrowed(row: Row, languages: Sequence[str]) -> list[Row]:
    """Returns the row with only these texts, or nothing if no pair is left of it."""
    texts = {code: text if code in languages else "" for code, text in row.texts.items()}
    return [row._replace(texts=texts)] if len(languages) >= min(len(texts), 2) else []
