import pytest

from tests import tiny
from tests.commands import TINY, events, sample, train
from tests.couple.train.small import assert_same, changed, logged, rows_seen, spec, weights

pytestmark = pytest.mark.slow

STAGES = [
    {"share": 3, "train": {"czech": ["embeddings"]}, "lr": 0.02, "directions": ["cs:en"]},
    {"train": {"anchor": ["decoder"]}, "lr": 0.005},
]


def staged():
    """A pretrained anchor that thaws in the second stage."""
    staged = spec(steps=6, stages=STAGES, schedule="constant", warmup=0, save_steps=1, keep_checkpoints=6)
    staged["models"] = {
        "anchor": {"from": str(tiny.folder("nllb")), "languages": ["en", "de"], "train": "none"},
        "czech": {"new": TINY, "languages": ["cs"]},
    }
    staged["data"] = {"train": [sample("train", "en", "cs", limit=12)]}
    return staged


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    run = tmp_path_factory.mktemp("stages") / "run"
    train(run, staged())
    return run


def test_each_stage_has_its_own_rate_and_data(whole):
    assert logged(whole, "lr") == [0.02] * 3 + [0.005] * 3
    assert logged(whole, "epoch") == sorted(logged(whole, "epoch"))
    routes = [set(step) for step in rows_seen(whole)]
    assert routes == [{"czech:anchor"}] * 3 + [{"czech:anchor", "anchor:czech"}] * 3


def test_each_stage_trains_its_own_parts(whole):
    first = changed(weights(whole, 1), weights(whole, 3))
    assert first == {
        "czech.net.model.shared.weight",
        "czech.outward.linear.weight",
        "czech.outward.linear.bias",
    }
    second = changed(weights(whole, 3), weights(whole, 6))
    assert "czech.net.model.encoder.layers.0.fc1.weight" in second
    thawed = {name for name in second if name.startswith("anchor.")}
    assert thawed and all(".decoder." in name and "encoder_attn" not in name for name in thawed)
    assert not any(name.startswith("anchor.") for name in weights(whole, 3))


def test_a_resume_is_exact_before_on_and_after_a_border(whole, run):
    for step in (2, 3, 4, 6):
        train(run, staged(), "--stop-after", step)
    assert_same(run, whole)


def test_patience_lets_the_last_stage_have_its_turn(run):
    # At this rate no weight moves, so no validation beats the first.
    stages = [{"share": 3}, {"share": 1}]
    said = train(run, spec(valid=True, lr=1e-20, stages=stages, valid_steps=1, patience=1)).err
    assert [event["step"] for event in events(run, "validation")] == [1, 2, 3, 4]
    assert "last stage's share (1) is ignored" in said


def test_stages_that_leave_the_last_no_step_are_refused(run):
    said = train(run, spec(stages=[{"share": 8}, {}]), status=2).err
    assert "take 8 of the run's 8 steps" in said
    assert not run.exists()
