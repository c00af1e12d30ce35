"""Routes LibreTranslate's requests, checks the key and the queue's limit, and gives errors their shape."""

import asyncio
import logging
import secrets
import threading
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from typing import Any, TypeVar
from urllib.parse import quote

from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from couple.console import say
from couple.documents import EXTENSIONS
from couple.server.access import Access
from couple.server.batcher import Dropped
from couple.server.downloads import Downloads
from couple.server.languages import name
from couple.server.page import Page, first_direction
from couple.server.parameters import Parameters, read_parameters
from couple.server.service import Service
from langbins.errors import InputError

Answer = TypeVar("Answer")
# Its warnings quote bytes of a malformed upload.
logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def build_app(service: Service, is_local: bool) -> FastAPI:
    options, downloads, queue = service.options, Downloads(), _Queue(service)
    opening = first_direction(service.translator, service.languages)
    page = Page.of(service.languages, opening, options)
    # FastAPI's own pages load scripts from elsewhere, and its traces hold query strings.
    app = FastAPI(openapi_url=None, telemetry={"tracing": False, "logs": False, "metrics": False})
    app.add_exception_handler(HTTPException, _refuse)
    app.add_middleware(_Failures)
    app.add_middleware(
        CORSMiddleware, allow_origins=options.origins, allow_methods=["GET", "POST"], allow_headers=["*"]
    )
    app.add_middleware(Access, options, is_local)
    too_long = f"Invalid request: the request exceeds the text limit ({options.char_limit} characters)"

    @app.post("/translate")
    async def translate(request: Request) -> Response:
        return JSONResponse(await queue.answer(request, service.translate, options.text_bytes, too_long))

    @app.post("/detect")
    async def detect(request: Request) -> Response:
        return JSONResponse(await queue.answer(request, service.detect, options.text_bytes, too_long))

    @app.post("/translate_file")
    async def translate_file(request: Request) -> Response:
        # The form round the file takes a little too.
        most_bytes = options.file_limit * 2**20 + 2**12
        too_large = f"Invalid request: the file exceeds the size limit ({options.file_limit} MB)"
        download, details = await queue.answer(request, service.translate_file, most_bytes, too_large)
        base = (options.public_url or str(request.base_url)).rstrip("/")
        return JSONResponse(
            {"translatedFileUrl": f"{base}/download_file/{downloads.add(download)}", **details}
        )

    @app.get("/download_file/{token}")
    async def download_file(token: str) -> Response:
        if not (download := downloads.get(token)):
            raise HTTPException(404, "There is no such file, or it has expired. Translate it again.")
        escaped = quote(download.name, safe="")
        spelled = f'filename="{escaped}"' if escaped == download.name else f"filename*=UTF-8''{escaped}"
        headers = {"Content-Disposition": f"attachment; {spelled}", "X-Content-Type-Options": "nosniff"}
        return Response(download.content, media_type="application/octet-stream", headers=headers)

    # Older releases of Argos Translate post.
    @app.api_route("/languages", methods=["GET", "POST"])
    async def languages() -> Response:
        return JSONResponse(service.languages.listing())

    @app.get("/frontend/settings")
    async def settings() -> dict[str, Any]:
        return {
            "charLimit": options.char_limit,
            "frontendTimeout": 500,
            "apiKeys": bool(options.api_key),
            "keyRequired": bool(options.api_key),
            "suggestions": bool(options.suggestions),
            "filesTranslation": True,
            "supportedFilesFormat": EXTENSIONS,
            "language": {
                side: {"code": code, "name": name(code)} for side, code in opening._asdict().items()
            },
        }

    @app.post("/suggest")
    async def suggest(request: Request) -> Response:
        if not options.suggestions:
            raise HTTPException(403, "Suggestions are disabled on this server.")
        return JSONResponse(await queue.answer(request, service.suggest, 2 * options.text_bytes, too_long))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @app.api_route("/", methods=["GET", "HEAD"])
    async def index() -> Response:
        return Response(page.html, media_type="text/html", headers={"Content-Security-Policy": page.policy})

    return app


class _Queue:
    """The requests in progress. Each has a thread, so that the event loop never waits for the model."""

    def __init__(self, service: Service) -> None:
        self._service, self._options = service, service.options
        self._size = 0

    async def answer(
        self,
        request: Request,
        method: Callable[[Parameters], Answer],
        most_bytes: int,
        too_large: str,
    ) -> Answer:
        async with read_parameters(request, most_bytes, too_large) as parameters:
            self._check_key(parameters)
            if self._size >= self._options.queue_limit:
                busy = "Slowdown: the server is busy with other requests. Try again in a moment."
                raise HTTPException(429, busy, {"Retry-After": "1"})
            abandoned = threading.Event()
            # After the body, the only message that can come says that the client has left.
            leaving = asyncio.ensure_future(request.receive())
            leaving.add_done_callback(lambda _: abandoned.set())
            self._size += 1
            try:
                return await asyncio.wrap_future(self._start(lambda: method(parameters), abandoned))
            finally:
                self._size -= 1
                leaving.cancel()

    def _start(self, work: Callable[[], Answer], abandoned: threading.Event) -> Future[Answer]:
        answer: Future[Answer] = Future()
        answer.set_running_or_notify_cancel()

        def run() -> None:
            try:
                with self._service.turns(abandoned):
                    answer.set_result(work())
            except BaseException as error:
                answer.set_exception(error if isinstance(error, Exception) else RuntimeError())

        # A pool's threads would keep the process from ending while a library parses a document.
        threading.Thread(target=run, name="couple-request", daemon=True).start()
        return answer

    def _check_key(self, parameters: Parameters) -> None:
        """A server without a key ignores one, since some clients cannot send none."""
        if wanted := self._options.api_key:
            if not (given := parameters.text("api_key", "")):
                raise HTTPException(400, "Please contact the server operator to get an API key")
            if not secrets.compare_digest(given.strip().encode(), wanted.strip().encode()):
                raise HTTPException(403, "Invalid API key")


class _Failures:
    """Middleware that answers every exception, since uvicorn would log a message that may quote a user."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            return await self._app(scope, receive, send)
        except ClientDisconnect:
            return None
        except InputError as error:
            response = _error(scope, 400, str(error))
        except (Dropped, asyncio.CancelledError):
            response = JSONResponse({"error": "The server is stopping."}, 503)
        except Exception as error:
            frames = "".join(traceback.format_tb(error.__traceback__))
            say(f"{frames}{type(error).__name__}, whose message is left out")
            response = _error(scope, 500, f"Cannot translate text: {type(error).__name__}")
        return await response(scope, receive, send)


async def _refuse(request: Request, error: Any) -> Response:
    return _error(request.scope, error.status_code, error.detail, error.headers)


def _error(scope: Scope, status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """The log gets the route's own pattern and the status: nothing that a client chose."""
    if route := scope.get("route"):
        say(f"{route.path}: answered {status}")
    return JSONResponse({"error": message.encode(errors="replace").decode()}, status, headers)
