"""Copy labels, by which a model writes a name or a number without having to spell it.

The model reads `Z1 Windhoek`, and either translates the word or writes `Z1`, which then becomes `Windhoek`.
`Y1` becomes the word without its lower-case prefix, so that `uRamaphosa` can give `Ramaphosa`.

Stored runs were trained with these rules, so a change to them needs a new format version.
"""

from dataclasses import dataclass, field
from itertools import count

import regex

from couple.text import stand_ins

WHOLE, STEM = "Z", "Y"
LETTERS = WHOLE + STEM + "0123456789"
# Training spreads its labels over these numbers, so that a long sentence's last are learned too.
TAUGHT_NUMBERS = range(1, 21)
LABEL = regex.compile(rf"[{WHOLE}{STEM}](\d+)")

_NUMBER = r"\d+(?:[.,:]\d+)*"
_NAME = rf"(?<![\p{{Cased}}\p{{M}}])\p{{Ll}}*+\p{{Lu}}(?:[\p{{Cased}}\p{{M}}]|{_NUMBER})*"
_WORD = regex.compile(f"{_NAME}|{_NUMBER}")
# The stand-in of a placeholder is copied as it is, and so is a word that looks like a label.
_SKIPPED = rf"(?<!\p{{Cased}})[{stand_ins.LETTER}{WHOLE}{STEM}]\d++(?!\p{{Cased}})(*SKIP)(*FAIL)"
_DOUBLED = regex.compile(r"(?<!\w|\d[.,: ])(\w++(?:[.,:]\d+)*+) \1(?!\w|[.,: ]\d)")
_WITH_DIGITS = regex.compile(rf"(?P<label>{LABEL.pattern})(?P<digits>(?:[.,:]\d+)*)")
_PREFIX = regex.compile(r"^\p{Ll}+")
_SUFFIX = regex.compile(r"\p{Ll}[\p{Ll}\p{M}]*")
# From this length a name is still recognised with a suffix.
_INFLECTED = 4


def word_pattern(script: str) -> str:
    """The regular expression of what gets a label: numbers, and the capitalised words in `script`, if any."""
    return f"{_SKIPPED}|{_NUMBER}" + (rf"|(?=\p{{{script}}}){_NAME}" if script else "")


@dataclass(frozen=True)
class Labelled:
    """A source text with its labels, and the word that each label stands for."""

    text: str
    words: dict[str, str] = field(default_factory=dict)

    @staticmethod
    def of(source: str, script: str, first: int = 1) -> "Labelled":
        """Labels each number, and each capitalised word in `script`, counting from `first`.

        A name in another script than the translation's gets no label, so the model has to transliterate it.
        """
        taken = set(map(int, LABEL.findall(source)))
        free = (number for number in count(first) if number not in taken)
        numbers: dict[str, int] = {}

        def label(found: regex.Match[str]) -> str:
            word = found[0]
            numbers[word] = numbers.get(word) or next(free)
            return f"{WHOLE}{numbers[word]} {word}"

        text = regex.sub(word_pattern(script), label, source)
        words = {found[0]: found[0] for found in LABEL.finditer(source)}
        words |= {f"{STEM}{number}": _PREFIX.sub("", word) for word, number in numbers.items()}
        return Labelled(text, words | {f"{WHOLE}{number}": word for word, number in numbers.items()})

    def target(self, translation: str) -> str:
        """A translation as the model is to write it, with a label for each word that it copies."""
        labels = {word: label for label, word in self.words.items()}

        def label(found: regex.Match[str]) -> str:
            word = found[0]
            for start in (0, len(word) - len(_PREFIX.sub("", word))):
                for end in range(len(word), start, -1):
                    stem, suffix = word[start:end], word[end:]
                    if stem in labels and (
                        not suffix or (len(stem) >= _INFLECTED and _SUFFIX.fullmatch(suffix))
                    ):
                        return word[:start] + labels[stem] + suffix
            return word

        return _WORD.sub(label, translation)

    def restored(self, output: str) -> str:
        """An output with the words in the place of their labels. A label that no word has is left out."""

        def word(found: regex.Match[str]) -> str:
            own = self.words.get(found["label"], "")
            # A label stands for a whole number, so further digits would change it: 19:15 to 19:15:15.
            return own if own[-1:].isdigit() and own != found["label"] else own + found["digits"]

        return _WITH_DIGITS.sub(word, output)

    def undoubled(self, translation: str) -> str:
        """A model may write both a word and its label. It stays doubled only if the source has it so."""
        source = regex.sub(rf"{WHOLE}\d+ ", "", self.text)
        unwanted = set(self.words.values()) - set(_DOUBLED.findall(source))
        return _DOUBLED.sub(lambda found: found[1] if found[1] in unwanted else found[0], translation)

    def has_stray_label(self, output: str) -> bool:
        return any(found[0] not in self.words for found in LABEL.finditer(output))
