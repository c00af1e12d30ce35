import datetime
import zipfile

import docx
import openpyxl
import pytest

from langbins.errors import InputError
from tests.reading import PAIRS, ROWS, as_rows, rows, skips, units, write


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, table in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
        for row in table:
            sheet.append(row)
    book.save(path)
    return path


def test_every_visible_table_is_read(tmp_path):
    path = workbook(
        tmp_path / "misnamed.csv",
        Notes=[["Read me"], ["English", "is the source"]],
        First=[[], [None, "Title"], [None, "English", "Estonian"], [None, *PAIRS[0]]],
        Hidden=[["en", "et"], ["x", "y"]],
        Second=[["No", "et", "en"], *([number, *pair[::-1]] for number, pair in enumerate(PAIRS[1:]))],
    )
    assert rows(path) == ROWS
    assert [line for _, line in skips(path)] == [1, 1, 2]


def test_cells_read_as_they_are_shown(tmp_path):
    table = [[7, "007"], [0.1 + 0.2, True], [datetime.date(2020, 1, 2), "two\nlines"]]
    path = workbook(tmp_path / "a.xlsx", Only=[[], *table])
    expected = [("7", "007"), ("0.3", "TRUE"), ("2020-01-02", "two\nlines")]
    assert rows(path, languages=["en", "et"]) == as_rows(expected)
    assert units(path, languages=["en", "et"])[0].line == 2


def test_training_and_test_sheets_are_not_mixed(tmp_path):
    table = [["en", "et"], *PAIRS]
    with pytest.raises(InputError, match="splits test, train"):
        rows(workbook(tmp_path / "a.xlsx", train=table, test=table))


def test_what_is_no_workbook(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a.en", "a")
    whole = workbook(tmp_path / "a.xlsx", Only=PAIRS).read_bytes()
    for path in [tmp_path / "a.zip", write(tmp_path / "b.xlsx", whole[:900]), write(tmp_path / "c.xlsx", "")]:
        with pytest.raises(InputError, match="no workbook"):
            rows(path)


@pytest.mark.parametrize("name", ["story.docx", "story.en.docx", "story"])
def test_a_word_document_is_called_one(tmp_path, name):
    document = docx.Document()
    document.add_paragraph("Good morning.")
    document.save(tmp_path / name)
    with pytest.raises(InputError, match=r"is a Word document, not a corpus.*couple align"):
        rows(tmp_path / name)
