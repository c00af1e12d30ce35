import csv
import io
import re

import pytest

from langbins.corpus import Corpus, Note, Row, Skipped
from langbins.errors import InputError
from langbins.formats import read


def without_status(text):
    """The table without its last two columns."""
    return re.sub(r'(?m)([,;\t])(?:\w+ status|"?machine:\w+"?)?\1(?:\w+ confidence|"")?(?=\r?$)', "", text)


@pytest.mark.parametrize(
    ("source", "column", "expected"),
    [
        ('id,en\n"007","yes, sir"\n2,\n', None, 'id,en,de\n"007","yes, sir","YES, SIR"\n2,,\n'),
        ("English;German;n\nyes;ja;a\nno;;b\nok\n", None, "English;German;n\nyes;ja;a\nno;NO;b\nok;OK;\n"),
        ('id,en\r\n1,"a\nB"\r\n', None, 'id,en,de\r\n1,"a\nB","A\nB"\r\n'),
        ("My list\n\nkey,English\na.b,yes", None, "My list\n\nkey,English,German\na.b,yes,YES"),
        ("A list,\nkey,EN\na.b,yes\nc.d,no\n", None, "A list,\nkey,EN,de\na.b,yes,YES\nc.d,no,NO\n"),
        ("sep=;\nsource;translation\nyes;\n", None, "sep=;\nsource;translation\nyes;YES\n"),
        ("source,text\nweb,yes\n", None, "source,text,de\nweb,yes,YES\n"),
        ('sku,Label\n1,"a\nB ""c"""\n', "label", 'sku,Label,de\n1,"a\nB ""c""","A\nB ""C"""\n'),
        ('en\tnote\n"wait\tx\n', None, 'en\tnote\tde\n"wait\tx\t"WAIT\n'),
        ("red car,big hut\nold dog,hot tea\n", "B", "red car,big hut,BIG HUT\nold dog,hot tea,HOT TEA\n"),
        ("id,fr,en\n1,oui,yes\n", "3", "id,fr,en,de\n1,oui,yes,YES\n"),
        ("1,red car\n2,old dog\n", None, "1,red car,RED CAR\n2,old dog,OLD DOG\n"),
        ("en\nyes\nwell, well\nok\n", None, 'en,de\nyes,YES\n"well, well","WELL, WELL"\nok,OK\n'),
        ("id,en\n1,=SUM(A1)\n2,NA\n3,42\n", None, "id,en,de\n1,=SUM(A1),\n2,NA,NA\n3,42,42\n"),
    ],
)  # fmt: skip
def test_the_translations_get_a_column(run, source, column, expected):
    assert without_status(run("a.csv", source, column=column).text) == expected


def test_a_comma_that_was_not_quoted_is_reported(run):
    assert "line 3 has more cells" in run("a.csv", "id,en\n1,yes\n2,well, well\n").report.warnings[0]


def test_row_numbers_are_not_indonesian(run):
    assert (
        without_status(run("a.csv", "id,en\n1,yes\n2,no\n", target="id").text)
        == "id,en,id\n1,yes,YES\n2,no,NO\n"
    )


def test_excel_can_open_the_result(run):
    result = run("a.tsv", "id\ten\r\n1\té\r\n".encode("utf-16"))
    assert without_status(result.data.decode("utf-16")) == "id\ten\tde\r\n1\té\tÉ\r\n"
    result = run("a.csv", "id;en\n1;é\n".encode("cp1252"), encoding="cp1252")
    assert without_status(result.text) == "\ufeffid;en;de\n1;é;É\n"


@pytest.mark.parametrize("answer", ["=1+1", "+1", "-1", "@SUM(A1)", '"=1'])
def test_what_the_model_writes_is_no_formula(run, answer):
    rows = list(csv.reader(io.StringIO(run("a.csv", "id,en\n1,yes\n", lambda _: answer).text)))
    assert rows[1][:3] == ["1", "yes", "'" + answer]


@pytest.mark.parametrize(
    ("source", "column", "problem"),
    [
        ("title,body\nred car,big house\n", None, "Found: 'title', 'body'.*--column"),
        ("title,body\nred car,big house\n", "bdy", "no column 'bdy'"),
        ("en,English\na,b\n", None, "all fit"),
        ("", None, "nothing"),
    ],
)
def test_a_doubtful_column_is_asked_for(run, source, column, problem):
    with pytest.raises(InputError, match=problem):
        run("a.csv", source, column=column)


def test_a_translator_that_returns_its_input_copies_the_column(run):
    cells = [["en"], ['Say "yes", then wait.'], ["Two\nLines"], ["<b>007</b> & co"]]
    csv.writer(source := io.StringIO()).writerows(cells)
    rows = list(csv.reader(io.StringIO(run("a.csv", source.getvalue(), str).text, newline="")))
    assert [row[:2] for row in rows] == [["en", "de"], *(row * 2 for row in cells[1:])]


@pytest.mark.parametrize("header", ["English\n", "en\n", ""])
def test_machine_cells_train_only_once_a_person_has_changed_or_approved_them(run, header):
    model = {"red car": "rotes Auto", "old dog": "alte Hund", "hot tea": "heißer Tee", "less salt": "- Salz"}
    result = run("a.csv", header + "\n".join(model), model, confidences={"red car": 0.8249})
    rows = list(csv.reader(result.text.splitlines()))
    assert rows[-4][3] == "0.82"
    rows[-3][1], rows[-2][2] = "alter Hund", "ok"
    with result.path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    units = list(read(Corpus(result.path, languages=() if header else ("en", "de"))))
    assert [unit.texts["de"] for unit in units if isinstance(unit, Row)] == ["alter Hund", "heißer Tee"]
    assert ["machine" in unit.reason for unit in units if isinstance(unit, Skipped)] == [True, True]
    assert not [unit for unit in units if isinstance(unit, Note) and unit.is_warning]


def test_a_machine_column_leaves_the_other_languages_of_its_row(run):
    result = run("a.csv", "en,fr\nred car,voiture rouge\n")
    [row] = (unit for unit in read(Corpus(result.path)) if isinstance(unit, Row))
    assert {language for language, text in row.texts.items() if text} == {"en", "fr"}
