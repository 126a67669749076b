"""A live stream. A push only finds speech and cuts it up; naming and words happen in the background."""

import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from functools import partial

from earmark.arrays import Floats
from earmark.engine import Engine
from earmark.errors import AudioError, OptionError
from earmark.identification.voiceprints import Voiceprinter
from earmark.live.cutter import Cutter
from earmark.live.events import LiveEvent
from earmark.live.lanes import PATIENT, URGENT, Lane
from earmark.live.outbox import Outbox
from earmark.live.passages import span_of
from earmark.live.previews import Preview, Previews
from earmark.live.reader import Reader
from earmark.live.scribe import NUMBER_PAUSE, Scribe
from earmark.live.tracker import Tracker, Window
from earmark.transcription.base import Decoding
from earmark.vad.stream import Packet
from earmark.voices.matching import Profiles, Scoring

HURRY = 1.0  # seconds between a window's arrival and its turn, from which the machine counts as busy
NAMES_BEHIND, WORDS_BEHIND = 3.0, 15.0  # seconds of waiting that are reported
USUAL_BACKLOG, MOST_BACKLOG = 30.0, 600.0  # seconds of audio: from which a sender waits, and speech is dropped (38 MB)
MOST_BEHIND_FOR_PREVIEWS = 3.0  # seconds of audio
VOICES_REFRESH = 2.0  # seconds
START_KNOWN = 0.25  # seconds after its time, by which a `speech_start` has come


def check_raw(first_bytes: bytes) -> None:
    """Refuses the beginning of an audio file, which would be heard as noise."""
    if first_bytes.startswith((b"RIFF", b"OggS", b"fLaC", b"ID3", b"\x1aE\xdf\xa3")) or first_bytes[4:8] == b"ftyp":
        raise AudioError(
            "this is an audio file, not raw samples; pipe it through `ffmpeg -i - -f s16le -ac 1 -ar 16000 -`"
        )


