"""Takes each upload through a folder run's job, and goes on with unfinished ones after a restart."""

import asyncio
import time
from contextlib import ExitStack, suppress
from functools import partial

from starlette.concurrency import run_in_threadpool

from earmark.archive.job import Job, process
from earmark.archive.plan import Item
from earmark.audio.source import Selection, Source
from earmark.errors import AudioError, EarmarkError
from earmark.pipeline.pipeline import Pipeline
from earmark.pipeline.request import REQUESTS
from earmark.server.refusals import Refusal
from earmark.server.renaming import Renamer
from earmark.server.shelf import Shelf
from earmark.server.uploads import Upload
from earmark.server.work import TURNS, WORDS, Ticket, WorkQueue

MOST_ATTEMPTS = 3  # a recording that ends the process must not do so at every start
MOST_FAILURES = 100  # that stay listed, of those that cannot be tried again


class Runner:
    """It is used from the event loop alone."""

    def __init__(
        self, pipeline: Pipeline, queue: WorkQueue, shelf: Shelf, renamer: Renamer, keep_hours: float | None
    ) -> None:
        self._pipeline, self._queue, self._shelf, self._renamer = pipeline, queue, shelf, renamer
        self._uploads, self._keep_hours = shelf.uploads, keep_hours
        self.tickets: dict[str, Ticket] = {}  # by id, for as long as an upload waits or runs
        self._tasks: set[asyncio.Task[None]] = set()

    async def resume(self) -> None:
        for upload in self._uploads.all():
            if upload.state == "deleted":
                await self.delete(upload)
            elif upload.state == "waiting" and upload.attempts >= MOST_ATTEMPTS:
                error = f"the server was killed {upload.attempts} times while it worked on this"
                self._uploads.update(upload, state="failed", error=error)
            elif upload.state == "waiting":
                place = ExitStack()
                with suppress(Refusal):  # it was accepted once, though the queue may be shorter now
                    place.enter_context(self._queue.place())
                self.start(upload, place)

    def start(self, upload: Upload, place: ExitStack) -> None:
        """`place` is its place in the queue, which is given up when the work ends."""
        self.tickets[upload.id] = Ticket(WORDS if upload.options["task"] == "transcribe" else TURNS)
        self._tasks.add(task := asyncio.create_task(self._run(upload, place)))
        task.add_done_callback(self._tasks.discard)

    def can_retry(self, upload: Upload) -> bool:
        return upload.state == "failed" and self._uploads.audio(upload).exists()

    async def delete(self, upload: Upload) -> None:
        """An upload that is being worked on is gone at once for clients, and erased when that work has stopped."""
        self._uploads.update(upload, state="deleted")
        if upload.id in self.tickets:
            self.tickets[upload.id].cancelled = True
        else:
            await run_in_threadpool(self._uploads.erase, upload)
        self._shelf.changed()

    async def tidy(self) -> list[str]:
        """Deletes the uploads that have expired, and the oldest failures. Returns their ids."""
        uploads = [each for each in self._uploads.all() if each.state in ("done", "failed")]
        hopeless = [each for each in uploads if each.state == "failed" and not self.can_retry(each)]
        gone = [each for each in uploads if each.expires and each.expires <= time.time()] + hopeless[:-MOST_FAILURES]
        for upload in gone:
            await self.delete(upload)
        return [each.id for each in gone]

    async def stop(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _run(self, upload: Upload, place: ExitStack) -> None:
        with place:
            try:
                error = await self._queue.run(partial(self._work, upload), self.tickets[upload.id])
            except asyncio.CancelledError:  # the server is stopping, and the next one goes on
                self._uploads.update(upload, attempts=0)
                raise
            except Exception as failure:
                error = str(failure) if isinstance(failure, EarmarkError) else f"{type(failure).__name__}: {failure}"
            finally:
                del self.tickets[upload.id]
        expires = self._keep_hours and time.time() + self._keep_hours * 3600
        self._uploads.update(upload, state="failed" if error else "done", error=error, expires=expires, attempts=0)
        self._shelf.changed()
        if upload.state == "deleted":
            await self.delete(upload)

    def _work(self, upload: Upload) -> str | None:
        """Returns why it failed, if it did. What is not audio is not kept."""
        self._uploads.update(upload, attempts=upload.attempts + 1)
        audio, result = self._uploads.audio(upload), self._uploads.result(upload)
        try:
            with Source(audio, Selection()) as source:
                source.check()
        except AudioError:
            self._uploads.drop_audio(upload)
            raise
        options = dict(upload.options)
        request = REQUESTS[options.pop("task")].of(options)
        with self._renamer.naming(result):
            job = Job(request, self._pipeline.engine.setup, self._pipeline.profiles())
            outcome = process(job, self._pipeline, Item(audio, upload.file, {"json": result}, self._shelf.root))
        return outcome.messages[0] if outcome.status == "failed" else None
