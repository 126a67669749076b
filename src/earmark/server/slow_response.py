"""A response that shows signs of life while it is being worked out, so that no client or proxy gives up on it.

OpenAI's clients send a request again after 600 s without a byte. Padding would spoil a WebVTT file, so a slow body
is sent as gzip, which has empty blocks that decode to nothing. A stream of events has comments for the purpose.
"""

import asyncio
import logging
import re
import zlib
from collections.abc import Callable, Coroutine
from typing import Any

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from earmark.server.refusals import response_for
from earmark.server.work import Cancelled

LONGEST_SILENCE = 15.0  # seconds; a failure that comes sooner still gets its own status
EVENTS = "text/event-stream"
_EMPTY_BLOCK = b"\x00\x00\x00\xff\xff"  # stored, not the last, and of length 0 (RFC 1951, 3.2.4)

Emit = Callable[[bytes], object]


class SlowResponse(Response):
    def __init__(self, produce: Callable[[Emit], Coroutine[Any, Any, bytes]], media_type: str) -> None:
        """`produce` returns the end of the body. Any thread may give it earlier parts through its argument."""
        self._produce, self.media_type, self.background = produce, media_type, None
        self.init_headers({"X-Accel-Buffering": "no"})  # nginx would hold the signs back

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        parts: asyncio.Queue[bytes | None] = asyncio.Queue()
        loop = asyncio.get_running_loop()
        work = loop.create_task(self._produce(lambda part: loop.call_soon_threadsafe(parts.put_nowait, part)))
        work.add_done_callback(lambda _: parts.put_nowait(None))
        is_events, packer = self.media_type == EVENTS, zlib.compressobj(wbits=31)
        # A client that cannot unpack, as curl by default, has no time limit either.
        unpacks = re.search(r"gzip(?!\s*;\s*q=0(\.0*)?\s*(,|$))", Headers(scope=scope).get("accept-encoding", ""))
        begun = False

        async def write(part: bytes, *, more: bool = True) -> None:
            nonlocal begun
            if not begun:
                begun, headers = True, self.raw_headers + [(b"content-encoding", b"gzip")] * (not is_events)
                await send({"type": "http.response.start", "status": 200, "headers": headers})
            if is_events:
                part = part or b":\n\n"
            else:
                part = packer.compress(part) + packer.flush(zlib.Z_SYNC_FLUSH if more else zlib.Z_FINISH)
            await send({"type": "http.response.body", "body": part or _EMPTY_BLOCK, "more_body": more})

        try:
            while (part := await _next(parts, LONGEST_SILENCE if is_events or unpacks else None)) is not None:
                await write(part)
        finally:
            work.cancel()
        if not begun:
            await Response(work.result(), media_type=self.media_type)(scope, receive, send)
        elif not (error := work.exception()):
            await write(work.result(), more=False)
        elif is_events and isinstance(error, Exception):
            await write(b"data: %b\n\n" % bytes(response_for(error).body), more=False)
        elif not isinstance(error, Cancelled):  # the status is gone, so the body is left unfinished, and cannot be used
            logging.getLogger(__name__).warning("a long request failed: %s", error)


async def _next(parts: asyncio.Queue[bytes | None], seconds: float | None) -> bytes | None:
    """Returns the next part, or an empty one if none comes in time."""
    try:
        async with asyncio.timeout(seconds):
            return await parts.get()
    except TimeoutError:
        return b""
