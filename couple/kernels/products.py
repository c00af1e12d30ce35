"""Faster fp32 linear layers, where no gradient is needed, on AMD processors with AVX-512.

torch sends their matmuls to MKL, which uses its AVX-512 kernels only on Intel's processors. oneDNN, which
torch also carries, uses them everywhere. The choice follows from the processor and the shapes, never from a
timing, so that a resume computes the same bytes.
"""

import os
from contextlib import suppress
from pathlib import Path
from types import MethodType

import torch
from torch import Tensor, nn

# oneDNN compiles a kernel for each new shape, which a smaller product does not repay.
_FEWEST_MULTIPLICATIONS = 2**23


def stock_layers() -> bool:
    """Whether the user turned the tuned layers off."""
    return os.environ.get("COUPLE_STOCK_LAYERS", "") not in ("", "0")


def _onednn_is_faster() -> bool:
    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        with suppress(OSError), Path("/proc/cpuinfo").open() as facts:
            return "AuthenticAMD" in facts.read(200)
    return False


USE_ONEDNN = _onednn_is_faster()


def tune_products(net: nn.Module) -> None:
    """Gives `net`'s linear layers the faster matmul wherever no gradient is needed."""
    for module in net.modules() if USE_ONEDNN and not stock_layers() else ():
        if type(module) is nn.Linear:
            # A bound method follows its module through `copy.deepcopy`.
            module.forward = MethodType(_linear_forward, module)  # type: ignore[method-assign]


def _linear_forward(self: nn.Linear, states: Tensor) -> Tensor:
    if not _suits(states, self.weight):
        return nn.functional.linear(states, self.weight, self.bias)
    # With gaps between its rows, oneDNN would fall back on its far slower reference kernel.
    return onednn_linear(states, self.weight.contiguous(), self.bias)


def onednn_linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """oneDNN keeps half a megabyte for each shape, so a count of rows is rounded up to four leading bits."""
    count = states.shape[:-1].numel()
    if not (extra := -count % 2 ** max(count.bit_length() - 4, 0)):
        return torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    padded = nn.functional.pad(states.flatten(0, -2), (0, 0, 0, extra))
    return onednn_linear(padded, weight, bias)[:count].unflatten(0, states.shape[:-1])


def _suits(states: Tensor, weight: Tensor) -> bool:
    """Whether the matmul should go to oneDNN, whose operator has no gradient."""
    return (
        not (torch.is_grad_enabled() or torch.compiler.is_compiling() or torch.is_autocast_enabled("cpu"))
        and states.is_cpu
        and states.dtype == weight.dtype == torch.float32
        and states.numel() * len(weight) >= _FEWEST_MULTIPLICATIONS
    )


def write_linear(out: Tensor, rows: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    """Writes `linear(rows, weight, bias)` to `out`, with no temporary of that size."""
    if bias is None:
        torch.mm(rows, weight.T, out=out)
    else:
        torch.addmm(bias, rows, weight.T, out=out)
