"""Puts `/api` together: the archive that the page shows, and the work that goes on behind it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import APIRouter, FastAPI, Response
from starlette.concurrency import run_in_threadpool

from earmark.server import corrections, enrolments, finding, jobs, people
from earmark.server.playing import Playback
from earmark.server.renaming import Renamer
from earmark.server.replies import as_json
from earmark.server.runner import Runner
from earmark.server.shelf import Shelf
from earmark.server.voices import ServedVoices
from earmark.server.work import WorkQueue

ROUNDS = 1.0  # seconds between looks at the expiries and the voices
LONGEST_LOOK = 5.0  # seconds; the page takes a slower answer for a server that has gone


def routes(folder: Path, voices: ServedVoices, queue: WorkQueue, keep_hours: float | None) -> APIRouter:
    shelf = Shelf(folder)
    renamer, playback = Renamer(shelf, voices), Playback(shelf.root)
    runner = Runner(voices.pipeline, queue, shelf, renamer, keep_hours)
    clips, discovery = enrolments.Enrolments(voices), finding.Discovery(shelf, voices, renamer)

    async def keep_house() -> None:
        complaint = None
        while True:
            try:
                for id in await runner.tidy():
                    playback.forget(id)
                await run_in_threadpool(renamer.notice)
            except Exception as error:  # such as a library that is out of reach for a while
                if complaint != (complaint := str(error)):
                    logging.getLogger(__name__).warning("%s", error)
            await asyncio.sleep(ROUNDS)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await runner.resume()
        housekeeper = asyncio.create_task(keep_house())
        yield
        housekeeper.cancel()
        renamer.stop()
        discovery.stop()
        await runner.stop()

    router = APIRouter(lifespan=lifespan)
    router.include_router(jobs.routes(shelf, queue, runner, renamer, playback, voices))
    router.include_router(corrections.routes(shelf, renamer, voices))
    router.include_router(finding.routes(shelf, voices, discovery))
    router.include_router(people.routes(voices, shelf))
    router.include_router(enrolments.routes(clips))

    def look() -> str:
        shelf.entries(patience=3)
        return renamer.notice().revision

    looking: asyncio.Task[str] | None = None

    @router.get("/api/activity")
    async def activity() -> Response:
        """Tells what is being worked on. The revision changes whenever a result or the voices do."""
        nonlocal looking
        work = {"jobs": jobs.unfinished(shelf, runner), "enrolments": clips.unfinished()}
        # The look comes last, so that it shows what has just ended. It may have a large folder to index first.
        looking = own = looking if looking and not looking.done() else asyncio.create_task(run_in_threadpool(look))
        await asyncio.wait([own], timeout=LONGEST_LOOK)
        revision = f"{own.result() if own.done() and not own.exception() else ''}/{shelf.revision}"
        renaming = None if (fraction := renamer.fraction) is None else {"state": "running", "fraction": fraction}
        return as_json({"revision": revision, "room": queue.has_room, "renaming": renaming, **work})

    return router
