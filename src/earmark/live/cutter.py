"""Finds speech in a stream's packets, and cuts it into short windows. This runs on the caller's thread."""

from collections.abc import Callable

import numpy as np

from earmark.audio.samples import MAX_HOURS, RATE
from earmark.live.events import LiveEvent
from earmark.live.tracker import Window
from earmark.vad.silero import SileroVad
from earmark.vad.stream import Packet, StreamUpdate

RULES = {"min_speech": 0.09, "min_silence": 0.32, "padding": 0.095}  # a pause is known one chunk later, after 0.35 s
CHUNK = 512  # samples a probability
WINDOW, SLACK = 44, 9  # chunks: 1.4 s, so that two fit in 3 s; a window ends at the quietest of its last few
LOOK_BACK = 64  # chunks that are kept while nobody speaks
_BYTES = 4  # a sample


class Cutter:
    """The windows follow each other without a gap while speech lasts, and do not depend on the packets' sizes."""

    def __init__(
        self,
        vad: SileroVad,
        sample_rate: int,
        encoding: str,
        on_event: Callable[[LiveEvent], None],
        on_window: Callable[[Window], None],
    ) -> None:
        self._vad, self._on_event, self._on_window = (
            vad.stream(sample_rate, encoding=encoding, **RULES),
            on_event,
            on_window,
        )
        self._audio = bytearray()  # float32 at 16 kHz
        self._vad.overhear = self._audio.extend
        self._probabilities: list[float] = []
        self._first = 0  # the chunk at which both of those begin
        self._open: int | None = None  # the sample at which the open window begins

    @property
    def seconds(self) -> float:
        """The length of the audio so far."""
        return (self._first * CHUNK + len(self._audio) // _BYTES) / RATE

    @property
    def speaking(self) -> bool:
        return self._open is not None

    @property
    def likely_end(self) -> float | None:
        """Where the speech will have ended, if a pause that has begun lasts."""
        pause = self._vad.pause_start
        return None if pause is None else pause + RULES["padding"]

    def push(self, packet: Packet) -> bool:
        """Tells whether the packet completed a chunk. Nothing changes in between."""
        return self._follow(self._vad.push(packet))

    def skip(self, seconds: float) -> None:
        self._follow(self._vad.skip(seconds % 10 if 0 <= seconds <= MAX_HOURS * 3600 else seconds))  # or it refuses
        for _ in range(int(seconds // 10)):
            self._follow(self._vad.skip(10))

    def flush(self) -> None:
        self._follow(self._vad.flush())

    def open_window(self, end: float, speech_end: float | None = None) -> Window:
        """Returns the speech since the last window, up to `end`."""
        assert self._open is not None
        first, last = ((sample - self._first * CHUNK) * _BYTES for sample in (self._open, round(end * RATE)))
        return Window(self._open / RATE, np.frombuffer(self._audio[first:last], np.float32), self.seconds, speech_end)

    def _follow(self, update: StreamUpdate) -> bool:
        if not update.probabilities and not update.events:
            return False
        self._probabilities += update.probabilities
        for kind, moment in update.events:
            if kind == "start":
                self._open = max(round(moment * RATE), self._first * CHUNK)
                self._on_event(LiveEvent(kind="speech_start", time=moment, heard=self.seconds))
            else:
                self._on_event(LiveEvent(kind="speech_end", time=moment, heard=self.seconds))
                self._cut_windows(round(moment * RATE) // CHUNK)
                self._on_window(self.open_window(moment, moment))
                self._open = None
        now, likely_end = self._first + len(self._probabilities), self.likely_end
        self._cut_windows(now if likely_end is None else min(now, round(likely_end * RATE) // CHUNK))
        spent = (now - LOOK_BACK if self._open is None else self._open // CHUNK) - self._first
        if spent > LOOK_BACK:
            del self._audio[: spent * CHUNK * _BYTES], self._probabilities[:spent]
            self._first += spent
        return True

    def _cut_windows(self, until: int) -> None:
        while self._open is not None and (limit := self._open // CHUNK + WINDOW) <= until:
            last = self._probabilities[limit - SLACK - self._first : limit - self._first]
            end = (limit - last[::-1].index(min(last))) * CHUNK - CHUNK // 2
            self._on_window(self.open_window(end / RATE))
            self._open = end
