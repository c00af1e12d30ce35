import csv
import subprocess
import sys

import docx
import pytest

import couple as api
from langbins import formats
from langbins.corpus import Corpus, Note, Row
from langbins.store.cleaning import normalise
from tests.commands import couple
from tests.couple.alignment.texts import rows


def write(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def both(folder, pairs, name="text"):
    return [
        write(folder / code / f"{name}.{code}.txt", side)
        for code, side in zip(("en", "et"), zip(*pairs, strict=True), strict=True)
    ]


def corpus(path):
    units = list(formats.read(Corpus(path)))
    assert not [unit for unit in units if isinstance(unit, Note) and unit.is_warning]
    return [
        tuple(normalise(unit.texts.get(code, "")) for code in ("en", "et"))
        for unit in units
        if isinstance(unit, Row)
    ]


def test_a_word_file_and_a_page_give_their_sentences_without_markup(tmp_path):
    pairs = [pair for pair in rows(60) if all(len(text.split()[-1]) > 4 for text in pair)]
    word = docx.Document()
    for at in range(0, len(pairs), 3):
        paragraph = word.add_paragraph()
        for index, (text, _) in enumerate(pairs[at : at + 3]):
            paragraph.add_run(f"{text} ").bold = index == 1
    word.save(tmp_path / "a.docx")
    page = write(tmp_path / "b.html", [f"<p><i>{text[:9]}</i>{text[9:]}</p>" for _, text in pairs])
    couple("align", tmp_path / "a.docx", page, "--languages", "en,et", "--output", tmp_path / "out.tsv")
    assert corpus(tmp_path / "out.tsv") == pairs


@pytest.mark.parametrize("extension", ["tsv", "csv", "xlsx", "jsonl"])
def test_the_table_reads_back_as_the_same_text(tmp_path, extension):
    pairs = rows(30)
    for row, start in enumerate(['"', "=", "- ", "@", '"a", ']):
        pairs[row] = tuple(start + text for text in pairs[row])
    output = tmp_path / f"out.{extension}"
    found = api.align(*both(tmp_path, pairs, "my text"), languages="en,et", output=output, sentences=True)
    assert (found["pairs"], corpus(output)) == (30, pairs)


def test_rows_name_their_lines_and_hold_no_formula(tmp_path):
    firsts, seconds = map(list, zip(*rows(40), strict=True))
    firsts[0] = f"={firsts[0]}"
    seconds[10:12] = [" ".join(seconds[10:12])]
    del seconds[20]
    files = write(tmp_path / "a.en", ["", *firsts]), write(tmp_path / "b.et", seconds)
    result = couple("align", *files, "--languages=en,et", "--sentences", "--output", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        table = list(csv.DictReader(file))
    places = [(row["first_place"], row["second_place"]) for row in table]
    assert (places[0], places[10], places[20]) == (
        ("a.en:2", "b.et:1"),
        ("a.en:12-13", "b.et:11"),
        ("a.en:23", ""),
    )
    assert table[0]["en"].startswith(" =") and float(table[0]["score"]) > 0.9 and not table[20]["score"]
    assert "38 pairs" in result.err and "1 in en, 0 in et" in result.err


def test_folders_pair_namesakes_and_leave_out_the_rest(tmp_path):
    both(tmp_path, rows(30, 1), "one")
    both(tmp_path, rows(30, 2), "two")
    wrong = both(
        tmp_path, [(one[0], other[1]) for one, other in zip(rows(30, 3), rows(30, 4), strict=True)], "wrong"
    )
    lone, _ = write(tmp_path / "en/lone.txt", ["Pata."]), write(tmp_path / "en/.hidden", ["Pata."])
    found = api.align(
        tmp_path / "en", tmp_path / "et", languages=["en", "et"], output=tmp_path / "out.tsv", sentences=True
    )
    assert found["left_out"] == list(map(str, [lone, *wrong]))
    assert corpus(tmp_path / "out.tsv") == rows(30, 1) + rows(30, 2)


def test_what_is_refused_writes_nothing(tmp_path):
    (first, second), (_, other) = both(tmp_path, rows(40)), both(tmp_path, rows(40, 1), "other")
    kept, new = write(tmp_path / "kept.tsv", ["mine"]), tmp_path / "new.tsv"
    table, empty = write(tmp_path / "b.tsv", ["et", "Bebe."]), write(tmp_path / "empty.txt", [])
    for arguments, message in [
        ([first, other, "--output", new], "no translations of each other"),
        ([first, empty, "--output", new], "holds no text"),
        ([first, tmp_path / "et", "--output", new], "two documents or two folders"),
        ([first, tmp_path / "gone.txt", "--output", new], "does not exist"),
        ([first, write(tmp_path / "b.pdf", ["%PDF"]), "--output", new], "Save it as"),
        ([first, second, "--output", tmp_path / "new.docx"], ".tsv"),
        ([first, second, "--output", kept], "--overwrite"),
        ([first, table, "--output", table, "--overwrite"], "is an input"),
    ]:
        assert message in couple("align", "--languages=en,et", *arguments, status=2).err
    assert "as in en,et" in couple("align", first, second, "--languages=en", "--output", new, status=2).err
    assert not new.exists() and kept.read_text(encoding="utf-8") == "mine\n"
    couple("align", first, second, "--languages=en,et", "--output", kept, "--overwrite", "--sentences")
    assert corpus(kept) == rows(40)


def test_it_needs_no_torch(tmp_path):
    program = (
        "import sys, couple; couple.align(*sys.argv[1:3], languages='en,et', output=sys.argv[3]);"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run(
        [sys.executable, "-c", program, *both(tmp_path, rows(20)), tmp_path / "out.tsv"], check=True
    )
