"""LoRA adapters: adding them to a network, and merging them into its weights."""

import warnings
from typing import Any

import torch
from torch import nn


def add_adapters(net: Any, rank: int) -> None:
    """Puts LoRA on every linear map but the head, on top of any adapters that the body brought along."""
    from peft import LoraConfig, inject_adapter_in_model
    from peft.tuners.lora import LoraLayer
    from transformers.pytorch_utils import Conv1D

    head = net.get_output_embeddings()
    linear = {
        name.removesuffix(".base_layer"): module
        for name, module in net.named_modules()
        if isinstance(module, nn.Linear | Conv1D) and module is not head and ".lora_" not in name
    }
    # Mamba's fused kernel reads this weight itself, and would pass its adapter by.
    fused = {"out_proj"} if any(hasattr(module, "A_log") for module in net.modules()) else set()
    config = LoraConfig(
        r=rank,
        lora_alpha=rank,
        target_modules=sorted({name.rpartition(".")[2] for name in linear} - fused),
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in linear.values()),
    )
    names = [*getattr(net, "peft_config", {})]
    names.append(f"lora{len(names)}")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Already found a `peft_config`")
        inject_adapter_in_model(config, net, adapter_name=names[-1])
    for module in net.modules():
        if isinstance(module, LoraLayer):
            module.set_adapter(names)


@torch.no_grad()
def merge_adapters(net: Any) -> None:
    """Merges the adapters of a network, or of one of its stacks, into new tensors.

    peft's own merge adds in place, to tensors that a body shares.
    """
    from peft.tuners.lora import LoraLayer

    for name, layer in list(net.named_modules()):
        if isinstance(layer, LoraLayer):
            base = layer.get_base_layer()
            deltas = (layer.get_delta_weight(adapter) for adapter in layer.lora_A)
            base.weight = nn.Parameter(sum(deltas, base.weight), requires_grad=False)
            net.set_submodule(name, base)
    vars(net).pop("peft_config", None)
