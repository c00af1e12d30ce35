"""Runs uvicorn in a thread of its own, so that the server also works in a notebook."""

import ipaddress
import threading
import time
from types import TracebackType

import uvicorn

from couple.server.app import build_app
from couple.server.options import ServerOptions
from couple.server.service import Service
from couple.translate.translator import Translator

# After `close`: when waiting requests are dropped, and when even a stalled upload or download is.
_GRACE_SECONDS = 10
_LAST_SECONDS = 12


class Server:
    """What `couple.serve` returns. It answers at `url` until `close`, or the end of a `with` block."""

    def __init__(self, translator: Translator, options: ServerOptions) -> None:
        self._service = Service(translator, options)
        listener = options.listen()
        host, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(host)
        self.is_local = address.is_loopback
        host = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
        self.url = f"http://{host}:{port}"
        config = uvicorn.Config(
            build_app(self._service, self.is_local),
            # Its access log holds query strings, in which some clients send the text and the key.
            access_log=False,
            log_config=None,
            http="h11",
            h11_max_incomplete_event_size=options.text_bytes,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=_LAST_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([listener],), daemon=True)
        self._thread.start()

    def wait(self) -> None:
        """Returns when another thread has closed the server."""
        # On Windows, Ctrl-C does not interrupt a join.
        while self._thread.is_alive():
            time.sleep(0.2)

    def close(self) -> None:
        """Requests in progress get ten seconds to finish. Those that need more are answered with 503."""
        self._uvicorn.should_exit = True
        try:
            self._thread.join(_GRACE_SECONDS)
        finally:
            self._service.close()
        self._thread.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()
