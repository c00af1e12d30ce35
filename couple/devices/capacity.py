"""How much memory a device has for this process, and what to say when that is too little."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import torch

from couple.devices.out_of_memory import size_text
from langbins.errors import InputError


def room_on(device: torch.device) -> int:
    """The bytes that this process may use, those that it holds already included."""
    if device.type == "cuda":
        return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device)
    if device.type == "mps":
        return torch.mps.recommended_max_memory()
    process = psutil.Process()
    held = process.memory_info()
    # Pages of files count as available already.
    own, processes = held.rss - getattr(held, "shared", 0), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    memory = psutil.virtual_memory()
    # macOS and Windows keep little available, and make room on demand.
    limits = [own + memory.available // processes if psutil.LINUX else memory.total * 3 // 4 // processes]
    limits += [limit // processes for limit in _container_limits()]
    if psutil.LINUX:
        limits += [limit for limit in process.rlimit(psutil.RLIMIT_AS) if limit != psutil.RLIM_INFINITY]
    return min(limits)


def _container_limits() -> Iterator[int]:
    """The memory limits of this process's control groups, which Docker and SLURM set."""
    root = Path("/sys/fs/cgroup")
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            group = Path(line.rpartition(":")[2].lstrip("/"))
            for folder in (group, *group.parents):
                for file in (
                    root / folder / "memory.max",
                    root / "memory" / folder / "memory.limit_in_bytes",
                ):
                    with suppress(OSError, ValueError):
                        yield int(file.read_text())


def room_text(device: torch.device) -> str:
    return (
        f"{'this machine' if device.type == 'cpu' else 'the GPU'} has {size_text(room_on(device))} for couple"
    )


def out_of_memory_for(what: str, size: int, device: torch.device) -> InputError:
    other = "a machine with more memory" if device.type == "cpu" else "--device cpu"
    return InputError(
        f"Out of memory: the weights of {what} take {size_text(size)}, and {room_text(device)}. "
        f"Stop other jobs, or use a smaller model or {other}."
    )
