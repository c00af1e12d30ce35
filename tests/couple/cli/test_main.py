import io
import os
import subprocess
import sys
from importlib.metadata import version

import pytest
import typer

from couple.cli.main import app, main
from tests.commands import couple, write_spec


def test_no_command_has_its_summary_cut():
    assert "..." not in couple("--help").out.partition("Commands:")[2]


def test_no_option_of_any_command_drops_a_value():
    refused = set()
    for name, command in typer.main.get_command(app).commands.items():
        for option in command.params:
            if option.param_type_name == "option" and not option.multiple:
                words = [option.opts[0]] if option.is_flag else [option.opts[0], "1"]
                assert "is given 2 times" in couple(name, *words, *words, status=2).err
                refused.add(option.opts[0])
    assert {"--output", "--to", "--beams", "--split"} <= refused
    assert "--split or --no-split" in couple("translate", "--split", "--no-split", status=2).err
    assert "once, as --languages L,L" in couple("evaluate", "--languages=a", "--languages=b", status=2).err
    assert "two places" in couple("export", "run", "--output=x", "--model=a=b", "--model=a=c", status=2).err


def test_a_report_replaces_a_page_only_on_request_and_keeps_its_mode(sample_run, tmp_path):
    page = tmp_path / "index.html"
    page.write_text("mine")
    page.chmod(0o640)
    assert "--overwrite" in couple("report", sample_run, "--output", page, status=2).err
    assert page.read_text() == "mine"
    couple("report", sample_run, "--output", page, "--overwrite")
    assert "<svg" in page.read_text(encoding="utf-8") and page.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("command", ["check", "train"])
@pytest.mark.slow
def test_all_missing_files_are_named_without_importing_torch(tmp_path, command):
    data = {"train": [{"files": {"en": "a.en", "de": "a.de"}}], "valid": "dev.tsv"}
    spec = write_spec(tmp_path / "spec.json", {"models": {"anchor": {"new": {}}}, "data": data})
    (tmp_path / "a.en").touch()
    program = "import sys; sys.modules['torch'] = None; from couple.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, command, "--coupling", spec], capture_output=True, text=True
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[1:] == [
        f"  data.train.0: {tmp_path / 'a.de'} does not exist.",
        f"  data.valid.0: {tmp_path / 'dev.tsv'} does not exist.",
    ]


def test_a_closed_pipe_leaves_nothing_to_fail_at_the_exit(sample_run, tmp_path, monkeypatch):
    reading, sending = os.pipe()
    os.close(reading)
    with os.fdopen(sending, "w") as stdout:
        monkeypatch.setattr(sys, "stdout", stdout)
        with pytest.raises(SystemExit, match="0"):
            main(["report", str(sample_run), "--output", str(tmp_path / "page.html")])


def test_letters_that_standard_output_lacks_are_spelled_out(sample_run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    with pytest.raises(SystemExit, match="0"):
        main(["report", str(sample_run), "--output", str(tmp_path / "č.html")])
    assert rb"\u010d.html" in sys.stdout.buffer.getvalue()


def test_the_version():
    assert couple("--version").out == f"couple {version('couple')}\n"
