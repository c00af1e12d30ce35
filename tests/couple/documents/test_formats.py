import gzip
import os
import subprocess
import sys

import pytest

from couple.documents import EXTENSIONS, translate_document
from langbins.errors import InputError


def upper(texts):
    return [text.upper() for text in texts]


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_input_is_never_overwritten(tmp_path, link):
    path = output = tmp_path / "a.txt"
    path.write_text("Hello")
    if link:
        link(path, output := tmp_path / "b.txt")
    with pytest.raises(InputError, match="never overwritten"):
        translate_document(path, output, "en", "de", upper)
    assert path.read_text() == "Hello"


def test_a_failure_leaves_the_old_output_and_passes_through(tmp_path):
    def failing(texts):
        raise KeyError("out of memory")

    (tmp_path / "a.txt").write_text("Hello")
    (tmp_path / "b.txt").write_text("old")
    with pytest.raises(KeyError):
        translate_document(tmp_path / "a.txt", tmp_path / "b.txt", "en", "de", failing, overwrite=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.txt": "Hello", "b.txt": "old"}


@pytest.mark.parametrize(
    ("name", "output", "column", "message"),
    [
        ("a.pdf", "b.pdf", None, r"known document format.*\.docx"),
        ("a.srt", "b.docx", None, "keeps its format"),
        ("a.txt", ".", None, "a folder"),
        ("a.txt", "a.txt/b.txt", None, "Cannot write"),
        ("a.md", "b.md", "en", "has no columns"),
    ],
)
def test_mistakes_are_named(tmp_path, name, output, column, message):
    (tmp_path / name).write_text("Hello")
    with pytest.raises(InputError, match=message):
        translate_document(tmp_path / name, tmp_path / output, "en", "de", upper, column=column)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        translate_document(tmp_path / "a.po", tmp_path / "b.po", "en", "de", upper)


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 1)])
def test_a_file_past_the_limit_is_refused(run, pack):
    with pytest.raises(InputError, match="more than 20 MB"):
        run("a.txt", pack(b"Hello there\n" * 1_700_000))


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_noise_is_refused(run, extension):
    with pytest.raises(InputError, match=f"a{extension}"):
        run("a" + extension, bytes(range(128, 256)) * 4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_text_keeps_its_line_ends_and_byte_order_mark(run, encoding, newline):
    text = "  A café that runs\nover two lines.\n\n1984\n\nName\tAge\nEnd"
    result = run("A.TXT", text.replace("\n", newline).encode(encoding))
    assert result.data == text.upper().replace("\n", newline).encode(encoding)
    assert result.seen == ["A café that runs over two lines.", "Name", "Age", "End"]


def test_a_capital_ends_a_sentence_only_after_a_short_line(run):
    full = "The letter that had been lying on the table for a week was from"
    assert run("a.txt", f"A title\n{full}\nAnn.").seen == ["A title", f"{full} Ann."]


def test_another_encoding_is_read_when_it_is_named(run):
    with pytest.raises(InputError, match="--encoding"):
        run("a.txt", "café au lait".encode("cp1252"))
    assert run("a.txt", "café au lait".encode("cp1252"), encoding="cp1252").text == "CAFÉ AU LAIT"


def test_a_file_without_text_gets_a_warning(run):
    assert run("a.txt", "12\n").report.warnings == ["a.txt has no text to translate."]


def test_importing_loads_no_model_and_no_format_library():
    code = "import sys, couple.documents; print({'torch', 'docx', 'openpyxl', 'babel'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
