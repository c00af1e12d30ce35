"""Puts a system's frozen matrices on their device, in the type that its precision holds them in."""

from collections.abc import Collection, Container, Iterable

import torch
from torch import Tensor

from couple.devices.mapped import MappedFiles
from couple.devices.precision import DTYPES, Precision, frozen_matrices, keep_states_in_fp32
from couple.models.model import Model
from couple.pretrained.load_cache import kept


def hold_frozen(
    models: Collection[Model],
    trained: Container[Tensor],
    precision: Precision,
    device: torch.device,
    *,
    share: bool = True,
) -> None:
    """A matrix at a time, so that neither the host nor the device ever holds all of them in fp32.

    Models on one body share its parameters, and so its copy. With `share`, so do the later systems of
    a `loading_once` span.
    """
    dtype, files = DTYPES[precision.frozen], MappedFiles()
    stored = {tensor for model in models for name, tensor in model.tensors().items() if name in model.stored}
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
            # The span keeps a source's tensors alive, so that no other can come to have their address.
            if weight not in stored:
                copies[key] = weight.data
    kept()["frozen"] = copies if share else {}
    for net in (net for model in models for net in model.networks()):
        keep_states_in_fp32(net)


def weight_bytes(
    models: Collection[Model], trained: Container[Tensor], precision: Precision, *, sliced: bool = False
) -> int:
    """What the weights take once they are placed. `sliced` networks share none with each other."""
    halved = set(frozen_matrices(models, trained) if precision.frozen != "fp32" else ())
    weights: Iterable[Tensor] = {weight for model in models for weight in model.parameters()}
    if sliced:
        weights = (weight for model in models for part in model.children() for weight in part.parameters())
    return sum(weight.numel() * (2 if weight in halved else 4) for weight in weights)
