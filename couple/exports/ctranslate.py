"""A route as one CTranslate2 model: one model's encoder, another's decoder, and the bridges folded in.

CTranslate2's own loaders map the weights. Vocabularies and control tokens are set here, since those loaders
assume a model's published tokenizer.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from couple.exports.routes import Offer
from couple.models.adapters import merge_adapters
from couple.models.bridge import Bridge
from couple.models.merge import install_adapted_encoder
from couple.models.model import Model
from couple.models.system import System
from couple.translate.ctranslate import NUMBER_TYPES
from couple.vocab.stored import store_tokenizer
from couple.vocab.tokens import token_ids
from langbins.errors import InputError

# Whether layers norm first, and whether the embeddings are normed: BART's loader reads both from the config.
# It serves Marian too, whose own loader drops the last token and starts from a zero embedding. Neither holds
# once the model is trained or its vocabulary has changed.
_BART_LIKE = {"bart": (False, True), "mbart": (True, True), "marian": (False, False)}
# A logit that is never chosen, and that fp16 still holds.
_NEVER = -1e4


class CannotHold(InputError):
    """Says why a route cannot become a CTranslate2 model."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"{cause} Use --format pack or --format transformers.")
        self.cause = cause


@torch.no_grad()
def write_ctranslate2(folder: Path, system: System, offer: Offer, *, int8: bool) -> None:
    """Converts one route. It changes the system's tensors, so the system is unusable afterwards."""
    from ctranslate2.specs import TransformerSpec

    encoder, decoder = (system.models[name] for name in offer.route)
    control = decoder.config.control
    install_adapted_encoder(system, offer.route)
    specs = {name: _converted(name, system.models[name].net) for name in dict.fromkeys(offer.route)}
    spec = specs[offer.route.decoder]
    target = _vocabulary(decoder, len(spec.decoder.embeddings.weight), target=True)
    if not system.reader(offer.route):
        spec.register_vocabulary(target)
    else:
        spec = TransformerSpec(specs[offer.route.encoder].encoder, spec.decoder)
        _fold(system.bridges(offer.route), spec.decoder)
        spec.register_source_vocabulary(_vocabulary(encoder, len(spec.encoder.embeddings[0].weight)))
        spec.register_target_vocabulary(target)
        # Where each language starts with its own tag, the caller's target prefix has to give it.
        starts = {control.writes[language][0] for language in offer.writes}
        spec.config.decoder_start_token = target[starts.pop()] if len(starts) == 1 else None
    _ban(control.banned, spec.decoder.projection)
    spec.config.bos_token = spec.config.eos_token = target[control.end]
    spec.config.unk_token = decoder.tokenizer.unk_token or target[control.end]
    spec.config.layer_norm_epsilon = _epsilon(encoder, decoder)
    overflows = encoder.overflows_in_fp16 or decoder.overflows_in_fp16
    spec.config.add_attribute(NUMBER_TYPES, {"int8": int8, "overflows_in_fp16": overflows})
    spec.validate()
    spec.optimize("int8" if int8 else None)
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))


def write_tokenizer(folder: Path, model: Model) -> None:
    """Saves it for transformers and, unless only that can cut its chat template, for couple alone."""
    model.tokenizer.save_pretrained(folder)
    if not needs_transformers(model):
        store_tokenizer(model.tokenizer, folder)


def needs_transformers(model: Model) -> bool:
    return bool(model.config.control.chat) and not model.tokenizer.is_fast


def _converted(name: str, net: Any) -> Any:
    from ctranslate2.converters.transformers import _MODEL_LOADERS, _SUPPORTED_ACTIVATIONS

    def refusal(reason: object) -> InputError:
        return CannotHold(f'CTranslate2 cannot hold "{name}": {reason}.')

    config, kind = net.config, type(net.config).__name__
    for key in ("activation_function", "dense_act_fn"):
        if (activation := getattr(config, key, "relu")) not in _SUPPORTED_ACTIVATIONS:
            raise refusal(f'it has no activation "{activation}"')
    if config.model_type in _BART_LIKE:
        config.normalize_before, config.normalize_embedding = _BART_LIKE[config.model_type]
        kind = "BartConfig"
    if config.model_type == "t5gemma":
        raise refusal("converted, a T5Gemma model gives other outputs")
    if kind not in _MODEL_LOADERS:
        raise refusal(f'it has no converter for the architecture "{config.model_type}"')
    merge_adapters(net)
    try:
        spec = _MODEL_LOADERS[kind].get_model_spec(net)
    except NotImplementedError as error:
        raise refusal(str(error).rstrip(".")) from None
    if heads := getattr(config, "decoder_attention_heads", None):
        spec.decoder.num_heads = np.int16(heads)  # The loader gives it the encoder's.
    return spec


def _fold(bridges: Sequence[Bridge], decoder: Any) -> None:
    """Keys and values are affine in the encoder's states, so W(Bx + c) + b becomes (WB)x + (Wc + b)."""
    for bridge in reversed(bridges):
        weight, bias = bridge.affine()
        for layer in decoder.layer:
            keys_and_values = layer.attention.linear[1]
            own_bias = keys_and_values.bias if keys_and_values.has_bias() else 0
            keys_and_values.bias = keys_and_values.weight @ bias + own_bias
            keys_and_values.weight = keys_and_values.weight @ weight


def _ban(banned: Sequence[int], head: Any) -> None:
    if banned:
        bias = head.bias if head.has_bias() else torch.zeros(len(head.weight))
        head.bias = bias.index_fill(0, torch.tensor(banned), _NEVER)


def _vocabulary(model: Model, rows: int, *, target: bool = False) -> list[str]:
    """Returns a token for each row of the embeddings, which often have spare rows."""
    tokens = {index: token for token, index in token_ids(model.tokenizer, target).items()}
    return [tokens.get(index, f"<unused:{index}>") for index in range(rows)]


def _epsilon(*models: Model) -> float | None:
    """Returns the one epsilon that CTranslate2 takes for all norms, or None for its defaults."""
    configs = (model.net.config for model in models)
    found = {getattr(c, "rms_norm_eps", None) or getattr(c, "layer_norm_epsilon", None) for c in configs}
    return found.pop() if len(found) == 1 else None
