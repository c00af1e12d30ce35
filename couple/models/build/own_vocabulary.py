"""The vocabulary and tags of a model that has its own: a new or a derived one.

Its decoder is told the target by a tag. That stands in the place of the last token that the body's decoder
is given or, in a new model, of the start token, so it costs no position.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from couple.families.control import ControlTokens, Ids
from couple.models.build.context import MACHINE_TAG, BuildContext
from couple.models.stand_ins import with_stand_ins
from couple.vocab import TEXT_RULES, Own
from langbins.errors import InputError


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
    return with_stand_ins(recipe, size) if context.whole.training.stand_ins else recipe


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
