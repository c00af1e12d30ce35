"""What the machine can do, and what a process takes of it."""

import contextlib
import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

import psutil
import torch

from couple.devices.allocator import KEPT_KERNELS

# What couple sets for its own process; the peers get it this way.
_TUNING = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)} | KEPT_KERNELS


def product_peak(device: str) -> float:
    """The best FLOP/s of a large matrix product, in the precision that training uses on the device."""
    size, dtype = (8192, torch.bfloat16) if device == "cuda" else (2048, torch.float32)
    left, right, result = torch.randn(3, size, size, dtype=dtype, device=device)
    best = float("inf")
    for _ in range(20):
        start = time.perf_counter()
        torch.mm(left, right, out=result)
        result[0, 0].item()
        best = min(best, time.perf_counter() - start)
    return 2 * size**3 / best


def run_watched(
    command: Sequence[str | Path],
    log: Path,
    device: str,
    deadline: float | None = None,
    folder: Path | None = None,
) -> int:
    """Run to the end; return the peak bytes seen, of the GPU under CUDA and of the host otherwise."""
    idle, peak = _gpu_bytes() if device == "cuda" else 0, 0
    with (
        log.open("wb") as output,
        psutil.Popen(command, stdout=output, stderr=output, cwd=folder, env=os.environ | _TUNING) as process,
    ):
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, _gpu_bytes() - idle if device == "cuda" else process.memory_info().rss)
            if deadline and time.monotonic() > deadline:
                process.kill()
                raise subprocess.TimeoutExpired(command, 0)
            time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return peak


def _gpu_bytes() -> int:
    free, total = torch.cuda.mem_get_info()
    return total - free
