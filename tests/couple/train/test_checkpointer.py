import json
import shutil

import pytest
import torch
from safetensors.torch import load_file

from couple.runs.run import Run
from tests.commands import couple, events, sample, train
from tests.couple.train.small import assert_same, checkpoints, folder, moments, spec, state, weights

pytestmark = pytest.mark.slow


def assert_average_of(run, steps):
    average = load_file(run / "averaged" / "weights.safetensors")
    assert average.keys() == weights(run).keys()
    saved = [weights(run, step) for step in steps]
    for name, tensor in average.items():
        torch.testing.assert_close(tensor, torch.stack([each[name] for each in saved]).mean(0))


def test_the_average_is_of_scheduled_checkpoints_whatever_the_stops(run):
    averaging = spec(average=3, save_steps=2, keep_checkpoints=1)
    train(run, averaging, "--stop-after", 5)
    assert not (run / "averaged").exists()
    assert "average of steps 4, 6, 8" in train(run, averaging).err
    assert checkpoints(run) == [4, 6, 8]
    assert_average_of(run, [4, 6, 8])
    assert Run(run).best() == run / "averaged"


def test_a_finished_run_can_be_averaged_and_then_trained_on(finished):
    said = train(finished, spec(average=3)).err
    assert "only 2 of the checkpoints" in said
    assert_average_of(finished, [4, 8])
    train(finished, spec(average=3))
    assert len(events(finished, "average")) == 1
    onwards = ("--continue-training", finished / "averaged", "--output", finished.with_name("other"))
    assert "has no optimizer.safetensors" in couple("train", *onwards, status=2).err

    train(finished, spec(steps=10), "--stop-after", 9)
    assert Run(finished).best() == finished / "averaged"
    assert_average_of(finished, [4, 8])
    train(finished, spec(steps=10))
    assert_average_of(finished, [4, 8, 10])


def test_without_validation_a_longer_run_serves_its_finished_weights_until_it_finishes_again(finished):
    longer = spec(steps=12, save_steps=1, keep_checkpoints=1)
    train(finished, longer, "--stop-after", 10)
    assert Run(finished).best() == folder(finished, 8)
    train(finished, longer)
    assert Run(finished).best() == folder(finished, 12) and checkpoints(finished) == [12]


@pytest.mark.parametrize(("later", "chosen"), [(29.0, "averaged"), (31.0, "step-0000006")])
def test_a_longer_run_serves_its_average_until_that_is_beaten(run, scores, later, chosen):
    settings = {"valid": True, "valid_steps": 2, "save_steps": 2, "average": 2, "keep_checkpoints": 1}
    scores += [20.0, 10.0, 30.0]
    train(run, spec(steps=4, **settings))
    finished = (run / "averaged/weights.safetensors").read_bytes()
    scores += [later, 5.0, 6.0]
    for options in (["--stop-after", 7], [], []):
        train(run, spec(steps=8, **settings), *options)
        assert Run(run).best().name == chosen
    assert ((run / "averaged/weights.safetensors").read_bytes() == finished) == (chosen == "averaged")
    assert len(events(run, "average")) == 2


@pytest.mark.parametrize(("score", "chosen"), [(21.0, "averaged"), (19.0, "step-0000002")])
def test_the_average_translates_unless_the_best_checkpoint_beats_it(run, scores, score, chosen):
    scores += [20.0, 10.0, score]
    train(run, spec(valid=True, steps=4, valid_steps=2, save_steps=2, average=2))
    assert Run(run).best().name == chosen


def test_pruning_spares_the_best_and_patience_carries_over_a_stop(run, scores):
    patient = spec(valid=True, valid_steps=1, save_steps=1, keep_checkpoints=2, patience=3)
    scores += [10.0, 30.0, 20.0, 30.0, 25.0]
    train(run, patient, "--stop-after", 4)
    assert "3 validations brought no better score" in train(run, patient).err
    assert checkpoints(run) == [2, 4, 5]
    assert Run(run).best() == folder(run, 2)
    assert "raise training.patience" in train(run, patient).err

    scores += [31.0, 1.0, 1.0]
    train(run, patient, "--set", "training.patience=4")
    assert checkpoints(run) == [6, 7, 8]
    assert state(run)["progress"]["best_score"] == 31


def test_saves_by_the_clock_change_nothing(reference, run):
    train(run, spec(save_minutes=1e-9, keep_checkpoints=8))
    assert checkpoints(run) == [*range(1, 9)]
    assert_same(run, reference)


@pytest.mark.parametrize(
    ("name", "harm", "problem"),
    [
        ("weights.safetensors", lambda data: data[: len(data) // 2], "does not match its checksum"),
        ("optimizer.safetensors", lambda data: data[:-1] + bytes([data[-1] ^ 1]), "does not match"),
        ("checksums.json", lambda data: b"", "is missing or unreadable"),
    ],
)
def test_a_damaged_checkpoint_is_skipped_for_the_one_before(reference, finished, name, harm, problem):
    path = folder(finished, 8) / name
    path.write_bytes(harm(path.read_bytes()))
    said = train(finished, spec()).err
    assert f"step-0000008 is damaged ({name} {problem}" in said
    assert f"Resuming from {folder(finished, 4)}" in said
    assert_same(finished, reference)


def test_what_a_killed_save_left_is_cleared_away(reference, halfway):
    leftover = shutil.copytree(folder(halfway, 4), halfway / "checkpoints" / ".partial-step-0000006")
    with (halfway / "metrics.jsonl").open("a") as file:
        file.write('{"event": "step", "st')
    train(halfway, spec())
    assert not leftover.exists()
    assert_same(halfway, reference)


def test_a_checkpoint_leaves_a_frozen_t5_small_out(run):
    sizes = {"width": 256, "encoder_layers": 3, "decoder_layers": 2, "ffn": 1152, "vocab_size": 200}
    large = spec(steps=1)
    large["models"] = {
        "anchor": {"from": "google-t5/t5-small", "train": "none"},
        "czech": {"new": sizes, "languages": ["cs"]},
    }
    large["data"] = {"train": [sample("train", "en", "de", "cs", limit=2)], "directions": ["en:cs", "cs:de"]}
    train(run, large)
    trained = sum(tensor.numel() for name, tensor in moments(run).items() if name.endswith(".exp_avg"))
    assert trained > 5_000_000
    assert sum(path.stat().st_size for path in folder(run).iterdir()) < 70_000_000


def test_the_card_of_an_average_states_its_own_validation(run, tmp_path, scores):
    scores += [10.0, 20.0, 30.0]
    train(run, spec(valid=True, average=2))
    couple("export", run, "--output", tmp_path / "pack")
    own = json.loads((run / "averaged/state.json").read_bytes())["validation"]["directions"]["en:cs"]
    card = (tmp_path / "pack/README.md").read_text(encoding="utf-8")
    assert f"| en:cs | validation | 3 | 1 | - | {own['chrf++']:.1f} |" in card
