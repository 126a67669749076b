"""Enrolling clips. They have a queue of their own, and each outcome is remembered, so a reload loses nothing."""

import asyncio
import secrets
import tempfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from typing import Any, BinaryIO, cast

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool

from earmark.errors import EnrolmentError, VoicesError
from earmark.server.refusals import Refusal
from earmark.server.voices import ServedVoices
from earmark.server.work import TURNS, Ticket, WorkQueue, state_of
from earmark.voices.library import Person
from earmark.voices.names import checked_name

PLACES = 8  # clips on their way in, waiting or running
REMEMBERED = 20  # of those that have ended


@dataclass
class Enrolment:
    name: str
    source: str
    sung: bool
    clip: BinaryIO = field(default_factory=lambda: cast(BinaryIO, tempfile.TemporaryFile()))  # noqa: SIM115
    id: str = field(default_factory=lambda: secrets.token_hex(12))
    ticket: Ticket = field(default_factory=Ticket)
    task: "asyncio.Task[None] | None" = None
    error: Exception | None = None
    person: Person | None = None  # with the new sample
    before: Person | None = None  # without it, if they were known

    def described(self) -> dict[str, Any]:
        state = {"state": "done"} if self.person else state_of(self.ticket, str(self.error or "") or None)
        return {"id": self.id, "name": self.name, "doubtful": isinstance(self.error, EnrolmentError), **state}


class Enrolments:
    """It is used from the event loop alone."""

    def __init__(self, voices: ServedVoices) -> None:
        self._voices, self._queue = voices, WorkQueue(PLACES, voices.pipeline.engine.workers)
        self._by_id: dict[str, Enrolment] = {}

    def unfinished(self) -> list[dict[str, Any]]:
        return [each.described() for each in self._by_id.values() if not each.person]

    def get(self, id: str) -> Enrolment:
        if id not in self._by_id:
            raise Refusal(404, "there is no such enrolment")
        return self._by_id[id]

    async def receive(self, request: Request, name: str, source: str, sung: bool, force: bool) -> Enrolment:
        await run_in_threadpool(self._voices.library)  # which refuses a plain folder
        with ExitStack() as place:
            place.enter_context(self._queue.place())
            enrolment = Enrolment(checked_name(name), source, sung)
            with ExitStack() as failure:
                failure.enter_context(enrolment.clip)
                async for chunk in request.stream():
                    enrolment.clip.write(chunk)
                failure.pop_all()
            for old in [each for each in self._by_id.values() if each.person or each.error][:-REMEMBERED]:
                self.forget(old)
            self._by_id[enrolment.id] = enrolment
            self.start(enrolment, force, place.pop_all())
        return enrolment

    def start(self, enrolment: Enrolment, force: bool, place: ExitStack) -> None:
        def work() -> Person:
            library = self._voices.library()
            with suppress(VoicesError):
                enrolment.before = library.person(enrolment.name)
            return library.enroll(
                enrolment.name, enrolment.clip, label=enrolment.source, sung=enrolment.sung, force=force
            )

        async def run() -> None:
            with place:
                try:
                    enrolment.person = await self._queue.run(work, enrolment.ticket)
                except Exception as error:
                    enrolment.error = error
            if not isinstance(enrolment.error, EnrolmentError):  # a doubtful clip waits, since it may be forced
                enrolment.clip.close()

        enrolment.ticket, enrolment.error = Ticket(TURNS), None
        enrolment.task = asyncio.create_task(run())

    async def take_back(self, enrolment: Enrolment) -> None:
        """Leaves the library as it was, even if the work has just ended."""
        enrolment.ticket.cancelled = True
        if enrolment.task:
            await asyncio.wait([enrolment.task])
        self.forget(enrolment)
        if person := enrolment.person:
            older = {each.id for each in enrolment.before.samples} if enrolment.before else set()
            added = [each.id for each in person.samples if each.id not in older]
            library = self._voices.library()
            with suppress(VoicesError):  # someone has erased it already
                for sample in added[-1:]:
                    await run_in_threadpool(library.remove, person.id, sample)
                if not enrolment.before and not library.person(person.id).samples:
                    await run_in_threadpool(library.remove, person.id)

    def forget(self, enrolment: Enrolment) -> None:
        self._by_id.pop(enrolment.id, None)
        enrolment.clip.close()


def routes(enrolments: Enrolments) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.post("/people", status_code=201)
    async def enroll(
        request: Request, name: str, source: str = "upload", sung: bool = False, force: bool = False
    ) -> Person:
        """The body is a clip of the person, who may be new. The reply waits for the work."""
        enrolment = await enrolments.receive(request, name, source, sung, force)
        assert enrolment.task
        await asyncio.wait([enrolment.task])
        enrolments.forget(enrolment)
        if enrolment.error:
            raise enrolment.error
        assert enrolment.person
        return enrolment.person

    @router.post("/enrolments", status_code=202)
    async def begin(
        request: Request, name: str, source: str = "upload", sung: bool = False, force: bool = False
    ) -> dict[str, Any]:
        return (await enrolments.receive(request, name, source, sung, force)).described()

    @router.get("/enrolments/{id}")
    async def status(id: str) -> dict[str, Any]:
        return enrolments.get(id).described()

    @router.post("/enrolments/{id}/force", status_code=202)
    async def force(id: str) -> dict[str, Any]:
        if not isinstance((enrolment := enrolments.get(id)).error, EnrolmentError):
            raise Refusal(409, "only a clip that was refused as doubtful can be forced")
        enrolments.start(enrolment, True, ExitStack())
        return enrolment.described()

    @router.delete("/enrolments/{id}", status_code=204)
    async def cancel(id: str) -> None:
        await enrolments.take_back(enrolments.get(id))

    return router
