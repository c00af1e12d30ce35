"""Reads plain text with one segment a line: files that are aligned line by line, or one file alone."""

from collections.abc import Iterator
from itertools import zip_longest

from langbins.corpus import Corpus, Row, Skipped
from langbins.errors import InputError
from langbins.formats import sgml
from langbins.formats.names import has_tags, parse_file_name
from langbins.formats.text import first_bytes, preview, read_lines


def read(corpus: Corpus) -> Iterator[Row | Skipped]:
    if corpus.columns:
        raise InputError(f"{corpus.name} is plain text and has no columns. Remove `columns`.")
    languages = list(corpus.files) or [_language(corpus)]
    readers, is_tagged = _readers(corpus), all(map(has_tags, corpus.paths))
    for line, texts in enumerate(zip_longest(*readers), 1):
        if None in texts:
            _check_ends(corpus, line, texts, readers)
            return
        if is_tagged and texts[0].lstrip().startswith("<") and texts[0].rstrip().endswith(">"):
            yield Skipped("markup", line, texts[0])
        else:
            yield Row(dict(zip(languages, texts)), line)  # noqa: B905 (a keyword slows every row)


def _readers(corpus: Corpus) -> list[Iterator[str]]:
    """Returns each file's lines, or its segments if it is a test set in SGML."""
    marked = (path for path in corpus.paths if sgml.recognises(preview(first_bytes(path), corpus.encoding)))
    segments = {path: sgml.segments(path, corpus.encoding) for path in marked}
    sgml.check_order(segments)
    return [
        (text for _, text in segments[path]) if path in segments else read_lines(path, corpus.encoding)
        for path in corpus.paths
    ]


def _language(corpus: Corpus) -> str:
    if len(corpus.languages) == 1:
        return corpus.languages[0]
    path = corpus.paths[0]
    if language := parse_file_name(path).language:
        return language
    raise InputError(
        f"{path} is read as plain text, and its name does not say its language. Name it like train.et, "
        "give it as et=FILE, or set `languages` (--languages). A table needs a header, or `languages`."
    )


def _check_ends(
    corpus: Corpus, line: int, texts: tuple[str | None, ...], readers: list[Iterator[str]]
) -> None:
    """Raises unless the other files have only blank lines left, once one has ended before `line`."""
    counts, more_text = [], False
    for text, reader in zip(texts, readers, strict=True):
        count = line - (text is None)
        more_text |= bool(text and text.strip())
        for later in reader:
            count += 1
            more_text |= bool(later.strip())
        counts.append(count)
    if more_text:
        sizes = ", ".join(f"{path} has {count}" for path, count in zip(corpus.paths, counts, strict=True))
        raise InputError(
            f"Line-aligned files must have the same number of lines, but {sizes}. "
            "Look for a line that is missing or broken in two."
        )
