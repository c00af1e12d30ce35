"""Makes requests take turns, and decodes the sentences of several in one batch.

Only the thread whose turn it is works. Side by side, a thread that parses a document would make the model
wait for Python's interpreter lock at every operation.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from couple.pausing import pausing_with

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

# A long request's part of a batch is what the model does in about this time, within these characters.
_BATCH_SECONDS = 1.0
_LEAST_CHARACTERS, _MOST_CHARACTERS = 1000, 16_000
# The length of a turn at other work.
_TURN_SECONDS = 0.1
# How long to wait for more requests: a share of the last batch's time, and a cap.
_LINGER_SHARE, _LINGER_SECONDS = 0.25, 0.2


class Dropped(Exception):
    """The work was stopped, because its client left or the server is stopping."""


@dataclass(eq=False)
class _Job(Generic[Key, Result]):
    """The sentences that one request waits for, and the results that they have so far."""

    key: Key
    texts: Sequence[str]
    abandoned: threading.Event
    # The indices of the texts that have no result, shortest first.
    waiting: list[int]
    results: dict[int, Result] = field(default_factory=dict)

    def share(self, room: float) -> list[int]:
        """The next texts that fill `room` characters."""
        taken = []
        for index in self.waiting:
            taken.append(index)
            if (room := room - len(self.texts[index]) - 1) <= 0:
                break
        return taken


class Batcher(Generic[Key, Result]):
    """Texts with the same key share a call of `work`, which returns a result for each."""

    def __init__(self, work: Callable[[Key, list[str]], Sequence[Result]]) -> None:
        self._work = work
        # torch keeps a pool of threads and buffers for every thread that calls it.
        self._model = ThreadPoolExecutor(1, "couple-model")
        # The first in the line has the turn. All below the lock belongs to that thread.
        self._line: deque[threading.Event] = deque()
        self._line_lock = threading.Lock()
        self._abandoned = threading.Event()
        self._jobs: list[_Job[Key, Result]] = []
        self._room: float = _LEAST_CHARACTERS
        self._turn_ends = self._linger_ends = 0.0
        self._expected = 0
        self._closed = False

    @contextmanager
    def turns(self, abandoned: threading.Event) -> Iterator[None]:
        """Spans a request's work, which raises Dropped soon after `abandoned` is set."""
        try:
            self._wait_for_turn(abandoned)
            with pausing_with(self._pause):
                yield
        finally:
            self._end_turn()

    def __call__(self, key: Key, texts: Sequence[str]) -> list[Result]:
        """Returns the results, inside `turns`. Other requests go between its batches."""
        by_length = sorted(range(len(texts)), key=lambda index: len(texts[index]))
        job: _Job[Key, Result] = _Job(key, texts, self._abandoned, by_length)
        self._jobs.append(job)
        try:
            while job.waiting:
                self._pass_turn()
                # One that came during this job's last batch has now listed its sentences, and goes first.
                if job.results and any(other.waiting and not other.results for other in self._jobs):
                    self._pass_turn()
                # Clients tend to ask again at once, and would otherwise split into groups that alternate.
                while (
                    job.waiting and len(self._jobs) < self._expected and time.monotonic() < self._linger_ends
                ):
                    self._pass_turn(0.005)
                if job.waiting:
                    self._run_with_others(job)
        finally:
            self._jobs.remove(job)
        return [job.results[index] for index in range(len(texts))]

    def close(self) -> None:
        """Drops all work, after the batch in progress."""
        self._closed = True
        self._model.shutdown()

    def _run_with_others(self, own: _Job[Key, Result]) -> None:
        """Only short jobs join, so that a short one never waits for a long one's sentences twice."""
        batch, size = {own: own.share(self._room)}, 0
        for job in self._jobs:
            fits = job.key == own.key and job.waiting and job.share(self._room) == job.waiting
            if fits and size < _MOST_CHARACTERS and not job.abandoned.is_set():
                batch[job] = job.waiting
                size += sum(len(job.texts[index]) for index in job.waiting)
        try:
            self._run(own.key, batch)
        except BaseException:  # A panic in a Rust tokenizer is no Exception.
            if self._closed:
                raise Dropped from None
            if len(batch) == 1:
                raise
            # Only the job at fault fails again.
            self._run(own.key, {own: batch[own]})

    def _run(self, key: Key, batch: dict[_Job[Key, Result], list[int]]) -> None:
        places = [(job, index) for job, indices in batch.items() for index in indices]
        texts, start = [job.texts[index] for job, index in places], time.monotonic()
        results = self._model.submit(self._work, key, texts).result()
        for (job, index), result in zip(places, results, strict=True):
            job.results[index] = result
        for job, indices in batch.items():
            job.waiting = job.waiting[len(indices) :]
        seconds = max(time.monotonic() - start, 1e-6)
        fitting = sum(map(len, texts)) * _BATCH_SECONDS / seconds
        self._room = min(max(fitting, _LEAST_CHARACTERS), _MOST_CHARACTERS)
        self._expected = len(self._line)
        self._linger_ends = start + seconds + min(_LINGER_SHARE * seconds, _LINGER_SECONDS)
        self._turn_ends = start + seconds + _TURN_SECONDS

    def _pause(self) -> None:
        if time.monotonic() >= self._turn_ends:
            self._pass_turn()

    def _pass_turn(self, rest: float = 0.0) -> None:
        time.sleep(rest)
        self._wait_for_turn(self._abandoned, has_turn=True)

    def _wait_for_turn(self, abandoned: threading.Event, *, has_turn: bool = False) -> None:
        called = threading.Event()
        with self._line_lock:
            # It goes to the back at once, or the next could pass its turn and get it again.
            if has_turn:
                self._line.popleft()
            self._line.append(called)
            self._line[0].set()
        called.wait()
        self._abandoned, self._turn_ends = abandoned, time.monotonic() + _TURN_SECONDS
        if self._closed or abandoned.is_set():
            raise Dropped

    def _end_turn(self) -> None:
        with self._line_lock:
            self._line.popleft()
            if self._line:
                self._line[0].set()
