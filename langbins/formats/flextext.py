"""Reads FLEx's interlinear texts: a phrase and its free translations are a row."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from langbins.corpus import Corpus, Unit
from langbins.formats import fields, markup
from langbins.formats.fields import Entry
from langbins.formats.markup import Element

EXTENSIONS = (".flextext",)


def recognises(head: bytes, text: str) -> bool:
    return markup.root_name(text) == "document" and "<interlinear-text" in text


def read(corpus: Corpus) -> Iterator[Unit]:
    path, entries = corpus.paths[0], []
    # Some versions call a phrase `word`, so it is known by its place.
    for phrases in markup.units(corpus, "document", "phrases"):
        for phrase in phrases:
            forms = _from_words(phrase, path) | _items(phrase, "txt", path)
            meanings = {tag: [text] for tag, text in _items(phrase, "gls", path).items()}
            entries += [Entry(phrase.sourceline, forms, meanings)] if forms or meanings else []
    yield from fields.rows(corpus, entries, fields.writing_systems(entries), "writing systems")


def _items(element: Element, kind: str, path: Path) -> dict[str, str]:
    items = element.iterfind(f"item[@type='{kind}']")
    return {item.get("lang", "und"): text for item in items if (text := markup.text_of(item, path).strip())}


def _from_words(phrase: Element, path: Path) -> dict[str, str]:
    """Older exports have only the words and the signs. A spelling that lacks a word has no text."""
    tokens = [
        (_items(word, "txt", path), next(iter(_items(word, "punct", path).values()), ""))
        for word in phrase.iterfind("words//word")
    ]
    words = [spellings for spellings, _ in tokens if spellings]
    tags = [tag for first in words[:1] for tag in first if all(tag in word for word in words)]
    return {
        tag: _spaced([(spellings.get(tag, sign), not spellings) for spellings, sign in tokens])
        for tag in tags
    }


def _spaced(tokens: list[tuple[str, bool]]) -> str:
    """Words and signs as a sentence. A sign clings to the word before it, unless it opens something."""
    pieces, clings, open_quotes = [], True, set[str]()
    for text, is_sign in filter(lambda token: token[0], tokens):
        opens = is_sign and (
            unicodedata.category(text[-1]) in ("Ps", "Pi")
            or text[-1] in "¿¡"
            or text[-1] in {'"', "'"} - open_quotes
        )
        is_apart = not is_sign or text[0].isalnum() or (opens and len(text) == 1)
        pieces.append(" " * (is_apart and not clings) + text)
        open_quotes ^= {quote for quote in "\"'" if is_sign and text.count(quote) % 2}
        clings = opens
    return "".join(pieces)
