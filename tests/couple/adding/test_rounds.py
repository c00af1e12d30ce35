import json
import os
import shutil
import signal
from functools import partial
from importlib import import_module
from itertools import count, pairwise

import pytest

import couple as api
from benchmarks.forks import Forks
from couple.adding.options import Addition, Effort
from couple.adding.plan import write_spec
from couple.prepare.corpora import open_store
from couple.runs.artifact import Artifact
from couple.runs.run import Run
from couple.spec.loading import load_spec
from langbins.corpus import Corpus
from tests import short, tiny
from tests.commands import couple, events
from tests.couple.adding.additions import SHORT, add, lines, routes, spec_of, table

pytestmark = pytest.mark.slow


def text(path, language="cs"):
    path.write_text("\n".join(lines(language, 6, "test")) + "\n", encoding="utf-8")
    return path


def corpora(run):
    """The trained directions of each corpus, and where its machine-made side came from."""
    return [
        (corpus.directions, corpus.translate and (corpus.translate.direction, corpus.translate.with_))
        for corpus in Run(run).spec().data.train
    ]


def rounds_of(run):
    return sorted(run.glob("inputs/round-*"))


def weights(run):
    return [(Run(each).checkpoint(3) / "weights.safetensors").read_bytes() for each in (*rounds_of(run), run)]


@pytest.fixture(scope="module")
def czech(tmp_path_factory):
    """T5 reads English and cannot write it, so the way back needs a model of its own."""
    folder = tmp_path_factory.mktemp("czech")
    data = [
        "--data",
        table(folder / "pairs.tsv", en="en", cs="cs"),
        "--monolingual",
        text(folder / "stories.txt"),
    ]
    arguments = [*data, "--effort", "best"]
    return folder / "run", arguments, add(tiny.folder("t5"), "cs", folder / "run", *arguments)


def test_it_learns_the_way_back_and_finishes_on_the_real_pairs(czech):
    run, _, result = czech
    back, mixed = rounds_of(run)
    assert routes(back) == {"way-back:way-back"}
    assert Run(mixed).spec().models["czech"].derive.adapt_encoder
    assert corpora(mixed) == [(["en:cs"], None), (["en:cs"], ("cs:en", str(back)))]
    assert corpora(run) == [(["en:cs"], None)]
    assert list(Run(run).spec().models) == ["anchor", "czech"]
    assert events(run, "validation")[0]["score"] == max(each["score"] for each in events(mixed, "validation"))
    # A third, to two digits.
    assert [Run(each).spec().models["czech"].lr for each in (mixed, run)] == [0.004, 0.0013]
    assert "expect the command to take" in result.err and "The old directions are unchanged" in result.out


def test_a_stop_in_any_round_or_between_two_resumes_to_the_same_weights(czech, tmp_path, monkeypatch):
    whole, arguments, _ = czech
    run = tmp_path / "run"
    command = [tiny.folder("t5"), "cs", run, *arguments]
    assert "Stopped after round 1 of 3" in add(*command, "--stop-after", 3).err
    assert "began with --effort best" in add(*command[:-1], "normal", status=2).err
    other = text(tmp_path / "more.cs")
    assert "other --monolingual text" in add(*command, "--monolingual", other, status=2).err
    add(*command, "--stop-after", 4)
    assert Run(rounds_of(run)[1]).steps() == [1]
    assert "began without --set models.czech.lr" in add(*command, "--set=models.czech.lr=0.1", status=2).err
    # The rounds and the translations are read back, whatever the defaults and the store now hold.
    monkeypatch.setattr("couple.adding.plan.Rounds", None)
    assert "Translating stories" not in add(*command, "--stop-after", 7, "--cache", tmp_path / "cache").err
    assert "Round 2" not in add(*command).err
    assert weights(run) == weights(whole)


def kill_at(module, function, call, _rank):
    owner, calls = import_module(module), count(1)
    real = getattr(owner, function)

    def dying(*arguments, **options):
        if next(calls) == call:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(*arguments, **options)

    setattr(owner, function, dying)


