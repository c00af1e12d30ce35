"""A request's parameters, from JSON, a form or the query string, with LibreTranslate's error messages."""

import json
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from langbins.errors import InputError

_MOST_ALTERNATIVES = 10
_NOT_UTF8 = "Invalid request: the text is not valid UTF-8"


@dataclass(frozen=True)
class Parameters:
    """A request's parameters, each checked when it is asked for."""

    values: dict[str, Any]

    def text(self, name: str, default: str | None = None, limit: int | None = None) -> str:
        """Without a default, the parameter is required."""
        value = self.values.get(name)
        if value in (None, "") and default is not None:
            return default
        text = _checked(name, self._required(name))
        if limit and len(text) > limit:
            raise InputError(f"Invalid request: request ({len(text)}) exceeds text limit ({limit})")
        return text

    def texts(self, limit: int) -> list[str]:
        """`q`, which is a text or a list of them."""
        value = self._required("q")
        texts = value if self.is_batch else [value]
        size = sum(len(text) or 1 if isinstance(text, str) else 1 for text in texts)
        if size > limit:
            raise InputError(f"Invalid request: request ({size}) exceeds text limit ({limit})")
        return [_checked("q", text) for text in texts]

    @property
    def is_batch(self) -> bool:
        return isinstance(self.values.get("q"), list)

    def alternatives(self) -> int:
        try:
            count = max(int(self.values.get("alternatives") or 0), 0)
        except (TypeError, ValueError, OverflowError):
            raise InputError("Invalid request: alternatives parameter is not a number") from None
        if count > _MOST_ALTERNATIVES:
            raise InputError(f"Invalid request: alternatives parameter must be <= {_MOST_ALTERNATIVES}")
        return count

    def flag(self, name: str) -> bool:
        return str(self.values.get(name)).lower() in ("true", "1")

    def file(self) -> UploadFile:
        if not isinstance(upload := self._required("file"), UploadFile):
            raise InputError("Invalid request: file must be one upload, in a multipart/form-data body")
        if not (upload.filename and upload.size):
            raise InputError("Invalid request: empty file")
        return upload

    def _required(self, name: str) -> Any:
        if (value := self.values.get(name)) in (None, "", []):
            raise InputError(f"Invalid request: missing {name} parameter")
        return value


@asynccontextmanager
async def read_parameters(request: Request, most_bytes: int, too_large: str) -> AsyncIterator[Parameters]:
    """The body's parameters go before the query string's. An upload lasts until the block ends."""
    request = _limited(request, most_bytes, too_large)
    kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    try:
        if kind == "multipart/form-data":
            body = _grouped((await request.form(max_files=1, max_part_size=most_bytes)).multi_items())
        else:
            data = await request.body()
            # `curl -d` calls JSON a form.
            body = _json(data) if kind.endswith("json") or data.lstrip()[:1] == b"{" else _form(data)
        yield Parameters(_form(request.scope["query_string"]) | body)
    finally:
        await request.close()


def _limited(request: Request, most_bytes: int, too_large: str) -> Request:
    """Refuses a body by its stated length before reading it, or else as soon as it has grown too long."""
    if int(request.headers.get("content-length", 0)) > most_bytes:
        raise HTTPException(413, too_large)
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most_bytes:
            raise HTTPException(413, too_large)
        return message

    return Request(request.scope, receive)


def _json(data: bytes) -> dict[str, Any]:
    try:
        values = json.loads(data) if data else {}
    except UnicodeDecodeError:
        raise InputError(_NOT_UTF8) from None
    except (ValueError, RecursionError):
        values = None
    if not isinstance(values, dict):
        raise InputError("Invalid JSON format")
    return values


def _form(data: bytes) -> dict[str, Any]:
    """Starlette's parser would read unescaped UTF-8, which `curl -d` sends, as Latin-1."""
    try:
        return _grouped(parse_qsl(data.decode(), keep_blank_values=True, errors="strict"))
    except UnicodeDecodeError:
        raise InputError(_NOT_UTF8) from None


def _grouped(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A repeated name gives a list."""
    groups: dict[str, list[Any]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values if len(values) > 1 else values[0] for name, values in groups.items()}


def _checked(name: str, value: Any) -> str:
    if not isinstance(value, str):
        wanted = "a string or a list of strings" if name == "q" else "one string"
        raise InputError(f"Invalid request: {name} parameter must be {wanted}")
    try:
        value.encode()
    except UnicodeEncodeError:  # JSON can spell half a surrogate pair.
        raise InputError(_NOT_UTF8) from None
    return value
