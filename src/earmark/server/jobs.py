"""`/api/jobs`: the recordings, from their upload to their downloads."""

from contextlib import ExitStack
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from starlette.concurrency import run_in_threadpool

from earmark.archive.search import NameNow, current_names
from earmark.archive.store import SavedResult
from earmark.pipeline.request import Diarize, Transcribe
from earmark.results.result import Result
from earmark.server.playing import Playback
from earmark.server.refusals import Refusal
from earmark.server.renaming import Renamer
from earmark.server.replies import as_json, attachment, download
from earmark.server.runner import Runner
from earmark.server.shelf import Entry, Shelf
from earmark.server.uploads import Upload
from earmark.server.voices import ServedVoices
from earmark.server.work import WorkQueue, state_of


def unfinished(shelf: Shelf, runner: Runner) -> list[dict[str, Any]]:
    """Describes the jobs that wait, run or have failed."""
    return [_pending(each, runner) for each in shelf.uploads.all() if each.state in ("waiting", "failed")]


def _pending(upload: Upload, runner: Runner) -> dict[str, Any]:
    about = {"id": upload.id, "name": upload.name, "added": upload.added, "expires": upload.expires}
    return about | state_of(runner.tickets.get(upload.id), upload.error) | {"can_retry": runner.can_retry(upload)}


def _finished(entry: Entry, name_now: NameNow) -> dict[str, Any]:
    airtime = entry.recording.airtime
    speakers = [
        {"id": s.id, "name": name_now(s), "person": s.person, "corrected": s.corrected}
        | {"seconds": round(airtime[s.id].seconds, 1), "start": airtime[s.id].first}
        for s in entry.recording.speakers
    ]
    return {
        "id": entry.id,
        "name": entry.name,
        "added": entry.added,
        "expires": entry.upload and entry.upload.expires,
        "state": "done",
        "error": None,
        "folder": entry.folder,
        "uploaded": entry.upload is not None,
        "duration": entry.recording.duration,
        "speakers": speakers,
    }


def routes(
    shelf: Shelf, queue: WorkQueue, runner: Runner, renamer: Renamer, playback: Playback, voices: ServedVoices
) -> APIRouter:
    router = APIRouter(prefix="/api/jobs")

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
        options = {"speakers": speakers} | ({"language": language or None} if words else {})
        task = (Transcribe if words else Diarize).of(options).task  # a wrong option is refused before the upload
        with ExitStack() as place:
            place.enter_context(queue.place())
            try:
                upload = await shelf.uploads.receive(request.stream(), name, {"task": task, **options})
            except OSError as error:
                raise Refusal(507, f"the recording cannot be kept: {error.strerror}", code="storage_full") from error
            runner.start(upload, place.pop_all())
        return _pending(upload, runner)

    @router.get("")
    def listed() -> Response:
        pending, name_now = unfinished(shelf, runner), current_names(voices.path)
        jobs = {each["id"]: each for each in pending} | {e.id: _finished(e, name_now) for e in shelf.entries(0.5)}
        return as_json(sorted(jobs.values(), key=lambda job: job["added"]))

    @router.get("/{id}")
    def status(id: str) -> Response:
        if (upload := shelf.uploads.get(id)) and upload.state != "done":
            return as_json(_pending(upload, runner))
        shelf.entries(patience=3)
        return as_json(_finished(shelf.entry(id), current_names(voices.path)))

    @router.post("/{id}/retry", status_code=202)
    async def retry(id: str) -> dict[str, Any]:
        if not (upload := shelf.uploads.get(id)) or not runner.can_retry(upload):
            raise Refusal(409, "only a job that has failed, and whose recording was kept, can be tried again")
        with ExitStack() as place:
            place.enter_context(queue.place())
            shelf.uploads.update(upload, state="waiting", error=None, expires=None, attempts=0)
            runner.start(upload, place.pop_all())
        return _pending(upload, runner)

    @router.delete("/{id}", status_code=204)
    async def delete(id: str, unfinished: bool = False) -> None:
        """Cancels a job, and erases its result and the uploaded copy. With `unfinished`, a result is spared."""
        upload = shelf.uploads.get(id)
        entry = None if upload else await run_in_threadpool(shelf.entry, id)
        if unfinished and (not upload or upload.state == "done"):
            raise Refusal(409, "this job has finished, and is kept")
        if upload:
            await runner.delete(upload)
        elif entry:
            await run_in_threadpool(SavedResult(entry.path).delete)
            shelf.changed()
        playback.forget(id)

    @router.get("/{id}/result")
    def result(id: str, format: str = "json") -> Response:
        renamer.freshen((entry := shelf.entry(id)).path)
        return download(Result.load(entry.path), entry.name, format)

    @router.get("/{id}/audio")
    def audio(id: str, converted: bool | Literal["auto"] = False) -> Response:
        """Gives the file as it is, or as 16 kHz FLAC. "auto" converts only what browsers cannot play."""
        original = playback.original(entry := shelf.entry(id))
        if converted is True or (converted and not original.plays_in_browsers):
            return FileResponse(playback.converted(entry), 200, attachment(f"{entry.name}.flac"), "audio/flac")
        return FileResponse(original.path, 200, attachment(entry.name), "application/octet-stream")

    return router
