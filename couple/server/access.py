"""Keeps other sites' pages from using the server through a visitor's browser.

Such a page shows in `Origin`. If its site points its own name at this machine, it shows in `Host` instead.
"""

import ipaddress
import socket
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from couple.console import say
from couple.server.options import ServerOptions

# Nobody can register a name that ends so, or one without a dot, as containers have.
_PRIVATE = (".local", ".internal", ".home.arpa", ".lan", ".svc")


class Access:
    """Middleware that refuses a foreign `Host` or `Origin`."""

    def __init__(self, app: ASGIApp, options: ServerOptions, is_local: bool) -> None:
        self._app, self._is_local, self._origins = app, is_local, options.origins
        public = urlsplit(options.public_url or "").hostname
        self._names = {"localhost", options.host.lower(), public or "localhost"}
        self._names |= set() if is_local else {socket.gethostname().lower()}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "localhost").lower(), headers.get("origin")
        if not self._is_own(host):
            status, problem = 400, "This server does not answer to that name (Host). Give it --public-url."
        elif origin is not None and not self._is_allowed(origin.lower(), host):
            status, problem = 403, "That page (Origin) may not use this server. Give it --allow-origin."
        else:
            return await self._app(scope, receive, send)
        say(f"Answered {status}: {problem}")
        return await JSONResponse({"error": problem}, status)(scope, receive, send)

    def _is_allowed(self, origin: str, host: str) -> bool:
        return "*" in self._origins or origin in (*self._origins, f"http://{host}", f"https://{host}")

    def _is_own(self, host: str) -> bool:
        name, colon, port = host.rpartition(":")
        name = (name if colon and port.isdecimal() else host).removesuffix(".")
        with suppress(ValueError):
            address = ipaddress.ip_address(name.removeprefix("[").removesuffix("]"))
            if address.is_loopback or not self._is_local:
                return True
        if name in self._names:
            return True
        is_name = name.translate(dict.fromkeys(b"-_.")).isalnum()
        return is_name and not self._is_local and ("." not in name or name.endswith(_PRIVATE))
