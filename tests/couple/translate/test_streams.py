import bz2
import gzip
import lzma
import os
import queue
import sys
import threading
from pathlib import Path

import pytest

from couple.translate import streams
from couple.translate.streams import Input, ReaderGone, writing
from langbins.errors import InputError


def test_a_file_comes_in_bounded_chunks(tmp_path):
    lines = [f"line {number}" for number in range(2 * streams.CHUNK_LINES + 5)]
    path, chunks = tmp_path / "big.txt", []
    path.write_text("\n".join(lines))
    Input(path).feed(chunks.append)
    assert [len(chunk) for chunk in chunks] == [streams.CHUNK_LINES, streams.CHUNK_LINES, 5]
    assert [line for chunk in chunks for line in chunk] == lines
    assert Input(path).count() == len(lines)


@pytest.mark.parametrize("terminal", [False, True])
def test_a_line_is_answered_before_the_next_is_sent(monkeypatch, terminal):
    sending, reading = os.openpty() if terminal else reversed(os.pipe())
    chunks = queue.Queue()
    with os.fdopen(reading) as stdin, os.fdopen(sending, "wb", buffering=0) as user:
        monkeypatch.setattr(sys, "stdin", stdin)
        reader = threading.Thread(target=Input(None).feed, args=[chunks.put], daemon=True)
        reader.start()
        try:
            for line in ("a", "", "Příliš"):
                user.write(f"{line}\n".encode())
                assert chunks.get(timeout=30) == [line]
        finally:
            user.write(b"\x04") if terminal else user.close()
            reader.join(30)
        assert not reader.is_alive()


def test_an_output_file_survives_a_failure_before_its_first_line(tmp_path):
    path = tmp_path / "out.de"
    path.write_text("old and long\n")
    with pytest.raises(KeyboardInterrupt), writing(path):
        raise KeyboardInterrupt
    assert path.read_text() == "old and long\n"
    with writing(path) as write:
        write(["a"])
        assert path.read_text() == "a\n"
        write(["", "ü"])
    assert path.read_bytes() == "a\n\nü\n".encode()
    with writing(path):
        pass
    assert path.read_text() == ""


def test_escape_codes_are_spelled_out_at_a_terminal_only(tmp_path):
    screen, terminal = os.openpty()
    for path in (Path(os.ttyname(terminal)), tmp_path / "out"):
        with writing(path) as write:
            write(["\x1b[2J"])
    assert os.read(screen, 100).strip() == rb"\x1b[2J"
    assert (tmp_path / "out").read_bytes() == b"\x1b[2J\n"
    os.close(screen), os.close(terminal)


def test_a_closed_pipe_is_no_error(monkeypatch):
    reading, sending = os.pipe()
    os.close(reading)
    with os.fdopen(sending, "w") as stdout:
        monkeypatch.setattr(sys, "stdout", stdout)
        with pytest.raises(ReaderGone), writing(None) as write:
            write(["a"])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_said():
    with pytest.raises(InputError, match="No space left"), writing(Path("/dev/full")) as write:
        write(["a"])


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("XZ", lzma)])
def test_output_is_compressed_as_its_name_says(tmp_path, suffix, library):
    path = tmp_path / f"out.{suffix}"
    path.write_text("old")
    with writing(path) as write:
        write(["žluťoučký", ""])
        write(["kůň"])
    assert library.decompress(path.read_bytes()).decode() == "žluťoučký\n\nkůň\n"
    assert Input(path).count() == 3
