"""Folded punctuation from the command line to the stored run and its export."""

import pytest

from tests import tiny
from tests.commands import couple
from tests.shipping import exported, run_snippet
from tests.systems import TEXTS

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("short_outputs")]

TYPESET, PLAIN = "«L’homme» voit 30–35 oiseaux.", '"L\'homme" voit 30-35 oiseaux.'


@pytest.fixture(scope="module")
def added(tmp_path_factory):
    folder = tmp_path_factory.mktemp("french")
    texts = {"fr": [f"« {line} » l’a–{row}" for row, line in enumerate(TEXTS["fr"])], "liv": TEXTS["liv"]}
    for language, lines in texts.items():
        (folder / f"train.{language}").write_text("\n".join(lines), encoding="utf-8")
        (folder / f"valid.{language}").write_text(TEXTS[language][0][:-1], encoding="utf-8")
    data = [folder / f"{split}.{code}" for split in ("train", "valid") for code in texts]
    arguments = [
        "--data",
        *data[:2],
        "--valid",
        *data[2:],
        "--output",
        folder / "run",
        "--set",
        "training.steps=2",
    ]
    return folder / "run", couple("add-language", tiny.folder("nllb"), "--language", "liv", *arguments).err


def test_french_trains_on_nllb_and_the_folding_is_said_once(added):
    _, said = added
    assert said.count("""lacks some punctuation, so it reads and writes ’ as ', « » as ", – as -""") == 1
    assert "cannot write" not in said


def test_typeset_text_translates_as_plain_text_does(added, tmp_path):
    arguments = ["--from", "fr", "--to", "de", "--beams", "1", "--no-protect"]
    typeset, plain = couple("translate", added[0], *arguments, stdin=f"{TYPESET}\n{PLAIN}\n").out.splitlines()
    assert typeset == plain

    folder = exported(added[0], tmp_path / "export", "ctranslate2", "--route", "anchor:livonian")
    assert run_snippet(folder, TYPESET) == run_snippet(folder, PLAIN)
