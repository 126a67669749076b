"""Puts the server together, and runs it."""

import math
import mimetypes
import socket
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from earmark.errors import EarmarkError, OptionError
from earmark.pipeline.pipeline import Pipeline
from earmark.results.formats import WRITERS
from earmark.results.page import VIEWER
from earmark.server import archive_api, listening, openai_api
from earmark.server.guard import Guard, is_loopback
from earmark.server.refusals import Refusal, response_for
from earmark.server.voices import ServedVoices
from earmark.server.work import Cancelled, WorkQueue

SHORTEST_TOKEN = 8
_PAGE_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    folder: Path  # of the recordings and their results
    host: str = "127.0.0.1"
    port: int = 8000
    token: str | None = None
    max_upload: float = 4000  # MB
    queue: int = 32  # recordings that may be on their way in, waiting or running
    streams: int = 64  # live ones
    keep: float | None = None  # hours for which a new upload stays once it is done; None until it is deleted

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.host):
            raise OptionError(f"other machines could reach {self.host}, so it needs --token or EARMARK_TOKEN")
        if self.token and (len(self.token) < SHORTEST_TOKEN or not self.token.isascii()):
            raise OptionError(f"a token is {SHORTEST_TOKEN} or more ASCII characters")
        limits = self.max_upload, self.queue, self.streams, self.keep
        if not all(each is None or 0 < each < math.inf for each in limits) or not 0 <= self.port < 65536:
            raise OptionError("--max-upload, --queue, --streams and --keep must be above 0, and --port from 0 to 65535")


def create_app(pipeline: Pipeline, voices: Path | None, settings: Settings) -> FastAPI:
    """`voices` are those that the pipeline was given."""
    limit, served = round(settings.max_upload * 1e6), ServedVoices(voices, pipeline)
    queue = WorkQueue(settings.queue, pipeline.engine.workers)

    async def refuse(_: Request, error: Exception) -> Response:
        if isinstance(error, RequestValidationError):
            name, cause = str(error.errors()[0]["loc"][-1]), error.errors()[0]["msg"]
            error = Refusal(400, f"{name}: {cause}", param=name)
        return response_for(Refusal(499, "cancelled") if isinstance(error, Cancelled | ClientDisconnect) else error)

    app = FastAPI(openapi_url=None)  # its own documentation page loads scripts from elsewhere
    for kind in (HTTPException, RequestValidationError, EarmarkError, Cancelled, ClientDisconnect, Exception):
        app.add_exception_handler(kind, refuse)
    app.add_middleware(Guard, token=settings.token, local=is_loopback(settings.host), upload_limit=limit)
    app.include_router(openai_api.routes(pipeline, queue))
    app.include_router(listening.routes(pipeline, settings.streams))
    app.include_router(archive_api.routes(settings.folder, served, queue, settings.keep))

    @app.api_route("/health", methods=["GET", "HEAD"])
    async def health() -> dict[str, str]:
        """Needs no token, and waits for no work. The models were loaded before the server began to answer."""
        return {"status": "ok"}

    @app.get("/api/about")
    async def about() -> dict[str, Any]:
        limits = {"max_upload": limit, "keep_hours": settings.keep}
        return {"formats": list(WRITERS), "editable_voices": served.editable, **limits}

    for suffix, media in _PAGE_TYPES.items():  # Windows takes them from its registry, where .js is often text/plain
        mimetypes.add_type(media, suffix)
    app.mount("/viewer", StaticFiles(directory=VIEWER))
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


def serve(pipeline: Pipeline, voices: Path | None, settings: Settings, on_ready: Callable[[str], None]) -> None:
    """Until a signal stops it. `on_ready` is given the address."""
    six = ":" in settings.host
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=socket.AF_INET6 if six else socket.AF_INET
        )
    except OSError as error:
        raise EarmarkError(f"cannot listen on {settings.host}, port {settings.port}: {error.strerror}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each short reply waits 40 ms for an ACK
    app = create_app(pipeline, voices, settings)
    config = uvicorn.Config(app, log_level="warning", proxy_headers=False, timeout_graceful_shutdown=2)
    on_ready(f"http://{f'[{settings.host}]' if six else settings.host}:{listener.getsockname()[1]}")
    uvicorn.Server(config).run([listener])
