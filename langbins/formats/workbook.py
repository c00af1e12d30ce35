"""Reads every visible sheet of an Excel or OpenDocument workbook as a table."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile, ZipFile

from langbins.corpus import Corpus, Skipped, Unit
from langbins.errors import InputError
from langbins.formats.columns import SAMPLE_ROWS
from langbins.formats.header import find_header
from langbins.formats.names import check_one_split
from langbins.formats.table import Numbered, read_table, without_blank_rows

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

EXTENSIONS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def recognises(head: bytes, text: str) -> bool:
    return head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def read(corpus: Corpus) -> Iterator[Unit]:
    from python_calamine import CalamineError, CalamineWorkbook

    path = corpus.paths[0]
    try:
        # From a stream, the content decides between xlsx, xls and ods.
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            yield from _sheets(corpus, book)
    except CalamineError as error:
        if kind := _document_kind(path):
            raise InputError(
                f"{path} is {kind}, not a corpus. To pair its sentences with its translation's, give both "
                "as .docx to `couple align`. Copy a table of translations into a spreadsheet."
            ) from None
        raise InputError(
            f"{path} is empty, damaged or no workbook ({error}). Unpack it if it is an archive, "
            "or save it again as .xlsx without a password."
        ) from None


def _document_kind(path: Path) -> str | None:
    """Names the kind of a text document. Those begin with the same bytes as workbooks."""
    with suppress(BadZipFile, KeyError), ZipFile(path) as archive:
        if any(name.startswith("word/") for name in archive.namelist()):
            return "a Word document"
        if "opendocument.text" in archive.open("mimetype").read(100).decode(errors="replace"):
            return "an OpenDocument text"
    return "a Word document" if path.suffix.lower() in (".doc", ".docx") else None


def _sheets(corpus: Corpus, book: "CalamineWorkbook") -> Iterator[Unit]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    evidence = {}
    for sheet in book.sheets_metadata:
        if sheet.visible != SheetVisibleEnum.Visible:
            yield Skipped("hidden sheet", 1, sheet.name)
        elif sheet.typ == SheetTypeEnum.WorkSheet:
            rows = [cells for _, cells in islice(without_blank_rows(_grid(book, sheet.name)), SAMPLE_ROWS)]
            if rows:
                header = find_header(corpus, rows)
                evidence[sheet.name] = min(header.recognised, 2) if header else 0, len(rows[0]) > 1
    check_one_split(evidence, str(corpus.path))
    for name, recognised in evidence.items():
        # Beside a sheet with a header, one without holds notes.
        if recognised < max(evidence.values()):
            yield Skipped("sheet without a header of two languages", 1, name)
        else:
            yield from read_table(corpus, _grid(book, name), f"{corpus.path}, sheet {name!r}")


def _grid(book: "CalamineWorkbook", name: str) -> Iterator[Numbered]:
    rows = book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    return ((line, list(map(_text, cells))) for line, cells in enumerate(rows, 1))


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
