"""Specs, systems and runs of tiny models, on the synthetic sentences of tests/tiny.py."""

import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import torch

import couple
from couple.distributed.group import ProcessGroup
from couple.models.restore import restore
from couple.prepare.prepared import prepare
from couple.runs.artifact import Artifact, joined_state
from couple.spec.loading import load_spec
from langbins.directions import Direction
from langbins.plan.bins import Example
from tests import tiny

NEW = {"width": 16, "encoder_layers": 1, "decoder_layers": 1, "heads": 2, "ffn": 32, "vocab_size": 210}
# Synthetic Livonian stands in for a language that no model has: Czech, with letters that no tokenizer has.
TEXTS = tiny.SENTENCES | {"liv": [line.translate(str.maketrans("eu", "ǟɨ")) for line in tiny.SENTENCES["cs"]]}


@cache
def _corpus_folder():
    folder = tempfile.TemporaryDirectory(prefix="couple-corpus-")
    for language, lines in TEXTS.items():
        Path(folder.name, f"train.{language}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def corpus(*languages):
    return {"files": {language: f"{_corpus_folder().name}/train.{language}" for language in languages}}


def pretrained(name, **keys):
    """A tiny family or a hub model, frozen unless `train` says otherwise."""
    return {"from": str(tiny.folder(name)) if name in tiny.MODELS else name, "train": "none"} | keys


def new(*languages, **keys):
    return {"new": NEW, "languages": list(languages)} | keys


def derived(*languages, body="anchor", like=None, **keys):
    sizes = {"derive": {"from": body, "like": like, "vocab_size": 210}, "lora_rank": 4}
    return sizes | {"languages": list(languages)} | keys


def earlier(run, model, **keys):
    return {"from": {"run": str(run), "model": model}} | keys


def spec_of(models, directions, routes=(), **training):
    """`directions` are separated by spaces."""
    directions = directions.split()
    languages = dict.fromkeys(side for direction in directions for side in direction.split(":"))
    return {
        "models": models,
        "data": {"train": [corpus(*languages)], "directions": directions, "routes": list(routes)},
        "training": {"steps": 2, "tokens_per_step": 64, "routes_per_step": 4, "warmup": 0} | training,
    }


def untrained(models, directions, **options):
    """The system as it is before step 1."""
    return prepared(spec_of(models, directions, **options)).system


def prepared(spec):
    """In its first stage."""
    ready = prepare(load_spec(spec), None, ProcessGroup(torch.device("cpu")))
    ready.system.set_trained(ready.stages[0].trained)
    return ready


def fit(run, models, directions, **options):
    return couple.fit(spec_of(models, directions, **options), run, device="cpu")


def opened(*runs):
    return restore(joined_state([Artifact.named(run) for run in runs]))


def batch_of(system, direction, rows=(0, 14, 47), route=None):
    direction = Direction(*direction.split(":"))
    router = system.router
    framing = router.framing(direction, router.parse_route(route) if route else router.route_for(direction))
    sources = framing.encoder.source.encode([TEXTS[direction.source][row] for row in rows])
    targets = framing.decoder.target.encode([TEXTS[direction.target][row] for row in rows])
    examples = [
        Example(framing.source.around(source), framing.target.around(target), len(framing.target.prefix))
        for source, target in zip(sources, map(np.array, targets), strict=True)
    ]
    return system.batch(framing.route, examples)


@torch.no_grad()
def logits_of(system, direction, **options):
    """One row for each target token."""
    batch = batch_of(system.eval(), direction, **options)
    decoder = system.models[batch.route.decoder]
    memory = system.memory(batch.route, batch.source, batch.mask)
    head = decoder.net.get_output_embeddings()
    return head(decoder.writer_for(batch.source_as).states(batch, memory)) + getattr(
        decoder.net, "final_logits_bias", 0
    )


def status_of(system, direction):
    return system.router.status(Direction(*direction.split(":")))
