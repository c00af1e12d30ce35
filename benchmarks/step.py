"""The speed of a default `add-language` step on t5-small, in processor time on one thread."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parents[1]
# In the first steps the heap still grows, and each new page costs time.
_WARM_UP, _TIMED = 8, 16


def probe(counts_flops: bool, arguments: list[str]) -> None:
    """Runs a command of whichever couple is on the path, and prints the totals of its timed steps."""
    from couple.__main__ import main as command
    from couple.train.loop import Trainer

    step, totals = Trainer._step, {"seconds": 0.0, "tokens": 0.0, "flops": 0.0}

    def timed(trainer: Any, batch: Any, started: float) -> Any:
        start = time.thread_time()
        update = step(trainer, batch, started)
        if batch.step > _WARM_UP:
            totals["seconds"] += time.thread_time() - start
            totals["tokens"] += batch.tokens
            for each in batch.passes if counts_flops else ():
                totals["flops"] += _dense_flops(trainer.prepared.system, each.batch)
        if batch.step == _WARM_UP + _TIMED:
            print(json.dumps(totals | {"peak": _peak(trainer)}), flush=True)
            os._exit(0)
        return update

    Trainer._step = timed  # type: ignore[method-assign, assignment]
    command(arguments)


def _dense_flops(system: Any, batch: Any) -> int:
    """Counts two dense matmuls for each frozen linear map, and three for each trained one."""
    writer = system.models[batch.route.decoder].writer
    sources, targets = int(batch.mask.sum()), len(batch.labels)
    maps = [(writer.head().weight, targets)]
    for stack, tokens in [(system.reader(batch.route).stack, sources), (writer.stack, targets)]:
        for name, weight in stack.block.named_parameters():
            if weight.ndim == 2 and "relative_attention_bias" not in name:
                reads_source = "EncDecAttention.k" in name or "EncDecAttention.v" in name
                maps.append((weight, sources if reads_source else tokens))
    return sum(2 * (2 + weight.requires_grad) * weight.numel() * tokens for weight, tokens in maps)


def _peak(trainer: Any) -> float:
    """The best FLOP/s of a large matmul, in the run's precision."""
    import torch

    dtype = torch.bfloat16 if trainer.accelerator.precision == "bf16" else torch.float32
    size, times = 1024, []
    left, right = torch.randn(2, size, size, dtype=dtype)
    for _ in range(20):
        start = time.thread_time()
        torch.mm(left, right)
        times.append(time.thread_time() - start)
    return 2 * size**3 / min(times)


def measured(checkout: Path, data: Path, effort: str | None) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as scratch:
        command = ["add-language", "google-t5/t5-small", "--language", "tn", "--device", "cpu"]
        command += ["--data", str(data / "train.en"), str(data / "train.tsn"), "--output", f"{scratch}/run"]
        command += ["--effort", effort] if effort else []
        # Run as a file, so that it imports the checkout's couple.
        own = [sys.executable, "-P", __file__, "probe", str(checkout == ROOT), *command]
        variables = os.environ | {"PYTHONPATH": str(checkout), "OMP_NUM_THREADS": "1"}
        done = subprocess.run(own, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.step", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="MAFAND-MT: train.en and train.tsn")
    parser.add_argument("--against", type=Path, nargs="*", default=[], help="other checkouts of couple")
    parser.add_argument("--effort", help="passed on to add-language")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    rates: dict[Path, list[float]] = {path.absolute(): [] for path in (ROOT, *options.against)}
    for number in range(options.rounds):
        for checkout in [*rates][:: -1 if number % 2 else 1]:
            found = measured(checkout, options.data.absolute(), options.effort)
            rates[checkout].append(found["tokens"] / found["seconds"])
            share = found["flops"] / found["seconds"] / found["peak"]
            dense = f"; dense matmuls would need {share:.0%} of the {found['peak'] / 1e9:.0f} GFLOP/s peak"
            print(
                f"{checkout}: {rates[checkout][-1]:.0f} target tokens a second{dense * bool(share)}",
                flush=True,
            )
    own = rates.pop(ROOT)
    for checkout, theirs in rates.items():
        ratios = [ours / other for ours, other in zip(own, theirs, strict=True)]
        print(f"{median(ratios):.2f} times {checkout} ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    if sys.argv[1:2] == ["probe"]:
        probe(sys.argv[2] == "True", sys.argv[3:])
    else:
        main()
