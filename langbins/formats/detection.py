"""Chooses the reader for a corpus, by its content first and then by its extension."""

import re
from pathlib import Path
from types import ModuleType

from langbins.corpus import Corpus
from langbins.errors import InputError
from langbins.formats import (
    aligned,
    arrow,
    delimited,
    elan,
    flextext,
    joined,
    json_rows,
    lift,
    names,
    paratext,
    po,
    scripture,
    sgml,
    tmx,
    toolbox,
    workbook,
    xliff,
)
from langbins.formats.text import first_bytes, preview

# Each has `recognises(head, text)`, `EXTENSIONS` and `read(corpus)`.
_SELF_DESCRIBING = (workbook, arrow, tmx, xliff, elan, flextext, lift, json_rows, po, toolbox)
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)\b", re.IGNORECASE)
_TIME = r"\d+:\d\d(?::\d\d)?[,.]\d+"
# How files begin whose lines are not segments, and what to do about them.
_NOT_SEGMENTS = {
    rf"WEBVTT\b|\[Script Info\]|(?:\d+\s+)?{_TIME}(?: *--> *|,){_TIME}": (
        "holds subtitles, whose cues are not sentences and seldom match between languages. "
        "Align the text first, and give one segment a line."
    ),
    r"\\id [A-Z\d]{3}\b": "is USFM, which is joined by verse. Give its translation as USFM too.",
    r"(?i)<(?:\?xml|!doctype|tmx|xliff)\b|<html[^>]*>\s*(?:\n|<head|<body)": (
        "is markup, not one segment a line. Give it without a language, or export it as text."
    ),
}


def reader_for(corpus: Corpus) -> ModuleType:
    is_scripture = corpus.paths and all(paratext.is_scripture(path, corpus.encoding) for path in corpus.paths)
    if is_scripture and not corpus.literal:
        return scripture
    if corpus.path is None:
        return arrow if corpus.dataset else _for_files(corpus)
    head = first_bytes(corpus.path)
    text = preview(head, corpus.encoding)
    extension = names.extension(corpus.path)
    for reader in _SELF_DESCRIBING:
        if reader.recognises(head, text) and not (reader is toolbox and corpus.literal):
            return reader
    if sgml.recognises(text):
        return aligned
    if extension == ".xml" or _MARKUP.match(text):
        raise InputError(
            f"{corpus.path} is markup, but neither TMX nor XLIFF, nor a file of ELAN or FLEx. "
            "Export it as TMX, CSV, USFM or text."
        )
    _check_segments(corpus.path, text)
    if names.file_language(extension[1:]):
        return aligned
    for reader in _SELF_DESCRIBING:
        if extension in reader.EXTENSIONS and not delimited.looks_like_table(corpus, text):
            return reader
    has_columns = extension in delimited.EXTENSIONS or corpus.columns or len(corpus.languages) > 1
    return delimited if has_columns or delimited.looks_like_table(corpus, text) else aligned


def _for_files(corpus: Corpus) -> ModuleType:
    """Picks the reader for files of one language each: plain text, unless they clearly are not."""
    for path in corpus.paths:
        if path.is_dir():
            raise InputError(f"{path} is a folder of USFM, which is joined by verse. Give all sides as USFM.")
        head, extension = first_bytes(path), names.extension(path)
        text = preview(head, corpus.encoding)
        if extension in joined.EXTENSIONS and (
            json_rows.recognises(head, text) or arrow.recognises(head, text)
        ):
            return joined
        if extension in po.EXTENSIONS and po.recognises(head, text):
            raise InputError(f"{path} is a PO catalog, which holds both sides. Give it without a language.")
        if not sgml.recognises(text):
            _check_segments(path, text)
        if toolbox.recognises(head, text) and not corpus.literal:
            raise InputError(f"{path} is a Toolbox file, which holds both sides. Give it without a language.")
    return aligned


def _check_segments(path: Path, text: str) -> None:
    for start, problem in _NOT_SEGMENTS.items():
        if re.match(start, text.lstrip()):
            raise InputError(f"{path} {problem}")
