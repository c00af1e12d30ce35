"""A column of a CSV or TSV file."""

import re
from typing import NamedTuple

from couple.documents import limits
from couple.documents.columns import NOT_TEXT, Grid
from couple.documents.job import Job
from couple.documents.tables import plan_tables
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
        return re.sub("[\r\n]+", " ", text).replace(self.separator, " ")


class _Table:
    """A file's text, and its rows by their first lines."""

    def __init__(self, job: Job) -> None:
        self.path = job.path
        self.file = TextFile(
            job, keeps_line_ends=True
        )  # Excel ends rows with CRLF, and lines in a cell with LF
        if self.file.encoding == "utf-8" and job.encoding:
            self.file.encoding = "utf-8-sig"  # or Excel would go on reading it in the old code page
        named = {job.column: job.source} if job.column else {}
        self.separator, self.is_quoted, numbered = grid(
            Corpus(job.path, columns=named, encoding=job.encoding)
        )
        self.rows = dict(numbered)
        # Short rows are filled up to the new column.
        limits.CELLS.check(len(self.rows) * max(map(len, self.rows.values()), default=0), job.path)
        filled = {line: {at: c for at, c in enumerate(row) if c.strip()} for line, row in self.rows.items()}
        self.grid: Grid = {line: cells for line, cells in filled.items() if cells}


def translate(job: Job) -> bytes:
    document, existing = _Table(job), job.read_existing(_Table)
    plan = plan_tables(job, {"": document.grid}, {"": existing.grid} if existing else None)[""]
    table = existing or document
    file, rows, separator, is_quoted = table.file, table.rows, table.separator, table.is_quoted
    usual = len(rows[plan.header]) if plan.header in rows else usual_width(rows.values())
    if wide := next((line for line, cells in table.grid.items() if max(cells) >= usual), None):
        job.warn(f"{table.path.name}: line {wide} has more cells than the table. Quote each {separator!r}.")
    job.segments.translate()

    # One column shows no separator, and is read as if it were a tab.
    is_new = separator == "\t" and "\t" not in file.text and table.path.suffix.lower() == ".csv"
    separator, is_quoted = (",", True) if is_new else (separator, is_quoted)
    added = [number for number in plan.cells if number not in rows]
    line_end = "\r\n" if "\r\n" in file.text else "\n"
    text = file.text.removesuffix(line_end) + line_end if added else file.text
    lines, starts, width = text.removesuffix("\n").split("\n"), list(rows), plan.width
    old = {
        a: "\n".join(lines[a - 1 : b - 1]) for a, b in zip(starts, [*starts[1:], len(lines) + 1], strict=True)
    }
    records = lines[: starts[0] - 1]
    for start, record in (old | dict.fromkeys(sorted(added), line_end[:-1])).items():
        record, end, row = record.removesuffix("\r"), "\r" * record.endswith("\r"), rows.get(start, [""])
        new = {at: write().removeprefix(NOT_TEXT) for at, write in plan.cells.get(start, {}).items()}
        source = new.get(plan.source) or table.grid.get(start, {}).get(plan.source)
        if _FORMULA.match(new.get(plan.target, "")) and new[plan.target] != source:
            new[plan.target] = "'" + new[plan.target]
        dialect = _Dialect(separator, is_quoted, is_quoted and record == separator.join(map(_quoted, row)))
        if is_new or any(at < len(row) for at in new):
            record = separator.join(dialect.cell(new.get(at, cell)) for at, cell in enumerate(row))
        if (record.strip() or new) and start >= plan.header:
            record += "".join(separator + dialect.cell(new.get(at, "")) for at in range(len(row), width))
        records.append(record + end)
    return file.encode("\n".join(records) + "\n" * text.endswith("\n"))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
