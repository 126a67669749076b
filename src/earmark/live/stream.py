"""A live stream. A push only finds speech and cuts it up; naming and words happen in the background."""

import time
from collections import deque
from collections.abc import Callable
from functools import partial

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import MAX_HOURS, RATE
from earmark.engine import Engine
from earmark.errors import OptionError
from earmark.identification.voiceprints import Voiceprinter
from earmark.live.events import LiveEvent
from earmark.live.lanes import Lane
from earmark.live.tracker import Tracker, Window
from earmark.transcription.base import Decoding
from earmark.vad.stream import Packet, StreamUpdate
from earmark.voices.matching import Profiles, Scoring

RULES = {"min_speech": 0.09, "min_silence": 0.35, "padding": 0.1}
CHUNK = 512  # samples a probability
WINDOW, SLACK = 44, 9  # chunks: 1.4 s, so that two fit in 3 s; a window ends at the quietest of its last few
LOOK_BACK = 64  # chunks that are kept while nobody speaks
PATIENCE = 20.0  # seconds by which a stream gives way to those that await their first name
HURRY = 1.0  # seconds between a window's arrival and its turn, from which the machine counts as busy
NAMES_BEHIND, WORDS_BEHIND = 3.0, 15.0  # seconds of waiting that are reported
MOST_BACKLOG = 600.0  # seconds of audio, 38 MB
VOICES_REFRESH = 2.0  # seconds
_BYTES = 4  # a sample


