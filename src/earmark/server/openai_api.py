"""`/v1`: transcription as OpenAI's API defines it."""

import asyncio
import base64
import binascii
import json
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
from fastapi import APIRouter, Depends, Request, Response
from starlette.datastructures import FormData, UploadFile

from earmark.audio.source import Selection, opened
from earmark.errors import AudioError, VoicesError
from earmark.pipeline.pipeline import Pipeline
from earmark.server import openai_formats as formats
from earmark.server.refusals import Refusal
from earmark.server.slow_response import EVENTS, Emit, SlowResponse
from earmark.server.work import Ticket, WorkQueue
from earmark.timeline import Segment, Speaker
from earmark.transcription.base import Decoding

_JSON, _TEXT = "application/json", "text/plain"
FORMATS = {"json": _JSON, "text": _TEXT, "srt": _TEXT, "vtt": _TEXT, "verbose_json": _JSON, "diarized_json": _JSON}
LONGEST_FIELD = 8 << 20  # bytes; a known speaker's clip comes as one
MOST_FIELDS = 100


class _Asked:
    """The request's fields, checked."""

    def __init__(self, form: FormData, *, translate: bool) -> None:
        def texts(name: str) -> list[str]:
            return [each for each in form.getlist(f"{name}[]") + form.getlist(name) if isinstance(each, str) and each]

        def text(name: str) -> str | None:
            return next(iter(texts(name)), None)

        if not text("model"):
            raise _missing("model")
        if not isinstance(upload := form.get("file"), UploadFile):
            raise _missing("file")
        self.file, self.translate = upload.file, translate
        self.format = text("response_format") or "json"
        if self.format not in FORMATS:
            raise _invalid("response_format", f"must be one of {', '.join(FORMATS)}")
        self.granularities = set(texts("timestamp_granularities"))
        if self.granularities - {"word", "segment"}:
            raise _invalid("timestamp_granularities", "may hold word and segment")
        if "word" in self.granularities and self.format != "verbose_json":
            raise _invalid("timestamp_granularities", "needs the response_format verbose_json")
        try:
            if not 0 <= float(text("temperature") or 0) <= 1:
                raise ValueError
        except ValueError as error:
            raise _invalid("temperature", "must be a number from 0 to 1") from error
        codes = texts("language") or texts("languages")
        self.language = ",".join(codes) or None
        if not set(Decoding(language=self.language).languages) <= formats.LANGUAGES.keys():
            raise _invalid("language", "must be an ISO 639-1 code such as en or de")
        self.prompt = ", ".join(texts("keywords") + texts("prompt")) or None
        self.stream = (text("stream") or "").lower() == "true"
        if self.stream and self.format not in ("json", "text", "diarized_json"):
            raise _invalid("stream", "needs the response_format json, text or diarized_json")
        self.names, self.references = texts("known_speaker_names"), texts("known_speaker_references")
        if len(self.names) != len(self.references):
            raise _invalid("known_speaker_references", "must hold one clip for each of known_speaker_names")


def routes(pipeline: Pipeline, queue: WorkQueue) -> APIRouter:
    router = APIRouter(prefix="/v1")

    async def received(request: Request) -> AsyncIterator[_Asked]:
        """Holds the upload, and its place in the queue, until the response has been sent."""
        with queue.place():
            async with request.form(max_files=1, max_fields=MOST_FIELDS, max_part_size=LONGEST_FIELD) as form:
                asked = _Asked(form, translate=request.url.path.endswith("/translations"))
                await asyncio.to_thread(_check_audio, asked.file)  # after a long wait it could not get its status
                yield asked

    @router.post("/audio/transcriptions")
    @router.post("/audio/translations")
    async def answer(request: Request, asked: Annotated[_Asked, Depends(received)]) -> Response:
        async def produce(emit: Emit) -> bytes:
            return await queue.run(partial(_answer, pipeline, asked, emit), Ticket(), request)

        return SlowResponse(produce, EVENTS if asked.stream else FORMATS[asked.format])

    @router.get("/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [await model(id) for id in ("whisper-1", "gpt-transcribe")]}

    @router.get("/models/{id:path}")
    async def model(id: str) -> dict[str, Any]:
        """Any name will do, as it does in a request."""
        return {"id": id, "object": "model", "created": 0, "owned_by": "earmark"}

    return router


@contextmanager
def _known_speakers(asked: _Asked) -> Iterator[tuple[Path | None, dict[str, str]]]:
    """A voices folder for this request alone, and the name that each of its numbered folders stands for."""
    if not asked.names or asked.format != "diarized_json":
        yield None, {}
        return
    with tempfile.TemporaryDirectory(prefix="earmark-") as folder:
        for number, (name, reference) in enumerate(zip(asked.names, asked.references, strict=True)):
            try:
                clip = base64.b64decode(reference.partition(";base64,")[2], validate=True)
            except (binascii.Error, ValueError) as error:
                raise _invalid("known_speaker_references", "must be data URLs in base64") from error
            path = Path(folder, str(asked.names.index(name)), f"{number}.wav")  # its content tells its real format
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(clip)
        yield Path(folder), {str(number): name for number, name in enumerate(asked.names)}


def _answer(pipeline: Pipeline, asked: _Asked, emit: Emit) -> bytes:
    """Does the work, and returns the body or, of a stream, its last event."""
    with _known_speakers(asked) as (voices, names), _blaming_the_file():
        diarize = asked.format == "diarized_json"
        try:
            profiles = pipeline.profiles(voices) if diarize else None
        except VoicesError as error:
            if not voices:
                raise
            message = str(error).replace(f"{voices}/", "reference ")
            raise Refusal(400, message, param="known_speaker_references") from error
        events = formats.Events(names or {name: name for name in (profiles.names if profiles else ())})

        def send(segment: Segment, speaker: Speaker | None) -> None:
            emit(_event(events.segment(segment, speaker) if diarize else events.delta(segment)))

        result = pipeline.transcribe(
            asked.file, language=asked.language, prompt=asked.prompt, translate=asked.translate,
            diarize=diarize, voices=profiles, on_segment=send if asked.stream else None,
        )  # fmt: skip
    if asked.stream:
        return _event(formats.done(result))
    if asked.format in ("text", "srt", "vtt"):
        return f"{formats.text_of(result)}\n".encode() if asked.format == "text" else result.encode(asked.format)
    if asked.format == "verbose_json":
        task = "translate" if asked.translate else "transcribe"
        return msgspec.json.encode(formats.verbose(result, task, asked.granularities or {"segment"}))
    return msgspec.json.encode(formats.diarized(result, events) if diarize else formats.simple(result))


def _event(content: dict[str, Any]) -> bytes:
    return f"data: {json.dumps(content)}\n\n".encode()


def _check_audio(file: BinaryIO) -> None:
    with _blaming_the_file(), opened(file, Selection()):
        pass


@contextmanager
def _blaming_the_file() -> Iterator[None]:
    try:
        yield
    except AudioError as error:
        raise Refusal(400, f"cannot use the file: {error}", param="file") from error


def _missing(name: str) -> Refusal:
    return Refusal(400, f"{name} is required", param=name, code="missing_required_parameter")


def _invalid(name: str, rule: str) -> Refusal:
    return Refusal(400, f"{name} {rule}", param=name, code="invalid_value")
