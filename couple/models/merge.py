"""One network from the encoder of one model and the decoder of another on the same body, and back.

transformers has one vocabulary for both halves, so the decoder's tokens follow the encoder's.
"""

from typing import Any

import torch
from torch import Tensor, nn

from couple.models.adapters import merge_adapters
from couple.models.system import System
from langbins.directions import Route


def install_adapted_encoder(system: System, route: Route) -> None:
    """Replaces the body's encoder by the decoder's adapted one, if the route has one. It is for exports."""
    if system.adapts(route):
        body = system.models[route.encoder].net
        name = next(name for name, module in body.named_modules() if module is body.get_encoder())
        body.set_submodule(name, system.models[route.decoder].adapted_encoder)


@torch.no_grad()
def join_halves(reader: Any, writer: Any, offset: int) -> Any:
    """Gives `writer` the encoder of `reader`, whose first `offset` tokens come before its own."""
    merge_adapters(reader)
    merge_adapters(writer)
    encoder, decoder, head = writer.get_encoder(), writer.get_decoder(), writer.get_output_embeddings()
    source, own = reader.get_encoder().embed_tokens.weight[:offset], decoder.embed_tokens.weight
    # The tensors are swapped, not changed: both networks share them with their body.
    for name, weight in reader.get_encoder().named_parameters():
        holder, _, attribute = name.rpartition(".")
        setattr(encoder.get_submodule(holder), attribute, weight)
    table = _frozen(torch.cat([source, own]))
    head.weight = table if head.weight is own else _frozen(torch.cat([torch.zeros_like(source), head.weight]))
    for module in (writer.get_input_embeddings(), encoder.embed_tokens, decoder.embed_tokens):
        module.weight = table
    if hasattr(writer, "final_logits_bias"):
        writer.final_logits_bias = nn.functional.pad(writer.final_logits_bias, (offset, 0))
    for name in vars(writer.config).keys() & {"vocab_size", "decoder_vocab_size"}:
        setattr(writer.config, name, len(table))
    return writer


@torch.no_grad()
def separate_vocabularies(net: Any, offset: int) -> None:
    """Lets the decoder of a joined network count its tokens from 0 again, as its own tokenizer does."""
    for module in (net.get_decoder().embed_tokens, net.get_output_embeddings()):
        module.weight, module.padding_idx = _frozen(module.weight[offset:]), None
    if hasattr(net, "final_logits_bias"):
        net.final_logits_bias = net.final_logits_bias[:, offset:]


def _frozen(values: Tensor) -> nn.Parameter:
    return nn.Parameter(values, requires_grad=False)
