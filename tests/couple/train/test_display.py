import os
import re
from contextlib import redirect_stderr, suppress

import torch

from couple.console import console
from couple.evaluation.diagnosis import mismatched_chrf
from couple.evaluation.scores import chrf
from couple.train.display import Display
from tests import tiny
from tests.reports import many_languages, step_event, validation_event

FIGURES = r"loss 2\.000  lr 3\.00e-06  grad 8\.0e-05  2,000 tokens/s  \d+\.\d GB"


def show_a_step():
    display = Display(10, 0, torch.device("cpu"))
    with display.shown():
        display.step(step_event(3))
        display.advance(4)


def test_a_log_file_gets_plain_lines(capsys):
    show_a_step()
    assert re.fullmatch(rf"step 3/10  epoch 1  {FIGURES}  0:00:\d\d left\n", capsys.readouterr().err)


def test_a_terminal_gets_a_bar_that_fits_80_columns(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "80")
    screen, device = os.openpty()
    console.cache_clear()
    try:
        with os.fdopen(device, "w", encoding="utf-8") as terminal, redirect_stderr(terminal):
            show_a_step()
    finally:
        console.cache_clear()
    written = b""
    with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as reader:
        while more := reader.read(4096):
            written += more
    top, figures = re.sub(r"\x1b\[[\d;?]*[a-zA-Z]", "", written.decode()).splitlines()[-2:]
    assert re.fullmatch(r"step 4/10  [━╸╺ ]+  epoch 1  0:00:\d\d left", top)
    assert re.fullmatch(FIGURES, figures)
    assert written.endswith(b"\x1b[?25h"), "the cursor is shown again"


def test_a_validation_gives_each_of_few_directions_and_what_was_cut(capsys):
    event = validation_event(5, {"en:de": 30.0, "de:en": 40.0})
    event["directions"]["de:en"] |= {"cut": 2, "loss": None}
    Display(10, 0, torch.device("cpu")).validation(event)
    assert capsys.readouterr().err.splitlines() == [
        "step 5  validation chrF++ 35.0, the best so far",
        "  en:de 30.0 (loss 3.50)  de:en 40.0",
        "  outputs cut at the length cap: 2 in de:en",
    ]


def test_a_validation_names_the_directions_whose_outputs_ignore_their_sources(capsys):
    references = tiny.SENTENCES["en"]
    halves = [line[: len(line) // 2] for line in references]
    event = validation_event(5, {"de:en": 0.0, "cs:en": 0.0})
    for direction, outputs in {"de:en": halves, "cs:en": references[:1] * len(references)}.items():
        scores = chrf(outputs, references), mismatched_chrf(outputs, references)
        event["directions"][direction] |= dict(zip(("chrf++", "mismatched_chrf++"), scores, strict=True))
    Display(10, 0, torch.device("cpu")).validation(event)
    assert "The outputs of cs:en ignore their sources" in capsys.readouterr().err


def test_a_validation_of_many_directions_gives_the_extremes(capsys):
    *_, event = many_languages(10, 1, 1)
    event["directions"]["liv:vro"]["chrf++"], event["directions"]["en:de"]["chrf++"] = 0.5, 99.0
    Display(10, 0, torch.device("cpu")).validation(event)
    _, highest, lowest, rest = capsys.readouterr().err.splitlines()
    assert "en:de 99.0" in highest and "liv:vro 0.5" in lowest and "all 380 directions" in rest
