"""Writes a table for people to review, in the format that its name asks for."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

from langbins.atomic import require_new, whole_file
from langbins.errors import InputError

_EXTENSIONS = (".tsv", ".csv", ".xlsx", ".jsonl")

Rows = Sequence[Sequence[object]]


def check_output(path: Path, inputs: Sequence[Path], *, overwrite: bool) -> None:
    if path.suffix.lower() not in _EXTENSIONS:
        raise InputError(f"{path} is to be a table. Let its name end in {', '.join(_EXTENSIONS)}.")
    if path.exists() and (not path.is_file() or any(map(path.samefile, inputs))):
        raise InputError(f"{path} is an input or a folder, and is never replaced. Choose another name.")
    require_new(path, overwrite=overwrite)


def write_review(path: Path, header: Sequence[str], rows: Rows) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path.resolve()) as partial:
            _write(partial, path.suffix.lower(), header, rows)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another name.") from None


def _write(path: Path, extension: str, header: Sequence[str], rows: Rows) -> None:
    if extension == ".jsonl":
        lines = (json.dumps(dict(zip(header, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)
        path.write_text("".join(lines), "utf-8", "replace")
    elif extension == ".xlsx":
        from openpyxl import Workbook
        from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

        book = Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in (header, *rows):
            sheet.append(
                [
                    _inert(ILLEGAL_CHARACTERS_RE.sub(" ", cell)) if isinstance(cell, str) else cell
                    for cell in row
                ]
            )
        book.save(path)
    else:
        # Excel takes a CSV file for UTF-8 only if it has a byte order mark.
        encoding, separator = ("utf-8-sig", ",") if extension == ".csv" else ("utf-8", "\t")
        with path.open("w", encoding=encoding, errors="replace", newline="") as file:
            writer = csv.writer(file, delimiter=separator, lineterminator="\n")
            writer.writerows([_inert(str(cell)) for cell in row] for row in (header, *rows))


def _inert(text: str) -> str:
    """After a space a spreadsheet sees no formula, and reading the table as a corpus removes the space."""
    return f" {text}" if text.startswith((*"=+-@",)) else text
