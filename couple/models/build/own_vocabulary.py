"""The vocabulary and tags of a model that has its own: a new or a derived one.

Its decoder is told the target by a tag. That stands in the place of the last token that the body's decoder
is given or, in a new model, of the start token, so it costs no position.
"""

import string
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import regex

from couple.families.control import ControlTokens, Ids
from couple.models.build.context import MACHINE_TAG, BuildContext
from couple.text import copying, stand_ins
from couple.vocab import TEXT_RULES, Own
from couple.vocab.tokens import SPACE
from langbins.errors import InputError

_LETTERS = regex.compile(rf"{SPACE}?[\p{{L}}\p{{M}}]{{2,}}")


def language_tag(language: str) -> str:
    return f"<2{language}>"


def learn_vocabulary(
    context: BuildContext, size: int, languages: list[str], tags: Mapping[str, Sequence[int]]
) -> Own:
    texts = context.texts
    if not texts.columns(languages):
        raise context.error(
            f"The training data has no text in {', '.join(dict.fromkeys(languages))} to learn a "
            f"vocabulary from. It holds {', '.join(texts.languages)}."
        )

    def learn() -> Own:
        lines = texts.sample(languages)
        unsampled = texts.characters(languages).keys() - set("".join(lines))
        return Own.learn([*lines, *sorted(unsampled)], size, tags)

    try:
        recipe = texts.learned(Own, languages, [size, tags], learn)
    except InputError as error:
        raise context.error(str(error)) from None
    return recipe.with_pieces(_always_writable(texts.characters(languages)), size)


def _always_writable(characters: Iterable[str]) -> Iterator[str]:
    """All digits and capitals, whichever the text happens to have, and the pieces of stand-ins and labels."""
    yield from (SPACE + letter for letter in (stand_ins.LETTER, copying.WHOLE, copying.STEM))
    yield from (str(number) for number in copying.TAUGHT_NUMBERS if number > 9)
    yield from string.digits + string.ascii_uppercase
    for character in sorted(characters):
        if character.isdecimal():
            zero = ord(character) - unicodedata.decimal(character)
            yield from map(chr, range(zero, zero + 10))
        elif character.islower() and len(character.upper()) == 1:
            yield character.upper()


def source_only_pieces(context: BuildContext, tokenizer: Any, reads: list[str], writes: list[str]) -> Ids:
    """The pieces that only the languages which a model reads, and does not write, have in their text.

    Such a piece lies close to its translation, so the decoder would leave words untranslated.
    """
    if not (foreign := [code for code in reads if code not in writes]):
        return ()
    read, written = (
        SPACE + SPACE.join({word for line in context.texts.sample(codes) for word in line.split()})
        for codes in (foreign, writes)
    )
    return tuple(
        index
        for piece, index in sorted(tokenizer.get_vocab().items(), key=lambda item: item[1])
        if _LETTERS.fullmatch(piece) and piece not in written and piece in read
    )


def own_control_tokens(
    tokenizer: Any, reads: dict[str, Ids], writes: dict[str, Ids], requests: Mapping[str, Ids], positions: int
) -> ControlTokens:
    return ControlTokens(
        reads=reads,
        writes=writes,
        requests=dict(requests),
        end=tokenizer.eos_token_id,
        pad=tokenizer.pad_token_id,
        positions=positions,
        text_rules=TEXT_RULES,
        machine_mark=(tokenizer.convert_tokens_to_ids(MACHINE_TAG),),
    )
