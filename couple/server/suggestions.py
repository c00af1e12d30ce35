"""Keeps visitors' corrections in a JSON Lines file, which reads as a corpus."""

import json
import os
from pathlib import Path

from starlette.exceptions import HTTPException

from couple.console import warn
from langbins.atomic import sync
from langbins.directions import Direction
from langbins.errors import InputError
from langbins.languages import parse


class Suggestions:
    """A file that only grows. A suggestion is on the disk before its visitor is told so."""

    def __init__(self, path: Path, megabytes: int) -> None:
        self._path, self._megabytes = path, megabytes
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a+b") as file:
                file.seek(0)
                content = file.read()
                if not _begins_with_a_row(content):
                    raise InputError(f"{path} holds something else. Give --suggestions a new file.")
                if torn := _torn_end(content):
                    file.truncate(len(content) - len(torn))
                    warn(f"The last line of {path} was cut short, as by a crash, and has been removed.")
            sync(path.parent)
        except OSError as error:
            raise InputError(
                f"Cannot write {path}: {error.strerror}. Choose another --suggestions."
            ) from None

    def add(self, direction: Direction, source: str, target: str) -> None:
        """Texts with equally many lines give a row for each line."""
        sources, targets = ([*filter(None, map(str.strip, text.split("\n")))] for text in (source, target))
        if not (sources and targets):
            raise InputError("Invalid request: the text or its suggestion is blank")
        if len(sources) != len(targets):
            sources, targets = [" ".join(sources)], [" ".join(targets)]
        rows = (dict(zip(direction, pair, strict=True)) for pair in zip(sources, targets, strict=True))
        self._append("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode())

    def _append(self, data: bytes) -> None:
        # It is opened each time, since its owner may have moved it away, or saved it from an editor.
        with self._path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(size - 1, 0))
            data = data if file.read(1) in (b"", b"\n") else b"\n" + data
            if size + len(data) > self._megabytes * 2**20:
                raise HTTPException(
                    507, "The suggestions have reached their limit. Tell the server's operator."
                )
            try:
                if file.write(data) != len(data):
                    raise OSError
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise HTTPException(
                    507, "The suggestion could not be stored. Tell the server's operator."
                ) from None
        if not size:
            sync(self._path.parent)


def _begins_with_a_row(content: bytes) -> bool:
    """Tells a corpus from other JSON Lines, such as a run's metrics."""
    first, is_whole, _ = content.lstrip().partition(b"\n")
    try:
        return sum(bool(parse(key)) for key, text in json.loads(first).items() if isinstance(text, str)) >= 2
    except (ValueError, AttributeError):
        return not is_whole and first[:1] in (b"", b"{", b"\0")


def _torn_end(content: bytes) -> bytes:
    """What a crash left of a row, for which nobody was thanked. It would make the file unreadable."""
    last = content.rpartition(b"\n")[2]
    try:
        json.loads(last)
    except ValueError:
        return last if last.startswith((b"{", b"\0")) else b""
    return b""
