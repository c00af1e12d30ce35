"""The number types that a system computes in, and that its frozen weights are held in."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass

import torch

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
    def for_training(asked: str, device: torch.device, overflows_in_fp16: bool) -> "Precision":
        """`auto` follows `accelerate launch --mixed_precision`, else is the device's fastest."""
        name = launched_precision(asked) or asked
        if name == "auto":
            name = "bf16" if device.type == "cpu" and cpu_has_bf16() else _on_gpu(device, overflows_in_fp16)
        return Precision(name, name)

    @staticmethod
    def for_translation(device: torch.device, overflows_in_fp16: bool) -> "Precision":
        name = os.environ.get("COUPLE_TRANSLATION_PRECISION", "").lower() or _on_gpu(
            device, overflows_in_fp16
        )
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


def _on_gpu(device: torch.device, overflows_in_fp16: bool) -> str:
    if device.type != "cuda":
        return "fp32"
    with torch.cuda.device(device):
        if torch.cuda.is_bf16_supported(including_emulation=False):
            return "bf16"
    fast = torch.cuda.get_device_capability(device) >= _VOLTA
    return "fp16" if fast and not overflows_in_fp16 else "fp32"


def cpu_has_bf16() -> bool:
    """True if oneDNN may use bf16 instructions. Without them it emulates bf16, more slowly than fp32."""
    allowed = os.environ.get("ONEDNN_MAX_CPU_ISA", "DEFAULT").upper()
    return any(sign in allowed for sign in ("DEFAULT", "ALL", "BF16", "FP16", "AMX", "AVX10")) and (
        torch.cpu.get_capabilities().get("avx512_bf16", False)  # Every processor with AMX has these too.
    )
