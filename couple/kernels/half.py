"""Fewer casts under autocast, which converts a tensor anew for each product that it enters."""

from typing import Any

import torch
from torch import Tensor


def product_type(values: Tensor) -> torch.dtype:
    return torch.get_autocast_dtype(values.device.type) if _is_autocast(values) else values.dtype


def for_products(states: Tensor) -> Tensor:
    return states.to(product_type(states))


def _is_autocast(states: Tensor) -> bool:
    return not states.is_meta and torch.is_autocast_enabled(states.device.type)


def is_adapted(module: Any) -> bool:
    """Whether it is a linear map with plain LoRA. It goes by names, since importing peft takes seconds."""
    kind = type(module)
    return f"{kind.__module__}.{kind.__name__}" == "peft.tuners.lora.layer.Linear" and not module.lora_variant


def adapted_forward(self: Any, states: Tensor) -> Tensor:
    """Runs a LoRA layer without peft's casts to fp32 and back, and its separate scaling and adding."""
    if not _is_autocast(states):
        return type(self).forward(self, states)
    rows = for_products(states).reshape(-1, self.in_features)
    result = self.base_layer(rows)
    for name, down in self.lora_A.items():
        result.addmm_(down(rows), for_products(self.lora_B[name].weight).T, alpha=self.scaling[name])
    return result.view(*states.shape[:-1], self.out_features)
