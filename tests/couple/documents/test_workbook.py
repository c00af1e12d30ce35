import io
import zipfile

import openpyxl
from lxml import etree
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from python_calamine import CalamineWorkbook

from benchmarks.documents import workbook as benchmark_workbook
from langbins.corpus import Corpus, Row
from langbins.formats import read


def workbook():
    book = openpyxl.Workbook()
    sheet = book.active
    for row in (["A title"], [], ["English", "count"], ["yes", 1], ["=A4", "=B4+1"], [7, 2], ["no"]):
        sheet.append(row)
    sheet["A4"].font, sheet.column_dimensions["A"].width = Font(bold=True), 40
    sheet.add_chart(chart := BarChart(), "F1")
    chart.add_data(Reference(sheet, 2, 4, 2, 6))
    second = book.create_sheet("Second")
    for row in (["de", "en", "note"], ["ja", "yes", "a"], ['=""', "two", "b"], [None, "three", "c"]):
        second.append(row)
    book.create_sheet("Notes").append(["Read me"])
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_each_sheet_gets_its_translations(run):
    result = run("a.xlsx", workbook())
    first, second, _ = openpyxl.load_workbook(result.path)
    assert [cell.value for cell in first["C"]] == [None, None, "German", "YES", None, None, "NO"]
    assert (first["B5"].value, first["C4"].font.bold, first.column_dimensions["C"].width) == (
        "=B4+1",
        True,
        40,
    )
    assert [cell.value for cell in second["A"]] == ["de", "ja", '=""', "THREE"]
    assert result.report.kept == 2
    assert "'Notes'" in result.report.warnings[0]


def test_charts_and_all_other_members_stay_to_the_byte(run):
    source = workbook()
    old, new = (zipfile.ZipFile(io.BytesIO(data)) for data in (source, run("a.xlsx", source).data))
    assert "xl/charts/chart1.xml" in new.namelist()
    changed = [name for name in old.namelist() if old.read(name) != new.read(name)]
    assert changed == ["xl/worksheets/sheet1.xml", "xl/worksheets/sheet2.xml"]


def test_rows_keep_their_namespaces_without_declaring_them_again(run):
    rows = '\n<row xmlns:y="urn:y" y:a="1"><c t="inlineStr"><is><t>one</t></is></c></row>\n<row r="9"/>'
    with zipfile.ZipFile(io.BytesIO(run("a.xlsx", benchmark_workbook(rows)).data)) as archive:
        sheet = archive.read("xl/worksheets/sheet1.xml")
    found = [
        (row.get("{urn:y}a"), row.findtext("{*}c[2]/{*}is/{*}t")) for row in etree.XML(sheet).iter("{*}row")
    ]
    assert (found, sheet.count(b"xmlns")) == ([(None, "de"), ("1", "ONE"), (None, None)], 2)


def test_what_the_model_writes_is_no_formula(run):
    result = run("a.xlsx", workbook(), lambda _: "=1+1 _x0041_")
    assert openpyxl.load_workbook(result.path).active["C4"].data_type == "s"
    assert CalamineWorkbook.from_path(result.path).get_sheet_by_index(0).to_python()[3][2] == "=1+1 _x0041_"


def test_a_translator_that_returns_its_input_keeps_every_cell(run):
    source = workbook()
    old, new = (
        openpyxl.load_workbook(io.BytesIO(data)).active for data in (source, run("a.xlsx", source, str).data)
    )
    assert [row[:2] for row in new.values] == list(old.values)
    assert [(row[0], row[2]) for row in new.values if row[2]][1:] == [("yes", "yes"), ("no", "no")]


def test_a_machine_cell_has_a_status_and_a_confidence_and_is_no_training_text(run):
    result = run("a.xlsx", workbook(), confidences={"three": 0.5})
    book = openpyxl.load_workbook(result.path)
    assert [cell.value for cell in book["Second"]["E"]] == ["de confidence", None, None, 0.5]
    rows = [unit.texts for unit in read(Corpus(result.path)) if isinstance(unit, Row)]
    assert {"en": "yes", "de": "ja"} in rows
    assert not {"YES", "NO", "THREE"} & {row.get("de") for row in rows}
