"""Runs couple's commands in the test's own process, which saves the seconds that importing torch takes."""

import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from couple.cli.main import main

SAMPLES = Path(__file__).parents[1] / "data_samples"
TINY = {"width": 16, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "ffn": 32, "vocab_size": 200}


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str


def couple(*arguments, status=0, stdin=b""):
    """Asserts the exit status, unless `status` is None."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    before, sys.stdin = sys.stdin, io.TextIOWrapper(io.BytesIO(data), "utf-8")
    try:
        with redirect_stdout(out), redirect_stderr(err):
            main([str(argument) for argument in arguments])
    except SystemExit as ending:
        result = Result(ending.code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())
    finally:
        sys.stdin = before
    assert status in (None, result.status), result.err
    return result


def sample(split, *languages, **options):
    """A corpus of the sample data, as a spec gives it."""
    return {"files": {language: str(SAMPLES / f"{split}.{language}") for language in languages}, **options}


def with_quick(values, *quick):
    """Returns a test's parameters, with some of them marked for `make test-quick`."""
    return [pytest.param(value, marks=[pytest.mark.quick] * (value in quick)) for value in values]


def write_spec(path, spec):
    path.write_text(json.dumps(spec), encoding="utf-8")
    return path


def train(run, spec, *arguments, status=0):
    """Writes the spec beside the run's folder, and trains it."""
    path = write_spec(run.with_suffix(".json"), spec)
    return couple("train", "--coupling", path, "--output", run, *arguments, status=status)


def events(run, kind="step"):
    lines = (run / "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    return [event for event in map(json.loads, lines) if event["event"] == kind]
