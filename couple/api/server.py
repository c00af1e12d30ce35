"""Starts the server from Python."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from couple.api.arguments import AnyPath, Locations, as_path
from couple.api.translation import load
from couple.console import say, warn
from couple.public import public
from couple.server.options import ServerOptions, require_extra

if TYPE_CHECKING:
    from couple.server.server import Server


@public
def serve(
    run: AnyPath,
    *more: AnyPath,
    host: str = ServerOptions.host,
    port: int = ServerOptions.port,
    api_key: str | None = None,
    char_limit: int = ServerOptions.char_limit,
    file_limit: int = ServerOptions.file_limit,
    queue_limit: int = ServerOptions.queue_limit,
    weblate: bool = False,
    beams: int = ServerOptions.beams,
    glossary: AnyPath | None = None,
    allow_origin: Sequence[str] | str = (),
    public_url: str | None = None,
    suggestions: AnyPath | None = None,
    pivot: str | None = None,
    device: str | None = None,
    models: Locations | None = None,
    block: bool = True,
) -> "Server":
    """Serves what `load` opens, with LibreTranslate's API and a page to try it on, until it is interrupted.

    With `block=False` it returns at once. The result has a `url`, and `close()` or a `with` block stops it.
    """
    options = ServerOptions(
        *(host, port, api_key, char_limit, file_limit, queue_limit, weblate, beams),
        glossary=as_path(glossary),
        allow_origin=(allow_origin,) if isinstance(allow_origin, str) else tuple(allow_origin),
        public_url=public_url,
        suggestions=as_path(suggestions),
    )
    require_extra()

    from couple.translate.options import Decoding

    # Too many beams, or a port that is taken, show before the weights load.
    Decoding(beams)
    options.listen().close()
    translator = load(run, *more, device=device, models=models, pivot=pivot)

    from couple.server.server import Server

    server = Server(translator, options)
    if not api_key and (public_url or not server.is_local):
        warn("Anyone who can reach this machine can use the server. To limit that, give --api-key.")
    if block:
        with server:
            say(f"Serving at {server.url}\nOpen that address in a browser. Ctrl-C stops the server.")
            server.wait()
    return server
