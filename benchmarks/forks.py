"""Runs couple's commands in real processes, forked from one that has already paid for the imports."""

import faulthandler
import gc
import multiprocessing
import os
import socket
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    [
        # A fork imports the main module again, unless the server has it.
        *(["pytest"] if "pytest" in sys.modules else []),
        "couple.cli.main",
        "couple.train.fit",
        "torch._dynamo",
        "torch._inductor.config",
        "torch.distributed.fsdp",
        "transformers.models.auto.modeling_auto",
        "transformers.models.auto.tokenization_auto",
        "transformers.models.m2m_100.modeling_m2m_100",
        "transformers.models.t5.modeling_t5",
        "peft",
        "sacrebleu",
    ]
)
LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"
_MOST_SECONDS = 600


class Forks(AbstractContextManager):
    """`couple ARGUMENTS` on the CPU, in `count` processes that are set up as a launcher would.

    Each calls `prelude(rank)` first, and all write to `log`. None outlives the `with` block.
    """

    def __init__(
        self, arguments: Sequence[object], count: int, log: Path, prelude: Callable[[int], None] | None = None
    ) -> None:
        variables = os.environ | {"WORLD_SIZE": str(count), "GLOO_SOCKET_IFNAME": LOOPBACK}
        variables |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
        words = [*map(str, arguments), "--device", "cpu"]
        log.write_bytes(b"")
        self.log = log
        self.processes = [
            CONTEXT.Process(target=_work, args=(words, rank, variables, log, prelude))
            for rank in range(count)
        ]
        for process in self.processes:
            process.start()

    def statuses(self) -> list[int | None]:
        for process in self.processes:
            process.join(_MOST_SECONDS)
        return [process.exitcode for process in self.processes]

    def finish(self) -> None:
        if self.statuses() != [0] * len(self.processes):
            raise RuntimeError(f"couple failed:\n{self.log.read_text(encoding='utf-8')}")

    def __exit__(self, *_error: object) -> None:
        for process in self.processes:
            process.kill()
            process.join()


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _work(
    words: list[str], rank: int, variables: dict[str, str], log: Path, prelude: Callable[[int], None] | None
) -> None:
    import torch

    from couple.cli.main import main

    # A collection would copy every page that the imports left.
    gc.freeze()
    os.environ.update(variables, RANK=str(rank), LOCAL_RANK=str(rank), OMP_NUM_THREADS="1")
    torch.set_num_threads(1)
    with log.open("ab") as file:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(file.fileno(), stream.fileno())
    # A crash in native code would otherwise leave no trace in the log.
    faulthandler.enable()
    if prelude:
        prelude(rank)
    main(words)
