"""A column of an Excel workbook.

openpyxl reads it, but the new cells go straight into the sheet's XML: saving with openpyxl would lose charts,
shapes and the stored values of all formulas.
"""

import re
from contextlib import closing
from copy import deepcopy
from operator import itemgetter
from pathlib import Path
from typing import IO, Any, NamedTuple
from uuid import uuid4

import openpyxl
from lxml import etree
from openpyxl.utils import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

from couple.documents import archive, limits
from couple.documents.columns import NOT_TEXT, Grid
from couple.documents.job import Job
from couple.documents.tables import Plan, plan_tables
from couple.pausing import pause
from langbins.errors import InputError
from langbins.formats.markup import Element

_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_SPACE = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_LAST_ROW, _LAST_COLUMN = 2**20, 2**14


class _Book(NamedTuple):
    """A workbook's cells, and the members of its archive that hold them, by the name of the sheet."""

    path: Path
    grids: dict[str, Grid]
    members: dict[str, str]


def translate(job: Job) -> bytes:
    document, existing = _read(job), job.read_existing(_read)
    plans = plan_tables(job, document.grids, existing and existing.grids)
    path, _, members = existing or document
    job.segments.translate()
    with archive.opened(path, "workbook") as files:
        sheets = {members[name]: _filled(files.open(members[name]), plan) for name, plan in plans.items()}
    return archive.rewrite(path, sheets)


def _read(job: Job) -> _Book:
    with (
        archive.reading(job.path, "workbook"),
        job.path.open("rb") as file,
        closing(openpyxl.load_workbook(file, read_only=True, keep_links=False)) as book,
    ):
        members = {sheet.title: sheet._worksheet_path for sheet in book.worksheets}
        if len(set(members.values())) < len(members):
            raise ValueError("two sheets are the same part")
        return _Book(job.path, {sheet.title: _grid(job, sheet) for sheet in book.worksheets}, members)


def _grid(job: Job, sheet: Any) -> Grid:
    """Reads a sheet's filled cells, and marks formulas, numbers and dates as no text."""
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
                    other = NOT_TEXT + text * (cell["data_type"] == "n")
                    text = text.replace("_x000D_", "") if cell["data_type"] == "s" else other
                    grid.setdefault(number, {})[cell["column"] - 1] = text
    return grid


def _filled(file: IO[bytes], plan: Plan) -> bytes:
    """Writes a sheet's XML row by row, since its whole tree would take forty times its size."""
    parser = etree.iterparse(file, tag=_MAIN + "row", resolve_entities=False, no_network=True)
    rows, number = list[tuple[int, bytes]](), 0
    for _, row in parser:
        number = int(row.get("r", number + 1))
        rows.append((number, _filled_row(deepcopy(row), number, row.getparent(), plan)))
        row.clear(keep_tail=True)
    [data] = parser.root.findall(_MAIN + "sheetData")
    for number in plan.cells.keys() - dict(rows).keys():
        rows.append((number, _filled_row(data.makeelement(_MAIN + "row", r=str(number)), number, data, plan)))
    del data[:]
    data.text = place = uuid4().hex
    _resize(parser.root, plan)
    frame = etree.tostring(parser.root, encoding="UTF-8", xml_declaration=True, standalone=True)
    return frame.replace(place.encode(), b"".join(row for _, row in sorted(rows, key=itemgetter(0))))


def _filled_row(row: Element, number: int, data: Element, plan: Plan) -> bytes:
    pause()
    # Inside a parent like its own, the row does not declare the sheet's namespaces again.
    parent = data.makeelement(data.tag, nsmap=data.nsmap)
    parent.append(row)
    for column, write in plan.cells.get(number, {}).items():
        _write_cell(row, number, column, write(), plan)
    return etree.tostring(parent, encoding="UTF-8").partition(b">")[2].rpartition(b"</")[0]


def _resize(sheet: Element, plan: Plan) -> None:
    dimension = sheet.find(_MAIN + "dimension")
    if dimension is not None and plan.cells:
        _, _, right, bottom = range_boundaries(dimension.get("ref", "A1"))
        corner = get_column_letter(max(right or 1, plan.width)) + str(max(bottom or 1, *plan.cells))
        dimension.set("ref", dimension.get("ref", "A1").split(":")[0] + ":" + corner)
    _copy_width(sheet, plan)


def _write_cell(row: Element, number: int, at: int, text: str, plan: Plan) -> None:
    """Writes a number, or an inline string, which is never taken for a formula."""
    cells, column = {}, -1
    for cell in row.iterfind(_MAIN + "c"):
        column = coordinate_to_tuple(cell.get("r"))[1] - 1 if cell.get("r") else column + 1
        cells[column] = cell
    new = row.makeelement(_MAIN + "c", r=f"{get_column_letter(at + 1)}{number}")
    models = (at, plan.source) if at == plan.target or number == plan.header else (at,)
    if style := next(filter(None, (cells[column].get("s") for column in models if column in cells)), None):
        new.set("s", style)
    if text[1:] and text.startswith(NOT_TEXT):
        etree.SubElement(new, _MAIN + "v").text = text[1:]
    elif text.strip(NOT_TEXT):
        new.set("t", "inlineStr")
        string = etree.SubElement(etree.SubElement(new, _MAIN + "is"), _MAIN + "t", _SPACE)
        string.text = re.sub("_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", text)  # Excel's own escapes
    if at in cells:
        row.replace(cells[at], new)
    else:
        row.insert(sum(column < at for column in cells), new)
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
