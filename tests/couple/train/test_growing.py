"""A run goes on while its validation score rises, and ends when it is perfect."""

import shutil

import pytest

from couple.runs.migrations import upgraded_state
from couple.runs.run import Run
from tests.commands import couple, events, train
from tests.couple.train.small import assert_same, folder, logged, spec, stored_training

pytestmark = pytest.mark.slow

RISING = [10.0, 20.0, 30.0, 40.0, 50.0]


def growing(**training):
    return spec(valid=True, epochs=3, max_epochs=5, warmup=2, keep_checkpoints=9, **training)


@pytest.mark.parametrize(
    ("given", "lengths"),
    [
        (RISING, [16, 20]),
        ([10.0, 11.0, 11.9, 40.0], [16]),
        ([10.0, 10.9, 40.0], []),
        # A rise out of a dip is no progress.
        ([10.0, 20.0, 5.0, 20.5], [16]),
    ],
)
def test_it_grows_while_the_last_validation_but_one_gains_a_point(run, scores, given, lengths):
    scores += given
    said = train(run, growing()).err
    assert not scores
    assert [event["now"] for event in events(run, "length")] == lengths
    assert logged(run, "step") == [*range(1, max(lengths, default=12) + 1)]
    assert said.count("The score still rose") == len(lengths)
    assert Run(run).is_finished_at(max(lengths, default=12))


def test_the_decay_is_stretched_from_where_it_grows(run, scores):
    scores += [10.0, 20.0, 20.0, 20.0]
    assert "step 16/16" in train(run, growing()).err
    rates = [0.005, 0.01, *(0.01 * left / 10 for left in range(10, 4, -1))]
    assert logged(run, "lr") == pytest.approx(rates + [0.01 * left / 14 for left in range(8, 0, -1)])


def test_validations_by_a_share_keep_their_distance_and_the_limit_holds(run, scores):
    scores += RISING[:4]
    train(run, growing(valid_steps=0.25), "--set", "training.max_epochs=4", "--stop-after", 12)
    assert [event["now"] for event in events(run, "length")] == [15, 16]
    assert [event["step"] for event in events(run, "validation")] == [3, 6, 9, 12]


def test_stops_and_kills_change_nothing(run, tmp_path, scores):
    whole = tmp_path / "whole"
    scores += RISING
    train(whole, growing())
    scores += RISING[:3]
    for step in (7, 8, 12):
        train(run, growing(), "--stop-after", step)
    assert "12 <small>of 20" in (run / "report.html").read_text(encoding="utf-8")
    # As a kill between the validation and its checkpoint leaves it.
    shutil.rmtree(folder(run, 12))
    scores += RISING[2:]
    couple("train", "--continue-training", run)
    assert_same(run, whole)
    assert events(run, "length") == events(whole, "length")


def test_a_grown_run_is_finished_and_says_how_to_train_on(run, scores):
    scores += RISING
    train(run, growing())
    assert "raise training.epochs above 5" in train(run, growing(), "--set", "training.epochs=4").err
    scores += [90.0]
    train(run, growing(), "--set", "training.epochs=6")
    assert logged(run, "step")[-1] == 24


@pytest.mark.parametrize(("length", "most"), [({"epochs": None}, 60), ({"epochs": 40}, None)])
def test_only_a_length_that_couple_picked_grows_by_default(run, length, most):
    train(run, spec(valid=True, **length), "--stop-after", 1)
    assert (stored_training(run)["epochs"], stored_training(run)["max_epochs"]) == (40, most)


def test_growing_needs_validation_data(run):
    assert 'Add "data.valid"' in train(run, spec(max_epochs=5), status=2).err


def test_a_perfect_score_ends_the_run_until_it_is_made_longer(run, scores, monkeypatch):
    monkeypatch.setattr("couple.train.loop._CONVINCING_ROWS", 3)
    scores += [99.96]
    said = train(run, growing(average=3)).err
    assert "is perfect, so the run now has 4 steps, not 12" in said and "training.average" not in said
    assert "Ended at a perfect score" in (page := (run / "report.html").read_text(encoding="utf-8"))
    assert "Finished" in page
    assert "already finished, at step 4" in couple("train", "--continue-training", run).err
    scores += [100.0] * 3
    train(run, growing(average=1), "--set", "training.epochs=4")
    assert logged(run, "step") == [*range(1, 17)]


def test_a_perfect_score_on_few_rows_does_not_end_the_run(run, scores):
    scores += [100.0] * 2
    train(run, spec(valid=True, epochs=2))
    assert logged(run, "step")[-1] == 8


def test_a_perfect_score_does_not_end_a_run_that_is_given_its_steps(run, scores, monkeypatch):
    monkeypatch.setattr("couple.train.loop._CONVINCING_ROWS", 3)
    scores += [100.0] * 2
    train(run, spec(valid=True, steps=8))
    assert logged(run, "step")[-1] == 8


def test_a_run_of_an_earlier_release_keeps_its_length(run, scores, monkeypatch):
    monkeypatch.setattr("couple.train.loop._CONVINCING_ROWS", 3)
    train(run, spec(valid=True, epochs=2), "--stop-after", 1)

    def earlier(raw):
        del raw["timetable"]["ends_when_perfect"]
        return upgraded_state(raw)

    monkeypatch.setattr("couple.runs.state.upgraded_state", earlier)
    scores += [100.0] * 2
    train(run, spec(valid=True, epochs=2))
    assert logged(run, "step")[-1] == 8
