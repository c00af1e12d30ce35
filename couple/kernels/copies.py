"""Copies of a decoder's linear maps, for a search, which calls each of them once for every token.

A copy has its adapters merged in. On an x86 CPU it is also in oneDNN's own layout, into which a plain matmul
would put the weights at every call: for a few beams that takes longer than multiplying them.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from couple.devices.precision import cpu_has_bf16
from couple.kernels.half import is_adapted, product_type
from couple.kernels.products import onednn_linear, stock_layers

_Map = Callable[[Tensor], Tensor]
_IS_X86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability().startswith("AVX")


class Copies:
    """Keeps up to `room` bytes of copies. Whoever changes the weights must `clear` them."""

    def __init__(self, room: int) -> None:
        self._room = room
        self._kept: dict[nn.Module, _Map] = {}

    def clear(self) -> None:
        self._kept.clear()

    @contextmanager
    def standing_in(self, parts: Sequence[nn.Module]) -> Iterator[None]:
        """Has the first maps of these parts that fit the room run on their copies, which have no gradient."""
        maps, room = [], 0 if stock_layers() else self._room
        for module in (each for part in parts for each in _worth_copying(part)):
            if (room := room - _bytes(module)) >= 0:
                maps.append(module)
        if sum(map(_bytes, {*self._kept, *maps})) > self._room:
            self.clear()
        self._kept |= {module: _copy(module) for module in maps if module not in self._kept}
        before = {module: vars(module).get("forward") for module in maps}
        try:
            for module in maps:
                vars(module)["forward"] = self._kept[module]
            yield
        finally:
            for module, forward in before.items():
                del vars(module)["forward"]
                if forward:
                    vars(module)["forward"] = forward


def _worth_copying(module: Any) -> Iterator[nn.Module]:
    if is_adapted(module):
        if type(module.base_layer) is nn.Linear:
            yield module
    elif type(module) is nn.Linear and _is_packable(module.weight):
        yield module
    else:
        for child in module.children():
            yield from _worth_copying(child)


def _is_packable(weight: Tensor) -> bool:
    dtype = product_type(weight)
    is_native = dtype == torch.float32 or (dtype == torch.bfloat16 and cpu_has_bf16())
    return _IS_X86 and weight.is_cpu and is_native


def _bytes(module: Any) -> int:
    return module.weight.numel() * product_type(module.weight).itemsize


@torch.no_grad()
def _copy(module: Any) -> _Map:
    weight, dtype = module.weight, product_type(module.weight)
    with torch.autocast(weight.device.type, enabled=False):
        weight = sum(map(module.get_delta_weight, module.lora_A), weight) if is_adapted(module) else weight
    weight, bias = weight.to(dtype), None if module.bias is None else module.bias.to(dtype)
    if not _is_packable(weight):
        return partial(nn.functional.linear, weight=weight, bias=bias)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), 64)
    return lambda states: onednn_linear(states.to(dtype), packed, bias)
