"""What the plan needs to know of a vocabulary in order to put stand-ins into its rows."""

import numpy as np
import regex

from couple.models.framing import ModelTokenizer
from couple.text.spans import UNSPACED
from couple.text.stand_ins import TAUGHT
from couple.vocab.tokens import SPACE, token_ids
from langbins.plan.substitution import Spelling

# Ġ is the space of a byte-level vocabulary.
_OPENS = regex.compile(f"[{SPACE}Ġ {UNSPACED}]")
_PUNCTUATION = regex.compile(rf"[{SPACE}Ġ]?\p{{P}}+")


def spelling_of(tokenizer: ModelTokenizer, target: bool) -> Spelling | None:
    """None for a vocabulary that cannot spell the stand-ins."""
    codec = tokenizer.target if target else tokenizer.source
    if codec.lost("".join(TAUGHT)):
        return None
    ids = token_ids(tokenizer.tokenizer, target)
    opens, punctuation = np.zeros((2, max(ids.values()) + 1), bool)
    opens[[index for piece, index in ids.items() if _OPENS.match(piece)]] = True
    punctuation[[index for piece, index in ids.items() if _PUNCTUATION.fullmatch(piece)]] = True
    # After a word, since not every tokenizer puts a space before a text.
    before, *spelled = codec.encode(["a", *(f"a {name}" for name in TAUGHT)])
    return Spelling(opens, punctuation, [tuple(each[len(before) :]) for each in spelled])
