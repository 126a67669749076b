"""The bounded queue that all recordings wait in."""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from starlette.requests import Request

from earmark.progress import reporting
from earmark.server.refusals import Refusal
from earmark.workers import Workers

T = TypeVar("T")

# Roughly what share of a task's time each of its stages takes.
TURNS = {"Finding speech": 0.45, "Telling voices apart": 0.5}
WORDS = {"Finding speech": 0.12, "Telling voices apart": 0.12, "Finding languages": 0.05, "Transcribing": 0.7}


class Cancelled(Exception):
    pass


class Ticket:
    """One piece of work's progress, and the means to stop it."""

    def __init__(self, shares: Mapping[str, float] = WORDS) -> None:
        """`shares` lists the stages in order. Others are named, but do not move the fraction."""
        self._shares = shares
        self.stage: str | None = None  # None while it waits
        self.fraction: float | None = None  # of all the work; it never falls
        self.cancelled = False

    def progress(self, stage: str, done: float, total: float | None) -> None:
        if self.cancelled:
            raise Cancelled
        self.stage = stage
        if stage in self._shares and total:
            before = sum(list(self._shares.values())[: list(self._shares).index(stage)])
            self.fraction = max(self.fraction or 0, before + self._shares[stage] * min(done / total, 1))


def state_of(ticket: Ticket | None, error: str | None) -> dict[str, Any]:
    """Describes work that has not succeeded yet."""
    if error or not (ticket and ticket.stage):
        return {"state": "failed" if error else "queued", "error": error}
    return {"state": "running", "error": None, "stage": ticket.stage, "fraction": ticket.fraction}


class WorkQueue:
    def __init__(self, places: int, workers: Workers) -> None:
        self._places, self._free = places, threading.Semaphore(places)
        self._pool = workers.for_files()

    @property
    def has_room(self) -> bool:
        if free := self._free.acquire(blocking=False):
            self._free.release()
        return free

    @contextmanager
    def place(self) -> Iterator[None]:
        """Taken before an upload is read, so that a full queue costs no disk."""
        if not self._free.acquire(blocking=False):
            raise Refusal(429, f"all {self._places} places in the queue are taken; try again soon", code="queue_full")
        try:
            yield
        finally:
            self._free.release()

    async def run(self, work: Callable[[], T], ticket: Ticket, request: Request | None = None) -> T:
        """Cancelled work that has not begun leaves at once. A `request` whose client hangs up is cancelled."""

        def begin() -> T:
            ticket.progress("Starting", 0, None)
            with reporting(ticket.progress):
                return work()

        future = self._pool.submit(begin)
        outcome = asyncio.wrap_future(future)
        try:
            while not (await asyncio.wait([outcome], timeout=0.2))[0]:
                ticket.cancelled |= request is not None and await request.is_disconnected()
                if ticket.cancelled and future.cancel():
                    raise Cancelled
        except asyncio.CancelledError:  # the server is stopping
            ticket.cancelled = True
            outcome.cancel()
            raise
        return outcome.result()
