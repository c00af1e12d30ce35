"""All that differs between NLLB, T5, Marian and the other families.

Importing it loads neither torch nor transformers, since a bundle needs its control tokens without them.
"""

from typing import Any

from couple.families.bart import Bart, MBart50
from couple.families.causal import Causal, Gemma, Multimodal
from couple.families.encoders import EncoderOnly
from couple.families.family import Family
from couple.families.m2m import M2M100, Nllb, Small100
from couple.families.marian import Marian
from couple.families.t5 import T5
from couple.families.t5gemma import T5Gemma
from langbins.errors import InputError

__all__ = ["Family", "family_of", "require_supported"]

# The first that accepts a model is its family.
FAMILIES = (
    *(Nllb(), Small100(), M2M100(), MBart50(), Bart(), Marian(), T5(), T5Gemma()),
    *(Gemma(), Causal(), Multimodal(), EncoderOnly()),
)


def family_of(config: Any, tokenizer: Any) -> Family:
    for family in FAMILIES:
        if family.accepts(config, tokenizer):
            return family
    raise _unsupported(f'A "{config.model_type}" model with a {type(tokenizer).__name__}')


def require_supported(name: str, model_type: str | None) -> None:
    if not any(family.knows(model_type) for family in FAMILIES):
        raise _unsupported(f'{name}, whose architecture is "{model_type}",')


def _unsupported(what: str) -> InputError:
    names = "; ".join(dict.fromkeys(family.name for family in FAMILIES))
    return InputError(f"{what} is not supported. Use one of these families: {names}.")
