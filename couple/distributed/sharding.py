"""FSDP2: each process holds a slice of every weight, and a layer is gathered only while it runs."""

import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
import torch.distributed as dist
from torch import Tensor, nn

from couple.console import warn
from couple.distributed.group import ProcessGroup, naming_lost_peers
from couple.distributed.replication import Replicated
from couple.models.dropout import stop_layerdrop
from couple.models.system import System
from couple.spec.schema import Training
from langbins.directions import Route
from langbins.plan import SubBatch, deal

_MEETING_SECONDS = 60


@contextmanager
def parallelism(training: Training, group: ProcessGroup) -> Iterator[Replicated]:
    """How a run's weights are spread over its processes."""
    offload = training.offload
    if offload and (group.device.type == "mps" or sys.platform == "win32"):
        warn("training.offload has no effect here: FSDP2 runs neither on Windows nor on Apple's GPUs.")
        offload = False
    with ExitStack() as undo:
        if group.size > 1:
            undo.enter_context(naming_lost_peers())  # FSDP starts collectives of its own.
        if offload and not dist.is_initialized():
            # FSDP wants a process group even for one process, where it sends nothing.
            undo.callback(setattr, sys, "excepthook", sys.excepthook)
            dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
            undo.callback(dist.destroy_process_group)
        yield Sharded(group, offload) if training.sharding or offload else Replicated(group)


class Sharded(Replicated):
    """Data parallelism with every weight, gradient and moment sliced over the processes.

    With `offload` the slices lie in host memory, and the optimizer runs there. NCCL cannot reach them, so
    whatever is sent goes to the device first.
    """

    def __init__(self, group: ProcessGroup, offload: bool = False) -> None:
        super().__init__(group)
        self._offload = offload
        # FSDP averages over the processes, where a step's gradient is their sum.
        self.slices_weights, self.loss_factor = group.size > 1 or offload, group.size

    def place(self, system: System) -> None:
        for name, model in system.models.items():
            if stop_layerdrop(model):
                warn(f'LayerDrop is off in "{name}": sharded processes must all run the same layers.')
        if self._offload and self.group.device.type == "cpu":
            warn("training.offload saves no memory on a CPU.")
        if self.slices_weights:
            _shard(system, self.group, self._offload)
        else:
            warn("training.sharding has no effect on one process. Start several with --processes.")
            super().place(system)

    def own_passes(self, sub_batches: list[SubBatch]) -> list[tuple[SubBatch, float]]:
        """Layers are gathered by all processes at once, so all take the same routes in the same order."""
        passes = []
        for route in dict.fromkeys(sub_batch.route for sub_batch in sub_batches):
            of_route = [sub_batch for sub_batch in sub_batches if sub_batch.route == route]
            own, filler = super().own_passes(of_route), min(of_route, key=lambda sub_batch: sub_batch.cost)
            passes += own + [(filler, 0.0)] * (max(map(len, deal(of_route, self.group.size))) - len(own))
        return passes

    def sum_gradients(self, gradients: Sequence[Tensor]) -> None:
        """Does nothing, since FSDP sums them in the backward pass."""

    def over_slices(self, value: Tensor) -> Tensor:
        return self.group.sum_(value.to(self.group.device))

    def local(self, tensor: Any) -> Tensor:
        return tensor.to_local() if hasattr(tensor, "to_local") else tensor

    def full(self, tensor: Any) -> Tensor:
        if self.group.size == 1 or not hasattr(tensor, "full_tensor"):
            return self.local(tensor)
        return tensor.to(self.group.device).full_tensor()

    def placed_like(self, values: Tensor, model: Any) -> Tensor:
        if not hasattr(model, "placements"):
            return super().placed_like(values, model)
        # Slices are cut on the mesh's device, wherever they are to lie.
        whole = values.to(self.group.device, copy=True)
        sliced = torch.distributed.tensor.distribute_tensor(
            whole, model.device_mesh, model.placements, src_data_rank=None
        )
        return sliced.to(self.local(model).device)

    @contextmanager
    def gathered(self, system: System, route: Route) -> Iterator[None]:
        """Gathers a route's weights once, since decoding takes another count of passes on each process."""
        modules = [*(system.models[name] for name in route), *system.bridges(route)]
        inner = dict.fromkeys(unit for module in modules for unit in module.modules())
        units: list[Any] = [unit for unit in inner if hasattr(unit, "unshard")]
        for unit in units:
            unit.set_reshard_after_forward(False, recurse=False)
            unit.unshard()
        try:
            yield
        finally:
            for unit in units:
                unit.set_reshard_after_forward(True, recurse=False)
                unit.reshard()
            _forget_passes(system)

    def recover(self, system: System, failure: str) -> bool:
        """A process that fails alone leaves the others inside a collective, from which none returns."""
        is_clean = _forget_passes(system) or not self.slices_weights
        return is_clean and self.group.meet(failure, _MEETING_SECONDS)


def _shard(system: System, group: ProcessGroup, offload: bool) -> None:
    from torch.distributed.device_mesh import init_device_mesh
    from torch.distributed.fsdp import (
        CPUOffloadPolicy,
        OffloadPolicy,
        fully_shard,
        register_fsdp_forward_method,
    )

    mesh = init_device_mesh(group.device.type, (group.size,))
    policy = CPUOffloadPolicy(pin_memory=group.device.type == "cuda") if offload else OffloadPolicy()
    # Nothing changes a layer's output in place, which is all that this warns of.
    warnings.filterwarnings("ignore", "FSDP2-wrapped module .* returned a view tensor")
    _separate(system)
    for model in system.models.values():
        for unit in (*model.layers(), model.outward, model.inward):
            if unit is not None:
                fully_shard(unit, mesh=mesh, offload_policy=policy)
        # A model's embeddings serve both of its halves, and an idle model's are never gathered.
        fully_shard(model, mesh=mesh, offload_policy=policy)
        register_fsdp_forward_method(model, "encode")
        register_fsdp_forward_method(model, "loss")
    fully_shard(system, mesh=mesh, offload_policy=policy)
    if not hasattr(system, "reset_iter_state"):
        # This torch cannot forget passes, so no unit may prefetch by them. Naming itself turns that off.
        units: list[Any] = [unit for unit in system.modules() if hasattr(unit, "unshard")]
        for unit in units:
            unit.set_modules_to_backward_prefetch([unit])


def _separate(system: System) -> None:
    """FSDP refuses a weight that two units share, so a derived model gets its own slices of the body."""
    earlier: set[nn.Parameter] = set()
    for net in (net for model in system.models.values() for net in model.networks()):
        own = set(net.parameters())
        twins = {weight: nn.Parameter(weight.data, requires_grad=False) for weight in own & earlier}
        for module in net.modules():
            for name, weight in list(module.named_parameters(recurse=False)):
                if weight in twins:
                    setattr(module, name, twins[weight])
        earlier |= own


def _forget_passes(system: Any) -> bool:
    """Resets FSDP, which prefetches by the passes that it has seen. Returns whether this torch can."""
    if can := hasattr(system, "reset_iter_state"):
        system.reset_iter_state()
    return can
