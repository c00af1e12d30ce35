"""The training pass of T5 and mT5 on packed states."""

from typing import Any

from torch import Tensor

from couple.kernels.attention import attend
from couple.kernels.half import for_products
from couple.kernels.layout import Layout


def stack(self: Any, ids: Tensor, layout: Layout, memory: Tensor | None, source: Layout | None) -> Tensor:
    states, bias = self.dropout(layout.pack(self.embed_tokens(ids))), None
    for block in self.block:
        states, bias = block(states, layout, memory, source, bias)
    return self.dropout(self.final_layer_norm(states))


def layer(
    self: Any,
    states: Tensor,
    layout: Layout,
    memory: Tensor | None,
    source: Layout | None,
    bias: Tensor | None,
) -> tuple[Tensor, Tensor]:
    """The first layer makes the position bias and hands it on."""
    own = self.layer[0]
    if bias is None:
        length = layout.real.shape[1]
        bias = own.SelfAttention.compute_bias(length, length, device=states.device).contiguous()
    normed = for_products(own.layer_norm(states))
    states = states + own.dropout(_attention(own.SelfAttention, normed, layout, normed, layout, bias))
    if memory is not None and source is not None:
        cross = self.layer[1]
        normed, memory = cross.layer_norm(states), for_products(memory)
        states = states + cross.dropout(_attention(cross.EncDecAttention, normed, layout, memory, source))
    return self.layer[-1](states), bias


def _attention(
    module: Any, states: Tensor, queries: Layout, memory: Tensor, keys: Layout, bias: Tensor | None = None
) -> Tensor:
    projected = module.q(states), module.k(memory), module.v(memory)
    rate = module.dropout if module.training else 0
    return module.o(attend(projected, queries, keys, heads=module.n_heads, scale=1.0, rate=rate, bias=bias))
