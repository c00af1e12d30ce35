"""Small runs to export, and the code of their model cards."""

import io
import json
import re
import shutil
from contextlib import chdir, redirect_stdout

from tests import tiny
from tests.commands import SAMPLES, couple, sample, train


def lines(language, count=4):
    return (SAMPLES / f"test.{language}").read_text(encoding="utf-8").splitlines()[:count]


def altered(family, folder, **settings):
    """A copy of a tiny model with these settings in its config."""
    config = shutil.copytree(tiny.folder(family), folder) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | settings))
    return folder


def trained(run, models, directions, **training):
    """A step or two at a high rate, which moves every trained tensor far from its start."""
    languages = dict.fromkeys(code for direction in directions for code in direction.split(":"))
    data = {"train": [sample("train", *languages, limit=24)], "directions": directions}
    settings = {"epochs": 1, "lr": 0.01, "warmup": 0, "tokens_per_step": 1500, "routes_per_step": 16}
    train(run, {"models": models, "data": data, "training": settings | training})
    return run


def exported(run, folder, format, *arguments):
    couple("export", run, "--output", folder, "--format", format, *arguments)
    return folder


def card(folder):
    return (folder / "README.md").read_text(encoding="utf-8")


def run_snippet(folder, text, direction=None, **replacements):
    """What the card's code prints for `text`, with the card's changes for `direction`."""
    code, *changes = re.findall(r"```python\n(.*?)```", card(folder), re.DOTALL)
    code = re.sub(r"(?m)^text = .*", lambda _: f"text = {text!r}", code)
    if direction:
        [change] = [line for line in changes[0].splitlines() if line.endswith(f"# {direction}")]
        code = re.sub(r"(?m)^start = .*", lambda match: f"{match[0]}\n{change}", code)
    for name, replacement in replacements.items():
        code, count = re.subn(rf"{name}=\d+", replacement, code)
        assert count == 1
    with chdir(folder.parent), redirect_stdout(io.StringIO()) as printed:
        exec(code, {})
    return printed.getvalue().removesuffix("\n")
