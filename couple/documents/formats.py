"""The table of formats, and the functions that choose one and write its result."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from couple.documents.job import DocumentReport, Job
from couple.documents.segments import Segments, Translate
from couple.documents.text import MAX_TEXT_BYTES, too_large
from langbins.atomic import PARTIAL, require_new, whole_file
from langbins.errors import InputError

# Imported by name, so that a document loads no other format's library.
_MODULES = {
    "po": (".po", ".pot"),
    "xliff": (".xlf", ".xliff"),
    "subtitles": (".srt", ".vtt"),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm", ".xhtml"),
    "word": (".docx",),
    "json_locale": (".json", ".arb"),
    "delimited": (".csv", ".tsv"),
    "workbook": (".xlsx",),
    "usfm": (".usfm", ".sfm"),
    "plain": (".txt",),
}
_FORMATS = {extension: name for name, extensions in _MODULES.items() for extension in extensions}
# An existing output in one of these formats keeps its translations, and gets those that it lacks.
_FILLED = {"po", "xliff", "json_locale", "delimited", "workbook"}
_MAX_ARCHIVE_BYTES = 200_000_000

EXTENSIONS = tuple(_FORMATS)


def translate_document(
    path: Path,
    output: Path,
    source: str,
    target: str,
    translate: Translate,
    *,
    column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
    confidences: Mapping[str, float] | None = None,
) -> DocumentReport:
    """Writes the translation of `path` to `output`. `source` and `target` are canonical codes.

    `confidences` holds those of the texts that `translate` has been given, once it has returned.
    """
    name, existing = _checked(path, output, column, overwrite)
    job = Job(path, source, target, Segments(translate), column, encoding, existing)
    job.confidences = {} if confidences is None else confidences
    content = _translated(name, job)
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(output.resolve()) as partial:
            partial.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}. Choose another --output.") from None
    return job.report()


def check_document(
    path: Path,
    output: Path,
    source: str,
    target: str,
    *,
    column: str | None = None,
    encoding: str | None = None,
    overwrite: bool = False,
) -> None:
    """Raises the errors that need no model. It reads a catalog or a table, and any earlier output of it."""
    name, existing = _checked(path, output, column, overwrite)
    if name in _FILLED:
        with suppress(_ModelNeeded):
            _translated(name, Job(path, source, target, Segments(_stop), column, encoding, existing))


def read_passages(
    path: Path, language: str, *, column: str | None = None, encoding: str | None = None
) -> list[str]:
    """Returns the texts that `translate_document` would translate, in order and without markup."""
    (name, _), segments = _format_of(path), Segments(_stop)
    with suppress(_ModelNeeded):
        # No column or translation in a file is labelled "zxx", the code for no language.
        _translated(name, Job(path, language, "zxx", segments, column, encoding))
    return [re.sub(r"</?g\d+>|<x\d+/>", "", text) for text in segments.texts]


def _translated(name: str, job: Job) -> bytes:
    if job.existing:
        # The document is checked alone first, or its translations into another language would be taken over.
        with suppress(_ModelNeeded):
            _translated(name, replace(job, existing=None, segments=Segments(_stop), warnings=[]))
    return import_module(f"couple.documents.{name}").translate(job)


class _ModelNeeded(Exception):
    """Ends a check when the file has been read."""


def _stop(texts: list[str]) -> list[str]:
    raise _ModelNeeded


def _format_of(path: Path) -> tuple[str, int]:
    """Returns the name of a document's format, and the most bytes that it may have."""
    name = _FORMATS.get(path.suffix.lower())
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file. Check the path.")
    if name is None:
        raise InputError(f"{path} is not of a known document format. Save it as {', '.join(EXTENSIONS)}.")
    limit = _MAX_ARCHIVE_BYTES if name in ("word", "workbook") else MAX_TEXT_BYTES
    if path.stat().st_size > limit:
        raise too_large(path, limit)
    return name, limit


def _checked(path: Path, output: Path, column: str | None, overwrite: bool) -> tuple[str, Path | None]:
    """The format's name, and the output if it is there to be filled."""
    name, limit = _format_of(path)
    real = output.resolve()
    if any(name.exists() and name.samefile(path) for name in (real, real.parent / (PARTIAL + real.name))):
        raise InputError(
            f"{output} is the document itself, which is never overwritten. Choose another --output."
        )
    if output.exists() and not output.is_file():
        raise InputError(f"{output} is a folder or a device. Give --output a file's name.")
    if _FORMATS.get(output.suffix.lower(), name) != name:
        raise InputError(f"A document keeps its format. Let the name of {output} end in {path.suffix}.")
    if column is not None and name not in ("delimited", "workbook"):
        raise InputError(f"{path} is not a CSV, TSV or XLSX table, so it has no columns. Leave out --column.")
    if name in _FILLED and not overwrite and output.is_file() and 0 < output.stat().st_size <= limit:
        return name, output
    require_new(output, overwrite=overwrite)
    return name, None


def translate_html(texts: Sequence[str], translate: Translate) -> list[str]:
    """Translates fragments of HTML, all in one batch."""
    from couple.documents.html import HtmlReader

    segments = Segments(translate)
    writers = [HtmlReader(segments).read(text) for text in texts]
    segments.translate()
    return [write() for write in writers]
