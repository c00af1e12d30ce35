import json

import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy, linear

import couple
from couple.models import shortlist
from couple.prepare import shortlists
from tests import systems
from tests.commands import events
from tests.couple.train.small import assert_same, folder, logged, stored_training

pytestmark = pytest.mark.slow


def test_it_is_the_whole_heads_loss_where_the_sample_stands_for_the_rest(monkeypatch):
    """The unlisted rows come in tens that are alike, and one of each ten is sampled."""
    monkeypatch.setattr(shortlist, "_SAMPLED_ROWS", 8)
    rows = torch.randn(28, 17, generator=torch.Generator().manual_seed(0))
    head = torch.cat([rows[20:].repeat_interleave(10, 0), rows[:20]])
    weight, bias, labels = head[:, 1:], head[:, 0], torch.arange(85, 95)
    states = torch.randn(10, 16, requires_grad=True)
    short = shortlist.Shortlist(weight, bias, np.arange(80, 100), torch.float32)
    ours = short.loss(states, labels, 0.1)
    plain = cross_entropy(linear(states, weight, bias), labels, label_smoothing=0.1, reduction="sum")
    assert len(short.weight) == 28
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(*(torch.autograd.grad(loss, states)[0] for loss in (ours, plain)))


@pytest.fixture
def large_heads(monkeypatch):
    """A tiny head counts as large."""
    monkeypatch.setattr(shortlists, "LARGE_HEAD_ROWS", 1)
    monkeypatch.setattr(shortlist, "_SAMPLED_ROWS", 16)


def spec(anchor="none", **training):
    models = {"anchor": systems.pretrained("nllb", train=anchor), "liv": systems.derived("liv")}
    made = systems.spec_of(models, "liv:en en:liv", **{"log_steps": 1} | training)
    made["data"]["train"][0]["limit"] = 3
    made["data"]["valid"] = [systems.corpus("liv", "en") | {"limit": 1, "directions": ["liv:en"]}]
    return made


def test_only_training_takes_it_and_only_for_a_frozen_head(large_heads, tmp_path):
    assert list(systems.prepared(spec()).shortlists) == ["anchor"]
    short, whole = (
        couple.fit(spec(steps=1, lr=1e-12, sampled_softmax=setting), tmp_path / str(setting))
        for setting in (None, False)
    )
    assert stored_training(short)["sampled_softmax"] is True
    assert logged(short) != logged(whole) and logged(short) == pytest.approx(logged(whole), rel=0.1)
    losses = [events(run, "validation")[0]["directions"]["liv:en"]["loss"] for run in (short, whole)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-6)


def test_the_stand_ins_that_training_puts_into_targets_are_listed(large_heads):
    prepared = systems.prepared(spec())
    taught = [
        part.substitution for bin_ in prepared.bins if bin_.route.decoder == "anchor" for part in bin_.slices
    ]
    pieces = {index for each in taught for ids in each.target.spelling.stand_ins for index in ids}
    assert pieces and pieces <= set(prepared.shortlists["anchor"].tolist())


def test_a_run_that_started_with_the_whole_head_keeps_it(tmp_path, request):
    whole = couple.fit(spec(), tmp_path / "whole")
    run = couple.fit(spec(), tmp_path / "run", stop_after=1)
    assert json.loads((folder(run) / "coupling.json").read_bytes())["training"]["sampled_softmax"] is None
    request.getfixturevalue("large_heads")
    assert_same(couple.fit(spec(), run), whole)
