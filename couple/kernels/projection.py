"""A layer's linear maps with their LoRA adapters, in few operations.

Each operation is a kernel launch on a GPU, and a pass over memory on a CPU. So a layer casts all of its
adapters at once, and the maps that read the same states share their adapters' matmuls.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor, nn

from couple.kernels.half import adapted_forward, for_products, product_type
from couple.kernels.products import write_linear


@dataclass(frozen=True)
class Projection:
    """Linear maps of one shape that read the same states.

    With adapters, `down` is (maps, rank, inputs), `up` is (maps, outputs, rank) and `maps` are the frozen
    layers beneath them.
    """

    maps: Sequence[Any]
    down: Tensor | None = None
    up: Tensor | None = None

    def __call__(self, states: Tensor) -> Sequence[Tensor]:
        """Returns each map's output for packed states."""
        states = for_products(states)
        if self.down is None:
            return [each(states) for each in self.maps]
        weights, biases = [each.weight for each in self.maps], [each.bias for each in self.maps]
        return _Adapted.apply(states, self.down, self.up, biases, *weights)


def projections(*groups: Sequence[nn.Module]) -> list[Projection]:
    """Makes a projection of each group of a layer's maps. They hold copies of the adapters, for one pass."""
    # The compiler fuses the stock operations by itself.
    found = [] if torch.compiler.is_compiling() else [[*map(_adapter, group)] for group in groups]
    if not found or not all(map(all, found)):
        return [Projection(group) for group in groups]
    runs = [run for adapters in found for run in zip(*adapters, strict=True)]
    stacks = _Stacked.apply([*map(len, runs)], *(weight for run in runs for weight in run))
    return [
        Projection([each.base_layer for each in group], down, up)
        for group, down, up in zip(groups, stacks[::2], stacks[1::2], strict=True)
    ]


def _adapter(module: Any) -> tuple[Tensor, ...]:
    """Returns A and B if the module is a frozen map with one unscaled adapter, and otherwise nothing."""
    if getattr(module.forward, "__func__", None) is not adapted_forward or [*module.scaling.values()] != [1]:
        return ()
    base, (name,) = module.base_layer, module.scaling
    if base.weight.requires_grad or (base.bias is not None and base.bias.requires_grad):
        return ()
    return module.lora_A[name].weight, module.lora_B[name].weight


class _Stacked(torch.autograd.Function):
    """Stacks runs of `counts` weights and casts them for the matmuls, all in one operation."""

    @staticmethod
    def forward(ctx: Any, counts: list[int], *weights: Tensor) -> tuple[Tensor, ...]:
        ctx.dtype, dtype = weights[0].dtype, product_type(weights[0])
        stacks = tuple(
            weights[end - 1].new_empty(count, *weights[end - 1].shape, dtype=dtype)
            for count, end in zip(counts, accumulate(counts), strict=True)
        )
        torch._foreach_copy_([part for stack in stacks for part in stack.unbind()], weights)
        return stacks

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        if gradients[0].dtype != ctx.dtype:
            halves, gradients = gradients, tuple(torch.empty_like(one, dtype=ctx.dtype) for one in gradients)
            torch._foreach_copy_(gradients, halves)
        return None, *(part for stack in gradients for part in stack.unbind())


class _Adapted(torch.autograd.Function):
    """Computes `linear(states, weight, bias) + states @ down.T @ up.T` for each map of a group."""

    @staticmethod
    def forward(
        ctx: Any, states: Tensor, down: Tensor, up: Tensor, biases: list[Tensor | None], *weights: Tensor
    ) -> tuple[Tensor, ...]:
        count, outputs, rank = up.shape
        low = (states @ down.flatten(0, 1).T).view(-1, count, rank).transpose(0, 1)
        stack = states.new_empty(count, len(states), outputs)
        results = stack.unbind()
        for result, weight, bias in zip(results, weights, biases, strict=True):
            write_linear(result, states, weight.to(up.dtype), None if bias is None else bias.to(up.dtype))
        stack.baddbmm_(low, up.mT)
        ctx.save_for_backward(states, down, up, low, *weights)
        return results

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        states, down, up, low, *weights = ctx.saved_tensors
        stack = torch.stack(gradients) if len(gradients) > 1 else gradients[0][None]
        by_low = torch.bmm(stack, up).transpose(0, 1).flatten(1)
        by_states = by_down = by_up = None
        if ctx.needs_input_grad[0]:
            by_states = by_low @ down.flatten(0, 1)
            for gradient, weight in zip(gradients, weights, strict=True):
                by_states.addmm_(gradient, weight.to(up.dtype))
        if any(ctx.needs_input_grad[1:3]):
            by_down, by_up = (by_low.T @ states).view_as(down), torch.bmm(stack.mT, low)
        return by_states, by_down, by_up, None, *[None] * len(weights)
