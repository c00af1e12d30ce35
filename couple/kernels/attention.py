"""Multi-head attention between packed states."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from couple.kernels.dropout import dropout
from couple.kernels.layout import Layout

# There torch's fused attention refuses dropout whenever no input needs a gradient, as in a frozen decoder.
NO_FUSED_DROPOUT = ("mps",)


def avoid_fused_dropout(net: nn.Module, device: torch.device) -> None:
    """Gives transformers' own layers plain attention on such a device."""
    for module in net.modules() if device.type in NO_FUSED_DROPOUT else ():
        # T5's stacks have configs of their own, which `set_attn_implementation` passes by.
        if (config := getattr(module, "config", None)) is not None:
            config._attn_implementation = "eager"


def attend(
    projected: Sequence[Tensor],
    queries: Layout,
    keys: Layout,
    *,
    heads: int,
    scale: float,
    rate: float,
    bias: Tensor | None = None,
) -> Tensor:
    """Mix packed values by packed queries and keys, with dropout at `rate` and `bias` on the scores."""
    query, key, value = (
        layout.split_heads(states, heads)
        for states, layout in zip(projected, (queries, keys, keys), strict=True)
    )
    if keys.skips_padding or (rate and query.device.type in NO_FUSED_DROPOUT):
        # On sentences, a CPU's fused kernel gains nothing from more threads; plain products do.
        # The mask makes the scores fp32, whose softmax is several times as fast as that of bf16.
        mask = _additive_mask(keys, torch.zeros((), device=query.device) if bias is None else bias)
        scores = torch.add(mask, _Scores.apply(query, key), alpha=scale)
        return queries.merge_heads(dropout(scores.softmax(-1).to(value.dtype), rate) @ value)
    fused_mask = keys.fused_mask if bias is None else _additive_mask(keys, bias.to(query.dtype))
    return queries.merge_heads(
        nn.functional.scaled_dot_product_attention(
            query, key, value, fused_mask, rate, is_causal=fused_mask is None, scale=scale
        )
    )


def _additive_mask(keys: Layout, bias: Tensor) -> Tensor:
    return torch.where(keys.visible(), bias, torch.finfo(bias.dtype).min).contiguous()


class _Scores(torch.autograd.Function):
    """`query @ key.mT`. Autograd would give the keys a transposed gradient, which is slow to pack."""

    @staticmethod
    def forward(ctx: Any, query: Tensor, key: Tensor) -> Tensor:
        ctx.save_for_backward(query, key)
        return query @ key.mT

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        query, key = (saved.to(gradient.dtype) for saved in ctx.saved_tensors)
        return gradient @ key, gradient.mT @ query
