"""Trains one recipe against the clock, and then scores what it saved."""

import json
import shutil
import sys
import time
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from sacrebleu import BLEU, CHRF

from benchmarks.speed.jobs import peer_python
from benchmarks.speed.machine import run_watched
from benchmarks.time_to_score.peer_text import BEAMS, lines
from benchmarks.time_to_score.recipes import Recipe, Task
from couple.devices.precision import Precision

Command = list[str | Path]
_CHECKOUT = Path(__file__).parents[2]


@dataclass(frozen=True)
class Result:
    """`seconds` are by the clock, from the training command's start to its exit."""

    seconds: float
    score: float


@dataclass(frozen=True)
class Trial:
    """Starts from the text alone: its folder is made anew, and holds couple's token store too."""

    task: Task
    recipe: Recipe
    data: Path
    work: Path
    earlier: Path | None = None
    valid_lines: int | None = None

    @property
    def folder(self) -> Path:
        return self.work / f"{self.task.language}-{self.recipe.name}"

    def run(self) -> Result:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for split, count in (("train", self.task.pairs), (self.task.valid, self.valid_lines)):
            for path in self._files(split):
                with (self.data / path.name).open("rb") as whole:
                    path.write_bytes(b"".join(islice(whole, count)))
        is_couple = self.recipe.trainer in ("couple", "earlier")
        train, translate = self._couple_commands() if is_couple else self._peer_commands()
        # `python -m` finds the packages of the folder that it starts in.
        checkout = self.earlier if self.recipe.trainer == "earlier" else _CHECKOUT
        start = time.monotonic()
        run_watched(train, self.folder / "train.log", "cpu", folder=checkout)
        seconds = time.monotonic() - start
        run_watched(translate, self.folder / "translate.log", "cpu", folder=checkout)
        metric = BLEU() if self.task.metric == "BLEU" else CHRF(word_order=2)
        references = lines(self._files(self.task.valid)[1])
        return Result(seconds, metric.corpus_score(lines(self._translations), [references]).score)

    @property
    def _translations(self) -> Path:
        return self.folder / "translations.txt"

    def _files(self, split: str) -> list[Path]:
        return [self.folder / f"{split}.{language}" for language in ("en", self.task.language)]

    def _couple_commands(self) -> tuple[Command, Command]:
        """`add-language` always validates, on rows that it holds out. Nobody else does so on the clock."""
        language, run = self.task.language, self.folder / "run"
        if self.task.anchor:
            train = [
                "add-language",
                self.task.anchor,
                "--language",
                language,
                "--data",
                *self._files("train"),
            ]
        else:
            data = {"train": list(map(str, self._files("train"))), "directions": [f"en:{language}"]}
            spec = {"models": {"anchor": {"new": {}}}, "data": data}
            (self.folder / "spec.json").write_text(json.dumps(spec))
            train = ["train", "--coupling", self.folder / "spec.json"]
        train += [f"--set={key}={json.dumps(value)}" for key, value in self.recipe.settings.items()]
        train += ["--output", run, "--cache", self.folder / "cache"]
        train += ["--stop-after", str(self.recipe.stop_after)] if self.recipe.stop_after else []
        translate = ["translate", run, "--from", "en", "--to", language, "--beams", str(BEAMS)]
        translate += ["--input", self._files(self.task.valid)[0], "--output", self._translations]
        couple = [sys.executable, "-m", "couple"]
        return [*couple, *train, "--device", "cpu"], [*couple, *translate, "--device", "cpu"]

    def _peer_commands(self) -> tuple[Command, Command]:
        source, target = self._files("train")
        paths = {"source": source, "target": target, "input": self._files(self.task.valid)[0]}
        paths |= {"output": self.folder / "run", "translations": self._translations}
        is_bf16 = Precision.for_training("auto", torch.device("cpu"), False).products == "bf16"
        settings = {"anchor": self.task.anchor, "bf16": is_bf16}
        path = self.folder / "settings.json"
        path.write_text(json.dumps(settings | paths | self.recipe.settings, default=str, indent=2))
        script = [
            peer_python(self.recipe.trainer, self.work),
            "-m",
            f"{__package__}.peer_{self.recipe.trainer}",
        ]
        return [*script, "train", path], [*script, "translate", path]
