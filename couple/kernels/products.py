"""fp32 matrix products on AMD processors with AVX-512.

torch sends them to MKL, which uses its AVX-512 kernels only on Intel's processors. oneDNN, which torch also
carries, uses them everywhere. The choice follows from the processor and the shapes, never from a timing, so
that a resume computes the same bytes.
"""

import os
from contextlib import suppress
from pathlib import Path
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

# oneDNN compiles a kernel for each new shape, which a smaller product does not repay.
_FEWEST_MULTIPLICATIONS = 2**23
_FEWEST_ROWS = 16
# It also keeps each kernel, so row counts are rounded up to few values.
_ROW_STEP = 32
# oneDNN cannot write into a given tensor, so a large result comes in blocks that stay in the cache.
_BLOCK = 2048


def stock_layers() -> bool:
    """Whether the user turned the tuned layers off, as after a release of transformers that broke them."""
    return os.environ.get("COUPLE_STOCK_LAYERS", "") not in ("", "0")


def _onednn_is_faster() -> bool:
    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        with suppress(OSError), Path("/proc/cpuinfo").open() as facts:
            return "AuthenticAMD" in facts.read(200)
    return False


USE_ONEDNN = _onednn_is_faster()


def _suits(rows: Tensor, weight: Tensor) -> bool:
    """Whether `rows @ weight.T`, and its gradients, should go to oneDNN."""
    return (
        USE_ONEDNN
        and not torch.compiler.is_compiling()
        and rows.is_cpu
        and rows.dtype == weight.dtype == torch.float32
        and rows.numel() >= _FEWEST_ROWS * weight.shape[1]
        and rows.numel() * len(weight) >= _FEWEST_MULTIPLICATIONS
        and not torch.is_autocast_enabled("cpu")
    )


def spare_rows(count: int) -> int:
    """How many rows of zeros give `count` rows a shape that oneDNN has probably seen."""
    return -count % _ROW_STEP if USE_ONEDNN and count >= _FEWEST_ROWS else 0


def rounded_up(rows: Tensor, weight: Tensor) -> Tensor:
    """`rows`, with spare ones if oneDNN is to multiply them by `weight`."""
    return _with_spare_rows(rows) if _suits(rows, weight) else rows


def _with_spare_rows(rows: Tensor) -> Tensor:
    spare = spare_rows(len(rows))
    return torch.cat([rows, rows.new_zeros(spare, rows.shape[1])]) if spare else rows.contiguous()


def _product(left: Tensor, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """`left @ right + bias` by oneDNN, without autograd."""
    if (
        bias is None
        and not left.is_contiguous()
        and left.numel() > right.numel() + len(left) * right.shape[1]
    ):
        # A transposed left side is copied, so the smaller one goes there.
        return _product(right.T.contiguous(), left.T).T
    # With gaps between its rows, oneDNN would fall back on its far slower reference kernel.
    right = right if right.T.is_contiguous() else right.contiguous()
    return torch.ops.mkldnn._linear_pointwise(left, right.T, bias, "none", [], "")


def write_linear(out: Tensor, rows: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    """`out = linear(rows, weight, bias)`, with no temporary of that size."""
    if _suits(rows, weight):
        for start in range(0, len(weight), _BLOCK):
            block = slice(start, start + _BLOCK)
            out[:, block] = _product(rows, weight[block].T, None if bias is None else bias[block])
    elif bias is None:
        torch.mm(rows, weight.T, out=out)
    else:
        torch.addmm(bias, rows, weight.T, out=out)


def add_product(total: Tensor, left: Tensor, right: Tensor) -> None:
    """`total += left @ right`, with no temporary of that size."""
    if total.dtype != right.dtype:
        total.add_(left @ right)
    elif _suits(left, right.T):
        for part, rows in zip(total.split(_BLOCK), left.split(_BLOCK), strict=True):
            part.add_(_product(rows, right))
    else:
        total.addmm_(left, right)


def tune_products(net: nn.Module) -> None:
    """Give `net`'s linear layers the faster product, in training and in evaluation."""
    for module in net.modules() if USE_ONEDNN and not stock_layers() else ():
        if type(module) is nn.Linear:
            # A bound method follows its module through `copy.deepcopy`.
            module.forward = MethodType(_linear_forward, module)  # type: ignore[method-assign]


def _linear_forward(self: nn.Linear, states: Tensor) -> Tensor:
    if not _suits(states, self.weight):
        return nn.functional.linear(states, self.weight, self.bias)
    rows = states.flatten(0, -2)
    result = _Linear.apply(_with_spare_rows(rows), self.weight, self.bias)
    # A slice's gradient is a copy, even where it takes every row.
    result = result[: len(rows)] if len(result) > len(rows) else result
    return result if states.dim() == 2 else result.unflatten(0, states.shape[:-1])


class _Linear(torch.autograd.Function):
    """A linear map whose products go to oneDNN."""

    @staticmethod
    def forward(ctx: Any, rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        # A frozen layer need not keep its input.
        ctx.save_for_backward(rows if ctx.needs_input_grad[1] else None, weight)
        return _product(rows, weight.T, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        rows, weight = ctx.saved_tensors
        by_rows, by_weight, by_bias = ctx.needs_input_grad
        gradient = gradient.contiguous()
        return (
            _product(gradient, weight) if by_rows else None,
            _product(gradient.T, rows) if by_weight else None,
            gradient.sum(0) if by_bias else None,
        )
