"""Medians over the rounds. A ratio is taken within a round, since a machine's speed drifts."""

from collections.abc import Sequence
from statistics import median

from benchmarks.speed.cases import Case, Job
from benchmarks.speed.jobs import Result

Round = dict[Job, Result]


def job_line(job: Job, results: Sequence[Result], peak: float) -> str:
    return (
        f"{job.name:18}{median(result.rate for result in results):9,.0f} tokens/s"
        f"{max(result.peak_bytes for result in results) / 1e6:9,.0f} MB"
        f"{median(result.flops for result in results) / peak:6.0%} of the product peak"
    )


def case_line(name: str, case: Case, rounds: Sequence[Round]) -> str:
    whole = [results for results in rounds if all(job in results for job in (case.job, *case.rivals))]
    if not whole:
        return f"{name:18}not measured: a job failed in every round"
    rival = max(case.rivals, key=lambda job: median(results[job].rate for results in whole))
    speeds = [results[case.job].rate / results[rival].rate for results in whole]
    each = ", ".join(f"{speed:.2f}" for speed in speeds)
    line = (
        f"{name:18}{median(speeds):.2f} times {rival.name} ({each}); "
        f"target {case.speed:.3g}: {_verdict(median(speeds) >= case.speed)}"
    )
    if case.memory is None:
        return line
    memory = median(results[case.job].peak_bytes / results[rival].peak_bytes for results in whole)
    return f"{line}. {memory:.2f} of its memory; target {case.memory:g}: {_verdict(memory <= case.memory)}"


def _verdict(met: bool) -> str:
    return "met" if met else "missed"