def test_kills_in_and_between_rounds_end_with_the_same_weights(czech, tmp_path):
    def started(run, prelude=None):
        command = ["add-language", tiny.folder("t5"), "--language", "cs", "--output", run, *SHORT, *czech[1]]
        with Forks(
            [*command, "--cache", f"{run}-cache"], 1, tmp_path / "log", short.inherited(prelude)
        ) as forks:
            return forks.statuses()

    assert started(tmp_path / "whole") == [0]
    moments = [
        # Round 1 is trained and not saved; it is saved and round 2 has not begun.
        ("couple.runs.checkpoint", "write", 1),
        ("couple.adding.training", "run_job", 2),
        # Round 2 is about to translate; the last is about to begin; it has saved its starting weights.
        ("couple.prepare.machine_text", "restore", 1),
        ("couple.adding.training", "_with_lower_rates", 2),
        ("couple.runs.checkpoint", "write", 2),
        ("couple.adding.result", "evaluate", 1),
    ]
    for moment in moments:
        assert started(tmp_path / "killed", partial(kill_at, *moment)) == [-signal.SIGKILL], moment
    assert started(tmp_path / "killed") == [0]
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole")


def test_the_run_needs_none_of_its_rounds(czech, tmp_path):
    run, arguments, _ = czech
    moved = shutil.copytree(run, tmp_path / "moved", ignore=shutil.ignore_patterns("round-*"))
    assert "is already finished" in add(tiny.folder("t5"), "cs", moved, *arguments).err
    couple("export", moved, "--output", tmp_path / "pack")
    outputs = [
        api.load(each).translate(lines("en", 2), "en", "cs") for each in (run, moved, tmp_path / "pack")
    ]
    assert outputs[0] == outputs[1] == outputs[2]


def test_the_advice_on_adding_the_way_back_for_good_works(czech, tmp_path):
    run, arguments, result = czech
    assert "--language en` with the same --data" in result.err
    added = add(run, "en", tmp_path / "run", *arguments[:2], "--stop-after", 1)
    assert "It trains cs:en." in added.err and routes(tmp_path / "run") == {"english:english"}


@pytest.mark.parametrize("method", ["derive", "lora"])
def test_a_model_that_trains_both_ways_back_translates_text_in_either_language(tmp_path, method):
    run, monolingual = tmp_path / "run", [text(tmp_path / "news.liv"), text(tmp_path / "news.en", "en")]
    data = table(tmp_path / "pairs.tsv", en="en", liv="cs")
    result = add(
        tiny.folder("nllb"), "liv", run, "--data", data, "--monolingual", *monolingual, "--method", method
    )
    back, mixed = rounds_of(run)
    assert "way-back" not in Run(back).spec().models
    assert corpora(mixed)[1:] == [(["en:liv"], ("liv:en", str(back))), (["liv:en"], ("en:liv", str(back)))]
    assert "en:liv" in result.out and "liv:en" in result.out


@pytest.mark.parametrize(("languages", "rounds"), [(["liv"], 2), (["liv", "en"], 3)])
def test_the_best_effort_learns_the_way_back_again_from_text_in_both_languages(tmp_path, languages, rounds):
    run, data = tmp_path / "run", table(tmp_path / "pairs.tsv", en="en", liv="cs")
    monolingual = [text(tmp_path / f"news.{code}", code.replace("liv", "cs")) for code in languages]
    options = ["--data", data, "--monolingual", *monolingual, "--effort", "best"]
    assert "is ignored" not in add(tiny.folder("nllb"), "liv", run, *options).err
    folders = rounds_of(run)
    assert len(folders) == rounds and Run(folders[-1]).spec().models["livonian"].derive.adapt_encoder
    for teacher, taught in pairwise(folders):
        made = [(["en:liv"], ("liv:en", str(teacher))), (["liv:en"], ("en:liv", str(teacher)))]
        assert corpora(taught)[1:] == made[: len(languages)]


