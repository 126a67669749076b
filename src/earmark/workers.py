"""The one executor. All of earmark's background work runs on `Workers`."""

import heapq
import math
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextvars import copy_context
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

MOST_FILES_AT_ONCE = 8  # a short file cannot keep every core busy, but each one costs memory
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    """Counts the cores that this process may use, given its affinity and its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota, period = _CPU_QUOTA.read_text().split() if _CPU_QUOTA.exists() else ("max", "")
    return cores if quota == "max" else min(cores, math.ceil(int(quota) / int(period)))


class Workers:
    """A pool of threads that many calls may share. Work keeps its caller's progress callback."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self._own = threading.local()
        self._pool = ThreadPoolExecutor(threads, "earmark", setattr, (self._own, "is_worker", True))
        self._waiting: list[tuple[float, int, Future[Any], Callable[[], Any]]] = []
        self._numbers, self._lock = count(), threading.Lock()
        self._running: set[Future[Any]] = set()

    @property
    def idle(self) -> int:
        """Counts the threads that have no work, and none waiting for them."""
        with self._lock:
            return max(self.threads - len(self._running) - len(self._waiting), 0)

    def for_files(self) -> "Workers":
        """Makes a pool whose threads each lead one file through its stages, and mostly wait for this pool."""
        return Workers(min(self.threads, MOST_FILES_AT_ONCE))

    def submit(self, work: Callable[..., R], *arguments: Any, due: float | None = None) -> Future[R]:
        """The work that is due first starts first. `due` is on the monotonic clock, and is now by default."""
        future: Future[R] = Future()
        call: Callable[[], Any] = partial(copy_context().run, work, *arguments)
        with self._lock:
            heapq.heappush(self._waiting, (time.monotonic() if due is None else due, next(self._numbers), future, call))
        self._pool.submit(self._run_soonest)
        return future

    def map(self, work: Callable[[T], R], items: Iterable[T]) -> Generator[R, None, None]:
        """Yields results in order. It reads only a little ahead, so memory is bounded and a failure stops it.

        `items` is also advanced in the pool, so that decoding overlaps the work without taking another core.
        """
        if hasattr(self._own, "is_worker"):  # a worker that waited for the others could wait for ever
            yield from map(work, items)
            return
        source = ([item] for item in items)
        upcoming = self.submit(next, source, None)
        pending: deque[Future[R]] = deque()
        try:
            while (taken := upcoming.result()) is not None:
                upcoming = self.submit(next, source, None)
                pending.append(self.submit(work, *taken))
                while pending and (pending[0].done() or len(pending) > 2 * self.threads):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            _abandon([upcoming, *pending])

    def unordered(self, work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        """Yields results as they come, so that one long item holds up no other."""
        futures = [self.submit(work, item) for item in items]
        try:
            yield from (future.result() for future in as_completed(futures))
        finally:
            _abandon(futures)

    def _run_soonest(self) -> None:
        with self._lock:
            *_, future, call = heapq.heappop(self._waiting)
            self._running.add(future)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(call())
            except BaseException as error:
                future.set_exception(error)
        self._running.remove(future)


def _abandon(futures: list[Future[Any]]) -> None:
    """Cancels what has not begun, and waits for the rest."""
    wait([future for future in futures if not future.cancel()])
