import io
import tracemalloc
import zipfile

import openpyxl
import pytest

from benchmarks.documents import DOCUMENTS, word, workbook
from couple.documents import limits
from langbins.errors import InputError

LONG = f'<c t="inlineStr"><is><t>{"a" * 2_100_000}</t></is></c>'
PAST = {
    "a.html": (lambda: "<p>a" * 250_000, "200,000 pieces of text"),
    "b.html": (lambda: "<br>" * 500_001, "500,000 tags"),
    "a.md": (lambda: "|a" * 300_001, "300,000 lines, cells and marks"),
    "a.txt": (lambda: "a\n" * 1_000_001, "1,000,000 lines"),
    "a.json": (lambda: "[" + '"a",' * 200_000 + '"a"]', "200,000 pieces of text"),
    "a.csv": (lambda: "a,b,c\n" * 400_000, "1,000,000 cells"),
    "wide.tsv": (lambda: "en" + "\tb" * 2000 + "\n" + "a\n" * 600, "1,000,000 cells"),
    "a.po": (lambda: 'msgid "a"\nmsgstr ""\n' * 200_001, "200,000 pieces of text"),
    "a.docx": (lambda: word("<w:p/>" * 300_000), "200,000 paragraphs"),
    "a.xlsx": (lambda: workbook('<row r="2000000000"><c><v>1</v></c></row>'), "limit of 1,048,576 rows"),
    "b.xlsx": (lambda: workbook(f"<row>{LONG * 10}</row>"), "20,000,000 characters"),
}


@pytest.mark.parametrize("name", PAST)
@pytest.mark.slow
def test_a_document_past_a_limit_is_refused_by_its_name(run, name):
    make, limit = PAST[name]
    with pytest.raises(InputError, match=f"{name}.*{limit}"):
        run(name, make(), model={})


def test_a_part_counts_whatever_its_name(run):
    with zipfile.ZipFile(file := io.BytesIO(word("")), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/header.bin", ("<a>" + "<w:p/>" * 300_000).encode("utf-16"))
    with pytest.raises(InputError, match="200,000 paragraphs"):
        run("b.docx", file.getvalue())


def test_texts_that_no_pattern_foresees_are_counted_as_they_are_read(run, monkeypatch):
    monkeypatch.setattr(limits, "TEXTS", limits.TEXTS._replace(most=2))
    assert run("a.txt", "One\tTwo").seen == ["One", "Two"]
    with pytest.raises(InputError, match="more than 2 pieces of text"):
        run("b.txt", "One\tTwo\tThree")


def test_a_cell_in_the_last_row_is_translated(run):
    result = run("a.xlsx", workbook('<row r="1048576"><c t="inlineStr"><is><t>Far away</t></is></c></row>'))
    assert openpyxl.load_workbook(result.path).active["B1048576"].value == "FAR AWAY"


@pytest.mark.slow
def test_a_table_of_html_takes_under_fifty_times_its_size(run):
    _, make = DOCUMENTS["table.html"]
    run("tiny.html", make(1))
    tracemalloc.start()
    try:
        run("a.html", text := make(200))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50 * len(text)
