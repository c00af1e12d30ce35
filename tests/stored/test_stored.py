"""Runs that earlier releases wrote. If one fails here, so do users' runs: convert the old format."""

import json
import shutil
import tarfile
from itertools import product
from pathlib import Path

import pytest
from transformers import AutoTokenizer

import couple as api
from couple.runs.run import Run
from couple.spec.changes import changes
from tests.commands import couple, events
from tests.systems import opened

pytestmark = pytest.mark.slow

RELEASES = ("d4506eb", "4c18bcb", "format-2")
ENGLISH = ["The dog sees a horse.", "My brother hears the river.", "A woman wants bread.", "We read books."]
LIVONIAN = ["Pi nǟb ibīzt.", "Min veļ kūlõb joug.", "Nai tōb leibõ.", "Mēg lugūm rōntidi."]


@pytest.mark.quick
def test_a_stored_run_translates_and_resumes(tmp_path):
    stored = shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "stored")
    rows = [json.loads(line) for line in (stored / "rows.jsonl").read_bytes().splitlines()]

    def assert_translates(*options):
        sources = "".join(row["en"] + "\n" for row in rows)
        result = couple("translate", stored / "run", "--from", "en", "--to", "cs", *options, stdin=sources)
        assert result.out.splitlines() == [row["cs"] for row in rows]

    assert_translates("--model", f"anchor={stored / 'anchor'}")
    said = couple("train", "--coupling", stored / "spec.json", "--output", stored / "run").err
    assert "Resuming from" in said
    last, expected = events(stored / "run")[-1], json.loads((stored / "last_step.json").read_bytes())
    assert (last["step"], last["lr"]) == (expected["step"], pytest.approx(expected["lr"]))
    for route, figures in expected["routes"].items():
        assert last["routes"][route] == pytest.approx(figures, rel=1e-3)
    assert_translates()


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Unpacks what a release wrote (see make.py), in another place than it was written, and goes there."""

    def unpacked(release):
        with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
            archive.extractall(tmp_path / release, filter="data")
        monkeypatch.chdir(tmp_path / release)
        return json.loads(Path("expected.json").read_bytes())

    return unpacked


def into_livonian(run):
    return api.load(run).translate(ENGLISH, "en", "liv", beams=1)


def assert_ends_as_it_did(run, outcome):
    for folder, expected in outcome.items():
        last = events(Path(run, folder))[-1]
        assert {key: last[key] for key in expected} == pytest.approx(expected, rel=1e-3), folder


@pytest.mark.parametrize("release", RELEASES)
def test_a_finished_addition_and_its_pack_translate_and_it_stays_finished(unpack, release):
    command = unpack(release)["added"]["command"]
    assert into_livonian("pack") == LIVONIAN
    assert "is already finished" in couple(*command, "--output", "added").err
    assert into_livonian("added") == LIVONIAN


@pytest.mark.parametrize(
    ("release", "run"),
    [*product(RELEASES, ["back-translated", "adding"]), *product(RELEASES[1:], ["in-round-2"])],
)
def test_an_unfinished_run_ends_as_it_did_under_its_own_release(unpack, release, run):
    stored = unpack(release)[run]
    said = couple(*stored["command"], "--output", run, "--cache", "cache").err
    assert "Resuming from" in said and "machine-made text" not in said
    assert_ends_as_it_did(run, stored["outcome"])
    assert all(into_livonian(run))


def test_rounds_that_had_not_begun_get_the_settings_of_their_own_release(unpack):
    """Their losses may differ, since today's decoding makes their machine text."""
    couple(*unpack("4c18bcb")["in-round-1"]["command"], "--output", "in-round-1")
    for now, then in [
        ("in-round-1/inputs/round-2", "in-round-2/inputs/round-2"),
        ("in-round-1", "after-rounds"),
    ]:
        assert changes(Run(Path(then)).spec(), Run(Path(now)).spec()) == []


def test_machine_text_that_left_the_store_is_made_again_and_then_kept(unpack):
    """The first release read typeset punctuation as unknown characters, so its teacher wrote other text."""
    unpack("d4506eb")
    resume = ["train", "--continue-training", "back-translated"]
    assert "machine-made text of news.fr differs" in couple(*resume, "--stop-after", 26).err
    assert "machine-made text" not in couple(*resume).err
    assert events(Path("back-translated"))[-1]["step"] == 30


def test_a_finished_addition_needs_none_of_its_rounds_and_takes_no_other_data(unpack):
    command = unpack("4c18bcb")["after-rounds"]["command"]
    assert "is already finished" in couple(*command, "--output", "after-rounds").err
    for code in ("en", "liv"):
        shutil.copy(f"pairs.{code}", f"other.{code}")
    other = [word.replace("pairs.", "other.") for word in command]
    assert "began with other --data" in couple(*other, "--output", "after-rounds", status=2).err


@pytest.mark.parametrize("spec", ["coupling.json", "inputs/spec.json"])
def test_a_stored_spec_trains_after_its_project_has_moved_and_its_rounds_are_deleted(unpack, spec):
    unpack("4c18bcb")
    said = couple("train", "--coupling", f"after-rounds/{spec}", "--output", "again", "--stop-after", 1).err
    assert "round-2 is gone" in said and len(events(Path("again"))) == 1


def test_a_run_that_stopped_before_its_last_round_says_how_to_finish_it(unpack):
    unpack("4c18bcb")
    said = couple("translate", "in-round-2", "--from", "en", "--to", "liv", stdin="A dog.\n", status=2).err
    assert "stopped in round 2" in said and "run the same command again" in said


def test_a_pack_of_the_first_release_keeps_its_ids_and_combines_with_a_later_one(unpack, tmp_path):
    typeset, ids = "«Mon frere entend l’eau.»", {}
    for release in RELEASES:
        unpack(release)
        ids[release] = opened("pack").router.tokenizers["anchor"].source.encode([typeset])[0]
    stock = AutoTokenizer.from_pretrained("base")
    assert list(ids["d4506eb"]) == stock(typeset, add_special_tokens=False).input_ids
    assert stock.unk_token_id in ids["d4506eb"] and stock.unk_token_id not in ids["4c18bcb"]
    packs = [tmp_path / release / "pack" for release in RELEASES]
    for order in (packs, packs[::-1]):
        anchor = opened(*order).router.tokenizers["anchor"]
        assert list(anchor.source.encode([typeset])[0]) == list(ids["4c18bcb"])
