"""Reads JSON and JSON Lines: rows one after another, in an array, or in groups and wrappers of any size."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from langbins.corpus import Corpus, Unit
from langbins.errors import InputError
from langbins.formats import names
from langbins.formats.columns import fold, is_role
from langbins.formats.language_cells import is_label, text_keys
from langbins.formats.records import Record, read_records
from langbins.formats.text import MAX_LINE, read_blocks

EXTENSIONS = (".json", ".jsonl", ".ndjson")
MAX_DEPTH = 100

# Between rows, comment lines and Markdown's fences count as space.
_SPACE = re.compile(r"(?:[ \t\r\n\ufeff\x1a]++|(?://|#|```)[^\n]*+\n)*+")
_START = re.compile(_SPACE.pattern + r'[\[\s]*+\{\s*"[^"\n]*"\s*:')
_TOO_LARGE = object()


def recognises(head: bytes, text: str) -> bool:
    return bool(_START.match(text))


def read(corpus: Corpus) -> Iterator[Unit]:
    return read_records(corpus, records(corpus))


def records(corpus: Corpus) -> Iterator[tuple[int, Record]]:
    return _Walker(corpus).records()


class _Walker:
    """A position in a JSON file, from which the json module decodes a row at a time.

    A streaming parser such as ijson gives no line numbers, and refuses the NaN that pandas writes.
    """

    def __init__(self, corpus: Corpus) -> None:
        self._path = corpus.paths[0]
        self._given = set(map(fold, corpus.columns))
        self._blocks = read_blocks(self._path, corpus.encoding)
        # Numbers stay as they were written, and a raw tab in a string is harmless.
        self._decoder = json.JSONDecoder(
            parse_int=str, parse_float=str, object_pairs_hook=self._unique, strict=False
        )
        self._text, self._at, self._line, self._ended = "", 0, 1, False

    def records(self) -> Iterator[tuple[int, Record]]:
        while self._peek():
            yield from self._rows(depth=0)
            self._take(",")

    def _rows(self, depth: int) -> Iterator[tuple[int, Record]]:
        """Yields the rows in the array or object that comes next."""
        if depth > MAX_DEPTH:
            raise self._too_deep()
        if self._take("["):
            for _ in self._members("]"):
                yield from self._rows(depth + 1)
            return
        line = self._line
        value, end = self._decode()
        if value is _TOO_LARGE or self._holds_rows(value):
            yield from self._group(depth, must_hold_rows=value is _TOO_LARGE)
        elif isinstance(value, dict):
            self._advance(end)
            yield line, value
        else:
            raise self._error(f"expected a row, found {ascii(value)[:60]}")

    def _group(self, depth: int, must_hold_rows: bool) -> Iterator[tuple[int, Record]]:
        too_large = self._error(f"a value of more than {MAX_LINE:,} characters")
        if not self._take("{"):
            raise too_large
        holders: set[str] = set()  # the first keys that lead to rows
        for _ in self._members("}"):
            key, end = self._decode()
            self._advance(end)
            if not isinstance(key, str) or not self._take(":"):
                raise self._error("not valid JSON (expected a key and a colon)")
            value, end = self._decode()
            is_group = key == "sentences" and isinstance(value, list)
            if value is _TOO_LARGE or is_group or self._has_rows(value):
                holders.add(key if len(holders) < 100 else "")
                names.check_one_split(holders, str(self._path))
                yield from self._rows(depth + 1)
            else:
                self._advance(end)
        if must_hold_rows and not holders:
            raise too_large

    def _holds_rows(self, value: Any) -> bool:
        """Whether this is a group or a wrapper, and not a row itself."""
        if not isinstance(value, dict) or isinstance(value.get("translation"), dict):
            return False
        if isinstance(value.get("sentences"), list):
            return True
        nested = [inner for inner in value.values() if isinstance(inner, list | dict)]
        return bool(nested) and not self._text_keys(value) and any(map(self._has_rows, nested))

    def _has_rows(self, value: Any, depth: int = 0) -> bool:
        if depth > MAX_DEPTH:
            raise self._too_deep()
        if isinstance(value, dict):
            if self._text_keys(value):
                return True
            value = list(value.values())
        return isinstance(value, list) and any(self._has_rows(inner, depth + 1) for inner in value)

    def _text_keys(self, value: dict[str, Any]) -> list[str]:
        keys = [key for key, text in value.items() if isinstance(text, str)]
        roles = [key for key in keys if is_role(key)]
        named = [key for key in keys if fold(key) not in ("id", "no") and names.column_language(key)]
        if found := [key for key in keys if fold(key) in self._given] or named:
            return found
        # A wrapper may name the languages too, and a `source`.
        has_text = "text" in keys or len(text_keys(keys)) > 1
        return keys if len(roles) > 1 or (has_text and len(value) > 2 and any(map(is_label, keys))) else []

    def _members(self, closer: str) -> Iterator[None]:
        """Stops at each member of an array or object. A comma after the last one is allowed."""
        while not self._take(closer):
            yield
            if not self._take(",") and self._peek() != closer:
                raise self._error(f"not valid JSON (expected a comma or {closer})")

    def _decode(self) -> tuple[Any, int]:
        """Returns the next value and where it ends, without moving on."""
        self._peek()
        try:
            value, end = self._decoder.raw_decode(self._text, self._at)
        except RecursionError:
            raise self._too_deep() from None
        except json.JSONDecodeError as error:
            at_the_edge = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
            if at_the_edge and not self._ended:
                return _TOO_LARGE, self._at
            self._advance(min(error.pos, len(self._text.rstrip())))
            near = self._text[max(self._at - 15, 0) : self._at + 15]
            raise self._error(f"not valid JSON near {near!r} ({error.msg.removesuffix(' at')})") from None
        return (value, end) if end - self._at <= MAX_LINE else (_TOO_LARGE, self._at)

    def _take(self, character: str) -> bool:
        found = self._peek() == character
        self._at += found
        return found

    def _peek(self) -> str:
        """Returns the next character that is not a space, and buffers a whole row's length after it."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._advance(space.end())
            if self._ended or len(self._text) - self._at > MAX_LINE:
                return self._text[self._at : self._at + 1]
            self._refill()

    def _refill(self) -> None:
        pieces = [self._text[self._at :]]
        size = len(pieces[0])
        while size < 2 * MAX_LINE and not self._ended:
            block = next(self._blocks, None)
            self._ended = block is None
            pieces.append("\n" if block is None else block)
            size += len(pieces[-1])
        self._text, self._at = "".join(pieces), 0

    def _advance(self, end: int) -> None:
        self._line += self._text.count("\n", self._at, end)
        self._at = end

    def _unique(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        value = dict(pairs)
        if len(value) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise self._error(f"the key {key!r} occurs twice in one object")
        return value

    def _too_deep(self) -> InputError:
        return self._error(f"nested more than {MAX_DEPTH} levels deep")

    def _error(self, problem: str) -> InputError:
        return InputError(
            f'{self._path}, line {self._line}: {problem}. Write rows like {{"en": "Hello", "et": "Tere"}}.'
        )
