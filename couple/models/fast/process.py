"""Settings that hold for a whole training process."""

import ctypes
import platform

import torch

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_MAX = -4
_NEVER = -1


def tune_process() -> None:
    """Allow TF32 products on CUDA, and keep freed memory in the process for the next sub-batch."""
    torch.backends.cuda.matmul.allow_tf32 = True
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each large temporary is mapped afresh, and the kernel zeroes it page by page.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, _NEVER)
