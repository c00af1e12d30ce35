import signal
from functools import partial

import pytest
import torch

from couple.models.system import System
from couple.train.optimizer import Optimizer
from tests import tiny
from tests.commands import events, sample, train
from tests.couple.train import faults
from tests.couple.train.plain import plain_first_step
from tests.couple.train.small import (
    assert_same,
    changed,
    checkpoints,
    logged,
    moments,
    spec,
    train_forked,
    weights,
)

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_smoothed_step_with_recomputed_layers_equals_a_plain_one(family, run):
    model = {"from": str(tiny.folder(family)), "reads": ["en"], "writes": ["de"], "dropout": 0}
    one = spec(steps=1, label_smoothing=0.2, gradient_checkpointing=True)
    one |= {"models": {"anchor": model}, "data": {"train": [sample("train", "en", "de", limit=3)]}}
    loss, gradients = plain_first_step(one)
    train(run, one)
    assert logged(run) == pytest.approx([loss], rel=1e-5)
    every = torch.cat([gradient.flatten() for gradient in gradients.values()])
    assert logged(run, "grad_norm") == pytest.approx([every.norm().item()], rel=1e-3)
    assert logged(run, "grad_magnitude") == [{"anchor": pytest.approx(every.abs().mean().item(), rel=1e-3)}]


def test_recomputed_layers_see_the_same_dropout(reference, run):
    train(run, spec(gradient_checkpointing=True))
    assert_same(run, reference)


def test_the_gradient_is_clipped_to_its_norm(run):
    train(run, spec(clip_norm=0.01), "--stop-after", 1)
    first = torch.cat([value.flatten() for name, value in moments(run).items() if name.endswith(".exp_avg")])
    assert logged(run, "grad_norm")[0] > 0.1
    assert float(10 * first.norm()) == pytest.approx(0.01, rel=1e-3)


def test_tokens_add_up_between_logged_steps(reference, run):
    train(run, spec(log_steps=3), "--stop-after", 5)
    train(run, spec(log_steps=3))
    each = logged(reference, "tokens")
    assert logged(run, "step") == [1, 3, 6, 8]
    assert logged(run, "tokens") == [each[0], sum(each[1:3]), sum(each[3:6]), sum(each[6:])]
    assert logged(run) == [logged(reference)[step - 1] for step in (1, 3, 6, 8)]


def test_a_nan_on_one_process_makes_all_skip_the_step(run):
    often = spec(steps=4, save_steps=1, keep_checkpoints=4)
    said = train_forked(run, often, 2, prelude=partial(faults.nan_in, [3], 1))
    assert said.count("Step 3 is skipped") == 1
    assert [loss is None for loss in logged(run)] == [False, False, True, False]
    for saved in (weights, moments):
        assert not changed(saved(run, 2), saved(run, 3))
        assert changed(saved(run, 3), saved(run, 4))
        assert all(tensor.isfinite().all() for tensor in saved(run, 4).values())


def test_several_nans_in_a_row_stop_the_run_and_name_the_rows(run, monkeypatch):
    forward = System.forward

    def nan_from_czech(self, batch, smoothing):
        loss, tokens = forward(self, batch, smoothing)
        return loss * (torch.nan if batch.route.encoder == "czech" else 1), tokens

    monkeypatch.setattr(System, "forward", nan_from_czech)
    said = train(run, spec(routes_per_step=3), status=2).err
    skipped = events(run, "skipped")
    assert [event["step"] for event in skipped] == [1, 2, 3, 4, 5]
    # An epoch's skipped steps name the 24 rows of that route, and none of the others.
    named = [int(row.rpartition("line ")[2]) for event in skipped[:4] for row in event["rows"]]
    assert sorted(named) == [*range(1, 25)]
    assert "not finite in 5 steps in a row" in said and skipped[-1]["rows"][0] in said


@pytest.mark.parametrize("value", [torch.inf, torch.nan])
def test_weights_that_are_not_finite_are_never_saved(halfway, monkeypatch, value):
    update = Optimizer.step

    def overflowing(self, *arguments):
        update(self, *arguments)
        next(iter(self.parameters.values())).data[0, 1] = value

    monkeypatch.setattr(Optimizer, "step", overflowing)
    assert "no longer finite, so nothing was saved" in train(halfway, spec(save_steps=1), status=2).err
    assert checkpoints(halfway) == [4]


def test_a_full_disk_costs_no_checkpoint(reference, halfway):
    said = train_forked(
        halfway, spec(keep_checkpoints=1), 1, prelude=partial(faults.no_room_from, 8), status=2
    )
    assert "Earlier checkpoints are intact" in said and "Traceback" not in said
    assert [path.name for path in (halfway / "checkpoints").iterdir()] == ["step-0000004"]
    train(halfway, spec())
    assert_same(halfway, reference)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1])
def test_a_signal_ends_the_run_after_a_saved_step(halfway, number):
    said = train_forked(
        halfway, spec(), 1, prelude=partial(faults.signal_at, 6, 0, number), status=128 + number
    )
    assert f"Stopped by {number.name} after step 6 of 8" in said
    assert checkpoints(halfway) == [4, 6]


def test_one_failing_process_ends_the_other_and_only_its_error_has_a_traceback(run):
    said = train_forked(run, spec(), 2, prelude=partial(faults.crash_at, 2, 1), status=1)
    assert (said.count("Traceback"), said.count("ZeroDivisionError")) == (1, 1)
