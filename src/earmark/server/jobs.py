"""`/api/jobs`: recordings that are kept for a while, so that the page can play them and name their speakers."""

import asyncio
import secrets
import shutil
import time
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Body, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from earmark.archive.editing import calling
from earmark.audio.samples import RATE
from earmark.audio.source import Selection, opened
from earmark.audio.write import write_audio
from earmark.errors import EarmarkError
from earmark.pipeline.pipeline import Pipeline
from earmark.results.formats import writer_for
from earmark.results.overlay import applied
from earmark.results.result import Result
from earmark.server.people import ServedVoices
from earmark.server.refusals import Refusal
from earmark.server.work import Cancelled, Ticket, WorkQueue

MOST_KEPT = 100
KEPT_UPLOADS = 5  # all kept audio together may be so many times the upload limit


@dataclass
class Job:
    id: str
    name: str
    folder: Path
    ticket: Ticket = field(default_factory=Ticket)
    size: int = 0  # bytes
    result: Result | None = None
    error: str | None = None
    expires: float | None = None  # in Unix time; it is set when the work ends
    task: "asyncio.Task[None] | None" = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def audio(self) -> Path:
        return self.folder / "audio"

    def described(self) -> dict[str, Any]:
        state = "done" if self.result else "failed" if self.error else "running" if self.ticket.stage else "queued"
        progress = {"stage": self.ticket.stage, "fraction": self.ticket.fraction} if state == "running" else {}
        return {
            "id": self.id,
            "name": self.name,
            "state": state,
            "error": self.error,
            "expires": self.expires,
        } | progress


class Jobs:
    """It is used from the event loop alone."""

    def __init__(self, folder: Path, keep_seconds: float, upload_limit: int) -> None:
        self._folder, self._keep, self._most_bytes = folder, keep_seconds, KEPT_UPLOADS * upload_limit
        self.by_id: dict[str, Job] = {}

    def new(self, name: str) -> Job:
        if len(self.by_id) >= MOST_KEPT or sum(job.size for job in self.by_id.values()) >= self._most_bytes:
            raise Refusal(429, "too many recordings are kept; delete some", code="storage_full")
        id = secrets.token_hex(12)
        job = self.by_id[id] = Job(id, name, self._folder / id)
        job.folder.mkdir()
        return job

    def get(self, id: str) -> Job:
        if id not in self.by_id:
            raise Refusal(404, "there is no such job; it may have expired")
        return self.by_id[id]

    def result_of(self, id: str) -> Result:
        job = self.get(id)
        if job.result is None:
            raise Refusal(409, job.error or "this job is not done yet")
        return job.result

    def start_expiry(self, job: Job) -> None:
        job.expires = time.time() + self._keep
        asyncio.get_running_loop().call_later(self._keep, self.delete, job.id)

    def delete(self, id: str) -> None:
        if job := self.by_id.pop(id, None):
            job.ticket.cancelled = True
            shutil.rmtree(job.folder, ignore_errors=True)


def routes(pipeline: Pipeline, queue: WorkQueue, jobs: Jobs, voices: ServedVoices) -> APIRouter:
    router = APIRouter(prefix="/api/jobs")

    async def finish(job: Job, place: ExitStack, words: bool, options: dict[str, Any]) -> None:
        def work() -> Result:
            with job.audio.open("rb") as audio:
                task = pipeline.transcribe if words else pipeline.diarize
                return replace(task(audio, **options), source=job.name)

        with place:
            try:
                job.result = await queue.run(work, job.ticket)
            except Cancelled:
                return
            except Exception as error:
                job.error = str(error) if isinstance(error, EarmarkError) else f"{type(error).__name__}: {error}"
                job.audio.unlink(missing_ok=True)
                job.size = 0
        jobs.start_expiry(job)

    @router.post("", status_code=202)
    async def create(
        request: Request,
        name: Annotated[str, Query(max_length=300)] = "recording",
        words: bool = True,
        language: str | None = None,
        speakers: Annotated[int | None, Query(ge=1)] = None,
    ) -> dict[str, Any]:
        """The body is the file itself."""
        if request.headers.get("content-type", "").startswith("multipart/"):
            raise Refusal(415, "send the file itself as the body, not a form")
        with ExitStack() as undo:
            place = undo.enter_context(ExitStack())
            place.enter_context(queue.place())
            job = jobs.new(name)
            undo.callback(jobs.delete, job.id)
            with job.audio.open("wb") as file:
                async for chunk in request.stream():
                    job.size += file.write(chunk)
            options = {"speakers": speakers} | ({"language": language or None} if words else {})
            job.task = asyncio.create_task(finish(job, place, words, options))
            undo.pop_all()
        return job.described()

    @router.get("")
    async def listed() -> list[dict[str, Any]]:
        return [job.described() for job in jobs.by_id.values()]

    @router.get("/{id}")
    async def status(id: str) -> dict[str, Any]:
        return jobs.get(id).described()

    @router.delete("/{id}", status_code=204)
    async def delete(id: str) -> None:
        """Cancels it, and erases its audio and its result."""
        jobs.delete(jobs.get(id).id)

    @router.get("/{id}/result")
    async def result(id: str, format: str = "json") -> Response:
        return await _download(jobs.result_of(id), format)

    @router.get("/{id}/audio")
    async def audio(id: str, converted: bool = False) -> Response:
        """As it was uploaded, or as 16 kHz FLAC for a browser that cannot play that."""
        jobs.result_of(id)
        job = jobs.get(id)
        if not converted:
            return FileResponse(job.audio, media_type="application/octet-stream")
        async with job.lock:
            if not (path := job.folder / "converted.flac").exists():
                await run_in_threadpool(_convert, job.audio, path)
        return FileResponse(path, media_type="audio/flac")

    @router.put("/{id}/speakers/{speaker}")
    async def name_speaker(
        id: str,
        speaker: str,
        name: Annotated[str | None, Body()] = None,
        enroll: Annotated[bool, Body()] = True,
        force: Annotated[bool, Body()] = False,
    ) -> Response:
        """Records who a speaker is, or with no name that they are unknown, and names the others afresh."""

        def work(result: Result) -> Result:
            named = applied(result, calling(result, speaker, name, voices.path), result)
            if enroll and (tidy := named.speaker(speaker).name):
                voices.library().enroll_speaker(tidy, result, speaker, audio=job.audio, force=force)
            result = applied(result, calling(result, speaker, name, voices.path), result)
            return pipeline.rename(result, job.audio)

        async with (job := jobs.get(id)).lock:
            job.result = await run_in_threadpool(work, jobs.result_of(id))
        return await _download(job.result, "json")

    @router.post("/{id}/relabel")
    async def relabel(id: str) -> Response:
        """Names the speakers afresh, after the library has changed."""
        async with (job := jobs.get(id)).lock:
            job.result = await run_in_threadpool(pipeline.rename, jobs.result_of(id), job.audio)
        return await _download(job.result, "json")

    return router


async def _download(result: Result, format: str) -> Response:
    content = await run_in_threadpool(result.encode, format)
    name = quote(f"{Path(result.source or 'recording').name}.{format}", safe="", errors="replace")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}"}
    return Response(content, headers=headers, media_type=writer_for(format).media_type)


def _convert(audio: Path, target: Path) -> None:
    with audio.open("rb") as file, opened(file, Selection()) as source:
        write_audio(target, source.mono(), RATE, "flac")
