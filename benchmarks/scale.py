"""How the start of a run grows with its corpus, on generated text: python -m benchmarks.scale

Each size is started twice with `couple train --stop-after 1`: with an empty store, and with the full one.
The model is tiny, so the data is all that differs. 5 million pairs need 3.5 GB of disk. Run it on an idle
machine: tokenising uses every core.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.arms import report

TINY_PAIRS = 1000
_LETTERS = {"en": "eeetttaaooiinnsshrdlcumwfgypbvk", "et": "aaaeeeiiissttllunkomrdvgphjäõüö"}
_WORDS = 50_000
_SENTENCE_WORDS = (5, 26)
_CHUNK = 50_000
_MODEL = {"width": 16, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "ffn": 32, "vocab_size": 8000}


class Start(NamedTuple):
    seconds: float
    core_seconds: float
    peak_mb: float


def write_text(path: Path, language: str, rows: int) -> None:
    """Invented words with Zipf's frequencies. A row has as many words in every language."""
    counts, own = np.random.default_rng(0), np.random.default_rng(list(language.encode()))
    sizes = 2 + own.binomial(14, np.log(np.arange(_WORDS) + 1) / 28)
    letters = np.array(list(_LETTERS[language]))
    words = np.array(["".join(own.choice(letters, size)) for size in sizes], object)
    spaced, closing = words + " ", words + ".\n"
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, rows, _CHUNK):
            ends = np.cumsum(counts.integers(*_SENTENCE_WORDS, min(_CHUNK, rows - start))) - 1
            ranks = (_WORDS ** own.random(ends[-1] + 1)).astype(int) - 1
            pieces = spaced[ranks]
            pieces[ends] = closing[ranks[ends]]
            file.write("".join(pieces.tolist()))


def write_spec(folder: Path, pairs: int) -> Path:
    files = {language: f"train.{language}" for language in _LETTERS}
    for language, name in files.items():
        write_text(folder / name, language, pairs)
    training = {"epochs": 1, "tokens_per_step": 4096}
    spec = {
        "models": {"anchor": {"new": _MODEL}},
        "data": {"train": [{"files": files}]},
        "training": training,
    }
    (folder / "spec.json").write_text(json.dumps(spec))
    return folder / "spec.json"


def start(spec: Path, name: str) -> Start:
    options = ["--coupling", spec, "--output", spec.parent / name, "--cache", spec.parent / "store"]
    command = [sys.executable, "-m", "couple", "train", "--device", "cpu", "--stop-after", "1", *options]
    began = time.perf_counter()
    _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.executable, command), 0)
    if status:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Start(time.perf_counter() - began, usage.ru_utime + usage.ru_stime, peak / 1e6)


def measure(pairs: int, work: Path) -> tuple[Start, Start]:
    with tempfile.TemporaryDirectory(dir=work) as folder:
        spec = write_spec(Path(folder), pairs)
        starts = {name: start(spec, name) for name in ("first", "second")}
    for name, figures in starts.items():
        rounded = {key: round(value, 1) for key, value in figures._asdict().items()}
        report(f"{pairs:,} pairs, {name} start", **rounded)
    return starts["first"], starts["second"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=5_000_000)
    parser.add_argument("--work", type=Path, default="runs/benchmarks")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    sizes = (TINY_PAIRS, options.pairs // 10, options.pairs)
    (tiny, tiny_again), (tenth, _), (full, full_again) = (measure(size, options.work) for size in sizes)
    # A tiny corpus's start is taken off, so that importing torch flatters no figure.
    extra = full.seconds - tiny.seconds
    report(
        "scale",
        time_for_ten_times_the_rows=round(extra / (tenth.seconds - tiny.seconds), 1),
        peak_mb_above_tiny=round(max(full.peak_mb, full_again.peak_mb) - tiny.peak_mb),
        pairs_a_second_read_and_tokenised=round(options.pairs / extra),
        pairs_a_core_second=round(options.pairs / (full.core_seconds - tiny.core_seconds)),
        second_start_seconds_above_tiny=round(full_again.seconds - tiny_again.seconds, 1),
    )


if __name__ == "__main__":
    main()
