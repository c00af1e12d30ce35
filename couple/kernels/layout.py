"""Where a sub-batch's tokens lie, so that layers can work on the real ones alone."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from couple.kernels.half import for_products


class Layout:
    """Maps between padded states (rows, length, width) and packed states (tokens, width).

    Only a CPU leaves the padding out. An accelerator would have to report the count of real tokens to
    the host and wait, so there, and under `torch.compile`, every position counts as a token.
    """

    def __init__(self, real: Tensor, causal: bool = False) -> None:
        self.real, self.causal = real, causal
        self.skips_padding = real.device.type == "cpu" and not torch.compiler.is_compiling()
        self._indices: dict[int, _Index] = {}
        self.fused_mask = None if causal else _fused_mask(real)

    @classmethod
    def of_target(cls, ids: Tensor, pad: int) -> "Layout":
        """Padding is a row's last run of `pad`, except the start token, which T5 also writes as `pad`."""
        real = (ids != pad).flip(1).cumsum(1).flip(1) > 0
        real[:, 0] = True
        return cls(real, causal=True)

    def pack(self, padded: Tensor) -> Tensor:
        return self.merge_heads(padded.unsqueeze(1))

    def unpack(self, packed: Tensor) -> Tensor:
        return self.split_heads(packed, 1).squeeze(1)

    def split_heads(self, packed: Tensor, heads: int) -> Tensor:
        """Unpacks (tokens, heads * size) to (rows, heads, length, size)."""
        rows, length = self.real.shape
        size = packed.shape[1] // heads
        if not self.skips_padding:
            return packed.view(rows, length, heads, size).transpose(1, 2)
        return _Move.apply(packed.reshape(-1, size), self._index(heads), False).view(
            rows, heads, length, size
        )

    def merge_heads(self, padded: Tensor) -> Tensor:
        """Packs (rows, heads, length, size) to (tokens, heads * size)."""
        _, heads, _, size = padded.shape
        if not self.skips_padding:
            return padded.transpose(1, 2).reshape(-1, heads * size)
        return _Move.apply(padded.reshape(-1, size), self._index(heads), True).view(-1, heads * size)

    def visible(self) -> Tensor:
        """Which of these positions a query may attend to; broadcasts to (rows, heads, queries, keys)."""
        if self.causal:
            length = self.real.shape[1]
            return self.real.new_ones(length, length).tril()
        return self.real[:, None, None, :]

    def _index(self, heads: int) -> "_Index":
        if heads not in self._indices:
            self._indices[heads] = _Index.of(self.real, heads)
        return self._indices[heads]


def _fused_mask(real: Tensor) -> Tensor:
    """Makes an additive mask with aligned rows. torch would convert a boolean one in every layer."""
    length = real.shape[1]
    mask = real.new_zeros(len(real), length + -length % 16, dtype=torch.float32)
    return for_products(mask)[:, :length].masked_fill_(~real, -torch.inf)[:, None, None]


@dataclass(frozen=True)
class _Index:
    """Relates the packed order of vectors (token, head) to the padded one (row, head, position)."""

    to_packed: Tensor
    to_padded: Tensor
    padding: Tensor

    @classmethod
    def of(cls, real: Tensor, heads: int) -> "_Index":
        rows, length = real.shape
        places = torch.arange(rows * heads * length).view(rows, heads, length).transpose(1, 2)
        to_packed = places[real].flatten()
        to_padded = places.new_zeros(places.numel()).scatter_(0, to_packed, torch.arange(len(to_packed)))
        return cls(to_packed, to_padded, places[~real].flatten())

    def move(self, vectors: Tensor, packing: bool) -> Tensor:
        if packing:
            return vectors.index_select(0, self.to_packed)
        return vectors.index_select(0, self.to_padded).index_fill_(0, self.padding, 0)


class _Move(torch.autograd.Function):
    """Packing and unpacking are each other's gradient, which saves autograd's slow `index_add`."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor, index: _Index, packing: bool) -> Tensor:
        ctx.index, ctx.packing = index, packing
        return index.move(vectors, packing)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.index.move(gradient, not ctx.packing), None, None
