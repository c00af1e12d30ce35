"""Measures the memory that documents take: python -m benchmarks.documents [NAME...]

Each synthetic document is read and written in a fresh process, on Linux, with a function in the model's
place. The figure is the growth of the peak resident memory over that of a tiny document of the same kind.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.figures import Figure, show
from couple.documents import translate_document
from langbins.errors import InputError


def _words(number: int, count: int = 12) -> str:
    """No two texts are equal, since equal ones share their memory."""
    name = "".join(chr(97 + int(digit)) for digit in str(number))
    return " ".join([name, *["the", "river", "carries", "boats"] * count][:count])


def _each(count: int, text: Callable[[int], str]) -> str:
    return "".join(map(text, range(count)))


def _row(number: int, cell: str) -> str:
    return _each(10, lambda column: cell.format(_words(10 * number + column, 1)))


def _with_part(archive: bytes, name: str, old: str, new: str) -> bytes:
    """The archive with a stretch of one part replaced."""
    result = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(archive)) as source,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as copy,
    ):
        for member in source.namelist():
            content = source.read(member)
            copy.writestr(member, content.replace(old.encode(), new.encode()) if member == name else content)
    return result.getvalue()


def word(body: str) -> bytes:
    import docx

    docx.Document().save(file := io.BytesIO())
    return _with_part(file.getvalue(), "word/document.xml", "<w:body>", "<w:body>" + body)


def workbook(rows: str) -> bytes:
    """`rows` follow a header that says `en`."""
    import openpyxl

    book = openpyxl.Workbook()
    book.worksheets[0].append(["en"])
    book.save(file := io.BytesIO())
    return _with_part(file.getvalue(), "xl/worksheets/sheet1.xml", "</sheetData>", rows + "</sheetData>")


_RUNS = "<w:p><w:r><w:t>{}</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t> home</w:t></w:r></w:p>"
_CELLS = '<row><c t="inlineStr"><is><t>{}</t></is></c><c><v>1</v></c><c><v>2</v></c></row>'
_UNIT = '<trans-unit id="{}"><source>{}</source></trans-unit>\n'
_XLIFF = '<xliff version="1.2"><file source-language="en"><body>{}</body></file></xliff>'
# For each name, a count of units, and what makes a document of so many.
DOCUMENTS: dict[str, tuple[int, Callable[[int], str | bytes]]] = {
    "table.html": (11_000, lambda n: _each(n, lambda i: f"<tr>{_row(i, '<td>{}</td>')}</tr>\n")),
    "page.html": (10_000, lambda n: _each(n, lambda i: f"<p>{_words(i)} <b>home</b>.</p>\n")),
    "book.txt": (10_000, lambda n: _each(n, lambda i: f"{_words(i)}.\n\n")),
    "manual.md": (10_000, lambda n: _each(n, lambda i: f"{_words(i)} *home*.\n\n")),
    "table.md": (
        2000,
        lambda n: "|a" * 10 + "|\n" + "|-" * 10 + "|\n" + _each(n, lambda i: _row(i, "| {} ") + "|\n"),
    ),
    "film.srt": (
        10_000,
        lambda n: _each(n, lambda i: f"{i}\n00:00:01,000 --> 00:00:02,000\n{_words(i, 6)}.\n\n"),
    ),
    "app.po": (10_000, lambda n: _each(n, lambda i: f'#: app.py:{i}\nmsgid "{_words(i, 6)}"\nmsgstr ""\n\n')),
    "app.json": (10_000, lambda n: json.dumps({f"key{i}": _words(i, 6) for i in range(n)}, indent=2)),
    "app.xlf": (10_000, lambda n: _XLIFF.format(_each(n, lambda i: _UNIT.format(i, _words(i, 6))))),
    "rows.csv": (10_000, lambda n: "key,en\n" + _each(n, lambda i: f"{i},{_words(i, 6)}\n")),
    "rows.xlsx": (10_000, lambda n: workbook(_each(n, lambda i: _CELLS.format(_words(i, 6))))),
    "book.docx": (10_000, lambda n: word(_each(n, lambda i: _RUNS.format(_words(i))))),
    # Nothing but markup, just below the limits.
    "dense.html": (199_000, lambda n: "<p>a" * n),
    "dense.docx": (199_000, lambda n: word("<w:p/>" * n)),
    # Past the limits.
    "past.html": (250_000, lambda n: "<p>a" * n),
    "past.docx": (3_000_000, lambda n: word("<w:p/>" * n)),
    "past.xlsx": (2_000_000_000, lambda n: workbook(f'<row r="{n}"><c><v>1</v></c></row>')),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DOCUMENTS))
    parser.add_argument("--measure", nargs=2, type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.measure:
        print(json.dumps(_measure(*options.measure)))
    else:
        show("Memory for a document", _figures(options.names))


def _figures(names: list[str]) -> Iterator[Figure]:
    for name in names:
        count, make = DOCUMENTS[name]
        with tempfile.TemporaryDirectory() as folder:
            tiny, path = Path(folder, f"tiny-{name}"), Path(folder, name)
            for file, content in (tiny, make(2)), (path, make(count)):
                file.write_bytes(content.encode() if isinstance(content, str) else content)
            size = path.stat().st_size
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as archive:
                    size = sum(member.file_size for member in archive.infolist())
            command = [sys.executable, "-m", "benchmarks.documents", "--measure", str(tiny), str(path)]
            grown, seconds, is_refused = json.loads(subprocess.check_output(command))
        result = (
            f"{grown / 1e6:.0f} MB, {grown / size:.0f} times; {'refused in ' * is_refused}{seconds:.1f} s"
        )
        yield Figure(f"{name}, {size / 1e6:.1f} MB", result, "under 50 times", grown < 50 * size)


def _measure(tiny: Path, path: Path) -> tuple[int, float, bool]:
    def translate(file: Path) -> None:
        output = file.with_name(f"out-{file.name}")
        translate_document(file, output, "en", "de", lambda texts: [f"{text}!" for text in texts])

    translate(tiny)
    before, start, is_refused = _peak(), time.process_time(), False
    try:
        translate(path)
    except InputError:
        is_refused = True
    return _peak() - before, time.process_time() - start, is_refused


def _peak() -> int:
    """`ru_maxrss` would start at the parent's peak."""
    return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


if __name__ == "__main__":
    main()
