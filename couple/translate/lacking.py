"""Turns the signs and words that a model cannot read or write into spans, which are carried past it."""

import unicodedata
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import regex
from babel import localedata

from couple.text.spans import Kind, Span
from couple.text.tokens import Token, render
from couple.vocab import Codec

# Punctuation that shapes a sentence is the model's to write, in the manner of its own language.
_SIGN = regex.compile(r"(?V1)[[\p{S}\p{P}]--[\p{Term}\p{QMark}\p{Pd}¿¡…་]]")
_SYMBOL = regex.compile(r"[\p{S}\p{No}\p{Po}]")
_ALPHANUMERIC = regex.compile(r"[\p{L}\p{N}]")


@dataclass(frozen=True)
class Lacking:
    """The characters that a route's vocabularies lack, on the source and on the target side."""

    unreadable: Collection[str] = ()
    unwritable: Collection[str] = ()

    @staticmethod
    def of(source: Codec, target: Codec, texts: Iterable[str]) -> "Lacking":
        found = "".join(set().union(*(unicodedata.normalize("NFC", text) for text in texts)))
        characters = {*found, *found.lower()}
        return Lacking(_lacked(source, characters), _lacked(target, characters))

    def as_spans(
        self, tokens: list[Token], language: str, spared: Collection[str]
    ) -> tuple[list[Token], str]:
        """A sentence with spans for what would be lost, and the ordinary words that so stay untranslated."""
        if not (self.unreadable or self.unwritable):
            return tokens, ""
        tokens, chosen, untranslated = list(tokens), set[int](), ""
        first = next((index for index, token in enumerate(tokens) if token.is_word), 0)
        for index, token in enumerate(tokens):
            if token.span or token.text in spared:
                continue
            is_name = not token.text.islower() and token.text != token.text.lower()
            is_name |= index > 0 and _is_number(tokens[index - 1]) and len(token.text) <= 3  # a unit
            if not token.is_word:
                chosen.update([index] if self._loses_sign(token.text[0]) else [])
            elif not self._reads(token.text):
                if index == first and self._reads(token.text.lower()):
                    tokens[index] = token._replace(text=token.text.lower())
                    continue
                chosen.add(index)
                untranslated += "" if is_name or not token.text.isalpha() else token.text
            elif self._loses_name(token.text, language, is_name, index == first):
                chosen.add(index)
        return list(_joined(tokens, chosen)), untranslated

    def _reads(self, word: str) -> bool:
        return not any(each in self.unreadable and _ALPHANUMERIC.match(each) for each in word)

    def _loses_sign(self, sign: str) -> bool:
        lacked = sign in self.unreadable or (sign in self.unwritable and _SYMBOL.match(sign))
        return bool(lacked and _SIGN.match(sign))

    def _loses_name(self, word: str, language: str, is_name: bool, is_first: bool) -> bool:
        """The target lacks a letter of many an ordinary word, so only a name in foreign letters is kept."""
        lacked = {each for each in word if each in self.unwritable}
        if any(map(_SYMBOL.match, lacked)):  # m², ½
            return True
        if not is_name or not (letters := {each.lower() for each in lacked if each.isalpha()}):
            return False
        if alphabet := _alphabet(language):
            return not letters <= alphabet and word.upper() != word.lower()
        # An own vocabulary in another script has Latin capitals too, and still transliterates.
        return not is_first and not set(word[1:]) <= lacked


def _lacked(codec: Codec, characters: set[str]) -> set[str]:
    # Tokenizers fold 10² to 102 and ™ to TM.
    signs = [each for each in characters if unicodedata.category(each) in ("No", "So")]
    written = map(codec.decode, codec.encode(signs) if signs else [])
    return codec.lost(characters) | {
        sign for sign, text in zip(signs, written, strict=True) if sign not in text
    }


@cache
def _alphabet(language: str) -> frozenset[str]:
    """The letters in which CLDR writes the names of countries and languages, if it has many in this one."""
    name = next(filter(localedata.exists, (language.replace("-", "_"), language.split("-")[0])), None)
    data = localedata.load(name) if name else {}
    names = [*data.get("territories", {}).values(), *data.get("languages", {}).values()]
    return frozenset("".join(names).lower() if len(names) > 200 else "")


def _is_number(token: Token) -> bool:
    return not token.span and token.text[0].isdigit() and token.text[-1].isdigit()


def _joined(tokens: list[Token], chosen: set[int]) -> Iterator[Token]:
    """Neighbours become one span. A sign takes in the numbers beside it, so that `≥ 60` stays together."""
    signs = {index for index in chosen if not tokens[index].is_word}
    beside = {at for index in signs for at in (index - 1, index + 1) if 0 <= at < len(tokens)}
    taken = chosen | {index for index in beside if _is_number(tokens[index])}
    shown = [index for index, token in enumerate(tokens) if not token.is_mark]
    for is_taken, group in groupby(range(len(tokens)), taken.__contains__):
        places = list(group)
        run = tokens[places[0] : places[-1] + 1]
        if not is_taken:
            yield from run
            continue
        # A sign at an end of the sentence, or on a word, is no word itself: ♪, ☐, ™.
        is_between = shown[0] < places[0] and places[-1] < shown[-1]
        after = tokens[places[-1] + 1] if is_between else None
        is_word = any(token.is_word for token in run) or (
            after and run[0].space and (after.space or not after.is_word)
        )
        yield Token(render(run), run[0].space, Span(0, 0, Kind.WORD if is_word else Kind.POINT))
