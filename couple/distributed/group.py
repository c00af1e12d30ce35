"""The processes that work on one run, and the few things that they do together."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from couple.devices.out_of_memory import is_out_of_memory
from couple.distributed.launch import PeerLost, check_launch, world_size
from langbins.errors import InputError

T = TypeVar("T")
# One process may tokenise or translate a corpus for hours while another waits. A dead one is noticed at once.
_PATIENCE = timedelta(days=2)
_BUCKET_ELEMENTS = 2**24
_TRANSPORT = re.compile("gloo|nccl|by peer", re.IGNORECASE)


@dataclass
class ProcessGroup:
    """This process's device and rank, and the collectives with the others. Alone, they do nothing."""

    device: torch.device
    rank: int = 0
    size: int = 1

    @staticmethod
    def join(device: str | None) -> "ProcessGroup":
        """The group that the launcher set up, or this process alone."""
        check_launch()
        chosen = pick_device(device)
        if world_size() == 1:
            return ProcessGroup(chosen)
        _check_devices(chosen, device)
        from accelerate import PartialState
        from accelerate.utils import check_cuda_p2p_ib_support, patch_environment

        if chosen.type == "cuda" and not check_cuda_p2p_ib_support():
            # accelerate refuses an RTX 4000 without these, and only its own launcher sets them.
            os.environ.setdefault("NCCL_P2P_DISABLE", "1")
            os.environ.setdefault("NCCL_IB_DISABLE", "1")
        # Under a DeepSpeed launch, accelerate would have DeepSpeed set the group up.
        with patch_environment(ACCELERATE_USE_DEEPSPEED="false"), naming_lost_peers():
            # Unless it is told of the CPU, accelerate makes each process a main process of its own.
            state = PartialState(cpu=chosen.type == "cpu", timeout=_PATIENCE)
        if state.num_processes != world_size():
            raise InputError(
                f"{world_size()} processes were started, but they did not find each other. "
                "Start them with --processes or torchrun."
            )
        return ProcessGroup(
            chosen if chosen.type == "cpu" else state.device, state.process_index, state.num_processes
        )

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def sum_(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            with naming_lost_peers():
                dist.all_reduce(tensor)
        return tensor

    def sum_all_(self, tensors: Sequence[Tensor]) -> None:
        """Sums each tensor over the processes. Small ones travel together."""
        if self.size == 1:
            return
        for bucket in _buckets(tensors):
            if len(bucket) == 1 and bucket[0].is_contiguous():
                self.sum_(bucket[0])
                continue
            total = self.sum_(torch.cat([tensor.flatten() for tensor in bucket]))
            for tensor, piece in zip(bucket, total.split([tensor.numel() for tensor in bucket]), strict=True):
                tensor.copy_(piece.view_as(tensor))

    def copy_from_first_(self, tensors: Iterable[Tensor]) -> None:
        for tensor in tensors if self.size > 1 else ():
            sent = tensor.to(self.device).contiguous()
            with naming_lost_peers():
                dist.broadcast(sent, 0)
            tensor.copy_(sent)

    def gather(self, value: Any) -> list[Any]:
        """Every process's value, by rank. It travels as JSON, since torch's own object collectives pickle."""
        if self.size == 1:
            return [value]
        own = torch.frombuffer(bytearray(json.dumps(value).encode()), dtype=torch.uint8).to(self.device)
        sizes = torch.zeros(self.size, dtype=torch.int64, device=self.device)
        sizes[self.rank] = len(own)
        with naming_lost_peers():
            dist.all_reduce(sizes)
            padded = [own.new_zeros(int(sizes.max())) for _ in range(self.size)]
            dist.all_gather(padded, torch.nn.functional.pad(own, (0, len(padded[0]) - len(own))))
        return [
            json.loads(data[:size].cpu().numpy().tobytes()) for data, size in zip(padded, sizes, strict=True)
        ]

    def meet(self, name: str, seconds: float) -> bool:
        """Whether all processes come here in time, after the same collectives. It starts none itself."""
        if self.size == 1:
            return True
        internals: Any = dist.distributed_c10d
        key = f"couple/{name}/{internals._get_default_group()._get_sequence_number_for_group()}"
        store, deadline = internals._get_default_store(), time.monotonic() + seconds
        store.add(key, 1)
        while (arrived := store.add(key, 0)) < self.size and time.monotonic() < deadline:
            time.sleep(0.05)
        return arrived == self.size

    def on_first(self, action: Callable[[], T]) -> T:
        """The first process acts, the others wait, and all get its result."""
        return self.gather(action() if self.is_first else None)[0]

    def map(self, work: Callable[[T], Any], items: Sequence[T]) -> list[Any]:
        """The results of all items, in order. Each process works on its share."""
        shares = self.gather([work(item) for item in items[self.rank :: self.size]])
        return [shares[index % self.size][index // self.size] for index in range(len(items))]


def pick_device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        if os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true"):
            return torch.device("cpu")
        alone_on_mps = torch.backends.mps.is_available() and world_size() == 1
        return torch.device("cuda" if torch.cuda.is_available() else "mps" if alone_on_mps else "cpu")
    present = ["cpu", *(["mps"] if torch.backends.mps.is_available() else [])]
    if torch.cuda.is_available():
        present += ["cuda", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if name not in present:
        raise InputError(f'This machine has no device "{name}". Give --device one of: {", ".join(present)}.')
    return torch.device(name)


def _check_devices(device: torch.device, name: str | None) -> None:
    local = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    if device.type == "mps" or device.index is not None:
        raise InputError(
            f"Several processes cannot share the device {name}. Use --device cuda or --device cpu."
        )
    if device.type == "cuda" and local > torch.cuda.device_count():
        raise InputError(
            f"{local} processes need a GPU each, and this node has {torch.cuda.device_count()}. "
            "Start fewer, or use --device cpu."
        )


def _buckets(tensors: Sequence[Tensor]) -> Iterator[list[Tensor]]:
    bucket: list[Tensor] = []
    elements = 0
    for tensor in tensors:
        if bucket and elements + tensor.numel() > _BUCKET_ELEMENTS:
            yield bucket
            bucket, elements = [], 0
        bucket.append(tensor)
        elements += tensor.numel()
    if bucket:
        yield bucket


@contextmanager
def naming_lost_peers() -> Iterator[None]:
    """Turns a collective's failure into `PeerLost`. gloo raises plain errors, so their text must tell."""
    try:
        yield
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        if is_out_of_memory(error) or not (isinstance(error, dist.DistError) or _TRANSPORT.search(cause)):
            raise
        raise PeerLost(
            f"Another process has failed or cannot be reached ({cause}). See its log, and then run the same "
            "command again."
        ) from None
