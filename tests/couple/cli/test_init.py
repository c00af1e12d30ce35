from couple.spec.loading import load_spec
from tests.commands import SAMPLES, couple


def test_it_writes_the_sample_corpus_and_a_spec_that_finds_it(tmp_path):
    couple("init", tmp_path / "new")
    files = load_spec(tmp_path / "new/specs.json").data.train[0].files
    assert files["cs"] == str(tmp_path / "new/train.cs")
    assert (tmp_path / "new/train.cs").read_bytes() == (SAMPLES / "train.cs").read_bytes()
    couple("init", tmp_path / "new")


def test_it_overwrites_nothing(tmp_path):
    (tmp_path / "train.de").write_text("mine")
    assert "train.de exists" in couple("init", tmp_path, status=2).err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("train.de", "mine")]
