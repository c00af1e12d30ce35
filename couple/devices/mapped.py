"""Reads tensors that are mapped from a checkpoint's files, without leaving them resident.

transformers maps an fp32 checkpoint in place of reading it. Its pages count towards the process's memory
once they are touched, so hashing or converting it would cost its whole size.
"""

import ctypes
import mmap
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import torch
from torch import Tensor

_CHUNK_VALUES = 2**22
_CACHE_LINE = 64


class MappedFiles:
    """The files that this process has mapped and not written to, whose pages can always be read again."""

    def __init__(self) -> None:
        self._spans: list[range] | None = None

    def chunks(self, values: np.ndarray) -> Iterator[np.ndarray]:
        """The flattened values, a chunk at a time. A chunk's pages are given back when the next is due."""
        flat = values.reshape(-1)
        for start in range(0, len(flat), _CHUNK_VALUES):
            chunk = flat[start : start + _CHUNK_VALUES]
            yield chunk
            self._release(chunk)

    def converted(self, tensor: Tensor, dtype: torch.dtype) -> Tensor:
        """A copy of an fp32 tensor on the CPU, in another type."""
        result = torch.empty(tensor.shape, dtype=dtype)
        parts = result.view(-1).split(_CHUNK_VALUES)
        for chunk, part in zip(self.chunks(tensor.detach().numpy()), parts, strict=True):
            part.copy_(torch.from_numpy(chunk))
        return result

    def _release(self, chunk: np.ndarray) -> None:
        address, page = chunk.ctypes.data, mmap.PAGESIZE
        start, end = address + -address % page, (address + chunk.nbytes) // page * page
        if not psutil.LINUX or end - start < 64 * page:
            return
        if self._spans is None:
            self._spans = list(_unwritten_files())
        if any(start in span and end - 1 in span for span in self._spans):
            ctypes.CDLL(None).madvise(
                ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED
            )


def _unwritten_files() -> Iterator[range]:
    with suppress(psutil.Error, OSError):
        for each in psutil.Process().memory_maps(grouped=False):
            if not (each.anonymous or each.swap) and Path(each.path).is_file():
                yield range(*(int(address, 16) for address in each.addr.split("-")))


def unshare_(tensor: Tensor) -> None:
    """Gives a tensor on the CPU memory of its own, so that it may be changed in place.

    It keeps its offset in a cache line, on which the rounding of MKL's products may depend.
    """
    if tensor.is_cpu:
        size = tensor.element_size()
        memory = torch.empty(tensor.numel() + _CACHE_LINE // size, dtype=tensor.dtype)
        skip = (tensor.data_ptr() - memory.data_ptr()) % _CACHE_LINE // size
        tensor.data = memory[skip : skip + tensor.numel()].view(tensor.shape).copy_(tensor.detach())
