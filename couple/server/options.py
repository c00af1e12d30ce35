"""The server's options, and the checks that need neither a model nor a web framework."""

import re
import socket
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from langbins.errors import InputError

_PACKAGES = ("fastapi", "uvicorn", "python_multipart", "py3langid")
_ADDRESS = re.compile(
    r"(?P<origin>[a-z][a-z\d+.-]*://(?:[\w.-]+|\[[\da-f:.]+\])(?::\d+)?)(?:/[^\s?#]*)?", re.I | re.A
)


@dataclass(frozen=True)
class ServerOptions:
    """The options of `couple serve`."""

    host: str = "127.0.0.1"
    port: int = 5000
    api_key: str | None = None
    # The characters of one request's texts, the megabytes of one document, and the requests in progress.
    char_limit: int = 50_000
    file_limit: int = 10
    queue_limit: int = 128
    weblate: bool = False
    beams: int = 4
    glossary: Path | None = None
    allow_origin: tuple[str, ...] = ()
    public_url: str | None = None
    suggestions: Path | None = None

    def __post_init__(self) -> None:
        for name in ("char_limit", "file_limit", "queue_limit"):
            if (value := getattr(self, name)) < 1:
                raise InputError(f"--{name.replace('_', '-')} must be at least 1, not {value}.")
        if not 0 <= self.port < 2**16:
            raise InputError(f"--port must be from 1 to 65535, or 0 for any free one, not {self.port}.")
        # Either is what an unset shell variable gives, and would open the server to everyone.
        if not self.host.strip():
            raise InputError("--host is empty. Give an address, such as 127.0.0.1.")
        if self.api_key is not None and not self.api_key.strip():
            raise InputError("--api-key is empty. Give a key, or leave the option out.")
        given = [("allow-origin", each) for each in self.allow_origin if each != "*"]
        for name, address in [*given, ("public-url", self.public_url)]:
            if address is not None and not _ADDRESS.fullmatch(address):
                raise InputError(f"--{name} takes an address such as https://example.org, not {address!r}.")
        if self.suggestions and self.suggestions.suffix.lower() != ".jsonl":
            raise InputError(
                f"--suggestions writes JSON Lines. Let the name of {self.suggestions} end in .jsonl."
            )

    @property
    def origins(self) -> list[str]:
        """The pages that may call the server besides its own, spelled as a browser spells them."""
        addresses = filter(None, (*self.allow_origin, self.public_url))
        origins = (_ADDRESS.sub(r"\g<origin>", address).lower() for address in addresses)
        return [origin.removesuffix(":443" if origin.startswith("https:") else ":80") for origin in origins]

    @property
    def text_bytes(self) -> int:
        """The most bytes that a request's texts may take. An escaped character takes up to 12."""
        return 12 * self.char_limit + 2**16

    def listen(self) -> socket.socket:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, self.port), family=family)
        except OSError as error:
            reason = (error.strerror or str(error)).partition(" (while")[0]
            raise InputError(
                f"Cannot listen on {self.host}, port {self.port}: {reason}. Use another --port or --host."
            ) from None
        # asyncio sets this only on sockets that it made. Without it, an answer's body waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener


def require_extra() -> None:
    if missing := [name for name in _PACKAGES if find_spec(name) is None]:
        raise InputError(
            f"The server needs {', '.join(missing)}. Install its extra: pip install 'couple[serve]', "
            "or in a checkout pip install '.[serve]'"
        )
