"""`/v1/listen`: a WebSocket that takes live audio, and gives a live stream's events."""

import asyncio
import json
from contextlib import suppress
from typing import Annotated, Literal

import msgspec
from fastapi import APIRouter, WebSocket, WebSocketDisconnect

from earmark.errors import AudioError, EarmarkError, OptionError
from earmark.live.stream import LiveStream, check_raw
from earmark.pipeline.pipeline import Pipeline
from earmark.server.refusals import Refusal, response_for

PIECE = 8000  # bytes that are heard at a time, so that one long message holds up no other client
LONGEST_SKIP = 60  # seconds


class _Query(msgspec.Struct, forbid_unknown_fields=True):
    sample_rate: int = 16000
    encoding: Literal["pcm16", "mulaw", "alaw"] = "pcm16"
    words: bool = True
    partials: bool = True
    language: str | None = None
    prompt: str | None = None
    vocabulary: list[str] = []


class _End(msgspec.Struct, tag_field="kind", tag="end"):
    pass


class _Skip(msgspec.Struct, tag_field="kind", tag="skip"):
    seconds: Annotated[float, msgspec.Meta(ge=0, le=LONGEST_SKIP)]


def routes(pipeline: Pipeline, most_streams: int) -> APIRouter:
    router, places = APIRouter(), asyncio.Semaphore(most_streams)

    @router.websocket("/v1/listen")
    async def listen(socket: WebSocket) -> None:
        if places.locked():
            full = Refusal(429, f"all {most_streams} live streams are taken; try again soon", code="queue_full")
            return await socket.send_denial_response(response_for(full))
        async with places:
            try:
                stream = await asyncio.to_thread(_open, pipeline, socket)
            except EarmarkError as error:
                return await socket.send_denial_response(response_for(error))
            await socket.accept()
            with suppress(WebSocketDisconnect):
                await _converse(socket, stream)

    @router.websocket("/{path:path}")
    async def elsewhere(socket: WebSocket) -> None:
        await socket.send_denial_response(response_for(Refusal(404, "the only WebSocket is /v1/listen")))

    return router


def _open(pipeline: Pipeline, socket: WebSocket) -> LiveStream:
    given = {**socket.query_params, "vocabulary": socket.query_params.getlist("vocabulary")}
    try:
        return pipeline.stream(**msgspec.structs.asdict(msgspec.convert(given, _Query, strict=False)))
    except msgspec.ValidationError as error:
        raise OptionError(f"cannot use the query: {error}") from error


async def _converse(socket: WebSocket, stream: LiveStream) -> None:
    tasks = [asyncio.create_task(work(socket, stream)) for work in (_take_audio, _give_events)]
    try:
        await next(asyncio.as_completed(tasks))
        code = 1000
    except EarmarkError as error:
        await socket.send_json({"kind": "error", "text": str(error)})
        code = 1008 if isinstance(error, AudioError | OptionError) else 1011  # the client's fault, or the server's
    finally:
        stream.cancel()
        for task in tasks:
            task.cancel()
    await socket.close(code)


async def _give_events(socket: WebSocket, stream: LiveStream) -> None:
    async for event in stream:
        await socket.send_text(json.dumps(event.to_dict(), ensure_ascii=False))


async def _take_audio(socket: WebSocket, stream: LiveStream) -> None:
    """Ends only by raising, since a client may hang up even after its audio has ended."""
    while (message := await socket.receive())["type"] == "websocket.receive":
        if (audio := message.get("bytes")) is not None:
            if not stream.seconds:
                check_raw(audio)
            for start in range(0, len(audio), PIECE):
                await stream.send(audio[start : start + PIECE])
                await asyncio.sleep(0)
            continue
        try:
            order = msgspec.json.decode(message["text"], type=_End | _Skip)
        except msgspec.MsgspecError as error:
            raise OptionError(f"audio goes in binary messages, and text must be `end` or `skip`: {error}") from error
        if isinstance(order, _Skip):
            stream.skip(order.seconds)
        else:
            stream.end()
    raise WebSocketDisconnect
