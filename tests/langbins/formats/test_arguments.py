from pathlib import Path

import pytest

from langbins.errors import InputError
from langbins.formats import from_arguments
from langbins.formats.names import parse_file_name
from tests.reading import rows, write


@pytest.mark.parametrize(
    ("name", "language"),
    [
        ("train.de", "de"),
        ("TRAIN.DE.GZ", "de"),
        ("Books.cs-en.cs", "cs"),
        ("train.en.tok", "en"),
        ("news-ref.zho-CN.txt", "zh-CN"),
        ("eng_Latn.devtest", "en"),
        ("train_liv.txt", "liv"),
        ("Estonian.txt", "et"),
        ("train.pt-br", "pt-BR"),
        ("train.qaa", "qaa"),
        *[
            (name, None)
            for name in ["train.src", "data.txt", "my_data.txt", "old.txt", "a.en-de.txt", "a_en-de"]
        ],
    ],
)
def test_the_language_in_a_file_name(name, language):
    assert parse_file_name(Path(name)).language == language


@pytest.mark.parametrize(
    ("arguments", "languages", "expected"),
    [
        ("test.en test.de.gz", "", ["en=test.en de=test.de.gz"]),
        ("English=a.txt deu=b.txt", "", ["en=a.txt de=b.txt"]),
        ("en=a de=b en=c de=d", "", ["en=a de=b", "en=c de=d"]),
        ("en=a test.de", "", ["en=a de=test.de"]),
        ("n-src.eng.txt n-ref.est.txt", "", ["en=n-src.eng.txt et=n-ref.est.txt"]),
        ("a.en b.en a.de b.de", "", ["en=a.en de=a.de", "en=b.en de=b.de"]),
        ("en/a.en de/a.de", "", ["en=en/a.en de=de/a.de"]),
        ("train/a.en test/a.de", "", ["train/a.en", "test/a.de"]),
        ("train.en val.de", "", ["train.en", "val.de"]),
        ("a.src a.tgt b.src b.tgt", "en de", ["en=a.src de=a.tgt", "en=b.src de=b.tgt"]),
        ("a.de a.en", "en de", ["de=a.de en=a.en"]),
    ],
)
def test_files_that_belong_together(arguments, languages, expected):
    corpora = from_arguments(arguments.split(), languages=languages.split())
    shown = [
        " ".join(f"{code}={path}" for code, path in each.files.items()) or str(each.path) for each in corpora
    ]
    assert shown == expected


def test_tables_stay_apart_whatever_their_names(tmp_path):
    paths = [write(tmp_path / name, "a\tb\n") for name in ["x.en.txt", "x.et.txt"]]
    assert [corpus.path for corpus in from_arguments(list(map(str, paths)), languages=["en", "et"])] == paths


def test_options_that_cannot_apply_are_refused(tmp_path):
    with pytest.raises(InputError, match="twice"):
        from_arguments(["a.tsv"], languages=["en", "eng"])
    with pytest.raises(InputError, match="no columns"):
        rows(write(tmp_path / "a.en", "a"), write(tmp_path / "a.et", "b"), columns={"a": "en"})
