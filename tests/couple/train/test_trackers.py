import json
import os
import shutil
import struct
import sys

import pytest

from tests.commands import events, train
from tests.reports import short_spec

pytestmark = pytest.mark.slow

BOTH = short_spec(trackers=["tensorboard", "wandb"])
ALL_STEPS = [1, 2, 3, 4, 5, 6]


@pytest.fixture(scope="module", autouse=True)
def offline(tmp_path_factory):
    home = str(tmp_path_factory.mktemp("wandb-home"))
    settings = {"MODE": "offline", "ERROR_REPORTING": "false"}
    settings |= dict.fromkeys(("CACHE_DIR", "CONFIG_DIR", "DATA_DIR"), home)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        for name, value in settings.items():
            patch.setenv(f"WANDB_{name}", value)
        yield
        if wandb := sys.modules.get("wandb"):
            wandb.teardown()


@pytest.fixture(scope="module")
def resumed(offline, tmp_path_factory):
    """It lost step 3, as if killed between two checkpoints."""
    run = tmp_path_factory.mktemp("trackers") / "run"
    train(run, BOTH, "--stop-after", 3)
    shutil.rmtree(run / "checkpoints" / "step-0000003")
    train(run, BOTH)
    return run


def tensorboard_curve(run, name):
    from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

    points = EventAccumulator(str(run / "tensorboard")).Reload().Tensors(name)
    return [point.step for point in points], [point.tensor_proto.float_val[0] for point in points]


def wandb_records(path):
    """An offline file is a LevelDB log: 32 KiB blocks of fragments, each with checksum, length and kind."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, place, whole = path.read_bytes(), 7, b""
    while place + 7 <= len(data):
        _, length, kind = struct.unpack_from("<IHB", data, place)
        whole, place = whole + data[place + 7 : place + 7 + length], place + 7 + length
        if kind in (1, 4):
            yield Record.FromString(whole)
            whole = b""
        place += -place % 32768 if -place % 32768 < 7 else 0


def wandb_starts(run):
    """For each start of training: the run that it logged to, and its rows by step."""
    starts = []
    for path in run.glob("wandb/offline-run-*/*.wandb"):
        records = [*wandb_records(path)]
        rows = {
            row.step.num: {item.key or item.nested_key[0]: json.loads(item.value_json) for item in row.item}
            for row in (record.history for record in records if record.HasField("history"))
        }
        starts.append((next(record.run for record in records if record.HasField("run")), rows))
    return sorted(starts, key=lambda start: min(start[1]))


def test_tensorboard_has_one_curve_with_each_step_once(resumed):
    steps, losses = tensorboard_curve(resumed, "train/loss")
    assert (steps, losses) == (ALL_STEPS, pytest.approx([line["loss"] for line in events(resumed)]))
    scores = [line["directions"]["en:de"]["chrf++"] for line in events(resumed, "validation")]
    assert tensorboard_curve(resumed, "valid_chrf/en:de") == ([2, 4, 6], pytest.approx(scores))


def test_wandb_goes_on_in_the_same_run(resumed):
    (first, before), (second, after) = wandb_starts(resumed)
    assert (first.run_id, first.project, first.display_name) == (second.run_id, "couple", "run")
    assert ([*before], [*after]) == ([1, 2, 3], [3, 4, 5, 6])
    rows = before | after
    assert [row["train/loss"] for row in rows.values()] == [line["loss"] for line in events(resumed)]
    assert [rows[step]["valid/chrf"] for step in (2, 4, 6)] == [
        line["score"] for line in events(resumed, "validation")
    ]


def test_trackers_that_join_at_a_resume_get_the_earlier_steps_and_change_no_loss(resumed, tmp_path):
    run = tmp_path / "run"
    train(run, short_spec(), "--stop-after", 5)
    train(run, BOTH)
    ((own, rows),) = wandb_starts(run)
    assert tensorboard_curve(run, "train/loss")[0] == [*rows] == ALL_STEPS
    assert own.run_id != wandb_starts(resumed)[0][0].run_id
    assert [line["loss"] for line in events(run)] == [line["loss"] for line in events(resumed)]


def test_a_tracker_that_fails_does_not_end_the_run(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise OSError("No space left on device")

    monkeypatch.setattr("torch.utils.tensorboard.SummaryWriter.add_scalar", fail)
    said = train(tmp_path / "run", short_spec(trackers="tensorboard", steps=2)).err
    assert said.count("tensorboard has failed (No space left on device)") == 1
    assert [line["step"] for line in events(tmp_path / "run")] == [1, 2]


def test_a_tracker_that_cannot_start_is_an_error_before_the_next_step(resumed, tmp_path):
    run = shutil.copytree(resumed, tmp_path / "run", ignore=shutil.ignore_patterns("tensorboard", "wandb"))
    (run / "tensorboard").touch()
    assert "Cannot start tensorboard" in train(run, short_spec(trackers="tensorboard", steps=7), status=2).err
    assert events(run)[-1]["step"] == 6


@pytest.mark.parametrize("name", ["tensorboard", "wandb"])
def test_a_missing_extra_is_named_before_any_work(name, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    said = train(tmp_path / "run", short_spec(trackers=name), status=2).err
    assert f"pip install {name}" in said and "Models" not in said
    assert not (tmp_path / "run").exists()
