"""Turns speech probabilities into segments, as they arrive. Files and live streams both use it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from earmark.errors import OptionError
from earmark.options import Options
from earmark.timeline import Span

CUT_PAUSE = 0.098  # seconds; speech that runs too long is cut only at a pause longer than this


@dataclass(frozen=True, kw_only=True)
class SpeechRules(Options):
    """What makes a segment. Times are seconds; the defaults are those of silero-vad."""

    threshold: float = 0.5  # speech starts at this probability or above
    silence_threshold: float | None = None  # and stops below this one; 0.15 under `threshold` by default
    min_speech: float = 0.25
    min_silence: float = 0.1
    max_speech: float = math.inf
    padding: float = 0.03

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 < self.threshold <= 1 or not 0 <= (self.silence_threshold or 0) <= self.threshold:
            raise OptionError("thresholds must satisfy 0 <= silence_threshold <= threshold <= 1, threshold > 0")
        for name in ("min_speech", "min_silence", "padding"):
            if not 0 <= getattr(self, name) < math.inf:
                raise OptionError(f"{name} must be 0 or more seconds, not {getattr(self, name)}")
        if not self.max_speech > 2 * self.padding:
            raise OptionError(f"max_speech must be longer than twice the padding, not {self.max_speech}")


class SpeechEvent(NamedTuple):
    kind: Literal["start", "end"]
    time: float


def spans_of(events: Iterable[SpeechEvent]) -> list[Span]:
    """The segments in a finished stream's events."""
    times = [event.time for event in events]
    return [Span(start, end) for start, end in zip(times[::2], times[1::2], strict=True)]


class Segmenter:
    """Announces each start and end as soon as nothing that follows can change it. Positions are samples."""

    def __init__(self, rules: SpeechRules, rate: int, frame_length: int) -> None:
        self._rate, self._frame = rate, frame_length
        self._on = rules.threshold
        self._off = max(self._on - 0.15, 0.01) if rules.silence_threshold is None else rules.silence_threshold
        self._min_speech = round(rules.min_speech * rate)
        self._min_silence = round(rules.min_silence * rate)
        self._padding = round(rules.padding * rate)
        self._max_speech = round(rules.max_speech * rate, 0) - frame_length - 2 * self._padding
        self.position = 0  # where the next frame starts
        self._start: int | None = None  # of the open segment
        self._announced = False  # whether the open segment is certain to be kept
        self._quiet_since: int | None = None
        self._longest_pause = (0, 0)  # in the open segment: start, end
        self._held_end: int | None = None  # an end whose padding depends on where the next segment starts
        self._events: list[SpeechEvent] = []

    @property
    def pause_start(self) -> float | None:
        """The time at which the open segment fell quiet, while that pause is still too short to end it."""
        return self._quiet_since / self._rate if self._quiet_since else None

    def feed(self, probabilities: Iterable[float], length: float = math.inf) -> list[SpeechEvent]:
        """Takes the next frames. `length` is the audio's, for when its last frame is only partly filled."""
        events = self._events = []
        on, frame = self._on, self._frame
        for probability in probabilities:
            now = self.position
            self.position = now + frame
            start = self._start
            if start is None:
                if probability < on and self._held_end is None:
                    continue
            elif probability >= on and self._announced and not self._quiet_since and now - start <= self._max_speech:
                continue
            self._step(probability, now)
            self._settle(min(self.position, length))
        return events

    def finish(self, length: int) -> list[SpeechEvent]:
        """Ends the audio, `length` samples from its start."""
        self._events = []
        if self._start is not None:
            self._close(length, keep=length - self._start > self._min_speech)
        if self._held_end is not None:
            self._release(min(self._held_end + self._padding, length))
        return self._events

    def _step(self, probability: float, now: int) -> None:
        if self._start is None:
            if probability >= self._on:
                self._start = now
            return
        if probability >= self._on and self._quiet_since:
            begin, end = self._longest_pause
            if now - self._quiet_since > max(end - begin, CUT_PAUSE * self._rate):
                self._longest_pause = self._quiet_since, now
            self._quiet_since = None
        if now - self._start > self._max_speech:
            begin, end = self._longest_pause
            speaking = not self._quiet_since and probability >= self._off
            self._close(begin or now, keep=True)
            if not begin:
                self._start = now if speaking else None
                return
            self._start = end
        if probability < self._off:
            self._quiet_since = self._quiet_since or now
            if now - self._quiet_since >= self._min_silence:
                self._close(self._quiet_since, keep=self._quiet_since - self._start > self._min_speech)

    def _settle(self, heard: float) -> None:
        if self._start is not None and (self._quiet_since or heard) - self._start > self._min_speech:
            self._announce()
        next_start = heard if self._start is None else self._start
        if self._held_end is not None and next_start - self._held_end >= 2 * self._padding:
            self._release(self._held_end + self._padding)

    def _announce(self) -> None:
        if self._announced or self._start is None:
            return
        padding = self._padding
        if self._held_end is not None:  # a short gap is shared equally
            padding = min(padding, (self._start - self._held_end) // 2)
            self._release(self._held_end + padding)
        self._events.append(SpeechEvent("start", max(self._start - padding, 0) / self._rate))
        self._announced = True

    def _close(self, end: int, *, keep: bool) -> None:
        if keep:
            self._announce()
            self._held_end = end
        self._start, self._announced, self._quiet_since, self._longest_pause = None, False, None, (0, 0)

    def _release(self, end: int) -> None:
        self._events.append(SpeechEvent("end", end / self._rate))
        self._held_end = None
