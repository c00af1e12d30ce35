"""The training pass of M2M-100 and NLLB on packed states."""

from typing import Any

import torch
from torch import Tensor

from couple.kernels.attention import attend
from couple.kernels.dropout import dropout
from couple.kernels.half import for_products
from couple.kernels.layout import Layout


def stack(self: Any, ids: Tensor, layout: Layout, memory: Tensor | None, source: Layout | None) -> Tensor:
    rate, layerdrop = (self.dropout, self.layerdrop) if self.training else (0, 0)
    embedded = self.embed_tokens(ids)
    states = dropout(layout.pack(embedded + self.embed_positions(ids, embedded)), rate)
    for block in self.layers:
        if not (layerdrop and torch.rand([]) < layerdrop):
            states = block(states, layout, memory, source)
    return self.layer_norm(states)


def layer(self: Any, states: Tensor, layout: Layout, memory: Tensor | None, source: Layout | None) -> Tensor:
    rate, inner_rate = (self.dropout, self.activation_dropout) if self.training else (0, 0)
    normed = for_products(self.self_attn_layer_norm(states))
    states = states + dropout(_attention(self.self_attn, normed, layout, normed, layout), rate)
    if memory is not None and source is not None:
        normed, memory = self.encoder_attn_layer_norm(states), for_products(memory)
        states = states + dropout(_attention(self.encoder_attn, normed, layout, memory, source), rate)
    inner = self.activation_fn(self.fc1(self.final_layer_norm(states)))
    return states + dropout(self.fc2(dropout(inner, inner_rate)), rate)


def _attention(module: Any, states: Tensor, queries: Layout, memory: Tensor, keys: Layout) -> Tensor:
    projected = module.q_proj(states), module.k_proj(memory), module.v_proj(memory)
    rate = module.dropout if module.training else 0
    return module.out_proj(
        attend(projected, queries, keys, heads=module.num_heads, scale=module.scaling, rate=rate)
    )
