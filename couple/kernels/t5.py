"""The training pass of T5 and mT5 on packed states."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from couple.kernels.attention import attend
from couple.kernels.feed_forward import feed_forward
from couple.kernels.layout import Layout
from couple.kernels.projection import projections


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
    start, end = self.layer[0], self.layer[-1]
    own, dense = start.SelfAttention, end.DenseReluDense
    inner = (dense.wi,) if hasattr(dense, "wi") else (dense.wi_0, dense.wi_1)
    groups = [(own.q, own.k, own.v), (own.o,), inner, (dense.wo,)]
    if memory is not None:
        middle, cross = self.layer[1], self.layer[1].EncDecAttention
        groups += [(cross.q,), (cross.k, cross.v), (cross.o,)]
    into, out, first, second, *crossing = projections(*groups)

    if bias is None:
        length = layout.real.shape[1]
        bias = own.compute_bias(length, length, device=states.device).contiguous()
    mixed = _attention(own, into(start.layer_norm(states)), layout, layout, bias)
    states = states + start.dropout(out(mixed)[0])
    if memory is not None and source is not None:
        asking, reading, out = crossing
        projected = *asking(middle.layer_norm(states)), *reading(memory)
        states = states + middle.dropout(out(_attention(cross, projected, layout, source))[0])
    rate = dense.dropout.p if self.training else 0
    return states + end.dropout(feed_forward(end.layer_norm(states), first, dense.act, rate, second)), bias


def _attention(
    module: Any, projected: Sequence[Tensor], queries: Layout, keys: Layout, bias: Tensor | None = None
) -> Tensor:
    rate = module.dropout if module.training else 0
    return attend(projected, queries, keys, heads=module.n_heads, scale=1.0, rate=rate, bias=bias)