@pytest.mark.parametrize(
    ("effort", "lines_each", "passes"),
    [("normal", 1, 13), ("best", 1, 20), ("best", 11, 20), ("best", 500, 20)],
)
def test_the_mixed_round_sees_the_real_pairs_equally_often_however_much_text_there_is(
    tmp_path, effort, lines_each, passes
):
    data, news = table(tmp_path / "pairs.tsv", en="en", cs="cs"), tmp_path / "news.cs"
    news.write_text("\n".join(lines("cs") * lines_each), encoding="utf-8")
    model = Artifact.named(str(tiny.folder("t5")))
    addition = Addition(model, ["cs"], [Corpus(data)], monolingual=[Corpus(news)], effort=Effort(effort))
    _, mixed, _ = write_spec(addition, Run(tmp_path / "run"), open_store(None))
    real_share = 1 / (1 + load_spec(mixed.spec).data.train[-1].weight * lines_each)
    assert mixed.spec["training"]["epochs"] * (1 + lines_each) * real_share == pytest.approx(passes, rel=0.1)


@pytest.mark.parametrize(
    ("setting", "made_to_real"), [("steps=100", 2), ("epochs=10", 250), ("epochs=40", 500)]
)
def test_a_length_that_the_user_sets_neither_drowns_nor_repeats_the_real_pairs(
    tmp_path, setting, made_to_real
):
    data, news = table(tmp_path / "pairs.tsv", en="en", cs="cs"), tmp_path / "news.cs"
    news.write_text("\n".join(lines("cs") * 500), encoding="utf-8")
    model, settings = Artifact.named(str(tiny.folder("t5"))), [f"training.{setting}"]
    addition = Addition(model, ["cs"], [Corpus(data)], monolingual=[Corpus(news)], settings=settings)
    _, mixed, _ = write_spec(addition, Run(tmp_path / "run"), open_store(None))
    assert load_spec(mixed.spec).data.train[-1].weight * 500 == pytest.approx(made_to_real, rel=0.1)


def test_no_adapters_go_on_an_anchor_that_does_not_read_the_source(livonian, tmp_path):
    data = table(tmp_path / "pairs.tsv", liv="cs", vro="fr")
    add(livonian[0], "vro", tmp_path / "run", "--data", data, "--effort", "best", "--stop-after", 1)
    assert not any(
        model.derive.adapt_encoder for model in Run(tmp_path / "run").spec().models.values() if model.derive
    )


@pytest.mark.parametrize(
    ("effort", "epochs", "most"), [("quick", 7, None), ("normal", 20, 30), ("best", 40, 60)]
)
def test_effort_sets_the_length(livonian, tmp_path, effort, epochs, most):
    data, run = livonian[0].parent / "memory.tsv", tmp_path / "run"
    api.add_language(tiny.folder("nllb"), "liv", data, run, effort=effort, stop_after=1)
    training = json.loads((run / "coupling.json").read_text(encoding="utf-8"))["training"]
    assert (training["epochs"], training["average"]) == (epochs, 3) and 0.2 <= training["valid_steps"] < 0.3
    assert training["max_epochs"] == most
    assert ("training" in spec_of(run)) == (effort != "normal")
    assert Run(run).spec().models["livonian"].derive.adapt_encoder == (effort != "quick")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("news.de", "Ein Satz.\n", "helps only a direction into that language"),
        ("news.tsv", "en\tliv\nA sentence.\tVěta.\n", "Give translations as --data"),
        ("news.liv", "\n\n", "holds no text"),
    ],
)
def test_text_that_cannot_help_is_refused_and_leaves_nothing(livonian, tmp_path, name, content, message):
    (tmp_path / name).write_text(content, encoding="utf-8")
    data = ["--data", livonian[0].parent / "memory.tsv", "--monolingual", tmp_path / name]
    assert message in add(tiny.folder("nllb"), "liv", tmp_path / "run", *data, status=2).err
    assert not (tmp_path / "run").exists()
