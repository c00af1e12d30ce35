"""A column of an Excel workbook.

openpyxl reads it, but the new cells go straight into the sheet's XML: saving with openpyxl would lose charts,
shapes and the stored values of all formulas.
"""

import re
from contextlib import closing
from copy import deepcopy
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

from couple.documents import archive, limits
from couple.documents.columns import NOT_TEXT, Grid, Plan, plan_tables
from couple.documents.job import Job
from couple.pausing import pause
from langbins.errors import InputError
from langbins.formats.markup import Element

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_SPACE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_LAST_ROW, _LAST_COLUMN = 2**20, 2**14


def translate(job: Job) -> bytes:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    with archive.reading(job.path, "workbook") as members, job.path.open("rb") as file:
        with closing(openpyxl.load_workbook(file, read_only=True, keep_links=False)) as book:
            paths = {sheet.title: sheet._worksheet_path for sheet in book.worksheets}
            if len(set(paths.values())) < len(paths):
                raise ValueError("two sheets are the same part")
            grids = {sheet.title: _grid(job, sheet) for sheet in book.worksheets}
        plans = plan_tables(job, grids)
        sheets = {name: etree.fromstring(members.read(paths[name]), parser) for name in plans}
    job.segments.translate()
    for name, sheet in sheets.items():
        _fill(sheet, plans[name])
    options: dict[str, Any] = {"encoding": "UTF-8", "xml_declaration": True, "standalone": True}
    return archive.rewrite(
        job.path, {paths[name]: etree.tostring(sheets[name], **options) for name in sheets}
    )


def _grid(job: Job, sheet: Any) -> Grid:
    """Formulas, numbers and dates fill their cells, but are no text to translate."""
    grid: dict[int, dict[int, str]] = {}
    characters = 0
    with sheet._get_source() as source:
        # `iter_rows` would make every empty cell in front of a far one.
        for number, cells in WorkSheetParser(source, sheet._shared_strings).parse():
            pause()
            if number > _LAST_ROW or any(cell["column"] > _LAST_COLUMN for cell in cells):
                raise InputError(
                    f"{job.path}: row {number:,} of the sheet {sheet.title!r} reaches past the limit of "
                    f"{_LAST_ROW:,} rows and {_LAST_COLUMN:,} columns. Open it, and save it again."
                )
            for cell in cells:
                text = "" if cell["value"] is None else str(cell["value"])
                # Any number of cells may share one long string.
                limits.CHARACTERS.check(characters := characters + len(text), job.path)
                if text.strip():
                    text = text.replace("_x000D_", "") if cell["data_type"] == "s" else NOT_TEXT
                    grid.setdefault(number, {})[cell["column"] - 1] = text
    return grid


def _fill(sheet: Element, plan: Plan) -> None:
    number = 0
    for row in sheet.iterfind(f"{_MAIN}sheetData/{_MAIN}row"):
        number = int(row.get("r", number + 1))
        if number in plan.cells:
            _write_cell(row, number, plan)
    dimension = sheet.find(_MAIN + "dimension")
    if dimension is not None and plan.cells:
        _, _, right, bottom = range_boundaries(dimension.get("ref", "A1"))
        corner = get_column_letter(max(right or 1, plan.target + 1)) + str(max(bottom or 1, *plan.cells))
        dimension.set("ref", dimension.get("ref", "A1").split(":")[0] + ":" + corner)
    _copy_width(sheet, plan)


def _write_cell(row: Element, number: int, plan: Plan) -> None:
    """An inline string is text whatever it begins with. It looks like its source, unless it has a style."""
    cells, column = {}, -1
    for cell in row.iterfind(_MAIN + "c"):
        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
        cells[column] = cell
    new = row.makeelement(_MAIN + "c", r=f"{get_column_letter(plan.target + 1)}{number}", t="inlineStr")
    styles = (cells[column].get("s") for column in (plan.target, plan.source) if column in cells)
    if style := next(filter(None, styles), None):
        new.set("s", style)
    text = etree.SubElement(etree.SubElement(new, _MAIN + "is"), _MAIN + "t", _SPACE)
    text.text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", plan.cells[number]())  # Excel's own escapes
    if plan.target in cells:
        row.replace(cells[plan.target], new)
    else:
        row.insert(sum(column < plan.target for column in cells), new)
    row.attrib.pop("spans", None)


def _copy_width(sheet: Element, plan: Plan) -> None:
    ranges = sheet.findall(f"{_MAIN}cols/{_MAIN}col")
    source, target = (
        next((col for col in ranges if int(col.get("min")) <= column + 1 <= int(col.get("max"))), None)
        for column in (plan.source, plan.target)
    )
    if source is not None and target is None:
        new = deepcopy(source)
        new.attrib.update(dict.fromkeys(("min", "max"), str(plan.target + 1)))
        source.getparent().insert(sum(int(col.get("min")) <= plan.target for col in ranges), new)
