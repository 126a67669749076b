"""A recording at 16 kHz mono: decoded once as it is first needed, kept on disk, and read by span."""

import math
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Self

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.errors import EarmarkError
from earmark.progress import report
from earmark.timeline import Span

IN_MEMORY = 16 << 20  # bytes, about four minutes; more than that moves to an unlinked temporary file


class Recording:
    """Any thread may `read` what has been loaded, while one thread loads more."""

    def __init__(self, pieces: Iterable[Floats], estimate: Callable[[float], float | None] = lambda _: None) -> None:
        """`estimate` gives the seconds to expect in all, from those loaded, for progress reports."""
        self._estimate = estimate
        self.length = 0  # samples loaded so far
        self._pieces = iter(pieces)
        self._store = tempfile.SpooledTemporaryFile(IN_MEMORY, buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    @property
    def duration(self) -> float:
        return self.length / RATE

    @property
    def expected_duration(self) -> float | None:
        return self._estimate(self.duration)

    def load(self, length: float = math.inf) -> int:
        """Decodes until `length` samples are there or the audio ends, and returns how many are there."""
        while self.length < length and (piece := next(self._pieces, None)) is not None:
            with self._lock:
                self._append(piece)
        return self.length

    def blocks(self, size: int = 1 << 18) -> Iterator[Floats]:
        """All of the audio, `size` samples at a time; only the last block is shorter."""
        start = 0
        while self.load(start + size) > start:
            yield self.read(start, start + size)
            start += size

    def load_all(self, stage: str) -> None:
        while self.length < self.load(self.length + 60 * RATE):
            report(stage, self.duration, self.expected_duration)

    def read(self, start: int, end: int) -> Floats:
        """Samples `start` to `end`, as far as they exist."""
        with self._lock:
            samples = np.empty(max(0, min(end, self.length) - start), np.float32)
            self._store.seek(start * samples.itemsize)
            self._store.readinto(samples.data)
        return samples

    def read_spans(self, spans: Iterable[Span]) -> Floats:
        """The audio of `spans`, joined."""
        return np.concatenate([self.read(round(span.start * RATE), round(span.end * RATE)) for span in spans])

    def _append(self, piece: Floats) -> None:
        try:
            self._store.seek(self.length * piece.itemsize)
            rest = piece.tobytes()
            while rest:  # a write to a nearly full disk is short, and only the next one fails
                rest = rest[self._store.write(rest) :]
        except OSError as error:
            raise EarmarkError(
                f"cannot keep the decoded audio in {tempfile.gettempdir()} ({error.strerror}); "
                "set TMPDIR to a folder with 230 MB free for each hour"
            ) from error
        self.length += len(piece)
