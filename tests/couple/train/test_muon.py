import pytest
import torch

from couple.distributed.group import ProcessGroup
from couple.distributed.replication import Replicated
from couple.prepare.resolve import with_scratch_recipe
from couple.spec.loading import load_spec
from couple.train.muon import _QUINTICS, Muon, orthogonalised
from tests.commands import train
from tests.couple.train.small import assert_close, assert_same, changed, moments, spec, train_forked, weights

SPEC = spec(optimizer="muon", routes_per_step=1, save_steps=1, keep_checkpoints=8)


def stepped(matrices, steps, failed=()):
    muon = Muon(dict.fromkeys(matrices, 1.0), 0.1, Replicated(ProcessGroup(torch.device("cpu"))))
    for index, gradients in enumerate(steps):
        for matrix, gradient in zip(matrices, gradients, strict=True):
            matrix.grad = gradient * 4
        muon.step(0.01, torch.tensor(4.0), torch.tensor(index in failed))
    return matrices


def drawn(seed):
    generator = torch.Generator().manual_seed(seed)
    return [torch.randn(shape, generator=generator) for shape in [(8, 32), (32, 8), (8, 32)]]


def by_singular_values(matrix, *_):
    """The same quintics, applied to the singular values themselves, in double precision."""
    left, values, right = torch.linalg.svd(matrix.double(), full_matrices=False)
    values = values / values.norm(4)
    for first, third, fifth in _QUINTICS:
        values = first * values + third * values**3 + fifth * values**5
    return (left * values @ right).float()


@pytest.mark.parametrize("shape", [(16, 16), (16, 64), (64, 16)])
def test_singular_values_of_very_different_sizes_all_come_near_one(shape):
    left, _, right = torch.linalg.svd(torch.randn(shape, generator=torch.manual_seed(0)), full_matrices=False)
    matrix = left * torch.logspace(0, -2, 16) @ right
    for result in orthogonalised(torch.stack([matrix * 1e-4, matrix * 1e4])):
        assert (left.T @ result @ right.T - torch.eye(16)).abs().max() < 0.45
    assert not orthogonalised(torch.zeros(1, *shape)).any()


def test_it_follows_torch_s_own_muon(monkeypatch):
    monkeypatch.setattr("torch.optim._muon._zeropower_via_newtonschulz", by_singular_values)
    start, steps = drawn(0), [drawn(seed) for seed in (1, 2, 3)]
    ours, theirs = ([torch.nn.Parameter(each.clone()) for each in start] for _ in range(2))
    stock = torch.optim.Muon(theirs, lr=0.01, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
    for gradients in steps:
        for matrix, gradient in zip(theirs, gradients, strict=True):
            matrix.grad = gradient.clone()
        stock.step()
    for first, own, other in zip(start, stepped(ours, steps), theirs, strict=True):
        assert (own - other).norm() < 0.001 * (other - first).norm()


def test_a_step_that_is_not_finite_leaves_no_trace():
    good, bad = [drawn(1), drawn(2)], [each * torch.nan for each in drawn(3)]
    plain, skipping = ([torch.nn.Parameter(each) for each in drawn(0)] for _ in range(2))
    stepped(skipping, [good[0], bad, good[1]], failed=[1])
    assert all(map(torch.equal, stepped(plain, good), skipping))


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run = tmp_path_factory.mktemp("muon") / "run"
    train(run, SPEC)
    return run


@pytest.mark.slow
def test_a_resume_is_exact_and_idle_matrices_stay_as_they_are(whole, run):
    train(run, SPEC, "--stop-after", 3)
    train(run, SPEC)
    assert_same(run, whole)
    for name in (
        "anchor.net.model.encoder.layers.0.fc1.weight",
        "czech.net.model.decoder.layers.0.fc1.weight",
    ):
        assert f"{name}.momentum" in moments(whole) and f"{name}.exp_avg" not in moments(whole)
        moved = [name in changed(weights(whole, step), weights(whole, step + 1)) for step in range(1, 8)]
        assert True in moved and False in moved


@pytest.mark.slow
def test_sharded_processes_follow_the_same_curve_and_resume_exactly(whole, run, tmp_path):
    sharded = SPEC | {"training": SPEC["training"] | {"sharding": True}}
    train_forked(run, sharded, 2)
    assert_close(run, whole)
    train_forked(tmp_path / "stopped", sharded, 2, "--stop-after", 5)
    train_forked(tmp_path / "stopped", sharded, 2)
    assert_same(tmp_path / "stopped", run)


@pytest.mark.parametrize(
    ("settings", "characters", "small"),
    [
        ([], 400_000, True),
        (["models.anchor.dropout=0", "training.weight_decay=0.0"], 400_000, True),
        (["training.lr=0.001"], 400_000, False),
        (["training.lr=0.001"], 4_000_000, False),
        (["training.optimizer=adamw"], 400_000, False),
        (["models.anchor.new.width=256"], 400_000, False),
        (['models.other={"from": "a/b"}'], 400_000, False),
    ],
)
def test_the_small_recipe_is_for_little_text_and_overrides_nothing(settings, characters, small):
    given = load_spec({"models": {"anchor": {"new": {}}}, "data": {"train": ["a.tsv"]}}, settings)
    chosen = with_scratch_recipe(given, characters)
    model, training = chosen.models["anchor"], chosen.training
    assert (chosen != given) == small
    if small:
        assert (model.new.width, training.optimizer) == (128, "muon")
        assert (model.dropout, training.weight_decay) == ((0, 0) if settings else (0.3, 0.3))


def test_much_text_gets_muon_at_the_usual_size():
    given = load_spec({"models": {"anchor": {"new": {}}}, "data": {"train": ["a.tsv"]}})
    chosen = with_scratch_recipe(given, 4_000_000)
    assert chosen.models == given.models
    assert (chosen.training.optimizer, chosen.training.lr) == ("muon", 0.003)
