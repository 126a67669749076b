"""Output goes to standard output; messages and progress bars go to standard error."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from typer import Exit

from earmark.errors import EarmarkError
from earmark.progress import reporting
from earmark.results.content import as_a_file, plain, utf8
from earmark.results.outputs import Output
from earmark.results.rows import one_line

if TYPE_CHECKING:
    import rich.progress


def say(message: str) -> None:
    print(one_line(message), file=sys.stderr, flush=True)


def deliver(content: str | bytes, path: Path | None = None, *, overwrite: bool = False, format: str = "txt") -> None:
    """To standard output, or to a file."""
    if path and str(path) != "-":
        Output.at(path, overwrite).write_bytes(None, as_a_file(content, format))
    else:
        sys.stdout.buffer.write(content if isinstance(content, bytes) else utf8(content))
        sys.stdout.buffer.flush()


def show(*lines: str) -> None:
    deliver("".join(f"{one_line(line)}\n" for line in lines))


def as_json(value: object) -> str:
    return json.dumps(plain(value), ensure_ascii=False, default=os.fspath)


def show_json(value: object) -> None:
    deliver(as_json(value) + "\n")


@contextmanager
def failures() -> Iterator[Callable[[EarmarkError], None]]:
    """Yields a callback that reports one input's failure. If there was any, the command ends with status 1."""
    failed = False

    def report(error: EarmarkError) -> None:
        nonlocal failed
        failed = True
        say(f"error: {error}")

    yield report
    if failed:
        raise Exit(1)


@contextmanager
def watching() -> Iterator[None]:
    """Shows the progress of this block in one bar."""
    with Terminal() as terminal, terminal.watch(""):
        yield


class Terminal:
    """Bars are drawn only on a terminal. A log gets one line for each download."""

    def __init__(self) -> None:
        self._bars: rich.progress.Progress | None = None
        self._announced: set[str] = set()
        if sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
            from rich.progress import Progress as Bars

            text = TextColumn("{task.description}", markup=False)
            columns = text, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
            self._bars = Bars(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)

    def __enter__(self) -> Self:
        if self._bars:
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def restore(self) -> None:
        """For a signal handler, which must take none of the bars' locks."""
        if self._bars:
            os.write(2, b"\x1b[?25h\n")  # shows the cursor again

    @contextmanager
    def watch(self, name: str) -> Iterator[None]:
        """Draws one bar for this block, with `name` and whichever stage it is in."""
        bars = self._bars
        if bars is None:
            with reporting(self._log):
                yield
            return
        label = one_line(name.encode(errors="replace").decode())[-30:]
        task, current = bars.add_task(label, total=None), ""

        def draw(stage: str, done: float, total: float | None) -> None:
            nonlocal current
            if stage != current:
                bars.reset(task, description=f"{label}  {stage}".strip())
                current = stage
            bars.update(task, completed=done, total=total)

        try:
            with reporting(draw):
                yield
        finally:
            bars.remove_task(task)

    def _log(self, stage: str, done: float, total: float | None) -> None:
        if stage.startswith(("Downloading", "Converting")) and stage not in self._announced:
            self._announced.add(stage)
            say(stage)
