"""Finds the numbers that a translation drops, adds or changes, and allows for what translators rightly do."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import regex

from couple.text.spans import UNSPACED
from langbins.languages import best_match

_NUMBER = regex.compile(r"\d+(?:[.,:'’٫٬]\d+|\s\d{3}(?!\d))*")
_GROUP = regex.compile(r"\d+")
_AFTERNOON = regex.compile(r"(?i)(?<!\d)(\d\d?)(?:[.:]\d\d)? ?p\.?m\b")
_DATE = regex.compile(r"(?<![\d.])\d{1,4}([./-])\d\d?(?:\1\d{1,4}|(?<=\.\d+)\.)(?!\d)")
_DECADE = regex.compile(r"(?<!\d)(\d\d)(\d0)['’]?s\b")
# Up to this, a source in a language whose number words are unknown may well have spelled a number out.
_USUALLY_SPELLED = 20
# A word such as "million" or 万 takes at least this many zeros away.
_SCALE = 3


def written_numbers(text: str) -> list[str]:
    """The numbers that a text has in digits."""
    return _NUMBER.findall(text)


def lost_numbers(source: str, output: str, language: str) -> list[str]:
    """The numbers of a source that its translation into `language` has in no form."""
    return list(_missing(source, output, language))


def added_numbers(source: str, output: str, language: str) -> list[str]:
    """The numbers of a translation that its source in `language` has in no form."""
    added = _missing(output, source, language)
    return [
        number
        for number in added
        if _speller(language) or not (len(number) <= 2 and int(number) <= _USUALLY_SPELLED)
    ]


def _missing(text: str, other: str, language: str) -> Iterator[str]:
    """Separators and the digits' script may change: 1,000.5 is 1 000,5 and ١٠٠٠٫٥."""
    numbers = written_numbers(text)
    written = [_groups(number) for number in written_numbers(other)] if numbers else []
    whole = Counter(map(_value, written))
    parts = Counter(_value([group]) for groups in written for group in groups)
    # Where the other text has no date in digits, it may name the month.
    months = [] if _DATE.search(other) else _possible_months(text)
    for number in numbers:
        groups = _groups(number)
        value = _value(groups)
        # The parts of a date or a time may change places, or be written apart.
        own = Counter(_value([group]) for group in groups if group != "00")
        lacking = [part for part in own - parts if not _is_on_another_scale(part, parts, f"{text} {other}")]
        if whole[value]:
            whole[value] -= 1
        elif len(lacking) == 1 and (month := next((each for each in months if lacking[0] in each), None)):
            months.remove(month)
        elif lacking and not (
            any(_is_scaled(value, each) for each in whole) or _is_spelled(value, other, language)
        ):
            yield number
        parts -= own


def _possible_months(text: str) -> list[set[str]]:
    """For each date in digits, the parts that may be its month."""
    dates = (_groups(found[0]) for found in _DATE.finditer(text))
    return [{group.lstrip("0") for group in groups if int(group) <= 12} for groups in dates]


def _groups(number: str) -> list[str]:
    return ["".join(str(unicodedata.digit(each, 0)) for each in group) for group in _GROUP.findall(number)]


def _value(groups: list[str]) -> str:
    """A group of three digits is taken for thousands, so 3.5 and 35 differ."""
    return groups[0].lstrip("0") + "".join(group if len(group) == 3 else f".{group}" for group in groups[1:])


def _is_scaled(one: str, other: str) -> bool:
    """True for 2.5 and 2500000, of which the first may stand before "million"."""
    digits = {value.replace(".", "").rstrip("0") for value in (one, other)}
    return len(digits) == 1 and abs(len(one.partition(".")[0]) - len(other.partition(".")[0])) >= _SCALE


def _is_on_another_scale(part: str, parts: Counter[str], texts: str) -> bool:
    """True for an hour that `parts` has on the other clock, or a decade with or without its century."""
    alike = [{str(int(hour)), str(int(hour) + 12)} for hour in _AFTERNOON.findall(texts)]
    alike += [{century + decade, decade} for century, decade in _DECADE.findall(texts)]
    return any(part in pair and parts[min(pair - {part})] for pair in alike)


def _is_spelled(value: str, text: str, language: str) -> bool:
    from unicode_rbnf import FormatPurpose

    speller, words = _speller(language), set[str]()
    if not speller or not regex.fullmatch(r"\d{0,12}", value):
        return False
    for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL, FormatPurpose.YEAR):
        # Not every language has rules for every purpose.
        with suppress(Exception):
            words.update(speller.format_number(int(value or 0), purpose).text_by_ruleset.values())
    return any(_has_word(text, word) for word in words)


def _has_word(text: str, word: str) -> bool:
    """A longer word may have another ending, and a hyphen may be a space."""
    parts = regex.split(r"[\s-]+", word.strip("."))
    pattern = r"[\s-]*".join(map(regex.escape, parts)) + ("?" if len(word) > 4 else "")
    edge = rf"[\p{{L}}--[{UNSPACED}]]"
    ending = "" if len(word) > 3 else f"(?!{edge})"
    return regex.search(f"(?V1i)(?<!{edge}){pattern}{ending}", text) is not None


@cache
def _speller(language: str) -> Any:
    from unicode_rbnf import RbnfEngine

    known = {code.replace("_", "-"): code for code in RbnfEngine.get_supported_languages()}
    found = best_match(language, known)
    return found and RbnfEngine.for_language(known[found])
