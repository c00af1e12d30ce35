"""The guarantees on routes into a decoder-only model. test_prefix.py compares them with transformers."""

import shutil

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from couple.models.build.system import plain_system
from couple.spec.schema import ModelSpec
from langbins.plan import Budget, DataState
from langbins.plan.bins import Example
from tests import systems
from tests.couple.train import faults, small
from tests.couple.train.small import assert_close, assert_same, logged, moments, train_forked, weights
from tests.prefixes import plain_logits, plain_prompt
from tests.systems import corpus, fit, logits_of, opened, pretrained

pytestmark = pytest.mark.slow


def spec(dropout=0.1, **training):
    """Two readers and a writer with adapters. Each step has one route, in several sub-batches."""
    models = {
        "writer": pretrained("gpt2", train="lora", lora_rank=2, languages=["de"], dropout=dropout),
        "english": pretrained("marian", reads=["en"], writes=[]),
        "czech": pretrained("marian", reads=["cs"], writes=[]),
    }
    found = systems.spec_of(models, "en:de cs:de", steps=4, routes_per_step=1, tokens_per_sub_batch=64)
    found["data"]["valid"] = [corpus("cs", "de") | {"limit": 2}]
    found["training"] |= {"log_steps": 1, "save_steps": 1, "keep_checkpoints": 4, "precision": "fp32"}
    found["training"] |= {"tokens_per_step": 128, "weight_decay": 0.5} | training
    return found


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    found = {count: tmp_path_factory.mktemp("prefix") / "run" for count in (1, 2)}
    for count, run in found.items():
        train_forked(run, spec(), count, prelude=faults.without_pickle)
    return found


def test_one_loss(tmp_path):
    still = spec(dropout=0, steps=1, clip_norm=None, label_smoothing=0)
    prepared = systems.prepared(still)
    system, logits, labels = prepared.system.eval(), [], []
    net = system.models["writer"].net
    for sub_batch in prepared.plans[0].step(DataState()).sub_batches(Budget()):
        [direction] = (each.direction for each in prepared.bins if each.route == sub_batch.route)
        framing = system.router.framing(direction, sub_batch.route)
        for example in sub_batch.examples():
            labels.append(torch.tensor(example.target[example.given :]))
            logits.append(plain_logits(net, plain_prompt(system, net, framing, example.source), labels[-1]))
    loss = cross_entropy(torch.cat(logits), torch.cat(labels))
    loss.backward()
    gradients = {name: each.grad for name, each in system.trainable().items() if each.grad is not None}
    assert any(".outward." in name for name in gradients)

    for budget, count, sharding in ((1000, 1, "false"), (1, 2, "true")):
        run, settings = tmp_path / str(count), (f"tokens_per_sub_batch={budget}", f"sharding={sharding}")
        train_forked(run, still, count, *(f"--set=training.{each}" for each in settings))
        assert logged(run) == pytest.approx([loss.item()], rel=1e-5)
        for name, gradient in gradients.items():
            torch.testing.assert_close(10 * moments(run)[f"{name}.exp_avg"], gradient, rtol=1e-3, atol=1e-5)


def test_one_plan_and_seeded_by_position(runs):
    assert_close(runs[2], runs[1])


def test_idle_means_untouched(runs):
    for run in runs.values():
        routes = logged(run, "routes")
        assert {route for step in routes for route in step} == {"english:writer", "czech:writer"}
        for step, [route] in enumerate(routes[1:], 2):
            changed = small.changed(weights(run, step - 1), weights(run, step))
            assert {name.partition(".")[0] for name in changed} == set(route.split(":"))
            assert all(".outward." in name or ".lora_" in name for name in changed)


def test_exact_resume(runs, tmp_path):
    for count, whole in runs.items():
        run = shutil.copytree(whole, tmp_path / str(count))
        for step in (3, 4):
            shutil.rmtree(small.folder(run, step))
        train_forked(run, spec(), count)
        assert_same(run, whole)


@pytest.mark.parametrize("order", [iter, reversed])
def test_frozen_means_frozen(tmp_path, order):
    models = {
        "writer": pretrained("llama", languages=["fr", "de"]),
        "reader": pretrained("bert", reads=["en"]),
    }
    run = fit(tmp_path / "run", dict(order(models.items())), "en:de", lr=0.01)
    alone = plain_system(ModelSpec.model_validate({"from": models["writer"]["from"]}), ["fr"], ["de"])
    assert torch.equal(logits_of(opened(run), "fr:de"), logits_of(alone, "fr:de"))
    assert not [name for name in weights(run) if ".net." in name]


def test_nothing_silent():
    """The states take up the writer's positions, so a pair that fits each model alone may not fit."""
    prepared = systems.prepared(spec())
    [bin_, _], router = prepared.bins, prepared.system.router
    framing, positions = (
        router.framing(bin_.direction, bin_.route),
        router.tokenizers["writer"].control.positions,
    )
    source = np.ones(framing.source_room)
    ids = framing.source.around(source)
    room = (
        positions - len(framing.decoder.control.prefix_prompt.opening) - len(ids) - len(framing.target.prefix)
    )
    assert room >= len(source)
    assert framing.fits(np.array([len(source)] * 2), np.array([room, room + 1])).tolist() == [True, False]
    example = Example(ids, framing.target.around(np.ones(room)), len(framing.target.prefix))
    batch = prepared.system.batch(bin_.route, [example])
    assert batch.written.shape[1] == positions and prepared.system(batch)[0].isfinite()
