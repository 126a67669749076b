"""Where a stream's events wait for their reader, who may be a thread or a coroutine."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from earmark.live.events import LiveEvent


class Outbox:
    """Any thread may put events in, and one reader takes them out."""

    def __init__(self) -> None:
        self._events: deque[LiveEvent] = deque()
        self._sleepers: set[Callable[[], object]] = set()

    def __bool__(self) -> bool:
        return bool(self._events)

    def put(self, event: LiveEvent) -> None:
        self._events.append(event)
        self.wake()

    def take(self) -> LiveEvent:
        return self._events.popleft()

    def take_all(self) -> list[LiveEvent]:
        return [self._events.popleft() for _ in range(len(self._events))] if self._events else []

    def wake(self) -> None:
        """Has every coroutine that waits in `until` look at its condition again."""
        for sleeper in self._sleepers.copy():
            with suppress(RuntimeError):  # its loop has closed
                sleeper()

    async def until(self, condition: Callable[[], object]) -> None:
        woken = asyncio.Event()
        sleeper = partial(asyncio.get_running_loop().call_soon_threadsafe, woken.set)
        self._sleepers.add(sleeper)
        try:
            while not condition():
                await woken.wait()
                woken.clear()
        finally:
            self._sleepers.remove(sleeper)
