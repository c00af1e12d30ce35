import shutil
import signal
from functools import partial

import pytest
from torch.distributed.fsdp import FSDPModule

from tests import tiny
from tests.commands import TINY, events, sample, train
from tests.couple.train import faults
from tests.couple.train.small import assert_close, assert_same, logged, moments, spec, train_forked, weights

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]

SHARDED = ("--set", "training.sharding=true")


def mixed():
    """A pretrained anchor, a model derived from it and a new one, with stages, validation and an average."""
    stages = [{"share": 2, "train": {"czech": ["embeddings"], "french": ["embeddings"]}}, {}]
    mixed = spec(valid=True, steps=5, stages=stages, lr=0.003, valid_steps=3, save_steps=3, average=2)
    mixed["models"] = {
        "anchor": {"from": str(tiny.folder("t5")), "train": "none", "reads": ["en"], "writes": ["de"]},
        "czech": {"derive": {"from": "anchor", "vocab_size": 200}, "languages": ["cs"], "lora_rank": 2},
        "french": {"new": TINY, "languages": ["fr"], "bridge": {"layers": 1}},
    }
    corpus = sample("train", "en", "fr", "cs", limit=12)
    mixed["data"] |= {"train": [corpus], "directions": ["en:cs", "cs:fr", "fr:fr"]}
    return mixed


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    run = tmp_path_factory.mktemp("plain") / "run"
    train_forked(run, mixed(), 1)
    return run


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    run = tmp_path_factory.mktemp("sharded") / "run"
    assert "UserWarning" not in train_forked(run, mixed(), 2, *SHARDED)
    return run


def back_at_step_3(source, run):
    return shutil.copytree(source, run, ignore=shutil.ignore_patterns("step-0000005", "averaged"))


def test_a_sharded_run_follows_the_unsharded_one(plain, sharded):
    assert_close(sharded, plain)
    for saved in (weights, moments):
        shapes = [{name: tensor.shape for name, tensor in saved(run).items()} for run in (sharded, plain)]
        assert shapes[0] == shapes[1]
    for key, kind in (("grad_magnitude", "step"), ("score", "validation"), ("score", "average")):
        for own, expected in zip(events(sharded, kind), events(plain, kind), strict=True):
            assert own[key] == pytest.approx(expected[key], rel=1e-3)


def test_a_sharded_resume_is_exact(sharded, run):
    train_forked(back_at_step_3(sharded, run), mixed(), 2)
    assert_same(run, sharded)


def test_an_unsharded_run_goes_on_sharded(plain, run):
    train_forked(back_at_step_3(plain, run), mixed(), 2, *SHARDED)
    assert_close(run, plain)


def test_a_sharded_run_goes_on_unsharded(plain, sharded, run):
    assert "sharding has no effect on one process" in train(back_at_step_3(sharded, run), mixed()).err
    assert_close(run, plain)


def test_the_trial_lowers_the_budget_together_or_else_ends_the_run(run):
    unset = spec(steps=1, tokens_per_sub_batch=None, tokens_per_step=96, sharding=True)
    said = train_forked(run, unset, 2, prelude=partial(faults.little_memory, [1]), status=[1, 2])
    assert "Out of memory. Run the same command with --set training.tokens_per_sub_batch=2048" in said
    recovers = hasattr(FSDPModule, "reset_iter_state")  # torch 2.11 lacks it.
    said = train_forked(
        run, unset, 2, prelude=partial(faults.little_memory, [0, 1]), status=0 if recovers else 2
    )
    assert ("lowering the word budget to 64." if recovers else "Out of memory. Run the same") in said


def test_a_process_that_outlives_the_first_says_why_it_ends(run):
    killing = partial(faults.signal_at, 2, 0, signal.SIGKILL)
    said = train_forked(run, spec(), 2, *SHARDED, prelude=killing, status=[-signal.SIGKILL, 1])
    assert "Error: Another process has failed" in said and "Traceback" not in said


def test_a_trained_anchor_is_sharded_on_its_own_route_and_on_others(reference, run):
    train_forked(run, spec(gradient_checkpointing=True), 3, *SHARDED)
    assert_close(run, reference)


def test_frozen_weights_in_half_precision_are_sliced_and_offloaded_beside_trained_ones(plain, run):
    said = train_forked(run, mixed(), 2, "--set=training.offload=true", "--set=training.precision=bf16")
    assert "with the frozen weights held in bf16" in said
    assert logged(run) == pytest.approx(logged(plain), rel=0.02)
    assert moments(run).keys() == moments(plain).keys()
