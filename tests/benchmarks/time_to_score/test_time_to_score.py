import runpy
import sys
from dataclasses import replace

import pytest
import sacrebleu

from benchmarks.forks import CONTEXT
from benchmarks.speed.inputs import learn_pieces
from benchmarks.time_to_score.peer_seq2seq import Vocabulary
from benchmarks.time_to_score.peer_text import lines
from benchmarks.time_to_score.ratios import figures
from benchmarks.time_to_score.recipes import TASKS
from benchmarks.time_to_score.trials import Result, Trial
from couple.runs.run import Run
from tests import tiny
from tests.commands import SAMPLES

GERMAN = TASKS["german"]


def share(ours, theirs):
    results = {"couple": [Result(*each) for each in ours], "eole": [Result(*each) for each in theirs]}
    return list(figures(GERMAN, results))[-1]


def test_a_share_is_the_median_of_the_rounds_with_its_range():
    figure = share([(10, 35), (30, 35), (90, 35)], [(100, 36), (100, 36), (200, 36)])
    assert (figure.value, figure.met) == ("0.30 (0.10 to 0.45)", True)


@pytest.mark.parametrize(
    ("ours", "theirs", "met"),
    [((10, 34), (100, 36), False), ((10, 34), (100, 33), True), ((40, 36), (100, 33), False)],
)
def test_speed_counts_only_at_the_score_that_the_other_reaches(ours, theirs, met):
    assert share([ours], [theirs]).met == met


def test_the_peer_s_pieces_spell_czech_beside_an_anchor_s():
    czech = lines(SAMPLES / "train.cs")
    vocabulary = Vocabulary(learn_pieces(czech, 200), str(tiny.folder("t5")))
    assert vocabulary.added and vocabulary.texts(vocabulary.targets(czech)) == czech


def run_module(command):
    _python, _m, *sys.argv = map(str, command)
    runpy.run_module(sys.argv[0], run_name="__main__")


def run_forked(command, *_where, **_options):
    process = CONTEXT.Process(target=run_module, args=[command])
    process.start()
    process.join()
    assert process.exitcode == 0


@pytest.mark.slow
def test_a_trial_trains_and_scores_the_peer(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.time_to_score.trials.run_watched", run_forked)
    for language in ("en", "de"):
        for split in ("train", "val"):
            (tmp_path / f"{split}.{language}").write_bytes((SAMPLES / f"train.{language}").read_bytes())
    [recipe] = [recipe for recipe in GERMAN.recipes if recipe.trainer == "seq2seq"]
    small = {"vocab_size": 200, "width": 32, "ffn": 64, "init_std": 0.1, "dropout": 0}
    recipe = replace(recipe, settings=recipe.settings | small | {"epochs": 50, "lr": 0.01, "tokens": 200})
    # So few pairs are learned by heart.
    result = Trial(replace(GERMAN, pairs=20), recipe, tmp_path, tmp_path / "work", valid_lines=20).run()
    assert result.score > 50


@pytest.mark.slow
def test_a_default_run_is_stopped_early_and_scored_by_the_task_s_metric(tmp_path, monkeypatch):
    monkeypatch.setattr("benchmarks.time_to_score.trials.run_watched", run_forked)
    for language, sample in ("en", "en"), ("tsn", "cs"):
        for split in ("train", "dev"):
            (tmp_path / f"{split}.{language}").write_bytes((SAMPLES / f"train.{sample}").read_bytes())
    task = replace(TASKS["tswana"], pairs=100, anchor=str(tiny.folder("t5")))
    trial = Trial(task, replace(task.recipes[0], stop_after=18), tmp_path, tmp_path / "work", valid_lines=3)
    result = trial.run()
    assert max(Run(trial.folder / "run").steps()) == 18
    found, references = lines(trial.folder / "translations.txt"), lines(tmp_path / "dev.tsn")[:3]
    assert result.score == sacrebleu.corpus_chrf(found, [references], word_order=2).score > 0
