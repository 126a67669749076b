"""How the library reports progress. It prints nothing, and calls whichever callback the caller has set."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Progress = Callable[[str, float, float | None], None]
"""Is called with a stage's name, the work done, and the work in all (None while that is unknown)."""

_callback: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def reporting(callback: Progress | None) -> Iterator[None]:
    """Sends the progress of this block, and of the work that it gives to `Workers`, to `callback`.

    With None, it goes on to the enclosing block's callback.
    """
    token = _callback.set(callback or _callback.get())
    try:
        yield
    finally:
        _callback.reset(token)


def report(stage: str, done: float, total: float | None) -> None:
    if callback := _callback.get():
        callback(stage, done, total)


def tracked(items: Iterable[T], total: int, stage: str) -> Iterator[T]:
    """Yields `items`, and reports how many have come."""
    report(stage, 0, total)
    for done, item in enumerate(items, 1):
        report(stage, done, total)
        yield item
