import subprocess
import sys
from pathlib import Path

import pytest

import data_samples
from data_samples.generate import write

FOLDER = Path(data_samples.__file__).parent


def test_the_committed_files_are_what_the_generator_writes(tmp_path):
    paths = write(tmp_path / "new" / "folder")
    assert len(paths) == 12
    for path in paths:
        assert path.read_bytes() == (FOLDER / path.name).read_bytes(), "run: python -m data_samples.generate"


def test_the_command_writes_into_the_given_folder(tmp_path):
    subprocess.run([sys.executable, "-m", "data_samples.generate", tmp_path], check=True, cwd=FOLDER.parent)
    assert (tmp_path / "train.cs").read_bytes() == (FOLDER / "train.cs").read_bytes()


@pytest.mark.parametrize("language", ["en", "de", "fr", "cs"])
def test_sentences_are_short_and_distinct_and_train_has_all_their_words(language):
    train, valid, test = (
        (FOLDER / f"{part}.{language}").read_text("utf-8").splitlines() for part in ("train", "valid", "test")
    )
    assert (len(train), len(valid), len(test), len({*train, *valid, *test})) == (1500, 60, 100, 1660)
    assert all(4 <= len(line.split()) <= 10 for line in train + valid + test)
    known = {word for line in train for word in line.rstrip(".").lower().split()}
    assert {word for line in valid + test for word in line.rstrip(".").lower().split()} <= known
