"""A span in which a pretrained model is loaded once, however many systems are built on it."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")
_KEPT: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextmanager
def loading_once() -> Iterator[None]:
    token = _KEPT.set({})
    try:
        yield
    finally:
        _KEPT.reset(token)


def kept() -> dict[Hashable, Any]:
    """What the present span keeps. Outside one, nothing is kept."""
    return {} if (found := _KEPT.get()) is None else found


def once(key: Hashable, make: Callable[[], T]) -> T:
    made = kept()
    if key not in made:
        made[key] = make()
    return made[key]
