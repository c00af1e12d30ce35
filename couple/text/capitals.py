"""Sentences in capitals, which a model translates far worse than those in ordinary case."""

from collections.abc import Collection

from couple.text.tokens import Token

_DOTTED_I = {"tr", "az", "crh", "gag"}
# A shorter word that stands alone is more often an acronym.
_SHORTEST = 5


def is_in_capitals(tokens: list[Token]) -> bool:
    text = "".join(token.text for token in tokens if not token.span)
    letters = sum(len(token.text) for token in tokens if not token.span and token.text.isalpha())
    return text.isupper() and (letters >= _SHORTEST or (letters > 1 and text[-1] in "!?"))


def in_ordinary_case(tokens: list[Token], language: str, spared: Collection[str]) -> list[Token]:
    """Lowers all but the first letter. Words with digits, such as MP3, and the `spared` stay."""
    first = next(index for index, token in enumerate(tokens) if token.is_word)
    lowered = []
    for index, token in enumerate(tokens):
        text = token.text
        if not (
            token.span or text in spared or any(map(str.isdigit, text)) or (text, language) == ("I", "en")
        ):
            head, rest = text[: index == first], text[index == first :]
            text = (
                head + (rest.replace("I", "ı") if language in _DOTTED_I else rest).replace("İ", "i").lower()
            )
        lowered.append(token._replace(text=text))
    return lowered


def in_capitals(text: str, language: str) -> str:
    return (text.replace("i", "İ") if language in _DOTTED_I else text).upper()
