"""Lines from a file, a pipe or a terminal, a chunk at a time, so that any size of input fits in memory."""

import bz2
import gzip
import io
import lzma
import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from couple.console import printable, warn
from couple.runs.checkpoint import unwritable
from langbins.errors import InputError
from langbins.formats.text import read_lines

# Batches are sorted by length within a chunk, so a larger one pads less and answers later.
CHUNK_LINES = 4096
_CHUNK_CHARACTERS = 2**21
# A pipe that is silent for this long may be waiting for its answer.
_IDLE_SECONDS = 0.2
# Each chunk is compressed by itself, so a file that was cut short still opens.
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.compress,
    ".bz2": bz2.compress,
    ".xz": lzma.compress,
}


@dataclass(frozen=True)
class Input:
    """A file of lines or, without a path, standard input."""

    path: Path | None
    encoding: str | None = None

    @property
    def is_terminal(self) -> bool:
        return self.path is None and sys.stdin.isatty()

    @property
    def is_stream(self) -> bool:
        return self.path is None or self.path.is_fifo() or self.path.is_char_device()

    def count(self) -> int | None:
        """Reads a file through, which finds bad bytes before any work. A pipe cannot be read twice."""
        if self.path is None or self.is_stream:
            return None
        return sum(1 for _ in read_lines(self.path, self.encoding))

    def has_text_after(self, line: int) -> bool:
        return (
            any(map(str.strip, islice(read_lines(self.path, self.encoding), line, None)))
            if self.path
            else False
        )

    def is_file(self, path: Path) -> bool:
        with suppress(OSError, ValueError):
            own = self.path.stat() if self.path else os.fstat(sys.stdin.fileno())
            return path.is_file() and os.path.samestat(own, path.stat())
        return False

    def feed(self, consume: Callable[[list[str]], None]) -> None:
        """Hands over each chunk: when it is full, and when standard input has no more for now."""
        chunk: list[str] = []
        characters = 0

        def flush() -> None:
            nonlocal chunk, characters
            if lines := chunk:
                chunk, characters = [], 0
                consume(lines)

        source: Any = self.path or _Watched(sys.stdin.buffer, flush)
        for line in read_lines(source, self.encoding):
            chunk.append(line)
            characters += len(line)
            if len(chunk) == CHUNK_LINES or characters > _CHUNK_CHARACTERS or self.is_terminal:
                flush()
        flush()


class _Watched(io.RawIOBase):
    """A stream that calls `before_waiting` when a read would block."""

    name = "Standard input"

    def __init__(self, stream: Any, before_waiting: Callable[[], None]) -> None:
        self._stream, self._before_waiting, self._ended = stream, before_waiting, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # A terminal signals its end once, and would then wait for more.
        if self._ended:
            return 0
        if self._is_idle():
            self._before_waiting()
        count = self._stream.readinto1(buffer)
        self._ended = not count
        return count

    def _is_idle(self) -> bool:
        try:
            return not select.select([self._stream], [], [], _IDLE_SECONDS)[0]
        except (OSError, ValueError):  # It has no descriptor, or this is Windows.
            return False


class ReaderGone(Exception):
    """The program that read the output has seen enough."""


@contextmanager
def writing(path: Path | None, total: int | None = None) -> Iterator[Callable[[list[str]], None]]:
    """Yields what writes lines, as UTF-8 whatever the locale. Without a path, to standard output.

    A file keeps its old content until there is new content for it. If the work ends early, a warning
    says how many of the `total` lines it holds.
    """
    existed = bool(path and path.exists())
    try:
        file = path.open("ab", buffering=0) if path else None
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Check --output.") from None
    stream: Any = io.BufferedWriter(file) if file else sys.stdout.buffer
    stale = regular = bool(path and path.is_file())
    written = 0
    compress = _COMPRESSORS.get(path.suffix.lower() if path else "", bytes)

    def write(lines: list[str]) -> None:
        nonlocal stale, written
        try:
            if stale:
                stream.truncate(0)
                stale = False
            shown = map(printable, lines) if stream.isatty() else lines
            stream.write(compress("".join(f"{line}\n" for line in shown).encode()))
            stream.flush()
            written += len(lines)
        except OSError as error:
            # Python would flush what is left once more when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
            if isinstance(error, BrokenPipeError):
                raise ReaderGone from None
            raise unwritable(path or Path("standard output"), error) from None

    try:
        with _exiting_on_sigterm() if regular else nullcontext():
            yield write
        write([])
    except BaseException:
        if regular and not (stale and existed):
            of = f" of {total:,}" if total else ""
            warn(f"{path} is partial: it holds the translations of the first {written:,}{of} lines.")
        elif regular:
            warn(f"Nothing was written, so {path} is as it was.")
        raise
    finally:
        if file:
            stream.close()


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM into SystemExit, so that a partial output is reported."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _frame: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before or signal.SIG_DFL)
