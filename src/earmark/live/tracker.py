"""Follows who is speaking through short windows of speech, and gathers those into utterances."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.embedding.base import Voiceprint, pooled
from earmark.identification.voiceprints import LEAST_SPEECH, Voiceprinter
from earmark.live.events import LiveEvent
from earmark.timeline import Speaker
from earmark.voices.matching import Profiles, Scoring, likeness, named

# Log likelihood ratios
JOINS_AT_FIRST, JOINS_AT_LAST = -11.0, 9.0  # the ends of `_enough_to_join`, for no speech and for endless speech
OUTBID = 3.0  # by which another voice must fit a window better, to take it
REPEATED_LOOKS = 1.5  # that a name needs besides, since every new look at a voice is a chance of a false match
LONGEST_UTTERANCE = 20.0  # seconds
MEMORY = 60.0  # seconds that a voiceprint counts for at most, so that it follows a voice that changes
FIRST_IMPRESSION = 10.0  # seconds of speech
MOST_VOICES = 500  # beyond these, the least heard is forgotten


@dataclass(frozen=True)
class Window:
    start: float
    samples: Floats
    heard: float  # the stream's length when it was cut
    speech_end: float | None = None  # if it is the last before a pause


@dataclass
class _Utterance:
    start: float
    parts: list[Floats] = field(default_factory=list)
    voice: Voiceprint | None = None
    speaker: Speaker | None = None

    @property
    def seconds(self) -> float:
        return sum(map(len, self.parts)) / RATE


class Tracker:
    """Call it from one thread at a time, in order."""

    def __init__(
        self,
        voiceprinter: Voiceprinter,
        known: Callable[[], tuple[Profiles | None, Scoring]],
        on_speaker: Callable[[LiveEvent], None],
        on_utterance: Callable[[LiveEvent, Floats], None],
    ) -> None:
        self._voiceprinter, self._known, self._on_speaker, self._on_utterance = (
            voiceprinter,
            known,
            on_speaker,
            on_utterance,
        )
        self._voices: dict[str, Voiceprint] = {}  # by label, from finished utterances
        self._labels: dict[str, str] = {}  # by name
        self._unused = (f"S{number}" for number in count(1))
        self._spare = next(self._unused)  # the open utterance's, while it resembles nobody
        self._open: _Utterance | None = None
        self._has_named, self._heard = False, 0.0

    @property
    def urgent(self) -> bool:
        """Tells whether a first name may still come soon."""
        return not self._has_named and self._heard < FIRST_IMPRESSION

    def hear(self, window: Window, *, hurried: bool) -> None:
        """When `hurried`, a named person who talks on without a pause is checked only in every other window."""
        profiles, scoring = self._known()
        trusted = (
            hurried and self._open and self._open.speaker and self._open.speaker.name and len(self._open.parts) % 2
        )
        voice = (
            None
            if trusted or len(window.samples) < LEAST_SPEECH * RATE
            else self._voiceprinter.of_excerpt(window.samples)
        )
        self._heard += len(window.samples) / RATE
        if (ongoing := self._open) and (
            window.start - ongoing.start - ongoing.seconds > 0.01  # the end of its speech was dropped
            or (voice and (ongoing.seconds >= LONGEST_UTTERANCE or self._changes(ongoing, voice, scoring)))
        ):
            self._finish(ongoing, ongoing.start + ongoing.seconds, window.heard)
        utterance = self._open = self._open or _Utterance(window.start)
        utterance.parts.append(window.samples)
        if voice:
            utterance.voice = pooled([each for each in (utterance.voice, voice) if each])
            before, utterance.speaker = utterance.speaker, self._who(utterance.voice, profiles, scoring)
            if not before or (before.id, before.name) != (utterance.speaker.id, utterance.speaker.name):
                self._has_named |= utterance.speaker.name is not None
                self._on_speaker(_event(utterance, window.heard))
        if window.speech_end is not None:
            self._finish(utterance, window.speech_end, window.heard)

    def _changes(self, ongoing: _Utterance, voice: Voiceprint, scoring: Scoring) -> bool:
        if not ongoing.voice or not ongoing.speaker:
            return False
        others = dict(self._voices)
        own = pooled([each for each in (others.pop(ongoing.speaker.id, None), ongoing.voice) if each])
        ratios = likeness(voice, [own, *others.values()], scoring)
        return bool(ratios[0] < _enough_to_join(voice) or ratios.max() > ratios[0] + OUTBID)

    def _who(self, voice: Voiceprint, profiles: Profiles | None, scoring: Scoring) -> Speaker:
        """Names the voice that an utterance belongs to, from all that this voice has said.

        The utterance is named by itself only if it fits a known person better than it fits any voice heard so far.
        """
        speaker = named(self._spare, voice, profiles, REPEATED_LOOKS)
        ratios = likeness(voice, list(self._voices.values()), scoring) if self._voices else np.array([-np.inf])
        by_itself = profiles.log_ratios(voice).max() if profiles and speaker.name else -np.inf
        if ratios.max() >= max(_enough_to_join(voice), by_itself):
            label = list(self._voices)[int(ratios.argmax())]
            speaker = named(label, pooled([self._voices[label], voice]), profiles, REPEATED_LOOKS)
        return replace(speaker, id=self._labels.get(speaker.name or "", speaker.id))

    def _finish(self, utterance: _Utterance, end: float, heard: float) -> None:
        self._open = None
        if (speaker := utterance.speaker) and utterance.voice:
            voice = pooled([each for each in (self._voices.get(speaker.id), utterance.voice) if each])
            self._voices[speaker.id] = replace(voice, seconds=min(voice.seconds, MEMORY))
            if speaker.name:
                self._labels.setdefault(speaker.name, speaker.id)
            if speaker.id == self._spare:
                self._spare = next(self._unused)
            if len(self._voices) > MOST_VOICES:
                del self._voices[min(self._voices, key=lambda label: self._voices[label].evidence)]
        event = replace(_event(utterance, heard), kind="utterance", end=max(end, utterance.start))
        self._on_utterance(event, np.concatenate(utterance.parts))


def _enough_to_join(voice: Voiceprint) -> float:
    """Returns the log ratio from which some speech belongs to a voice that was heard before.

    A scrap is far likelier to be someone's who has spoken than a newcomer's. Long speech must fit closely, since the
    ratio is made for other recordings, and here one person keeps one room and one microphone.
    """
    return JOINS_AT_LAST + (JOINS_AT_FIRST - JOINS_AT_LAST) / (1 + voice.seconds)


def _event(utterance: _Utterance, heard: float) -> LiveEvent:
    event, who = LiveEvent(kind="speaker", time=utterance.start, heard=heard), utterance.speaker
    if who is None:
        return event
    return replace(
        event, speaker=who.id, name=who.name, confidence=who.confidence, person=who.person, best_effort=who.best_effort
    )
