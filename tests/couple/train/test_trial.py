import math

import pytest
import torch

from couple.distributed.group import ProcessGroup
from couple.distributed.replication import Replicated
from couple.models.system import System
from couple.spec.loading import load_spec
from couple.train import trial
from couple.train.device import place
from tests import systems
from tests.commands import events, train
from tests.couple.train.small import assert_same, checkpoints, spec, stored_training

pytestmark = pytest.mark.slow


@pytest.fixture
def tight(monkeypatch):
    """Makes a CPU take the trial, as it does where memory is short."""
    monkeypatch.setattr(trial, "AMPLE", math.inf)


@pytest.fixture
def room(monkeypatch, tight):
    """Lets a sub-batch above `room[0]` positions meet the allocator's real refusal."""
    room, forward = [128], System.forward

    def hungry(self, batch, smoothing):
        if max(batch.source.numel(), batch.written.numel()) > room[0]:
            torch.empty(2**60, dtype=torch.uint8)
        return forward(self, batch, smoothing)

    monkeypatch.setattr(System, "forward", hungry)
    return room


def test_the_trial_leaves_no_trace(reference, run, tight):
    train(run, spec())
    assert_same(run, reference)


def test_the_default_budget_is_lowered_until_it_fits_and_is_stored(reference, run, room):
    unset = spec()
    del unset["training"]["tokens_per_sub_batch"]
    assert "lowering the word budget to 128." in train(run, unset, "--stop-after", 2).err
    assert stored_training(run)["tokens_per_sub_batch"] == 128
    room[0] = 10**6
    train(run, unset)
    assert_same(run, reference)


def test_a_given_budget_that_does_not_fit_fails_before_step_1_with_its_half(run, room):
    said = train(run, spec(tokens_per_sub_batch=256), status=2).err
    assert "Out of memory. Run the same command with --set training.tokens_per_sub_batch=128;" in said
    assert not run.exists()
    train(
        run, spec(tokens_per_sub_batch=256), "--set", "training.tokens_per_sub_batch=128", "--stop-after", 1
    )


def test_a_budget_that_is_raised_on_a_resume_is_tried_too(halfway, room):
    said = train(halfway, spec(), "--set", "training.sentences_per_sub_batch=40", status=2).err
    assert "--set training.sentences_per_sub_batch=20;" in said
    assert stored_training(halfway)["tokens_per_sub_batch"] == 128


def test_the_trial_runs_beside_the_gradients_of_earlier_passes(run, monkeypatch, tight):
    held, forward = [], System.forward

    def noting(self, *arguments):
        held.append(all(weight.grad is not None for weight in self.trainable().values()))
        return forward(self, *arguments)

    monkeypatch.setattr(System, "forward", noting)
    train(run, spec(steps=1))
    assert held[0]


def test_no_budget_is_proposed_where_none_would_help(run, room, monkeypatch):
    room[0] = 0
    monkeypatch.setattr("couple.spec.defaults.CPU_BUDGET", 16)
    assert "smaller sub-batches would not help" in train(run, spec(tokens_per_sub_batch=None), status=2).err
    monkeypatch.setattr(System, "to", lambda *_: torch.empty(2**60, dtype=torch.uint8))
    assert "smaller sub-batches would not help" in train(run, spec(), status=2).err


@pytest.mark.parametrize("family", ["nllb", "t5", "bart", "llama"])
def test_gradient_checkpointing_keeps_few_activations(family):
    models = {"anchor": systems.pretrained(family, train="all", reads=["en"], writes=["de"])}
    kept = {False: [], True: []}
    for recomputed, sizes in kept.items():
        system = systems.untrained(models, "en:de")
        settings = load_spec(systems.spec_of(models, "en:de", gradient_checkpointing=recomputed))
        place(system, settings, Replicated(ProcessGroup(torch.device("cpu"))))
        with torch.autograd.graph.saved_tensors_hooks(
            lambda t, to=sizes: to.append(t.numel()), lambda _: None
        ):
            system(systems.batch_of(system, "en:de"))
    assert sum(kept[True]) < sum(kept[False]) / 3


def test_running_out_in_a_step_names_the_remedy(halfway, room):
    room[0] = 64
    assert "--set training.tokens_per_sub_batch=64;" in train(halfway, spec(), status=2).err
    assert events(halfway, "resume") and checkpoints(halfway) == [4]
