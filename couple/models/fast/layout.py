"""Where a sub-batch's tokens lie, so that layers can work on the real ones alone."""

from typing import Any, NamedTuple

import torch
from torch import Tensor


class Layout(NamedTuple):
    """Maps between padded states (rows, length, width) and packed states (tokens, width).

    Only a CPU leaves the padding out. An accelerator would have to report the count of real tokens to
    the host and wait, so there `slots` is None and every position counts as a token.
    """

    real: Tensor
    causal: bool
    slots: Tensor | None = None  # for each token, its position among rows * length
    tokens: Tensor | None = None  # for each position, its token; any token for padding
    holes: Tensor | None = None  # the positions of padding

    @classmethod
    def of(cls, real: Tensor, causal: bool = False) -> "Layout":
        if real.device.type != "cpu" or torch.compiler.is_compiling() or real.all():
            return cls(real, causal)
        flat = real.flatten()
        return cls(
            real, causal, flat.nonzero()[:, 0], (flat.cumsum(0) - 1).clamp_min(0), (~flat).nonzero()[:, 0]
        )

    @classmethod
    def of_target(cls, ids: Tensor, pad: int) -> "Layout":
        """Padding is a row's last run of `pad`, except the start token, which T5 also writes as `pad`."""
        real = (ids != pad).flip(1).cumsum(1).flip(1) > 0
        real[:, 0] = True
        return cls.of(real, causal=True)

    def pack(self, padded: Tensor) -> Tensor:
        flat = padded.flatten(0, 1)
        return flat if self.slots is None else _Move.apply(flat, self, True)

    def unpack(self, packed: Tensor) -> Tensor:
        flat = packed if self.slots is None else _Move.apply(packed, self, False)
        return flat.unflatten(0, self.real.shape)

    def visible(self) -> Tensor:
        """Which of these positions a query may attend to; broadcasts to (rows, heads, queries, keys)."""
        if self.causal:
            length = self.real.shape[1]
            return self.real.new_ones(length, length).tril()
        return self.real[:, None, None, :]


class _Move(torch.autograd.Function):
    """Packing and unpacking are each other's gradient, which saves autograd's slow `index_add`."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, layout: Layout, packing: bool) -> Tensor:
        ctx.layout, ctx.packing = layout, packing
        return _move(values, layout, packing)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _move(gradient, ctx.layout, not ctx.packing), None, None


def _move(values: Tensor, layout: Layout, packing: bool) -> Tensor:
    assert layout.slots is not None and layout.tokens is not None and layout.holes is not None
    if packing:
        return values.index_select(0, layout.slots)
    return values.index_select(0, layout.tokens).index_fill_(0, layout.holes, 0)
