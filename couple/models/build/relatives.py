"""A derived model's start from its relative: an earlier run's derived model that has its `like`."""

from collections.abc import Mapping

import torch

from couple.models.config import ModelConfig
from couple.models.model import Model
from couple.spec.schema import RunModel, Spec
from couple.vocab import Own
from langbins.languages import best_match


def relative_of(name: str, spec: Spec, configs: Mapping[str, ModelConfig]) -> str | None:
    """Returns a model's relative on the same body. It has none if the body itself has that language."""
    derive = spec.models[name].derive
    if not (derive and derive.like) or best_match(derive.like, configs[derive.from_].control.languages):
        return None
    earlier = list(spec.models)[: list(spec.models).index(name)]
    trained = (other for other in earlier if isinstance(spec.models[other].from_, RunModel))
    siblings = (other for other in trained if configs[other].body == derive.from_)
    return next(
        (other for other in siblings if best_match(derive.like, configs[other].control.languages)), None
    )


def with_pieces_of(relative: ModelConfig, recipe: Own) -> Own:
    """Puts the relative's pieces first, so that a shared word is cut as the relative has learned it."""
    [theirs] = relative.vocabulary
    assert isinstance(theirs, Own)
    return recipe.model_copy(update={"pieces": tuple(dict.fromkeys([*theirs.pieces, *recipe.pieces]))})


@torch.no_grad()
def start_from(relative: Model, model: Model, like: str) -> None:
    """Copies the relative's adapters, and its rows of shared tokens. The own tags start as that of `like`."""
    ours, theirs = (each.tokenizer.get_vocab() for each in (model, relative))
    rows = {index: theirs[token] for token, index in ours.items() if token in theirs}
    own = best_match(like, relative.config.control.languages) or like
    for language in set(model.config.control.languages) - set(relative.config.control.languages):
        rows[ours[model.config.tags[language]]] = theirs[relative.config.tags[own]]
    given = relative.stored_tensors()
    for name, tensor in model.stored_tensors().items():
        if model.parts.get(name) == "embeddings":
            tensor[list(rows)] = given[name][list(rows.values())].to(tensor)
        elif model.parts.get(name) == "adapters" and name in given:
            tensor.copy_(given[name])
