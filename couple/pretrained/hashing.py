"""The hash by which a run refers to a pretrained model."""

import hashlib
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
from torch import Tensor

from couple.devices.mapped import MappedFiles


class WeightsHash:
    """The hash of some tensors and words, made on demand or beside other work.

    It ignores the tensors' names and order, which may change between releases of transformers. Without SHA
    instructions it takes five seconds a gigabyte, which is far longer than loading does.
    """

    def __init__(self, tensors: Iterable[Tensor], words: Iterable[object]) -> None:
        distinct = {(each.data_ptr(), each.numel()): each for each in tensors if not each.is_meta}.values()
        self._waiting: list[np.ndarray] = [each.detach().cpu().contiguous().numpy() for each in distinct]
        self._words, self._hashes = words, set[str]()
        self._value: str | None = None
        self._lock = threading.Lock()

    def value(self) -> str:
        if self._value is None:
            self._work(threading.Event())
            lines = [*sorted(self._hashes), *map(str, self._words)]
            self._value = hashlib.sha256("\n".join(lines).encode()).hexdigest()
        return self._value

    def is_known(self) -> bool:
        return self._value is not None

    def take_for_granted(self, value: str) -> None:
        self._value, self._waiting = value, []

    @contextmanager
    def in_background(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._work, args=(stop,))
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _work(self, stop: threading.Event) -> None:
        files = MappedFiles()
        with self._lock:
            while self._waiting:
                running = hashlib.sha256()
                for chunk in files.chunks(self._waiting[-1]):
                    if stop.is_set():
                        return
                    running.update(chunk.data)
                self._hashes.add(running.hexdigest())
                self._waiting.pop()


def digest(tensors: Iterable[Tensor], words: Iterable[object]) -> str:
    return WeightsHash(tensors, words).value()
