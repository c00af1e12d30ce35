"""A small run that has all the moving parts, and ways to compare two runs."""

import json

import pytest
import torch
from safetensors.torch import load_file

from benchmarks.forks import Forks
from tests import short
from tests.commands import TINY, events, sample, write_spec


def spec(*, valid=False, dropout=0.1, **training):
    """Two new models and three routes, with 4 steps an epoch."""
    models = {
        "anchor": {"new": TINY, "languages": ["en", "de"], "dropout": dropout},
        "czech": {"new": TINY, "languages": ["cs"], "dropout": dropout},
    }
    data = {"train": [sample("train", "en", "de", "cs", limit=24)], "directions": ["en:de", "en:cs", "cs:en"]}
    if valid:
        data["valid"] = [sample("valid", "en", "cs", limit=3, directions=["en:cs"])]
    length = {} if "epochs" in training else {"steps": 8}
    usual = {"lr": 0.01, "tokens_per_step": 256, "tokens_per_sub_batch": 128, "log_steps": 1}
    return {"models": models, "data": data, "training": length | usual | {"precision": "fp32"} | training}


def train_forked(run, spec, count, *arguments, prelude=None, status=0):
    """Trains in `count` real processes, and returns what they wrote. `status` is for all, or a list."""
    command = ["train", "--coupling", write_spec(run.with_suffix(".json"), spec), "--output", run, *arguments]
    with Forks(command, count, run.with_suffix(".log"), short.inherited(prelude)) as forks:
        statuses = forks.statuses()
    said = forks.log.read_text(encoding="utf-8")
    assert statuses == (status if isinstance(status, list) else [status] * count), said
    return said


def checkpoints(run):
    return sorted(int(path.name[5:]) for path in run.glob("checkpoints/step-*"))


def folder(run, step=None):
    return run / "checkpoints" / f"step-{step or checkpoints(run)[-1]:07d}"


def weights(run, step=None):
    return load_file(folder(run, step) / "weights.safetensors")


def moments(run, step=None):
    return load_file(folder(run, step) / "optimizer.safetensors")


def state(run, step=None):
    return json.loads((folder(run, step) / "state.json").read_bytes())


def stored_training(run):
    return json.loads((run / "coupling.json").read_bytes())["training"]


def logged(run, key="loss"):
    return [event[key] for event in events(run)]


def rows_seen(run):
    """Each step's routes with their token counts, which other rows would not match."""
    return [{route: part["tokens"] for route, part in routes.items()} for routes in logged(run, "routes")]


def changed(before, after):
    return {name for name in after if name not in before or not torch.equal(before[name], after[name])}


def assert_same(run, reference):
    """The same bytes in the last checkpoint's tensors, and the same figures on the way there."""
    assert folder(run).name == folder(reference).name
    for name in ("weights.safetensors", "optimizer.safetensors"):
        assert (folder(run) / name).read_bytes() == (folder(reference) / name).read_bytes(), name
    for key in ("step", "epoch", "loss", "lr", "grad_norm", "tokens", "routes"):
        assert logged(run, key) == logged(reference, key), key
    assert events(run, "validation") == events(reference, "validation")


def assert_close(run, reference):
    """The same rows and rates, and the same curve up to float rounding."""
    assert rows_seen(run) == rows_seen(reference)
    assert logged(run, "lr") == logged(reference, "lr")
    assert logged(run) == pytest.approx(logged(reference), rel=1e-4)
    assert logged(run, "grad_norm") == pytest.approx(logged(reference, "grad_norm"), rel=2e-3)
