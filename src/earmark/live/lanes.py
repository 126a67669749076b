"""Background work for many streams: each stream's in order, and the most urgent stream's first."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from earmark.workers import Workers

# Work is due so many seconds after it is queued. That of files is due at once.
URGENT = -20.0  # someone is waiting to answer
PATIENT = 20.0  # in effect, it runs when a core is free


class _Task(NamedTuple):
    work: Callable[[], None]
    seconds: float  # of audio
    queued: float  # on the monotonic clock


class Lane:
    """Runs one stream's tasks of one kind, one after another."""

    def __init__(self, workers: Workers, patience: Callable[[], float], on_progress: Callable[[], None]) -> None:
        """`patience` gives the seconds until a task is due, and `on_progress` is called after each task."""
        self._workers, self._patience, self._on_progress = workers, patience, on_progress
        self._tasks: deque[_Task] = deque()
        self._changed = threading.Condition()
        self._abandoned = False
        self.failure: Exception | None = None
        self.backlog = 0.0  # seconds of audio

    def add(self, work: Callable[[], None], seconds: float = 0.0) -> None:
        with self._changed:
            self._tasks.append(_Task(work, seconds, time.monotonic()))
            self.backlog += seconds
            if len(self._tasks) == 1:
                self._schedule()

    def abandon(self) -> None:
        """Passes over every task that has not begun, and any that is added later."""
        self._abandoned = True

    def waited(self) -> float:
        """Returns the seconds since the oldest unfinished task was added."""
        with self._changed:
            return time.monotonic() - self._tasks[0].queued if self._tasks else 0.0

    def is_within(self, backlog: float) -> bool:
        """Tells whether all is done, or less than so many seconds of audio are left."""
        return not self._tasks or self.backlog < backlog

    def wait(self, backlog: float = 0.0) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.is_within(backlog))

    def check(self) -> None:
        """Raises, once, what a task raised."""
        if self.failure:
            failure, self.failure = self.failure, None
            raise failure

    def _run_one(self) -> None:
        try:
            if not self._abandoned:
                self._tasks[0].work()
        except Exception as error:
            self.failure = self.failure or error
        with self._changed:
            self.backlog = max(self.backlog - self._tasks.popleft().seconds, 0.0)
            if self._tasks:
                self._schedule()
            else:
                self.backlog = 0.0
            self._changed.notify_all()
        self._on_progress()

    def _schedule(self) -> None:
        self._workers.submit(self._run_one, due=self._tasks[0].queued + self._patience())
