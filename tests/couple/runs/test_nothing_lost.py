"""No command overwrites, restarts or ignores what a user has."""

import json
import shutil

import pytest

from couple.runs.artifact import require_outside_records
from langbins.errors import InputError
from tests import tiny
from tests.commands import SAMPLES, couple, events, train
from tests.couple.train.small import assert_same, checkpoints, folder, spec

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]

SPEC = spec(valid=True, valid_steps=4, save_steps=2, keep_checkpoints=4, average=3)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    run = tmp_path_factory.mktemp("reference") / "run"
    train(run, SPEC)
    return run


@pytest.fixture
def run(reference, tmp_path):
    return shutil.copytree(reference, tmp_path / "run")


def contents(run):
    files = (path for path in run.rglob("*") if path.is_file() and path.name not in (".lock", "report.html"))
    return {path.relative_to(run): path.read_bytes() for path in files}


def translated(run):
    return couple("translate", run, "--from", "en", "--to", "cs", "--beams", 1, stdin="The dog.\n").out


def add_czech(drive, *options, status=0):
    data = ["--data", drive / "data" / "valid.en", drive / "data" / "valid.cs", "--set", "training.steps=3"]
    return couple(
        "add-language",
        drive / "t5",
        "--language",
        "cs",
        *data,
        "--output",
        drive / "run",
        *options,
        status=status,
    )


@pytest.fixture
def drive(tmp_path):
    drive = tmp_path / "drive"
    shutil.copytree(tiny.folder("t5"), drive / "t5")
    (drive / "data").mkdir()
    for name in ("valid.en", "valid.cs"):
        shutil.copy(SAMPLES / name, drive / "data")
    return drive


@pytest.mark.parametrize("name", ["valid.jsonl", "spec.json"])
def test_a_file_of_the_user_s_among_the_inputs_is_not_replaced(drive, name):
    own = drive / "run" / "inputs" / name
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    assert "couple did not write" in add_czech(drive, status=2).err
    assert contents(drive / "run") == {own.relative_to(drive / "run"): b"mine"}


def test_a_run_that_moved_with_its_data_and_model_goes_on(drive, tmp_path):
    said = add_czech(drive, "--stop-after", 1).err
    assert f"couple add-language {drive / 'run'} --language en" in said
    moved = shutil.copytree(drive, tmp_path / "mount" / "other")
    add_czech(drive)
    expected = (folder(drive / "run") / "weights.safetensors").read_bytes(), translated(drive / "run")
    shutil.rmtree(drive)
    translated(moved / "run")
    couple("train", "--continue-training", moved / "run")
    assert (
        (folder(moved / "run") / "weights.safetensors").read_bytes(),
        translated(moved / "run"),
    ) == expected


def test_a_copy_of_a_stored_spec_is_the_user_s_own(reference, tmp_path):
    shutil.copy(reference / "coupling.json", tmp_path)
    said = couple("train", "--coupling", tmp_path / "coupling.json", "--output", tmp_path, status=2).err
    assert "holds something else" in said


def test_a_finished_run_without_its_optimizer_stays_finished(run):
    for path in run.rglob("optimizer.safetensors"):
        path.unlink()
    before = contents(run)
    assert "is already finished, at step 8" in train(run, SPEC).err
    assert "cannot be made longer" in train(run, SPEC, "--set", "training.steps=9", status=2).err
    assert contents(run) == before


@pytest.mark.parametrize("pattern", ["*/weights.safetensors", "*/state.json", "*"])
def test_a_run_that_lost_its_checkpoints_does_not_start_over(run, pattern):
    for path in list((run / "checkpoints").glob(pattern)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    before = contents(run)
    assert "has no checkpoint left" in train(run, SPEC, status=2).err
    assert contents(run) == before


def test_nor_does_one_from_before_runs_were_marked_as_saved(run):
    shutil.rmtree(run / "checkpoints")
    (run / ".saved").unlink()
    assert "has no checkpoint left" in train(run, SPEC, status=2).err


def test_a_slim_run_translates_as_before_and_stays_finished(run):
    size, before = sum(map(len, contents(run).values())), translated(run)
    couple("slim", run)
    slim = contents(run)
    assert sum(map(len, slim.values())) < size / 4
    assert translated(run) == before
    assert "is already finished" in train(run, SPEC).err
    assert contents(run) == slim


def test_an_unfinished_run_is_not_slimmed(run):
    shutil.rmtree(folder(run, 8))
    before = contents(run)
    assert "is not finished" in couple("slim", run, status=2).err
    assert contents(run) == before


@pytest.mark.parametrize("text", ["", '{"format_version": 1, "mod', "{}", None])
def test_a_damaged_spec_is_restored_from_a_checkpoint(reference, run, text):
    (run / "coupling.json").unlink() if text is None else (run / "coupling.json").write_text(text)
    assert "is restored from step-0000008" in couple("train", "--continue-training", run).err
    assert json.loads((run / "coupling.json").read_bytes()) == json.loads(
        (reference / "coupling.json").read_bytes()
    )
    assert text is None or (run / "damaged-coupling.json").read_text() == text


def test_a_checkpoint_goes_on_only_into_a_new_run_or_its_own_branch(reference, run, tmp_path):
    other, branch = tmp_path / "other", tmp_path / "branch"
    train(other, SPEC, "--stop-after", 2)
    for taken in (other, run):
        before = contents(taken)
        said = couple("train", "--continue-training", folder(reference, 4), "--output", taken, status=2).err
        assert "is another run" in said and contents(taken) == before
    for options in (["--stop-after", 5], []):
        couple("train", "--continue-training", folder(reference, 4), "--output", branch, *options)
    assert_same(branch, reference)
    assert len(events(branch, "resume")) == 2 and checkpoints(branch)[-1] == 8


def test_a_changed_setting_is_shown_where_it_differs(tmp_path):
    many = ["en:de", "en:cs", "cs:en"] * 20
    first = tmp_path / "run"
    train(first, SPEC, "--set", f"data.directions={json.dumps([*many, 'de:en'])}", "--stop-after", 1)
    said = train(first, SPEC, "--set", f"data.directions={json.dumps([*many, 'de:cs'])}", status=2).err
    assert '"de:en"], and is now …' in said and '"de:cs"]' in said


@pytest.mark.parametrize(
    "name",
    [
        "metrics.jsonl",
        "coupling.json",
        "checkpoints/new.txt",
        "checkpoints/step-0000008/a.txt",
        "averaged/state.json",
    ],
)
def test_an_output_may_lie_in_a_run_but_not_among_its_records(reference, tmp_path, name):
    (tmp_path / "link").symlink_to(reference / name)
    for path in (reference / name, tmp_path / "link"):
        with pytest.raises(InputError, match="is among the files"):
            require_outside_records(path)
    require_outside_records(reference / "test.cs")
