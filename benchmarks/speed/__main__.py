"""Runs couple and its peers in alternation, and prints their speed, memory and ratios."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.speed import jobs, report
from benchmarks.speed.cases import CASES, Job
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.machine import product_peak


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="Multi30k: train.en, .de, .fr and .cs")
    parser.add_argument(
        "--work", type=Path, required=True, help="for the peers' environments, inputs and logs"
    )
    parser.add_argument("--device", choices=["cpu", "cuda", "mps"], default="cpu")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--cases", nargs="+", choices=list(CASES), help="by default all; big only under cuda")
    options = parser.parse_args()
    options.cases = options.cases or [name for name in CASES if name != "big" or options.device == "cuda"]
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    files = [options.data / f"train.{language}" for language in ("en", "de", "fr", "cs")]
    if options.cases != ["big"] and (missing := [str(file) for file in files if not file.is_file()]):
        parser.error(f"--data must hold Multi30k, but these files are missing: {', '.join(missing)}")
    return options


def run_round(order: list[Job], inputs: Inputs, device: str, peak: float) -> report.Round:
    results = {}
    for job in order:
        start = time.monotonic()
        try:
            results[job] = jobs.run(job, inputs, device)
        except subprocess.CalledProcessError as error:
            print(
                f"{job.name:18}failed with status {error.returncode}: see {jobs.log_of(job, inputs)}",
                flush=True,
            )
        else:
            print(
                f"{report.job_line(job, [results[job]], peak)}  ({time.monotonic() - start:.0f} s)",
                flush=True,
            )
    return results


def main() -> None:
    options = parse()
    inputs = Inputs(options.data.absolute(), options.work.absolute())
    inputs.folder.mkdir(parents=True, exist_ok=True)
    cases = {name: CASES[name] for name in options.cases}
    order = list(dict.fromkeys(job for case in cases.values() for job in (*case.rivals, case.job)))
    rounds, peak = [], 0.0
    for number in range(options.rounds):
        peak = max(peak, product_peak(options.device))
        print(f"Round {number + 1}; matrix-product peak {peak / 1e9:,.0f} GFLOP/s", flush=True)
        # Every other round runs backwards, so that a drift favours nobody.
        rounds.append(run_round(order[::-1] if number % 2 else order, inputs, options.device, peak))
    print("\nMedians")
    for job in order:
        if results := [each[job] for each in rounds if job in each]:
            print(report.job_line(job, results, peak))
    print()
    for name, case in cases.items():
        print(report.case_line(name, case, rounds))
    sys.exit(any(len(each) < len(order) for each in rounds))


if __name__ == "__main__":
    main()
