"""Finds the names that a translation has lost, and says between which languages names stay as they are."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher

import regex

from langbins.directions import Direction
from langbins.languages import expected_script

# Names are known by their capitals, which these scripts have.
_CASED_SCRIPTS = ("Latn", "Cyrl", "Grek", "Armn", "Adlm", "Osge", "Copt")
_CAPITALISES_NOUNS = ("de", "lb", "gsw", "nds", "bar", "ksh", "pdc")
# A capitalised word after another word, so not at the start of a sentence or a quotation.
_NAME = regex.compile(r"(?<=[\p{L}\p{N},][ -])\p{Ll}*(\p{Lu}[\p{L}\p{M}]{2,})")
_WORD = regex.compile(r"\p{L}+")
# From this similarity a word is the same name in another spelling.
_ALIKE = 0.75
_CAPITALISED = regex.compile(r"\p{Lu}[\p{L}\p{M}]{2,}")
# A word is known by so many letters, whatever its ending. Stored runs hold such stems.
_STEM = 6


def script_of(characters: Counter[str]) -> str:
    """The script of most of these letters if it has capitals, and otherwise an empty text."""
    letters = sum(count for character, count in characters.items() if character.isalpha())
    for script in _CASED_SCRIPTS:
        pattern = regex.compile(rf"\p{{{script}}}")
        if 2 * sum(count for character, count in characters.items() if pattern.match(character)) > letters:
            return script
    return ""


def usual_script(language: str) -> str:
    """As `script_of`, from a language's code alone."""
    script = expected_script(language) or "Latn"
    return script if script in _CASED_SCRIPTS else ""


def capitalises_nouns(language: str) -> bool:
    return language.partition("-")[0] in _CAPITALISES_NOUNS


def translated_stems(pairs: Iterable[tuple[str, str]]) -> set[str]:
    """The stems of the sources' capitalised words that the targets translate more often than they copy."""
    balance = Counter[str]()
    for source, target in pairs:
        written = _plain(target)
        for stem in map(_stem, _CAPITALISED.findall(source)):
            balance[stem] += -1 if stem in written else 1
    return set(+balance)


def common_words(is_one_piece: Callable[[str], bool], stems: Container[str] | None) -> Callable[[str], bool]:
    """Returns the test for a capitalised word that a model may rightly translate.

    A model that learned a direction from few sentences can translate only the `stems` that those did.
    """
    if stems is None:
        return lambda word: any(map(is_one_piece, [word, word.lower(), word.removesuffix("s")]))
    return lambda word: _stem(word) in stems or is_one_piece(word.lower())


@dataclass(frozen=True)
class Names:
    """Finds the names in `script` that a translation has lost.

    A word that `is_common`, such as Minister or Africa, may rightly be translated.
    """

    script: str = ""
    is_common: Callable[[str], bool] = bool
    # On a route that carries lost names past the model: whether a capitalised word goes with them.
    is_carried: Callable[[str], bool] | None = None

    @staticmethod
    def of(direction: Direction, script: str | None, is_common: Callable[[str], bool]) -> "Names":
        """`script` is the target's, where training has shown it."""
        if capitalises_nouns(direction.source):
            return Names()
        return Names(usual_script(direction.target) if script is None else script, is_common)

    def lost(self, source: str, output: str) -> Iterator[str]:
        """The source's names that the output has in no spelling and with no ending."""
        written = _plain(output)
        for name in dict.fromkeys(_NAME.findall(source) if self.script else ()):
            plain = _plain(name)
            if plain[: max(len(plain) - 1, 4)] in written or not regex.match(rf"\p{{{self.script}}}", name):
                continue
            alike = (SequenceMatcher(None, plain, word).ratio() >= _ALIKE for word in _WORD.findall(written))
            if not any(alike) and not self.is_common(name):
                yield name


def _stem(word: str) -> str:
    return _plain(word)[:_STEM]


def _plain(text: str) -> str:
    return regex.sub(r"\p{M}", "", unicodedata.normalize("NFKD", text.casefold()))
