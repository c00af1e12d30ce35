"""Synthetic run folders for the report, of any size and with any text, and a way to read its page."""

import json
import math
from itertools import permutations

import lxml.html

from couple.audit.outline import ModelOutline, Outline
from couple.runs.run import Run
from couple.spec.loading import load_spec
from tests.commands import TINY, sample

LANGUAGES = [
    *("ar", "cs", "de", "en", "es", "et", "fi", "fr", "he", "hu"),
    *("id", "liv", "lv", "mak", "pt-BR", "ru", "sr-Latn", "uk", "vro", "zh-Hant"),
]


def step_event(step, routes=("a:a",), loss=2.0):
    return {
        "event": "step",
        "step": step,
        "epoch": 1,
        "loss": loss,
        "lr": 0.001 * min(step / 1000, (1000 / step) ** 0.5),
        "grad_norm": 1.0,
        "grad_magnitude": {
            name: 1e-4 * len(name) / step**0.2 for route in routes for name in route.split(":")
        },
        "tokens": 4000,
        "seconds": 2.0,
        "processes": 1,
        "routes": {route: {"loss": loss and loss + len(route) / 20, "tokens": 200} for route in routes},
    }


def validation_event(step, scores, best=True, text="A sentence."):
    samples = [{"source": text, "reference": text, "output": text}] * 3
    results = {
        direction: {
            "loss": 5 - score / 20,
            "chrf++": score,
            "copy_chrf++": 20.0,
            "names": {"kept": 3, "total": 4},
            "numbers": {"kept": 1, "total": 2},
            "loops": 1,
            "rows": 9,
            "cut": 0,
            "too_long": 0,
            "samples": samples,
        }
        for direction, score in scores.items()
    }
    mean = sum(scores.values()) / len(scores)
    return {"event": "validation", "step": step, "best": best, "score": mean, "directions": results}


def model(name, languages, **others):
    usual = {
        "origin": "new, width 256",
        "decoder_only": False,
        "body": None,
        "bridge_layers": 0,
        "frozen": {},
    }
    trained = dict.fromkeys(("embeddings", "encoder", "decoder", "cross_attention", "bridges"), 1_500_000)
    return ModelOutline(name=name, reads=languages, writes=languages, **usual | {"trained": trained} | others)


def write_run(path, events, models=None, steps=100, untrained=()):
    run = Run(path)
    path.mkdir()
    run.write_spec(load_spec({"models": {"a": {"new": {}, "languages": ["en"]}}, "data": {"train": ["x"]}}))
    run.metrics.path.write_text("".join(json.dumps(event) + "\n" for event in events))
    Outline(steps=steps, models=models or [model("a", ["en"])], untrained=list(untrained)).write(run)
    return run


def many_languages(steps, logged, validations):
    """The events of twenty languages, each with a model of its own, in all 380 directions."""
    directions = [":".join(pair) for pair in permutations(LANGUAGES, 2)]
    for index in range(1, logged + 1):
        step = steps * index // logged
        routes = [directions[(index * 7 + shift) % len(directions)] for shift in (0, 190)]
        yield step_event(step, routes, 1.5 + 6 / (1 + step / steps * 30) + math.sin(index) / 5)
        if index % (logged // validations) == 0:
            learned = 1 - math.exp(-4 * step / steps)
            scores = {direction: (15 + sum(direction.encode()) % 55) * learned for direction in directions}
            yield validation_event(step, scores)


def page_of(run):
    return lxml.html.fromstring((run / "report.html").read_text(encoding="utf-8"))


def words(element):
    return " ".join(" ".join(element.itertext()).split())


def short_spec(**training):
    """Six steps, all logged, with a validation and a checkpoint after every second."""
    models = {
        "a": {"new": TINY, "languages": ["en"]},
        "b": {"new": TINY, "languages": ["de"], "train": ["embeddings", "decoder"]},
    }
    data = {"train": [sample("train", "en", "de", limit=60)], "valid": [sample("valid", "en", "de", limit=2)]}
    records = {"log_steps": 1, "valid_steps": 2, "save_steps": 2, "keep_checkpoints": 3}
    return {
        "models": models,
        "data": data,
        "training": {"steps": 6, "tokens_per_step": 128, **records, **training},
    }
