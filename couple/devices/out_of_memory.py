"""Tells a lack of memory from other errors, and makes it a message. It imports no torch."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from langbins.errors import InputError

_SIGNS = (
    "out of memory",
    "can't allocate memory",
    "cannot allocate memory",
    "bad_alloc",
    "not enough memory",
    "alloc_failed",
    "invalid buffer size",  # MPS, for one tensor beyond its limit.
)


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    if isinstance(error, RuntimeError):
        text = str(error).lower()
        return type(error).__name__ == "OutOfMemoryError" or any(sign in text for sign in _SIGNS)
    return isinstance(error, MemoryError)


def size_text(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


@contextmanager
def naming_a_lack_of_memory() -> Iterator[None]:
    """Turns a lack of memory into a message, where no nearer code knows a better remedy."""
    try:
        yield
    except (RuntimeError, MemoryError, OSError) as error:
        if not is_out_of_memory(error):
            raise
        import psutil

        cause = str(error).strip().partition("\n")[0][:300] or type(error).__name__
        raise InputError(
            f"Out of memory, with {size_text(psutil.Process().memory_info().rss)} of the host's in use "
            f"({cause}). Stop other jobs, raise the job's limit, or use a smaller model."
        ) from None
