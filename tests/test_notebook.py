"""examples/add_language.ipynb in a real kernel, with a tiny model and a stand-in for Colab's own module."""

import os
import re
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import nbformat
import openpyxl
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError

import couple
from tests import tiny
from tests.commands import SAMPLES, events

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[1]
COLAB = """
from pathlib import Path
from types import SimpleNamespace

drive = SimpleNamespace(mount=lambda place: Path(place).symlink_to("../drive"))
files = SimpleNamespace(upload=lambda: {"any.xlsx": Path("../upload.xlsx").read_bytes()})
"""
SHORT = "from tests import short; short.capped().start()"
DISCONNECT = "from tests.couple.train import faults; faults.signal_at(3, 0, 9, 0)"


def write_workbook(path, split, rows):
    book = openpyxl.Workbook()
    book.active.append(["English", "Czech"])
    sides = [(SAMPLES / f"{split}.{code}").read_text(encoding="utf-8").splitlines() for code in ("en", "cs")]
    for pair in list(zip(*sides, strict=True))[:rows]:
        book.active.append(pair)
    book.save(path)


def run_all(machine, prelude=""):
    """On a fresh machine, of which only the drive lasts. Returns each cell's output."""
    given = {
        "SOURCE": str(machine.parent / "a clone"),
        "MODEL": str(tiny.folder("t5")),
        "LANGUAGE": "cs",
        "LIKE": "",
        "TEST_SPREADSHEET": "test.xlsx",
    }
    settings = {"training.steps": 4, "training.save_steps": 2, "training.log_steps": 1}
    notebook = nbformat.read(ROOT / "examples/add_language.ipynb", 4)
    form = next(cell for cell in notebook.cells if cell.id == "parameters")
    form.source += f"\nglobals().update({given})\nSETTINGS |= {settings}\n{SHORT}\n{prelude}"
    # pip works out what it would install, and changes nothing.
    pip = {"PIP_DRY_RUN": "1", "PIP_NO_DEPS": "1", "PIP_NO_INDEX": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    variables = os.environ | pip | {"PYTHONPATH": f"{ROOT}{os.pathsep}{machine}"}
    (machine / "google").mkdir(parents=True)
    (machine / "google/colab.py").write_text(COLAB)
    variables |= {"COUPLE_CACHE": str(machine / "cache"), "IPYTHONDIR": str(machine / "ipython")}
    NotebookClient(notebook).execute(cwd=machine, env=variables)
    return {
        cell.id: "".join(out.get("text", "") for out in cell.get("outputs", [])) for cell in notebook.cells
    }


def test_the_notebook_trains_through_a_disconnect_then_scores_and_exports(tmp_path, short_outputs):
    (tmp_path / "a clone/couple").mkdir(parents=True)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path / "a clone")
    (folder := tmp_path / "drive/MyDrive/couple").mkdir(parents=True)
    write_workbook(tmp_path / "upload.xlsx", "train", 60)
    write_workbook(folder / "test.xlsx", "test", 2)

    with pytest.raises(DeadKernelError):
        run_all(tmp_path / "first", DISCONNECT)
    (tmp_path / "upload.xlsx").unlink()
    shown = run_all(tmp_path / "second")

    assert "Would install couple" in shown["install"]
    assert shown["data"].count('"cs":') == 3
    assert re.findall(r"^step (\d)/4", shown["train"], re.MULTILINE) == ["3", "4"]
    assert [step["step"] for step in events(folder / "run-cs")] == [1, 2, 3, 4]
    # A notebook is no terminal: a bar that redraws itself would pile up there.
    assert "\x1b" not in shown["train"] + shown["score"] + shown["export"]
    assert re.search(r"^en:cs  chrF\+\+ \d", shown["score"], re.MULTILINE)
    (translation,) = couple.load(folder / "pack-cs").translate(["The sea is calm today."], "en", "cs")
    assert shown["translate"].endswith(f"{translation}\n")


def test_on_kaggle_the_run_is_kept_in_a_plain_folder(tmp_path, monkeypatch):
    def mount(_place):
        raise NotImplementedError("Mounting drive is unsupported in this environment.")

    colab = SimpleNamespace(drive=SimpleNamespace(mount=mount), files=object())
    monkeypatch.setitem(sys.modules, "google.colab", colab)
    cells = {cell.id: cell.source for cell in nbformat.read(ROOT / "examples/add_language.ipynb", 4).cells}
    exec(cells["drive"], names := {"FOLDER": tmp_path / "couple", "LANGUAGE": "liv"})
    assert names["run"] == tmp_path / "couple/run-liv"
    assert names["run"].parent.is_dir() and names["files"] is None
