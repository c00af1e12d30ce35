"""Multi-head attention between packed states."""

import torch
from torch import Tensor, nn

from couple.models.fast.dropout import dropout
from couple.models.fast.layout import Layout


def attend(
    projected: tuple[Tensor, Tensor, Tensor],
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
        layout.unpack(states).unflatten(2, (heads, -1)).transpose(1, 2)
        for states, layout in zip(projected, (queries, keys, keys), strict=True)
    )
    if bias is not None:
        mask = torch.where(keys.visible(), bias.to(query.dtype), torch.finfo(query.dtype).min).contiguous()
    else:
        mask = None if keys.causal else keys.visible()
    if rate and query.device.type == "cpu":
        # The CPU's fused kernel has no dropout, and its fallback draws slow random numbers.
        scores = (query @ key.mT).mul_(scale)
        scores = scores.add_(mask) if bias is not None else scores.masked_fill_(~keys.visible(), -torch.inf)
        mixed = dropout(scores.softmax(-1), rate) @ value
    else:
        mixed = nn.functional.scaled_dot_product_attention(
            query, key, value, mask, rate, is_causal=mask is None, scale=scale
        )
    return queries.pack(mixed.transpose(1, 2).flatten(2))
