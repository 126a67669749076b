"""`/v1`: transcription as OpenAI's API defines it."""

import base64
import binascii
import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.datastructures import FormData, UploadFile

from earmark.errors import AudioError, VoicesError
from earmark.pipeline.pipeline import Pipeline
from earmark.results.result import Result
from earmark.server import openai_formats as formats
from earmark.server.refusals import Refusal
from earmark.server.work import Ticket, WorkQueue

FORMATS = ("json", "text", "srt", "vtt", "verbose_json", "diarized_json")
LONGEST_FIELD = 8 << 20  # bytes; a known speaker's clip comes as one
MOST_FIELDS = 100


def routes(pipeline: Pipeline, queue: WorkQueue) -> APIRouter:
    router = APIRouter(prefix="/v1")

    async def answer(request: Request, *, translate: bool) -> Response:
        with queue.place():
            async with request.form(max_files=1, max_fields=MOST_FIELDS, max_part_size=LONGEST_FIELD) as form:
                upload, asked = form.get("file"), _Asked(form)
                if not isinstance(upload, UploadFile):
                    raise _missing("file")

                def work() -> Response:
                    with _known_speakers(asked) as (voices, names):
                        try:
                            result = pipeline.transcribe(
                                upload.file, language=asked.language, prompt=asked.prompt, translate=translate,
                                diarize=asked.format == "diarized_json", voices=voices,
                            )  # fmt: skip
                        except AudioError as error:
                            raise Refusal(400, f"cannot use the file: {error}", param="file") from error
                        except VoicesError as error:
                            if not voices:
                                raise
                            message = str(error).replace(f"{voices}/", "reference ")
                            raise Refusal(400, message, param="known_speaker_references") from error
                    if names:
                        speakers = (replace(each, name=names.get(each.name or "")) for each in result.speakers or ())
                        result = replace(result, speakers=tuple(speakers))
                    return _response(result, asked, "translate" if translate else "transcribe")

                return await queue.run(work, Ticket(), request)

    @router.post("/audio/transcriptions")
    async def transcriptions(request: Request) -> Response:
        return await answer(request, translate=False)

    @router.post("/audio/translations")
    async def translations(request: Request) -> Response:
        return await answer(request, translate=True)

    @router.get("/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [{"id": "whisper-1", "object": "model", "created": 0, "owned_by": "earmark"}]}

    return router


class _Asked:
    """The request's fields, checked."""

    def __init__(self, form: FormData) -> None:
        def texts(name: str) -> list[str]:
            return [each for each in form.getlist(f"{name}[]") + form.getlist(name) if isinstance(each, str) and each]

        def text(name: str) -> str | None:
            return next(iter(texts(name)), None)

        if not text("model"):
            raise _missing("model")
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
        self.language = text("language") or (text("languages") if len(texts("languages")) == 1 else None)
        if self.language and self.language not in formats.LANGUAGES:
            raise _invalid("language", "must be an ISO 639-1 code such as en or de")
        self.prompt = ", ".join(texts("keywords") + texts("prompt")) or None
        self.stream = (text("stream") or "").lower() == "true"
        if self.stream and self.format not in ("json", "text", "diarized_json"):
            raise _invalid("stream", "needs the response_format json, text or diarized_json")
        self.names, self.references = texts("known_speaker_names"), texts("known_speaker_references")
        if len(self.names) != len(self.references):
            raise _invalid("known_speaker_references", "must hold one clip for each of known_speaker_names")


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


def _response(result: Result, asked: _Asked, task: str) -> Response:
    if asked.stream:
        events = formats.events(result, with_speakers=asked.format == "diarized_json")
        return Response("".join(f"data: {json.dumps(each)}\n\n" for each in events), media_type="text/event-stream")
    if asked.format in ("text", "srt", "vtt"):
        return PlainTextResponse(
            f"{formats.text_of(result)}\n" if asked.format == "text" else result.encode(asked.format)
        )
    if asked.format == "verbose_json":
        return JSONResponse(formats.verbose(result, task, asked.granularities or {"segment"}))
    return JSONResponse(formats.diarized(result) if asked.format == "diarized_json" else formats.simple(result))


def _missing(name: str) -> Refusal:
    return Refusal(400, f"{name} is required", param=name, code="missing_required_parameter")


def _invalid(name: str, rule: str) -> Refusal:
    return Refusal(400, f"{name} {rule}", param=name, code="invalid_value")
