"""Runs a speech detector over a whole recording, block by block."""

from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.errors import OptionError
from earmark.timeline import Span
from earmark.vad.detector import Detector, VoiceActivity
from earmark.vad.energy import EnergyDetector
from earmark.vad.segmenter import Segmenter, SpeechEvent, SpeechRules, spans_of
from earmark.vad.silero import SileroVad
from earmark.vad.silero_detectors import Silero256msDetector, SileroDetector
from earmark.vad.stream import StreamUpdate, VadStream

DETECTORS = ("silero", "silero-256ms", "energy")
DETECTOR_BLOCK = 300 * RATE  # samples a call, for detectors that carry no state between calls
UNSMOOTHED = SpeechRules(min_speech=0, min_silence=0, padding=0)


@dataclass(frozen=True)
class Speech:
    spans: list[Span]
    scores: Floats  # one a frame: Silero's probability, or another detector's 0 or 1
    activity: VoiceActivity


class SpeechFinder:
    def __init__(self, vad: str | Detector, silero: SileroVad, rules: dict[str, Any]) -> None:
        """`rules` are fields of `SpeechRules`; Silero's are smoothed by default, and others' frames are not."""
        self._silero = silero
        self.name = vad if isinstance(vad, str) else type(vad).__name__
        self.is_default = vad == "silero"
        if self.is_default:
            self._detector: Detector = SileroDetector(model=silero)
            self._rules = SpeechRules(**rules)
            return
        own = {"threshold": rules["threshold"]} if "threshold" in rules else {}
        if vad == "silero-256ms":
            self._detector = Silero256msDetector(model=silero, **own)
        elif vad == "energy":
            self._detector = EnergyDetector(**own)
        elif isinstance(vad, Detector) and not own:
            self._detector = vad
        else:
            raise OptionError(f"vad must be one of {', '.join(DETECTORS)}, or a Detector with its own threshold")
        self._rules = replace(UNSMOOTHED, **{**rules, "threshold": 0.5})

    def find(self, pieces: Iterable[Floats]) -> Speech:
        listener = self.listener()
        deque(listener.overhear(pieces), maxlen=0)
        return listener.speech()

    def listener(self) -> "Listener":
        stream = (
            self._silero.stream(**asdict(self._rules)) if self.is_default else _BlockStream(self._detector, self._rules)
        )
        return Listener(stream, self._detector.frame_length, self._rules.threshold)


class Listener:
    """Finds speech in audio that is on its way elsewhere, so that this takes no pass of its own."""

    def __init__(self, stream: "VadStream | _BlockStream", frame_length: int, threshold: float) -> None:
        self._stream, self._frame_length, self._threshold = stream, frame_length, threshold
        self._scores, self._length = array("f"), 0
        self._events: list[SpeechEvent] = []

    def overhear(self, pieces: Iterable[Floats]) -> Iterator[Floats]:
        for piece in pieces:
            self._length += len(piece)
            self._note(self._stream.push(piece))
            yield piece
        self._note(self._stream.flush())

    def speech(self) -> Speech:
        """Once all the audio has passed."""
        scores = np.array(self._scores, np.float32)
        activity = VoiceActivity(scores >= self._threshold, self._frame_length, self._length)
        return Speech(spans_of(self._events), scores, activity)

    def _note(self, update: StreamUpdate) -> None:
        self._scores.extend(update.probabilities)
        self._events += update.events


class _BlockStream:
    """A detector that carries no state, dressed as a stream: it is called on long blocks of whole frames."""

    def __init__(self, detector: Detector, rules: SpeechRules) -> None:
        self._detector, self._segmenter = detector, Segmenter(rules, RATE, detector.frame_length)
        self._held, self._length = [np.zeros(0, np.float32)], 0

    def push(self, samples: Floats) -> StreamUpdate:
        self._held.append(samples)
        self._length += len(samples)
        waiting = self._length - self._segmenter.position
        return self._run(waiting - waiting % self._detector.frame_length if waiting >= DETECTOR_BLOCK else 0)

    def flush(self) -> StreamUpdate:
        scores, events = self._run(self._length - self._segmenter.position)
        return StreamUpdate(scores, events + self._segmenter.finish(self._length))

    def _run(self, count: int) -> StreamUpdate:
        if not count:
            return StreamUpdate([], [])
        block, *self._held = np.split(np.concatenate(self._held), [count])
        scores = VoiceActivity.of(self._detector, block).flags.astype(float).tolist()
        return StreamUpdate(scores, self._segmenter.feed(scores, self._length))
