"""The feed-forward block, which on a CPU leaves out the units that its ReLU has switched off.

In a pretrained model those are most: about 95% for a token of t5-small. Only the first matmul has to be
dense, since it tells which they are. The result, dropout included, is the dense one's up to rounding.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from couple.kernels.dropout import dropout, dropout_at
from couple.kernels.half import for_products
from couple.kernels.projection import Projection

# An active unit costs what five do in a dense matmul, and more once the weights outgrow the cache.
MOST_ACTIVE = 0.1
# Fewer tokens do not repay transposing the second matrix.
FEWEST_TOKENS = 128


def feed_forward(
    states: Tensor, first: Projection, activation: Callable[[Tensor], Tensor], rate: float, second: Projection
) -> Tensor:
    """Computes `second(dropout(activation(first(states))))`. A second map in `first` is a gate."""
    states = for_products(states)
    inner, *gates = first(states)
    plain = type(activation) is nn.ReLU and all(
        type(each) is nn.Linear for each in (*first.maps, *second.maps)
    )
    if plain and not gates and (places := _few_active(inner)) is not None:
        active = _Active.of(places, *inner.shape)
        values = inner.detach().flatten().index_select(0, places)
        for rows, table in _factors(first, states):
            values = _Picked.apply(values, rows, for_products(table), *active)
        return _projected(dropout_at(values, places, inner.numel(), rate), active, second)
    inner = activation(inner) * gates[0] if gates else activation(inner)
    return second(dropout(inner, rate))[0]


def _few_active(inner: Tensor) -> Tensor | None:
    """Finds the active units, if there are few. No timing decides that, so a resume is exact."""
    if torch.compiler.is_compiling() or not inner.is_cpu or inner.dtype == torch.float16:
        return None
    if len(inner) < FEWEST_TOKENS:
        return None
    # NumPy searches three times as fast as torch. A NaN counts as active, so that it reaches the loss.
    active = ~(inner.detach().float().numpy() <= 0)
    few = np.count_nonzero(active) <= MOST_ACTIVE * active.size
    return torch.from_numpy(np.flatnonzero(active)) if few else None


def _factors(first: Projection, states: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Yields the pairs whose `rows @ table.T` add up to the projection of the states."""
    (linear,) = first.maps
    yield states, linear.weight
    if linear.bias is not None:
        yield states.new_ones(len(states), 1), linear.bias[:, None]
    if first.down is not None and first.up is not None:
        yield states @ first.down[0].T, first.up[0]


def _projected(values: Tensor, active: "_Active", second: Projection) -> Tensor:
    (linear,) = second.maps
    result = _Product.apply(values, for_products(linear.weight).T, *active)
    if second.down is not None and second.up is not None:
        result = result.addmm(_Product.apply(values, second.down[0].T, *active), second.up[0].T)
    return result if linear.bias is None else result + for_products(linear.bias)


class _Active(NamedTuple):
    """Holds the token and the unit of each value of a sparse matrix (tokens, units), ordered by token."""

    tokens: Tensor
    units: Tensor
    token_starts: Tensor
    # The permutation that sorts the values by unit, and where each unit then starts.
    by_unit: Tensor
    unit_starts: Tensor

    @staticmethod
    def of(places: Tensor, height: int, width: int) -> "_Active":
        tokens = places.numpy() // width
        units = places.numpy() - tokens * width
        # NumPy sorts 16-bit keys in linear time.
        order = np.argsort(units.astype(np.min_scalar_type(width)), kind="stable")
        starts = np.searchsorted(tokens, np.arange(height)), np.searchsorted(units[order], np.arange(width))
        return _Active(*map(torch.from_numpy, (tokens, units, starts[0], order, starts[1])))

    def times(self, values: Tensor, table: Tensor) -> Tensor:
        return _weighted_sums(table, self.units, self.token_starts, values)

    def transposed_times(self, values: Tensor, table: Tensor) -> Tensor:
        order = self.by_unit
        return _weighted_sums(
            table, self.tokens.index_select(0, order), self.unit_starts, values.index_select(0, order)
        )

    def picked(self, rows: Tensor, table: Tensor) -> Tensor:
        """Computes `rows @ table.T` at these places alone."""
        if rows.dtype == torch.bfloat16:  # The dense matmul is the faster there.
            return (rows @ table.T).flatten().index_select(0, self.tokens * len(table) + self.units)
        return torch.ops.aten._embedding_bag_per_sample_weights_backward(
            rows.contiguous(), table.contiguous(), self.units, self.token_starts, self.tokens, 0
        )


def _weighted_sums(table: Tensor, members: Tensor, starts: Tensor, weights: Tensor) -> Tensor:
    return nn.functional.embedding_bag(
        members, table.detach().contiguous(), starts, mode="sum", per_sample_weights=weights.contiguous()
    )


class _Picked(torch.autograd.Function):
    """Passes on values of which `rows @ table.T` is a term, and gives those two their gradients."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, rows: Tensor, table: Tensor, *active: Tensor) -> Tensor:
        ctx.save_for_backward(rows, table, *active)
        return values

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, table, *parts = ctx.saved_tensors
        active = _Active(*parts)
        by_rows = active.times(gradient, table) if ctx.needs_input_grad[1] else None
        by_table = active.transposed_times(gradient, rows) if ctx.needs_input_grad[2] else None
        return gradient, by_rows, by_table, *[None] * len(active)


class _Product(torch.autograd.Function):
    """Multiplies the sparse matrix of these values by `table`."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, table: Tensor, *active: Tensor) -> Tensor:
        ctx.save_for_backward(values, table, *active)
        return _Active(*active).times(values, table)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        values, table, *parts = ctx.saved_tensors
        active = _Active(*parts)
        by_table = active.transposed_times(values, gradient) if ctx.needs_input_grad[1] else None
        return active.picked(gradient, table), by_table, *[None] * len(active)
