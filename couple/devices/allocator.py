"""Settings that hold for the whole process while it trains."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from couple.environment import default_variables

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_MMAP_MAX = -4
_NEVER = -1
# glibc cannot be asked for its settings. These are the ones that it reaches by itself once it has freed a
# large block, and that it no longer adapts after any `mallopt`.
_USUAL = {_M_MMAP_MAX: 65536, _M_MMAP_THRESHOLD: 2**25, _M_TRIM_THRESHOLD: 2**26}
# oneDNN and torch's wrapper of it each keep 1,024 kernels by default. A step needs a few dozen.
KEPT_KERNELS = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "64", "LRU_CACHE_CAPACITY": "64"}


def keeping_few_kernels() -> AbstractContextManager[None]:
    """Limits oneDNN's cache of bf16 kernels, whose old entries scatter the heap over gigabytes.

    The libraries read the variables once, at the first bf16 matmul of the process.
    """
    return default_variables(KEPT_KERNELS)


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    """Has glibc keep freed memory, or each large temporary would be mapped and zeroed page by page.

    An allocator that the user has tuned is left alone.
    """
    tuned = any(name.startswith(("MALLOC_MMAP_", "MALLOC_TRIM_")) for name in os.environ)
    if tuned or "glibc.malloc" in os.environ.get("GLIBC_TUNABLES", "") or platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_M_MMAP_MAX, 0)
    libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
    try:
        yield
    finally:
        for setting, value in _USUAL.items():
            libc.mallopt(setting, value)


def return_freed_memory() -> None:
    """Gives freed memory back to the system. glibc alone returns only what lies above the last used block."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
