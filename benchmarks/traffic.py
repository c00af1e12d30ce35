"""Bytes sent per step with 2 models and with 8, of which each step uses 2: python -m benchmarks.traffic

The count is Linux's own, of what the first of two processes sends on its TCP sockets.
"""

import argparse
import functools
import json
import os
import socket
import struct
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.forks import Forks

SAMPLES = Path(__file__).parents[1] / "data_samples"
# All are given the Czech text, so that their models have the same size.
LANGUAGES = ("cs", "sk", "pl", "sl", "hr", "lt", "lv")
# Of struct tcp_info: tcpi_notsent_bytes, tcpi_bytes_sent and tcpi_bytes_retrans.
_TCP_INFO = struct.Struct("=144xI52xQQ")


@dataclass(frozen=True)
class Traffic:
    bytes_per_step: float
    # What reducing every trainable part would send.
    trainable_bytes: int


def spec(models: int, width: int, layers: int) -> dict[str, Any]:
    sizes = {"width": width, "encoder_layers": layers, "decoder_layers": layers, "vocab_size": 200}
    languages = LANGUAGES[: models - 1]
    files = {"en": str(SAMPLES / "train.en")} | dict.fromkeys(languages, str(SAMPLES / "train.cs"))
    return {
        "models": {code: {"new": sizes, "languages": [code]} for code in ("en", *languages)},
        "data": {"train": [{"files": files, "limit": 8}], "directions": ["*:en"]},
        "training": {"steps": 7, "routes_per_step": 1, "tokens_per_step": 512, "sentences_per_sub_batch": 4},
    }


def measure(work: Path, models: int, width: int, layers: int) -> Traffic:
    work.mkdir()
    (work / "spec.json").write_text(json.dumps(spec(models, width, layers)), encoding="utf-8")
    command = ["train", "--coupling", work / "spec.json", "--output", work / "run", "--cache", work / "cache"]
    with Forks(command, 2, work / "log", functools.partial(_count_steps, work / "sent.json")) as forks:
        forks.finish()
    found = json.loads((work / "sent.json").read_bytes())
    return Traffic(fmean(found["steps"]), found["trainable"])


def _count_steps(path: Path, rank: int) -> None:
    """Runs in each trainer before it starts."""
    from couple.train.loop import Trainer

    step, sent = Trainer._step, []

    def counted(trainer: Trainer, *arguments: Any) -> Any:
        before = _bytes_sent()
        update = step(trainer, *arguments)
        sent.append(_bytes_sent() - before)
        trainable = sum(weight.nbytes for weight in trainer.accelerator.optimizer.parameters.values())
        path.write_text(json.dumps({"steps": sent, "trainable": trainable}), encoding="utf-8")
        return update

    if rank == 0:
        Trainer._step = counted


def _bytes_sent() -> int:
    total = 0
    for link in Path("/proc/self/fd").iterdir():
        # Most descriptors are not TCP sockets.
        with suppress(OSError):
            if str(link.readlink()).startswith("socket:"):
                with socket.socket(fileno=os.dup(int(link.name))) as own:
                    waiting, sent, repeated = _TCP_INFO.unpack(
                        own.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, _TCP_INFO.size)
                    )
                total += waiting + sent - repeated
    return total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--width", type=int, default=256)
    parser.add_argument("--layers", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        found = {
            models: measure(Path(work) / str(models), models, options.width, options.layers)
            for models in (2, 8)
        }
    for models, traffic in found.items():
        print(
            f"{models} models: {traffic.bytes_per_step:,.0f} bytes sent per step, "
            f"of {traffic.trainable_bytes:,} bytes of trainable weights"
        )
    print(f"8 models against 2: {found[8].bytes_per_step / found[2].bytes_per_step - 1:+.2%}")


if __name__ == "__main__":
    main()
