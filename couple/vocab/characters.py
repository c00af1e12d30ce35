"""New characters for a trained model that has a vocabulary of its own."""

from collections.abc import Iterable, Mapping

import numpy as np
import torch
from torch import Tensor

from couple.vocab.own import Own

_BY_TOKEN = ("shared.weight", "embed_tokens.weight", "lm_head.weight", "lm_head.bias")
# A new row is the mean row and this share of the spread. The head then gives it no old token's place.
_NOISE = 0.25


def with_characters(
    recipe: Own, tensors: Mapping[str, Tensor], characters: Iterable[str]
) -> tuple[Own, Mapping[str, Tensor]]:
    """Appends a token for each character that the vocabulary lacks. The others keep their ids and rows."""
    new = sorted({each for each in characters if not each.isspace()} - set(recipe.pieces))
    if not new:
        return recipe, tensors
    grown = dict(tensors)
    for name, tensor in tensors.items():
        if name.endswith(_BY_TOKEN):
            grown[name] = _with_rows(tensor, len(new))
        elif name.endswith("final_logits_bias"):
            grown[name] = _with_rows(tensor[0], len(new))[None]
    return recipe.model_copy(update={"pieces": (*recipe.pieces, *new)}), grown


def _with_rows(table: Tensor, count: int) -> Tensor:
    # NumPy, because its sums do not depend on the number of threads.
    values = table.double().numpy()
    noise = np.random.default_rng(0).normal(0, _NOISE * values.std(axis=0), (count, *values.shape[1:]))
    return torch.cat([table, torch.from_numpy(values.mean(axis=0) + noise).to(table)])
