"""The training pass of M2M-100 and NLLB on packed states."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from couple.kernels.attention import attend
from couple.kernels.dropout import dropout
from couple.kernels.feed_forward import feed_forward
from couple.kernels.layout import Layout
from couple.kernels.projection import projections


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
    own = self.self_attn
    groups = [(own.q_proj, own.k_proj, own.v_proj), (own.out_proj,), (self.fc1,), (self.fc2,)]
    if memory is not None:
        cross = self.encoder_attn
        groups += [(cross.q_proj,), (cross.k_proj, cross.v_proj), (cross.out_proj,)]
    into, out, first, second, *crossing = projections(*groups)

    mixed = _attention(own, into(self.self_attn_layer_norm(states)), layout, layout)
    states = states + dropout(out(mixed)[0], rate)
    if memory is not None and source is not None:
        asking, reading, out = crossing
        projected = *asking(self.encoder_attn_layer_norm(states)), *reading(memory)
        states = states + dropout(out(_attention(cross, projected, layout, source))[0], rate)
    normed = self.final_layer_norm(states)
    return states + dropout(feed_forward(normed, first, self.activation_fn, inner_rate, second), rate)


def _attention(module: Any, projected: Sequence[Tensor], queries: Layout, keys: Layout) -> Tensor:
    rate = module.dropout if module.training else 0
    return attend(projected, queries, keys, heads=module.num_heads, scale=module.scaling, rate=rate)