class LiveStream:
    """Feed a stream from one thread at a time. `Pipeline.stream` makes it.

    Its methods return the events that have become known, unless an `async for` is reading them.
    """

    def __init__(
        self,
        engine: Engine,
        known: Callable[[], tuple[Profiles | None, Scoring]],
        sample_rate: int,
        encoding: str,
        decoding: Decoding | None,
        partials: bool,
    ) -> None:
        outbox = self._outbox = Outbox()
        self._cutter = Cutter(engine.silero(), sample_rate, encoding, outbox.put, self._take_window)
        self._behind: set[str] = set()
        self._ended = self._iterated = False
        self._opened = time.monotonic()
        self._number_ends: float | None = None  # when a pause will be too long for a number to go on
        self._look_up, self._known, self._looked_up = known, known(), time.monotonic()
        self._scribe: Scribe | None = None
        self._previews: Previews | None = None
        if decoding:
            reader = Reader(engine, decoding)
            self._scribe = Scribe(reader, self._report)
            if reader.drafts:
                self._previews = Previews(reader, engine.workers, self._show if partials else None)
        voiceprinter = Voiceprinter(engine)
        engine.music_detector()
        tracker = self._tracker = Tracker(voiceprinter, self._voices, self._speaker, self._utterance)
        # Words wait for names. Without words, a stream gives way to those that await their first name.
        self._naming = Lane(
            engine.workers, lambda: URGENT if decoding else 0.0 if tracker.urgent else PATIENT, outbox.wake
        )
        self._writing = Lane(engine.workers, lambda: URGENT, outbox.wake)

    @property
    def seconds(self) -> float:
        """The length of the audio so far."""
        return self._cutter.seconds

    def push(self, packet: Packet) -> list[LiveEvent]:
        """Takes any number of samples, as `VadStream.push` does. It never waits.

        If a model has failed in the background, this raises before it takes the packet.
        """
        self._check()
        self._hear(packet)
        return self._take()

    async def send(self, packet: Packet) -> None:
        """Takes a packet, and waits only if audio comes too fast. Events and failures are left to `async for`."""
        self._hear(packet)
        if not self._is_within(USUAL_BACKLOG):
            await self._outbox.until(partial(self._is_within, USUAL_BACKLOG))

    def skip(self, seconds: float) -> list[LiveEvent]:
        """Stands silence in for lost packets, so that later times do not shift."""
        self._check_open()
        self._cutter.skip(seconds)
        self._follow()
        return self._take()

    def wait(self, backlog: float = 0.0) -> list[LiveEvent]:
        """Waits until less than `backlog` seconds of audio await work. It is for audio that comes too fast."""
        self._naming.wait(backlog)
        self._writing.wait(backlog)
        self._check()
        return self._take()

    def end(self) -> None:
        """Ends the audio without waiting. An `async for` ends after the last event."""
        if not self._ended:
            self._cutter.flush()
            self._end_number()
            self._ended = True
            self._outbox.wake()

    def close(self) -> list[LiveEvent]:
        """Ends the audio, and waits for the last events."""
        self.end()
        return self.wait()

    def cancel(self) -> None:
        """Ends the audio, and gives up the work that has not begun."""
        self._naming.abandon()
        self._writing.abandon()
        self.end()

    async def __aiter__(self) -> AsyncIterator[LiveEvent]:
        """Yields each event as soon as it is known, whichever thread or task feeds the stream."""
        outbox, lanes = self._outbox, (self._naming, self._writing)

        def is_over() -> bool:
            return self._ended and self._is_within(0) and not outbox and not any(lane.failure for lane in lanes)

        self._iterated = True
        while not is_over():
            await outbox.until(lambda: outbox or any(lane.failure for lane in lanes) or is_over())
            while outbox:
                yield outbox.take()
            for lane in lanes:
                lane.check()

    def _check(self) -> None:
        if not self._iterated:
            self._naming.check()
            self._writing.check()

    def _check_open(self) -> None:
        if self._ended:
            raise OptionError("this stream is closed")

    def _is_within(self, backlog: float) -> bool:
        return self._naming.is_within(backlog) and self._writing.is_within(backlog)  # the first feeds the second

    def _take(self) -> list[LiveEvent]:
        return [] if self._iterated else self._outbox.take_all()

    def _hear(self, packet: Packet) -> None:
        self._check_open()
        if self._cutter.push(packet) and self._scribe:
            self._follow()

    def _follow(self) -> None:
        if self._cutter.speaking:
            if self._previews and self._is_within(MOST_BEHIND_FOR_PREVIEWS):
                self._previews.follow(self._cutter)
        elif self._number_ends is not None and self.seconds >= self._number_ends:
            self._end_number()

    def _end_number(self) -> None:
        if self._scribe and self._number_ends is not None:
            self._number_ends = None
            self._naming.add(partial(self._writing.add, partial(self._scribe.release, self.seconds)))

    def _take_window(self, window: Window) -> None:
        early = self._previews.hear(window) if self._previews else None
        if window.speech_end is not None:
            self._number_ends = window.speech_end + NUMBER_PAUSE + START_KNOWN
        window = self._admitted(window, self._naming, "naming")
        if len(window.samples) or window.speech_end is not None:
            self._naming.add(partial(self._name, window, early), span_of(window).duration)
        self._report_lag(self._naming, "naming", NAMES_BEHIND)
        self._report_lag(self._writing, "transcription", WORDS_BEHIND)

    def _name(self, window: Window, early: Preview | None) -> None:
        if self._scribe:
            admitted = self._admitted(window, self._writing, "transcription")
            self._writing.add(partial(self._scribe.hear, admitted, early), span_of(admitted).duration)
        # Audio that comes faster than it is spoken waits too, and is no reason to hurry.
        in_real_time = self.seconds < time.monotonic() - self._opened + HURRY
        self._tracker.hear(window, hurried=in_real_time and self._naming.waited() > HURRY)

    def _admitted(self, window: Window, lane: Lane, stage: str) -> Window:
        """Returns the window, without its audio if the lane has no room for that."""
        span = span_of(window)
        if lane.backlog < MOST_BACKLOG or not span.duration:
            return window
        message = f"{stage} is {MOST_BACKLOG:.0f} s of speech behind, and skips this part"
        self._outbox.put(LiveEvent(kind="dropped", time=span.start, end=span.end, heard=span.end, text=message))
        return replace(window, start=span.end, samples=window.samples[:0].copy())

    def _report_lag(self, lane: Lane, stage: str, limit: float) -> None:
        waited = lane.waited()
        if waited > limit and stage not in self._behind:
            self._behind.add(stage)
            message = f"{stage} is {waited:.0f} s behind; the machine is too busy"
            self._outbox.put(LiveEvent(kind="behind", time=self.seconds, heard=self.seconds, text=message))
        elif waited < limit / 2:
            self._behind.discard(stage)

    def _voices(self) -> tuple[Profiles | None, Scoring]:
        if time.monotonic() - self._looked_up > VOICES_REFRESH:
            self._looked_up = time.monotonic()
            self._known = self._look_up()
        return self._known

    def _speaker(self, event: LiveEvent) -> None:
        self._outbox.put(event)
        if self._scribe:
            self._writing.add(partial(self._scribe.note_speaker, event))

    def _utterance(self, event: LiveEvent, _: Floats) -> None:
        if self._scribe:
            self._writing.add(partial(self._scribe.finish, event))
        else:
            self._report(event)

    def _report(self, event: LiveEvent) -> None:
        if event.text or event.end != event.time:  # dropped speech leaves utterances of no length
            self._outbox.put(event)

    def _show(self, preview: Preview) -> None:
        assert self._scribe
        self._writing.add(partial(self._scribe.show, preview))
