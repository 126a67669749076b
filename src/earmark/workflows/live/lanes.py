"""Background work for many streams: each stream's in order, and the most urgent stream's first."""

import heapq
import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from typing import NamedTuple


class _Task(NamedTuple):
    work: Callable[[], None]
    seconds: float  # of audio
    queued: float  # on the monotonic clock


class Dispatcher:
    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "earmark-live", _give_way)
        self._ready: list[tuple[float, int, Lane]] = []
        self._numbers, self._lock = count(), threading.Lock()

    def schedule(self, lane: "Lane", due: float) -> None:
        with self._lock:
            heapq.heappush(self._ready, (due, next(self._numbers), lane))
        self._pool.submit(self._run_soonest)

    def _run_soonest(self) -> None:
        with self._lock:
            *_, lane = heapq.heappop(self._ready)
        lane.run_one()


def _give_way() -> None:
    """To the threads that push audio. Only Linux has a priority for each thread."""
    if sys.platform == "linux":
        os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 19)


class Lane:
    """One stream's tasks of one kind."""

    def __init__(self, dispatcher: Dispatcher, patience: Callable[[], float] = lambda: 0.0) -> None:
        """`patience` gives the seconds by which other lanes' tasks may go ahead of this one's."""
        self._dispatcher, self._patience = dispatcher, patience
        self._tasks: deque[_Task] = deque()
        self._changed = threading.Condition()
        self._failure: Exception | None = None
        self.backlog = 0.0  # seconds of audio

    def add(self, work: Callable[[], None], seconds: float) -> None:
        with self._changed:
            self._tasks.append(_Task(work, seconds, time.monotonic()))
            self.backlog += seconds
            if len(self._tasks) == 1:
                self._schedule()

    def waited(self) -> float:
        """Seconds since the oldest unfinished task was added."""
        with self._changed:
            return time.monotonic() - self._tasks[0].queued if self._tasks else 0.0

    def wait(self, backlog: float = 0.0) -> None:
        """Until all is done, or less than so many seconds of audio are left."""
        with self._changed:
            self._changed.wait_for(lambda: not self._tasks or self.backlog < backlog)

    def check(self) -> None:
        """Raises, once, what a task raised."""
        if self._failure:
            failure, self._failure = self._failure, None
            raise failure

    def run_one(self) -> None:
        try:
            self._tasks[0].work()
        except Exception as error:
            self._failure = self._failure or error
        with self._changed:
            self.backlog -= self._tasks.popleft().seconds
            if self._tasks:
                self._schedule()
            else:
                self.backlog = 0.0
            self._changed.notify_all()

    def _schedule(self) -> None:
        self._dispatcher.schedule(self, self._tasks[0].queued + self._patience())
