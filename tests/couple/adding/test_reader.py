"""`add-language --reader`."""

import shutil

import pytest

import couple
from langbins.directions import Direction
from tests import tiny
from tests.commands import events
from tests.couple.adding.additions import add, lines, routes, spec_of, table

pytestmark = pytest.mark.slow
ONE = "--stop-after", 1


def add_reader(model, run, *arguments, language="cs,pl", reader="xlmr", status=0):
    return add(model, language, run, "--reader", tiny.folder(reader), *arguments, status=status)


def statuses(run, *directions):
    router = couple.load(run).router
    return [router.status(Direction(*one.split(":"))) for one in directions]


def test_the_data_need_not_hold_the_languages_and_the_same_command_resumes(tmp_path):
    run, data = tmp_path / "run", table(tmp_path / "pairs.tsv", en="en", de="de")
    begun = add_reader(tiny.folder("t5"), run, "--data", data, "--stop-after", 1)
    assert "Zero-shot, since no pair trains them: cs:de, pl:de." in begun.err
    assert "began with --reader" in add(tiny.folder("t5"), "cs,pl", run, "--data", data, status=2).err
    done = add_reader(tiny.folder("t5"), run, "--data", data)
    assert routes(run) == {"reader:anchor"}
    assert "en:de on reader:anchor" in done.err
    assert "The old directions are unchanged" in done.out
    assert statuses(run, "cs:de", "pl:de", "en:de") == ["zero-shot", "zero-shot", "pretrained"]
    again = add_reader(run, tmp_path / "again", "--data", data, status=2)
    assert "reads cs, pl already" in again.err

    # en:de still takes the anchor's route, so a card must not give it the reader's score.
    assert "The scores are those of the route reader:anchor." in done.out
    couple.export(run, tmp_path / "pack", format="pack")
    assert "| en:de on reader:anchor |" in (tmp_path / "pack/README.md").read_text(encoding="utf-8")
    shutil.rmtree(run / "evaluations")
    couple.export(run, tmp_path / "own", format="transformers", route="anchor:anchor")
    assert "| en:de" not in (tmp_path / "own/README.md").read_text(encoding="utf-8")

    pairs = table(tmp_path / "czech.tsv", cs="cs", de="de")
    assert "repeat the command with --reader" in add(run, "cs", tmp_path / "more", "--data", pairs, *ONE).err
    place = f"reader-2={tiny.folder('bert')}"
    second = add(run, "sk", tmp_path / "sk", "--data", data, "--reader", "a/b", "--model", place, *ONE)
    assert "dropout is ignored" not in second.err


@pytest.mark.parametrize("reader", ["bert", "nllb"])
def test_pairs_in_a_new_language_are_used_and_a_zero_shot_one_is_scored(tmp_path, reader):
    data = table(tmp_path / "pairs.tsv", cs="cs", de="de")
    valid = table(tmp_path / "valid.tsv", 1, "valid", cs="cs", pl="fr", de="de")
    run = tmp_path / "run"
    done = add_reader(tiny.folder("marian"), run, "--data", data, "--valid", valid, reader=reader)
    assert "pl:de zero-shot" in done.err
    assert [line.split()[:2] for line in done.out.splitlines() if " ± " in line] == [
        ["cs:de", "trained"],
        ["pl:de", "zero-shot"],
    ]


def test_the_model_teaches_from_text_in_one_language_and_a_run_teaches_its_added_one(tmp_path):
    text, first, second = tmp_path / "text.en", tmp_path / "first", tmp_path / "second"
    text.write_text("\n".join(lines("en", 3)), encoding="utf-8")
    add(tiny.folder("t5"), "liv", first, "--data", table(tmp_path / "pairs.tsv", en="en", liv="cs"))
    loose = "--set=data.clean.max_ratio=null", "--set=data.clean.max_lost=null"
    add_reader(first, second, "--data", text, "--teach", "fr", *loose)
    made = [corpus["translate"]["direction"] for corpus in spec_of(second)["data"]["train"]]
    assert made == ["en:fr", "en:liv"]
    assert routes(second) == {"reader:anchor", "reader:livonian"}
    assert statuses(second, "cs:liv", "cs:fr") == ["zero-shot"] * 2
    assert not events(second, "validation")

    add_reader(tiny.folder("t5"), tmp_path / "third", "--data", text, "--stop-after", 1, *loose)
    assert spec_of(tmp_path / "third")["data"]["train"][0]["directions"] == ["en:de"]


def test_an_encoder_that_is_given_as_the_model_is_pointed_to_the_option(tmp_path):
    data = table(tmp_path / "pairs.tsv", en="en", cs="cs")
    assert (
        "Give it as --reader"
        in add(tiny.folder("bert"), "cs", tmp_path / "run", "--data", data, status=2).err
    )


@pytest.mark.parametrize(
    ("reader", "columns", "options", "reason"),
    [
        ("gpt2", {"en": "en", "de": "de"}, [], "decoder-only, so it has no encoder"),
        ("marian", {"en": "en", "de": "de"}, [], "does not read cs, pl"),
        ("xlmr", {"en": "en", "de": "de"}, ["--like", "de"], "takes no --like"),
        ("xlmr", {"cs": "cs", "fi": "de"}, [], "Nothing can train the reader's bridge"),
        ("xlmr", {"cs": "cs", "de": "de"}, ["--teach", "fr"], "needs text in a language that"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_written(tmp_path, reader, columns, options, reason):
    run, data = tmp_path / "run", table(tmp_path / "pairs.tsv", **columns)
    assert reason in add_reader(tiny.folder("t5"), run, "--data", data, *options, reader=reader, status=2).err
    assert not run.exists()
