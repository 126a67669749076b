"""The bounded queue that all recordings wait in."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from starlette.requests import Request

from earmark.progress import reporting
from earmark.server.refusals import Refusal
from earmark.workers import Workers

T = TypeVar("T")


class Cancelled(Exception):
    pass


class Ticket:
    """One piece of work's progress, and the means to stop it."""

    def __init__(self) -> None:
        self.stage: str | None = None  # None while it waits
        self.fraction: float | None = None
        self.cancelled = False

    def progress(self, stage: str, done: float, total: float | None) -> None:
        if self.cancelled:
            raise Cancelled
        self.stage, self.fraction = stage, done / total if total else None


class WorkQueue:
    def __init__(self, places: int, workers: Workers) -> None:
        self._places, self._free = places, threading.Semaphore(places)
        self._pool = workers.for_files()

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
