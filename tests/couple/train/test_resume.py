import shutil
from functools import partial

import pytest
from safetensors.torch import load_file, save_file

from tests import tiny
from tests.commands import SAMPLES, TINY, couple, events, sample, train
from tests.couple.train import faults
from tests.couple.train.small import (
    assert_same,
    checkpoints,
    folder,
    logged,
    rows_seen,
    spec,
    state,
    stored_training,
    train_forked,
    weights,
)

pytestmark = pytest.mark.slow


def contents(run):
    return {path: path.read_bytes() for path in run.rglob("*") if path.is_file() and path.name != ".lock"}


def test_a_run_goes_on_without_its_spec(reference, halfway):
    couple("train", "--continue-training", halfway)
    assert_same(halfway, reference)


def test_a_finished_run_says_so_and_stays_as_it_is(finished):
    before = contents(finished)
    assert "is already finished, at step 8" in train(finished, spec()).err
    after = contents(finished)
    assert {path.name for path in before if before[path] != after[path]} <= {"report.html"}


def test_a_longer_run_keeps_its_warm_up_and_stretches_its_decay(run):
    train(run, spec(steps=4, warmup=0.5))
    couple("train", "--continue-training", run, "--set", "training.epochs=2")
    assert logged(run, "lr") == pytest.approx(
        [0.005, 0.01, 0.01, 0.005, *(0.01 * left / 6 for left in (4, 3, 2, 1))]
    )
    assert events(run, "length") == [{"event": "length", "step": 4, "before": 4, "now": 8}]
    assert (stored_training(run)["epochs"], stored_training(run)["steps"]) == (2, None)


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("training.lr=0.02", "training.lr was 0.01, and is now 0.02"),
        ("training.seed=2", "training.seed was 1, and is now 2"),
        ("training.tokens_per_step=300", "training.tokens_per_step was 256"),
        ("models.czech.dropout=0.2", "models.czech.dropout was 0.1"),
        ("models.czech.train=none", "models.czech.train was"),
        ("data.train.0.weight=2.0", "data.train.0.weight was 1.0"),
        ("training.steps=6", "it had 8 steps"),
    ],
)
def test_a_setting_that_alters_the_run_is_named_and_refused(halfway, setting, named):
    before = contents(halfway)
    assert named in train(halfway, spec(), "--set", setting, status=2).err
    assert contents(halfway) == before


def test_omitted_keys_keep_their_values_and_record_settings_may_change(reference, halfway):
    train(halfway, spec() | {"training": {"save_steps": 1, "keep_checkpoints": 3}})
    assert checkpoints(halfway) == [6, 7, 8]
    assert_same(halfway, reference)
    assert not events(halfway, "change")


@pytest.mark.parametrize(("rows", "best"), [(2, 8), (100, 4)])
def test_a_score_on_other_validation_rows_does_not_stay_the_best(tmp_path, rows, best):
    # The weights hardly move, so a later validation ties with the first at most.
    run, settled = tmp_path / "run", spec(valid=True, valid_steps=4, lr=1e-12)
    train(run, settled, "--stop-after", 4)
    train(run, settled, "--set", f"training.valid_rows={rows}")
    assert state(run)["progress"]["best_step"] == best


def test_a_change_of_memory_settings_is_logged_and_keeps_the_rows(reference, halfway):
    train(halfway, spec(), "--set", "training.sentences_per_sub_batch=5", "--set", "training.precision=bf16")
    (change,) = events(halfway, "change")
    assert change["changed"] == {
        "tokens_per_sub_batch": [128, None],
        "sentences_per_sub_batch": [None, 5],
        "precision": ["fp32", "bf16"],
    }
    assert rows_seen(halfway) == rows_seen(reference)
    assert logged(halfway) == pytest.approx(logged(reference), rel=0.03)


def test_a_resume_on_which_only_one_process_has_changed(run):
    train_forked(run, spec(steps=2), 2, "--stop-after", 1)
    train_forked(run, spec(steps=2), 2, prelude=partial(faults.with_more_threads, 1))
    assert checkpoints(run) == [1, 2]


def test_data_may_move_but_not_change(reference, halfway, tmp_path):
    moved = spec()
    files = moved["data"]["train"][0]["files"]
    files |= {code: shutil.copy(SAMPLES / f"train.{code}", str(tmp_path)) for code in files}
    text = (tmp_path / "train.cs").read_text(encoding="utf-8")
    (tmp_path / "train.cs").write_text(text.replace("a", "e", 1), encoding="utf-8")
    said = train(halfway, moved, status=2).err
    assert "its data has changed" in said and "data.train.0" in said

    (tmp_path / "train.cs").write_text(text, encoding="utf-8")
    train(halfway, moved)
    assert_same(halfway, reference)


def test_a_frozen_model_may_move_but_not_change(run, tmp_path):
    source = shutil.copytree(tiny.folder("t5"), tmp_path / "t5")
    frozen = spec(steps=3)
    frozen["models"] = {
        "anchor": {"from": str(source), "train": "none"},
        "czech": {"new": TINY, "languages": ["cs"]},
    }
    frozen["data"] = {"train": [sample("train", "en", "cs", limit=8)], "directions": ["en:cs"]}
    train(run, frozen, "--stop-after", 1)
    assert all(name.startswith("czech.") for name in weights(run))

    moved = shutil.copytree(source, tmp_path / "moved")
    tensors = load_file(moved / "model.safetensors")
    tensors["encoder.final_layer_norm.weight"] = tensors["encoder.final_layer_norm.weight"] + 1e-3
    save_file(tensors, source / "model.safetensors", {"format": "pt"})
    assert f"The model at {source} has changed" in train(run, frozen, status=2).err

    train(run, frozen, "--model", f"anchor={moved}", "--stop-after", 2)
    couple("train", "--continue-training", run)
    assert checkpoints(run)[-1] == 3


def test_an_older_checkpoint_needs_a_new_output(reference, finished, tmp_path):
    before, older = contents(finished), folder(finished, 4)
    for output in ([], ["--output", finished]):
        assert "Give a new --output" in couple("train", "--continue-training", older, *output, status=2).err
    couple("train", "--continue-training", older, "--output", tmp_path / "branch")
    assert_same(tmp_path / "branch", reference)
    assert contents(finished) == before
