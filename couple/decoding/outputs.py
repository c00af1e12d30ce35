"""What every engine returns for a sentence, and how long that may be. It imports no torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Output:
    """Token ids without the prefix or the end token. `cut` says that they reached their cap unended."""

    ids: list[int]
    cut: bool
    # The mean log-probability a token, the end token included.
    score: float = field(default=0.0, compare=False)
    # The other hypotheses that ended, best first.
    others: Sequence["Output"] = field(default=(), compare=False)


def finished(ids: list[int], ends: Sequence[int], score: float) -> Output:
    return Output(ids[:-1], False, score) if ids and ids[-1] in ends else Output(ids, True, score)


def best_of(outputs: Sequence[Output]) -> Output:
    """Returns the first output, with the rest as its `others`. Logits that are not finite leave none."""
    return replace(outputs[0], others=outputs[1:]) if outputs else Output([], cut=True)


def length_cap(source_tokens: int, ratio: float = 1.0) -> int:
    """Returns the most new tokens that an output may have, its end token included.

    `ratio` is how many target tokens to expect for each source token: above 1 where the target
    vocabulary is byte-level or fits its language badly, and the source vocabulary is compact.
    """
    return math.ceil(3 * ratio * source_tokens) + 16
