from functools import partial

import pytest

from benchmarks.forks import Forks
from tests.commands import SAMPLES, write_spec
from tests.couple.train import faults
from tests.couple.train.small import spec, train_forked

pytestmark = pytest.mark.slow


def test_tokenising_and_vocabulary_learning_happen_once(tmp_path):
    cache, noting = tmp_path / "cache", partial(faults.noting_builds, tmp_path / "built")
    train_forked(tmp_path / "run", spec(steps=1), 2, "--cache", cache, prelude=noting)
    entries = sorted(path.name for path in cache.iterdir() if path.is_dir())
    assert len(list(cache.glob("*/vocabulary.json"))) == 2
    assert sorted((tmp_path / "built").read_text().split()) == entries


def test_nodes_with_different_data_are_refused_with_one_error(tmp_path):
    local = spec()
    local["data"]["train"][0]["files"]["cs"] = "train.cs"
    text = (SAMPLES / "train.cs").read_text(encoding="utf-8")
    for rank, own in enumerate((text, text.replace("a", "e", 1))):
        (tmp_path / str(rank)).mkdir()
        (tmp_path / str(rank) / "train.cs").write_text(own, encoding="utf-8")
        write_spec(tmp_path / str(rank) / "spec.json", local)
    command = ["train", "--coupling", "spec.json", "--output", tmp_path / "run"]
    with Forks(command, 2, tmp_path / "log", partial(faults.in_own_folder, tmp_path)) as forks:
        assert forks.statuses() == [2, 2]
    assert forks.log.read_text().count("Processes 0 and 1 have different data (data.train.0)") == 1