class LiveStream:
    """Use a stream from one thread at a time. `Pipeline.stream` makes it."""

    def __init__(
        self,
        engine: Engine,
        known: Callable[[], tuple[Profiles | None, Scoring]],
        sample_rate: int,
        encoding: str,
        decoding: Decoding | None,
    ) -> None:
        self._vad = engine.silero().stream(sample_rate, encoding=encoding, **RULES)
        self._audio = bytearray()  # float32 at 16 kHz
        self._vad.overhear = self._audio.extend
        self._probabilities: list[float] = []
        self._first = 0  # the chunk at which both of those begin
        self._window: int | None = None  # the sample at which the open window begins
        self._events: deque[LiveEvent] = deque()
        self._behind: set[str] = set()
        self._closed, self._opened = False, time.monotonic()
        self._look_up, self._known, self._looked_up = known, known(), time.monotonic()
        self._transcriber = None
        if decoding:
            from earmark.live.words import UtteranceTranscriber

            self._transcriber = UtteranceTranscriber(engine, decoding)
        voiceprinter = Voiceprinter(engine)
        engine.music_detector()
        tracker = self._tracker = Tracker(voiceprinter, self._voices, self._events.append, self._utterance)
        self._naming = Lane(engine.workers, lambda: 0.0 if tracker.urgent else PATIENCE)
        self._writing = Lane(engine.workers)

    @property
    def seconds(self) -> float:
        """Of audio so far."""
        return (self._first * CHUNK + len(self._audio) // _BYTES) / RATE

    def push(self, packet: Packet) -> list[LiveEvent]:
        """Takes any number of samples, as `VadStream.push` does, and returns what has become known. It never waits.

        If a model has failed in the background, this raises before it takes the packet.
        """
        self._check()
        if self._closed:
            raise OptionError("this stream is closed")
        self._follow(self._vad.push(packet))
        return self._take()

    def skip(self, seconds: float) -> list[LiveEvent]:
        """Stands silence in for lost packets, so that later times do not shift."""
        self._follow(self._vad.skip(seconds % 10 if 0 <= seconds <= MAX_HOURS * 3600 else seconds))  # or it refuses
        for _ in range(int(seconds // 10)):
            self._follow(self._vad.skip(10))
        return self._take()

    def wait(self, backlog: float = 0.0) -> list[LiveEvent]:
        """Until less than `backlog` seconds of audio await work. For audio that comes faster than it is spoken."""
        self._naming.wait(backlog)
        self._writing.wait(backlog)
        self._check()
        return self._take()

    def close(self) -> list[LiveEvent]:
        """Ends the audio, and waits for the last events."""
        if not self._closed:
            self._closed = True
            self._follow(self._vad.flush())
        return self.wait()

    def _check(self) -> None:
        self._naming.check()
        self._writing.check()

    def _take(self) -> list[LiveEvent]:
        return [self._events.popleft() for _ in range(len(self._events))] if self._events else []

    def _follow(self, update: StreamUpdate) -> None:
        if not update.probabilities and not update.events:
            return
        self._probabilities += update.probabilities
        for kind, moment in update.events:
            sample = max(round(moment * RATE), self._first * CHUNK)
            if kind == "start":
                self._window = sample
                self._events.append(LiveEvent(kind="speech_start", time=moment, heard=self.seconds))
            else:
                self._events.append(LiveEvent(kind="speech_end", time=moment, heard=self.seconds))
                self._cut_windows(sample // CHUNK)
                self._send(sample, moment)
                self._window = None
        now = self._first + len(self._probabilities)
        self._cut_windows(now)
        spent = (now - LOOK_BACK if self._window is None else self._window // CHUNK) - self._first
        if spent > LOOK_BACK:
            del self._audio[: spent * CHUNK * _BYTES], self._probabilities[:spent]
            self._first += spent

    def _cut_windows(self, until: int) -> None:
        while self._window is not None and (end := self._window // CHUNK + WINDOW) <= until:
            last = self._probabilities[end - SLACK - self._first : end - self._first]
            self._send((end - last[::-1].index(min(last))) * CHUNK - CHUNK // 2, None)

    def _send(self, end: int, speech_end: float | None) -> None:
        assert self._window is not None
        start, self._window = self._window, end
        first, last = ((sample - self._first * CHUNK) * _BYTES for sample in (start, end))
        window = Window(start / RATE, np.frombuffer(self._audio[first:last], np.float32), self.seconds, speech_end)
        self._queue(self._naming, "naming", partial(self._name, window), window.start, len(window.samples))
        self._report_lag(self._naming, "naming", NAMES_BEHIND)
        self._report_lag(self._writing, "transcription", WORDS_BEHIND)

    def _name(self, window: Window) -> None:
        # Audio that comes faster than it is spoken waits too, and is no reason to hurry.
        in_real_time = self.seconds < time.monotonic() - self._opened + HURRY
        self._tracker.hear(window, hurried=in_real_time and self._naming.waited() > HURRY)

    def _queue(self, lane: Lane, stage: str, work: Callable[[], None], start: float, length: int) -> bool:
        if lane.backlog < MOST_BACKLOG or not length:
            lane.add(work, length / RATE)
            return True
        message, end = f"{stage} is {MOST_BACKLOG:.0f} s of speech behind, and skips this part", start + length / RATE
        self._events.append(LiveEvent(kind="dropped", time=start, end=end, heard=end, text=message))
        return False

    def _report_lag(self, lane: Lane, stage: str, limit: float) -> None:
        waited = lane.waited()
        if waited > limit and stage not in self._behind:
            self._behind.add(stage)
            message = f"{stage} is {waited:.0f} s behind; the machine is too busy"
            self._events.append(LiveEvent(kind="behind", time=self.seconds, heard=self.seconds, text=message))
        elif waited < limit / 2:
            self._behind.discard(stage)

    def _voices(self) -> tuple[Profiles | None, Scoring]:
        if time.monotonic() - self._looked_up > VOICES_REFRESH:
            self._looked_up = time.monotonic()
            self._known = self._look_up()
        return self._known

    def _utterance(self, event: LiveEvent, samples: Floats) -> None:
        transcriber = self._transcriber
        if not transcriber or not self._queue(
            self._writing,
            "transcription",
            lambda: self._events.append(transcriber.with_words(event, samples)),
            event.time,
            len(samples),
        ):
            self._events.append(event)
