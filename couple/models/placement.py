"""Puts a system's frozen matrices on their device, in the type that its precision holds them in."""

from collections.abc import Collection, Container, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from couple.devices.mapped import MappedFiles
from couple.devices.precision import DTYPES, Precision
from couple.models.model import Model
from couple.pretrained.load_cache import kept
from couple.pretrained.weights import kept_addresses


def hold_frozen(
    models: Collection[Model],
    trained: Container[Tensor],
    precision: Precision,
    device: torch.device,
    *,
    share: bool = True,
) -> None:
    """Converts and moves one matrix at a time, so that no device ever holds all of them in fp32.

    Models on one body share its parameters, and so its copy. With `share`, so do the later systems of
    a `loading_once` span.
    """
    dtype, files = DTYPES[precision.frozen], MappedFiles()
    earlier, copies = kept().pop("frozen", {}), {}
    frozen = {
        weight: (weight.data_ptr(), weight.shape, dtype, device)
        for weight in frozen_matrices(models, trained)
    }
    earlier = {key: earlier[key] for key in frozen.values() if key in earlier}
    for weight, key in frozen.items():
        if key in earlier:
            weight.data = copies[key] = earlier[key]
        elif dtype != weight.dtype or device.type == "cuda":
            weight.data = (weight.data if dtype == weight.dtype else files.converted(weight, dtype)).to(
                device
            )
            # Any other tensor is freed now, and a later one with other values may get its address.
            if key[0] in kept_addresses():
                copies[key] = weight.data
    kept()["frozen"] = copies if share else {}
    for net in (net for model in models for net in model.networks()):
        _keep_states_in_fp32(net)


def weight_bytes(
    models: Collection[Model], trained: Container[Tensor], precision: Precision, *, sliced: bool = False
) -> int:
    """What the weights take once they are placed. `sliced` networks share none with each other."""
    halved = set(frozen_matrices(models, trained) if precision.frozen != "fp32" else ())
    weights: Iterable[Tensor] = {weight for model in models for weight in model.parameters()}
    if sliced:
        weights = (weight for model in models for part in model.children() for weight in part.parameters())
    return sum(weight.numel() * (2 if weight in halved else 4) for weight in weights)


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


def _keep_states_in_fp32(net: nn.Module) -> None:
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
