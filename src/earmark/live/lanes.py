"""Background work for many streams: each stream's in order, and the most urgent stream's first."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from earmark.workers import Workers


class _Task(NamedTuple):
    work: Callable[[], None]
    seconds: float  # of audio
    queued: float  # on the monotonic clock


class Lane:
    """One stream's tasks of one kind."""

    def __init__(self, workers: Workers, patience: Callable[[], float] = lambda: 0.0) -> None:
        """`patience` gives the seconds by which other lanes' tasks may go ahead of this one's."""
        self._workers, self._patience = workers, patience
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

    def _run_one(self) -> None:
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
        self._workers.submit(self._run_one, due=self._tasks[0].queued + self._patience())
