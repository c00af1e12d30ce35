"""The number types that a system computes in, and that its frozen weights are held in."""

import os
from collections.abc import Container, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from couple.models.model import Model
from langbins.errors import InputError

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
# The first NVIDIA GPUs with tensor cores.
_VOLTA = (7, 0)


@dataclass(frozen=True)
class Precision:
    """The type of the matrix products, and that of the frozen matrices.

    Trained weights, their moments, the norms and the residual stream are always fp32.
    """

    products: str = "fp32"
    frozen: str = "fp32"

    @staticmethod
    def for_training(asked: str, device: torch.device, models: Iterable[Model]) -> "Precision":
        """`auto` follows `accelerate launch --mixed_precision`, else is the device's fastest."""
        name = launched_precision(asked) or asked
        if name == "auto":
            name = "bf16" if device.type == "cpu" and _cpu_has_bf16() else _on_gpu(device, models)
        return Precision(name, name)

    @staticmethod
    def for_translation(device: torch.device, models: Iterable[Model]) -> "Precision":
        name = os.environ.get("COUPLE_TRANSLATION_PRECISION", "").lower() or _on_gpu(device, models)
        if name not in DTYPES:
            raise InputError(f'COUPLE_TRANSLATION_PRECISION is "{name}". Give one of {", ".join(DTYPES)}.')
        return Precision(name, name)

    def autocast(self, device: torch.device) -> AbstractContextManager[object]:
        if self.products == "fp32":
            return torch.autocast(device.type, enabled=False)
        return torch.autocast(device.type, DTYPES[self.products])


def launched_precision(asked: str) -> str | None:
    launched = os.environ.get("ACCELERATE_MIXED_PRECISION", "no").lower()
    if launched != "no" and (launched not in DTYPES or asked not in ("auto", launched)):
        raise InputError(
            f"The launcher asks for {launched} and training.precision is {asked}. "
            "Leave --mixed_precision out, and set training.precision to fp32, bf16 or fp16."
        )
    return None if launched == "no" else launched


def overflows_in_fp16(model: Model) -> bool:
    """A model that was trained in bf16 may have states beyond fp16's range, as Gemma does."""
    return model.family.overflows_in_fp16 or model.assets.base_config.dtype == torch.bfloat16


def _on_gpu(device: torch.device, models: Iterable[Model]) -> str:
    if device.type != "cuda":
        return "fp32"
    with torch.cuda.device(device):
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bf16"
    fast = torch.cuda.get_device_capability(device) >= _VOLTA
    return "fp16" if fast and not any(map(overflows_in_fp16, models)) else "fp32"


def _cpu_has_bf16() -> bool:
    """Elsewhere oneDNN emulates it, which is slower than fp32. Its own variable can hide the instructions."""
    allowed = os.environ.get("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    return any(sign in allowed for sign in ("DEFAULT", "ALL", "BF16", "FP16", "AMX", "AVX10")) and (
        torch.cpu._is_avx512_bf16_supported()  # Every processor with AMX has these too.
    )


def frozen_matrices(models: Iterable[Model], trained: Container[Tensor]) -> list[nn.Parameter]:
    """The weights that half precision holds in half: those of the frozen linear maps and token tables."""
    found = (
        weight
        for model in models
        for net in model.networks()
        for module in _matrix_modules(net)
        for weight in module.parameters(recurse=False)
    )
    return [weight for weight in dict.fromkeys(found) if weight not in trained]


def keep_states_in_fp32(net: nn.Module) -> None:
    """The residual stream takes the type of the embeddings, and would lose its small updates in half."""
    for module in _matrix_modules(net):
        if isinstance(module, nn.Embedding) and module.weight.dtype != torch.float32:
            module.register_forward_hook(_in_fp32)


def _in_fp32(_module: nn.Module, _inputs: object, states: Tensor) -> Tensor:
    return states.float()


def _matrix_modules(net: Any) -> Iterator[nn.Module]:
    from transformers.pytorch_utils import Conv1D

    table = net.get_input_embeddings().weight
    for module in net.modules():
        is_table = isinstance(module, nn.Embedding) and module.weight.shape == table.shape
        if is_table or isinstance(module, nn.Linear | Conv1D):
            yield module
