"""`make gpu-check`: the guarantees, memory, operations and speed on a GPU, with no network."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import torch

from benchmarks import operations
from benchmarks.figures import Figure, show
from benchmarks.real_size.measure import Trial
from benchmarks.real_size.standin import standin
from benchmarks.speed import jobs
from benchmarks.speed.cases import CASES
from benchmarks.speed.inputs import Inputs

ROOT = Path(__file__).parents[1]
_TESTS = [
    "tests/guarantees/test_half_precision.py",
    "tests/couple/distributed/test_deepspeed.py::test_one_process_offloads_too",
]
_SECONDS = 465


def guarantees(device: str, work: Path, deadline: float | None) -> Iterator[Figure]:
    report, log = work / "tests.xml", work / "tests.log"
    report.unlink(missing_ok=True)
    variables = os.environ | {"COUPLE_TEST_DEVICE": device, "CUBLAS_WORKSPACE_CONFIG": ":4096:8"}
    with log.open("wb") as output:
        command = [sys.executable, "-m", "pytest", "--quiet", f"--junitxml={report}", *_TESTS]
        timeout = deadline and deadline - time.monotonic()
        subprocess.call(command, cwd=ROOT, env=variables, stdout=output, stderr=output, timeout=timeout)
    cases = list(ElementTree.parse(report).iter("testcase"))
    if not cases:
        raise RuntimeError(f"no test ran: see {log}")
    for case in cases:
        name, outcomes = (
            case.attrib["name"].removeprefix("test_").replace("_", " "),
            {each.tag for each in case},
        )
        if outcomes & {"failure", "error"}:
            yield Figure(name, f"fails: see {log}", "passes", False)
        elif (skipped := case.find("skipped")) is not None:
            yield Figure(name, f"skipped: {skipped.get('message')}")
        else:
            yield Figure(name, "passes", "passes", True)


def memory(trial: Trial) -> Iterator[Figure]:
    for figure in trial.figures():
        # Starting CUDA and filling the GPU are no part of a plain load.
        figure = figure._replace(aim="", met=None) if "step 1" in figure.name else figure
        yield figure._replace(name=f"{trial.shape} stand-in: {figure.name}")


def speed(device: str, work: Path, deadline: float | None) -> Iterator[Figure]:
    """One round of the speed benchmark's Transformer-big, with fewer steps."""
    case, inputs = CASES["big"], Inputs(work, work)
    short = replace(case.job.work, tokens_per_step=8192, warmup_steps=5, timed_steps=20)
    if device == "cpu":
        short = replace(short, vocabulary=1000, width=64, layers=1, heads=2, ffn=128, tokens_per_step=256)
    rates = []
    for job in (case.job, *case.rivals):
        result = jobs.run(replace(job, work=short), inputs, device, deadline)
        rates.append(result.rate)
        yield Figure(
            f"{job.name}: target tokens a second", f"{result.rate:,.0f} ({result.peak_bytes / 1e9:.1f} GB)"
        )
    ratio = rates[0] / max(rates[1:])
    aim = (f"{case.speed:g}", ratio >= case.speed) if device == "cuda" else ("", None)
    yield Figure("couple over Seq2SeqTrainer", f"{ratio:.2f}", *aim)


def collected(name: str, part: Callable[[], Iterator[Figure]]) -> list[Figure]:
    """A part that fails or runs out of time gets a row, and the others still run."""
    print(f"Running: {name}", file=sys.stderr, flush=True)
    figures: list[Figure] = []
    try:
        figures.extend(part())
    except subprocess.TimeoutExpired:
        figures.append(Figure(name, "out of time", "runs", False))
    except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
        figures.append(Figure(name, str(error), "runs", False))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "runs/gpu-check", help="needs 6 GB")
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses at small size"
    )
    options, started = parser.parse_args(), time.monotonic()
    device, work, on_gpu = options.device, options.work.absolute(), options.device == "cuda"
    if on_gpu and not torch.cuda.is_available():
        parser.error("torch finds no GPU. To rehearse on the CPU, run `make gpu-check DEVICE=cpu`.")
    work.mkdir(parents=True, exist_ok=True)
    os.environ["HF_HUB_OFFLINE"] = "1"
    deadline = started + _SECONDS if on_gpu else None
    shape, steps, tokens = ("600M", 12, 2048) if on_gpu else ("small", 2, 64)
    trial = Trial(work, shape, device, "auto", steps, tokens, whole=False, deadline=deadline)
    # Only the tests, which are not timed, run beside other work.
    with ThreadPoolExecutor(1) as worker:
        made = worker.submit(standin, shape, work)
        figures = collected("the guarantees", lambda: guarantees(device, work, deadline))
        made.result()
    figures += collected("the stand-in", lambda: memory(trial))
    figures += collected("the operations", lambda: operations.figures(device, work))
    figures += collected("the speed benchmark", lambda: speed(device, work, deadline))
    where = torch.cuda.get_device_name() if on_gpu else "The CPU, at small size"
    show(f"{where}, torch {torch.__version__}, {time.monotonic() - started:.0f} s", figures)
    sys.exit(any(figure.met is False and figure.aim in ("passes", "runs") for figure in figures))


if __name__ == "__main__":
    main()
