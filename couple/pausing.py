"""Marks the places at which long work may be made to wait or to stop, as the server does."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_handler: ContextVar[Callable[[], None] | None] = ContextVar("pause", default=None)


def pause() -> None:
    """Call this once for each item of a long loop, with no lock held. The handler may raise."""
    if handler := _handler.get():
        handler()


@contextmanager
def pausing_with(handler: Callable[[], None] | None) -> Iterator[None]:
    """Sets what `pause` does in this thread."""
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)
