"""What the peers' scripts share. It runs in their environments, which lack couple."""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import sentencepiece

from benchmarks.speed.inputs import learn_pieces

Settings = dict[str, Any]
BEAMS = 4
LONGEST_OUTPUT = 200


def lines(path: str | Path) -> list[str]:
    return Path(path).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def write_lines(path: str | Path, texts: list[str]) -> None:
    Path(path).write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")


def learn_and_save_pieces(settings: Settings, texts: list[str]) -> Any:
    pieces = learn_pieces(texts, settings["vocab_size"])
    Path(settings["output"], "pieces.model").write_bytes(pieces.serialized_model_proto())
    return pieces


def saved_pieces(settings: Settings) -> Any:
    return sentencepiece.SentencePieceProcessor(str(Path(settings["output"], "pieces.model")))


def run(train: Callable[[Settings], None], translate: Callable[[Settings], list[str]]) -> None:
    """The command line is `train` or `translate`, and a settings file."""
    settings = json.loads(Path(sys.argv[2]).read_text(encoding="utf-8"))
    if sys.argv[1] == "train":
        Path(settings["output"]).mkdir()
        train(settings)
    else:
        write_lines(settings["translations"], translate(settings))
