"""A column of a CSV or TSV file."""

import re
from typing import NamedTuple

from couple.documents import limits
from couple.documents.columns import plan_tables
from couple.documents.job import Job
from couple.documents.text import TextFile
from langbins.corpus import Corpus
from langbins.formats.delimited import grid
from langbins.formats.table import usual_width

_FORMULA = re.compile(r'[\s"]*[=+@-]')


class _Dialect(NamedTuple):
    """How a row's cells are written."""

    separator: str
    has_quotes: bool
    quotes_all: bool

    def cell(self, text: str) -> str:
        is_special = self.separator in text or re.search('["\r\n]', text)
        if self.quotes_all or (self.has_quotes and is_special):
            return _quoted(text)
        return text.replace(self.separator, " ")


def translate(job: Job) -> bytes:
    file = TextFile(job, keeps_line_ends=True)  # Excel ends rows with CRLF, and lines in a cell with LF
    if file.encoding == "utf-8" and job.encoding:
        file.encoding = "utf-8-sig"  # or Excel would go on reading it in the old code page
    named = {job.column: job.source} if job.column else {}
    separator, is_quoted, numbered = grid(Corpus(job.path, columns=named, encoding=job.encoding))
    rows = dict(numbered)
    # Short rows are filled up to the new column.
    limits.CELLS.check(len(rows) * max(map(len, rows.values()), default=0), job.path)
    filled = {line: {at: cell for at, cell in enumerate(row) if cell.strip()} for line, row in rows.items()}
    plan = plan_tables(job, {"": {line: cells for line, cells in filled.items() if cells}})[""]
    width = len(rows[plan.header]) if plan.header in rows else usual_width(rows.values())
    if wide := next((line for line, cells in filled.items() if cells and max(cells) >= width), None):
        job.warn(f"{job.path.name}: line {wide} has more cells than the table. Quote each {separator!r}.")
    job.segments.translate()

    # One column shows no separator, and is read as if it were a tab.
    is_new = separator == "\t" and "\t" not in file.text and job.path.suffix.lower() == ".csv"
    separator, is_quoted = (",", True) if is_new else (separator, is_quoted)
    lines = file.text.removesuffix("\n").split("\n")
    starts = list(rows)
    records = lines[: starts[0] - 1]
    for start, following in zip(starts, [*starts[1:], len(lines) + 1], strict=True):
        record, row = "\n".join(lines[start - 1 : following - 1]), rows[start]
        record, end = record.removesuffix("\r"), "\r" * record.endswith("\r")
        text = plan.cells[start]() if start in plan.cells else ""
        if _FORMULA.match(text) and text != filled[start].get(plan.source):
            text = "'" + text
        dialect = _Dialect(separator, is_quoted, is_quoted and record == separator.join(map(_quoted, row)))
        if is_new or (text and plan.target < len(row)):
            cells = [text if text and at == plan.target else old for at, old in enumerate(row)]
            record = separator.join(map(dialect.cell, cells))
        if plan.target >= len(row) and record.strip() and start >= plan.header:
            record += separator * (plan.target - len(row) + 1) + dialect.cell(text)
        records.append(record + end)
    return file.encode("\n".join(records) + "\n" * file.text.endswith("\n"))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
