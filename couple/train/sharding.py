"""FSDP2: each process holds a slice of every weight, and a layer is gathered only while it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from couple.models.system import System
from couple.team import Team


def shard(system: System, team: Team) -> None:
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import fully_shard, register_fsdp_forward_method

    mesh = init_device_mesh(team.device.type, (team.size,))
    for model in system.models.values():
        for unit in (*model.layers(), model.outward, model.inward):
            if unit is not None:
                fully_shard(unit, mesh=mesh)
        # A model's embeddings serve both of its halves, and an idle model's are never gathered.
        fully_shard(model, mesh=mesh)
        register_fsdp_forward_method(model, "encode")
        register_fsdp_forward_method(model, "loss")
    fully_shard(system, mesh=mesh)


@contextmanager
def gathered(system: System) -> Iterator[None]:
    """Whole weights on every process. Decoding needs that: it takes a different count of passes on each."""
    units: list[Any] = [module for module in system.modules() if hasattr(module, "unshard")]
    for unit in units:
        unit.set_reshard_after_forward(False, recurse=False)
        unit.unshard()
    try:
        yield
    finally:
        for unit in units:
            unit.set_reshard_after_forward(True, recurse=False)
            unit.reshard()


def local(tensor: Any) -> Tensor:
    """This process's slice; a plain tensor is its own."""
    return tensor.to_local() if hasattr(tensor, "to_local") else tensor


def full(tensor: Any) -> Tensor:
    """The whole of a tensor. For a sharded one, all processes must ask together."""
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor


def placed_like(values: Tensor, model: Any) -> Tensor:
    """A copy of `values` on the device of `model`, and sharded if that is."""
    values = values.to(local(model).device, copy=True)
    if not hasattr(model, "placements"):
        return values
    return torch.distributed.tensor.distribute_tensor(
        values, model.device_mesh, model.placements, src_data_rank=None
    )
