"""Who may call, and how much they may send. Every request and WebSocket passes through here first."""

import asyncio
import ipaddress
import secrets
from urllib.parse import unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from earmark.server.refusals import Refusal, response_for

COOKIE = "earmark_token"  # for the page, whose audio player can send no header
STALLED = 60.0  # seconds without a byte, after which an upload gives up its place in the queue
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


class Guard:
    def __init__(self, app: ASGIApp, *, token: str | None, local: bool, upload_limit: int) -> None:
        """A server that is not `local` cannot know its own names, and relies on its token."""
        self._app, self._token, self._local, self._limit = app, token, local, upload_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        received, is_whole = 0, False

        async def counted() -> Message:
            nonlocal received, is_whole
            try:
                async with asyncio.timeout(None if is_whole else STALLED):
                    message = await receive()
            except TimeoutError as error:
                raise Refusal(408, f"nothing of the upload came for {STALLED:g} seconds") from error
            is_whole = not message.get("more_body")
            received += len(message.get("body", b""))
            self._check_size(received)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check(HTTPConnection(scope))
        except Refusal as refusal:
            return await response_for(refusal)(scope, receive, with_headers)
        return await self._app(scope, counted if scope["type"] == "http" else receive, with_headers)

    def _check(self, request: HTTPConnection) -> None:
        headers, for_data = request.headers, request.scope["path"].startswith(("/v1/", "/api/"))
        host, origin = headers.get("host", ""), headers.get("origin")
        try:
            address, origins_host = urlsplit(f"//{host}"), origin and urlsplit(origin).netloc
        except ValueError as error:
            raise Refusal(400, "the Host or Origin header is malformed") from error
        if self._local and (not is_loopback(address.hostname) or address.netloc != host or "@" in host):
            raise Refusal(403, "this server answers only to localhost and 127.0.0.1")
        from_elsewhere = for_data and headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if from_elsewhere or origins_host not in (None, host):
            raise Refusal(403, "other sites may not call this server")
        if self._token and for_data:
            given = headers.get("authorization", "").removeprefix("Bearer "), unquote(request.cookies.get(COOKIE, ""))
            if not any(secrets.compare_digest(each.encode(), self._token.encode()) for each in given):
                raise Refusal(401, "give this server's token as the API key", code="invalid_api_key")
        self._check_size(int(headers.get("content-length", 0)))

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            raise Refusal(413, f"an upload may have at most {self._limit / 1e6:g} MB", param="file")
