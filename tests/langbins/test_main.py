import json
import subprocess
import sys

from langbins.__main__ import main
from tests.reading import write


def test_cat_prints_pairs_and_counts_drops(tmp_path, capsys):
    files = write(tmp_path / "a.en", "cafe\u0301  a\n\nc\nd\x9b\n"), write(tmp_path / "a.et", "A\nB\n \nD\n")
    assert main(["cat", *map(str, files)]) == 0
    output, errors = capsys.readouterr()
    assert output == '{"en": "café a", "et": "A"}\n{"en": "d\\u009b", "et": "D"}\n'
    assert "dropped 2: empty side (first on line 2)" in errors


def test_cat_takes_options_and_shows_varieties(tmp_path, capsys):
    path = write(tmp_path / "a.csv", '"one, two",b,b-dia,c\nõ,x,east,\n'.encode("cp1257"))
    columns = "one, two=Estonian,b=liv,c=en"
    assert main(["cat", "--encoding", "cp1257", str(path), "--columns", columns]) == 0
    assert json.loads(capsys.readouterr().out) == {"et": "õ", "liv": "x", "liv-dia": "east"}


def test_a_mistake_exits_2(tmp_path, capsys):
    assert main(["cat", str(tmp_path / "absent.tsv")]) == 2
    assert "absent.tsv does not exist" in capsys.readouterr().err
    assert main(["cat", "a.tsv", "--columns", "en,et"]) == 2
    assert "not of the form NAME=L" in capsys.readouterr().err


def test_a_closed_pipe_ends_cat_quietly(tmp_path):
    command = [sys.executable, "-m", "langbins", "cat", write(tmp_path / "a.en", "a line\n" * 100_000)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert json.loads(process.stdout.readline()) == {"en": "a line"}
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_text_files_need_no_heavy_package(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "langbins",
        "cat",
        write(tmp_path / "a.csv", "en\na"),
    ]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "langcodes" in imported
    assert not imported & {
        "torch",
        "transformers",
        "datasets",
        "pyarrow",
        "couple",
        "language_data.name_data",
    }
