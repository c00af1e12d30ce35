"""The demo's training speed on two cores, alone and beside one busy process: python -m benchmarks.busy

Each variant is one run. The busy process is woken and put to sleep in turn while it trains.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from benchmarks.figures import Figure, show
from couple.runs.run import Run

SPEC = Path(__file__).parents[1] / "data_samples/specs.json"
_ROUNDS, _SECONDS = 3, 2.5


def rates(variables: dict[str, str], spec: Path) -> tuple[float, float]:
    """Target tokens a second, alone and beside the busy process."""
    settings = {"epochs": 1000, "valid_steps": 10**6, "save_steps": 10**6, "log_steps": 1}
    usual = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "GOMP_"))}
    with ExitStack() as stack:
        run = Run(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "run")
        command = [sys.executable, "-m", "couple", "train", "--coupling", spec, "--output", run.path]
        command += ["--device=cpu", *(f"--set=training.{key}={value}" for key, value in settings.items())]
        variables = usual | {"OMP_NUM_THREADS": "2"} | variables
        trainer = stack.enter_context(psutil.Popen(command, env=variables, stderr=subprocess.DEVNULL))
        stack.callback(lambda: trainer.poll() is None and trainer.kill())
        busy = stack.enter_context(psutil.Popen([sys.executable, "-c", "while True: pass"]))
        stack.callback(busy.kill)
        busy.suspend()

        def steps() -> list[dict[str, float]]:
            if trainer.poll() is not None:
                sys.exit(f"This failed: {' '.join(map(str, command))}")
            return [event for event in run.metrics.read() if event["event"] == "step"]

        def window() -> list[dict[str, float]]:
            """The steps that begin and end in the coming seconds; at least one."""
            start = len(steps()) + 1
            time.sleep(_SECONDS)
            while not (found := steps()[start:]):
                time.sleep(0.5)
            return found

        window()
        alone, beside = [], []
        for _ in range(_ROUNDS):
            alone += window()
            busy.resume()
            beside += window()
            busy.suspend()
    return _rate(alone), _rate(beside)


def _rate(steps: list[dict[str, float]]) -> float:
    return sum(step["tokens"] for step in steps) / sum(step["seconds"] for step in steps)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.busy", description=__doc__)
    parser.add_argument(
        "variants",
        nargs="*",
        default=["GOMP_SPINCOUNT=300000"],
        metavar="NAME=VALUE",
        help="a variable to compare couple's defaults with; by default OpenMP's own way of waiting",
    )
    parser.add_argument("--spec", type=Path, default=SPEC, help="to train in the demo's place")
    options, process = parser.parse_args(), psutil.Process()
    process.cpu_affinity(process.cpu_affinity()[:2])
    figures = []
    for variant in ["", *options.variants]:
        name, _, value = variant.partition("=")
        alone, beside = rates({name: value} if name else {}, options.spec)
        result = f"{alone:,.0f} alone, {beside:,.0f} beside it: {beside / alone:.2f}"
        figures.append(Figure(variant or "couple's defaults", result, "0.5", beside >= alone / 2))
    show("Target tokens a second", figures)


if __name__ == "__main__":
    main()
