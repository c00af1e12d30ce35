import errno
import fcntl
import json
import os
import stat

import pytest
import torch

from couple.runs import checkpoint
from couple.runs.run import Run
from langbins.atomic import whole_folder
from langbins.errors import InputError
from tests.commands import train
from tests.couple.train.small import spec


@pytest.fixture
def run(tmp_path):
    """Checkpoints of steps 1 to 3, of which 2 is the best."""
    run = Run(tmp_path / "run")
    for step in (1, 2, 3):
        timetable = {"steps": 4, "warmup": 0, "borders": []}
        files = {"state.json": {"progress": {"best_step": min(step, 2)}, "timetable": timetable}}
        checkpoint.write(run.checkpoint(step), files | {"weights.safetensors": {"w": torch.ones(step)}})
    return run


def test_translation_falls_back_from_a_damaged_best_checkpoint(run, capsys):
    assert run.best() == run.checkpoint(2)
    (run.checkpoint(2) / "weights.safetensors").unlink()
    assert run.best() == run.checkpoint(3)
    assert "damaged (weights.safetensors is missing)" in capsys.readouterr().err


def test_choosing_a_checkpoint_reads_the_weights_of_no_other(run, monkeypatch):
    read, checksum = [], checkpoint.checksum
    monkeypatch.setattr(checkpoint, "checksum", lambda path: read.append(path) or checksum(path))
    best = run.best()
    assert [path.parent for path in read if path.suffix == ".safetensors"] == [best]


def refusing(number):
    def refuse(*_arguments, **_options):
        raise OSError(number, os.strerror(number))

    return refuse


def test_a_mount_that_has_no_modes_and_syncs_no_folders_takes_a_checkpoint(run, monkeypatch):
    fsync, refuse = os.fsync, refusing(errno.EINVAL)
    monkeypatch.setattr(
        os, "fsync", lambda file: refuse() if stat.S_ISDIR(os.fstat(file).st_mode) else fsync(file)
    )
    monkeypatch.setattr(type(run.path), "chmod", refusing(errno.EPERM))
    checkpoint.write(run.checkpoint(4), {"weights.safetensors": {"w": torch.ones(1)}})
    assert checkpoint.damage(run.checkpoint(4)) is None


def test_files_that_nfs_keeps_for_a_reader_stop_neither_pruning_nor_a_start(run, monkeypatch):
    with monkeypatch.context() as busy:
        busy.setattr(os, "rmdir", refusing(errno.ENOTEMPTY))
        run.prune(1, [])
        with run.claimed():
            assert run.steps() == [3]
    with run.claimed():
        assert [path.name for path in (run.path / "checkpoints").iterdir()] == ["step-0000003"]


@pytest.mark.filterwarnings("ignore:flock not supported")
def test_without_flock_a_refusal_names_the_lock_to_delete(run, monkeypatch):
    monkeypatch.setattr("couple.runs.run._LOCK_SECONDS", 0)
    monkeypatch.setattr(fcntl, "flock", refusing(errno.ENOSYS))
    with run.claimed(), pytest.raises(InputError, match=r"delete .*\.lock"), run.claimed():
        pass


def test_a_checkpoint_of_a_later_release_is_refused_and_not_set_aside(run):
    path = run.checkpoint(3) / "checksums.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade couple"):
        run.resume_step()
    assert run.steps() == [3, 2, 1]


def test_a_checkpoint_is_on_the_disk_before_it_has_its_name(run, monkeypatch):
    target, synced = run.checkpoint(4), {}
    monkeypatch.setattr(os, "fsync", lambda file: synced.update({os.fstat(file).st_ino: target.exists()}))
    checkpoint.write(target, {"state.json": {}, "weights.safetensors": {"w": torch.ones(1)}})
    before = {path.stat().st_ino: False for path in (target, *target.iterdir())}
    assert synced == before | {target.parent.stat().st_ino: True}


def test_a_second_trainer_is_refused_and_disturbs_nothing(run, monkeypatch):
    monkeypatch.setattr("couple.runs.run._LOCK_SECONDS", 0)
    with run.claimed(), whole_folder(run.checkpoint(4)) as unfinished:
        for _ in range(2):
            said = train(run.path, spec(), status=2).err
            assert "Another trainer is at work" in said and "delete" not in said
        assert unfinished.exists()


@pytest.mark.parametrize(
    "name", ["thesis.tex", "coupling.json", "metrics.jsonl", "checkpoints/step-1/model.pt"]
)
def test_a_folder_that_holds_something_else_is_never_overwritten(tmp_path, name):
    own = tmp_path / "output" / name
    own.parent.mkdir(parents=True)
    own.write_text("{}")
    assert "holds something else" in train(tmp_path / "output", spec(), status=2).err
    assert [path for path in (tmp_path / "output").rglob("*") if path.is_file()] == [own]
    assert own.read_text() == "{}"


def test_a_checkpoint_is_no_output_folder(run):
    with pytest.raises(InputError, match="is a checkpoint or a pack"):
        Run(run.checkpoint(1)).require_free()
