"""The speed of translating: python -m benchmarks.translation --run RUN --data FOLDER [--direction en:de]

It times `generate` on batches sorted by length, couple, CTranslate2 in fp32, and a bundle, which is int8.
Loading is not timed; tokenising is. With --start-up it times one sentence from the command line instead,
against a process that only imports transformers and loads the model.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

import couple
from benchmarks.arms import report
from benchmarks.stock import BATCH_ROWS, Stock, alternate
from couple.evaluation.faithfulness import faithfulness, summary
from couple.evaluation.scores import score
from couple.runs.artifact import Artifact
from langbins.directions import Direction
from langbins.formats.text import read_lines
from langbins.languages import canonical

_LOAD = """import sys
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer
AutoTokenizer.from_pretrained(sys.argv[1]), AutoModelForSeq2SeqLM.from_pretrained(sys.argv[1])"""
# A child's peak counts that of the process which started it, so a small one does.
_MEASURE = """import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))"""
_ENGINES = ["generate", "couple", "ctranslate2", "bundle"]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", required=True, help="for --start-up, also a plain model")
    parser.add_argument("--data", type=Path, required=True, help="the folder of test.en, test.de and so on")
    parser.add_argument("--direction", type=lambda text: Direction(*text.split(":")), default="en:de")
    parser.add_argument("--beams", type=int, default=4)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--lines", type=int, help="only the first lines")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--start-up", action="store_true")
    parser.add_argument("--engines", nargs="+", choices=_ENGINES, default=_ENGINES, help="the baseline first")
    parser.add_argument(
        "--processor-time",
        dest="clock",
        action="store_const",
        const=lambda: sum(os.times()[:4]),
        default=time.perf_counter,
        help="for a busy machine, with OMP_NUM_THREADS=1",
    )
    options = parser.parse_args(arguments)
    sources, references = (
        list(read_lines(options.data / f"test.{language}"))[: options.lines] for language in options.direction
    )
    options.direction = Direction(*map(canonical, options.direction))
    with tempfile.TemporaryDirectory() as scratch:
        if options.start_up:
            _start_up(options, sources[0], Path(scratch))
        else:
            _throughput(options, sources, references, Path(scratch))


def _throughput(
    options: argparse.Namespace, sources: list[str], references: list[str], scratch: Path
) -> None:
    direction = options.direction

    def opened(engine: str) -> Callable[..., list[str]]:
        if engine == "generate":
            return Stock.of(options.run, direction, options.device).translate
        folder = options.run if engine == "couple" else _exported(options, engine, scratch)
        # `generate` gets whole lines, so the others do too.
        return partial(
            couple.load(folder, device=options.device).translate, **direction._asdict(), split=False
        )

    arms = {engine: opened(engine) for engine in options.engines}
    for translate in arms.values():
        translate(sources[: BATCH_ROWS // 4], beams=options.beams)
    timed = alternate(
        {name: partial(arm, sources, beams=options.beams) for name, arm in arms.items()},
        options.rounds,
        options.clock,
    )
    for name, result in timed.items():
        scores = score(result.lines, references, direction.target)
        report(
            name,
            seconds=[round(seconds, 2) for seconds in result.seconds],
            speedup=round(result.speedup(timed[options.engines[0]]), 2),
            identical=round(result.identical(timed[options.engines[0]]), 4),
            bleu=round(scores.bleu, 2),
            chrf=round(scores.chrf, 2),
            kept=summary(faithfulness(sources, result.lines, references), len(sources)),
            lines=len(sources),
            threads=torch.get_num_threads(),
        )


def _exported(options: argparse.Namespace, format: Any, scratch: Path) -> Path:
    return couple.export(options.run, scratch / format, format, **options.direction._asdict())


def _start_up(options: argparse.Namespace, sentence: str, scratch: Path) -> None:
    """For a run, transformers loads its anchor: the published model, or else an export of it."""
    artifact, (source, target) = Artifact.existing(options.run), options.direction
    model = options.run
    if artifact.kind != "model":
        name, anchor = next(iter(artifact.manifest().models.items()))
        model = anchor.source.name if anchor.source else str(scratch / "anchor")
        if not anchor.source:
            couple.export(options.run, model, "transformers", route=f"{name}:{name}")
    translate = ["-m", "couple", "translate", "--from", source, "--to", target, "--device", options.device]
    commands = {"transformers": ["-c", _LOAD, model], "couple": [*translate, options.run]}
    if artifact.kind != "model":
        commands["bundle"] = [*translate, str(_exported(options, "bundle", scratch))]

    def output(arguments: list[str]) -> list[str]:
        command = [sys.executable, "-c", _MEASURE, *arguments]
        done = subprocess.run(command, input=sentence.encode(), capture_output=True, check=True)
        return done.stdout.decode().splitlines()

    arms = {name: partial(output, command) for name, command in commands.items()}
    timed = alternate(arms, options.rounds, options.clock)
    for name, result in timed.items():
        report(
            name,
            seconds=[round(each, 2) for each in result.seconds],
            times_as_long=round(timed["transformers"].speedup(result), 2),
            megabytes=round(int(result.lines[-1]) / 1e6),
            output=result.lines[:-1],
        )


if __name__ == "__main__":
    main()
