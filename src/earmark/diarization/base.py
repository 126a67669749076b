"""What the pipeline needs of a diarizer, and what it gives one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.diarization.clustering import SpeakerCount
from earmark.embedding.base import VoiceModel
from earmark.timeline import Span, Turn
from earmark.workers import Workers


@dataclass(frozen=True)
class Conversation:
    """The audio to diarize. It may still be in the course of being decoded."""

    mix: Recording
    speech: Recording  # where to look for speech: the mix, or its stem
    silero: Callable[[], Floats]  # gives Silero's probability for each 32 ms of `speech`, once all is decoded
    voice_in: Callable[[Span], Floats]  # gives the audio to embed for a span, with the music or without


class Diarizer(Protocol):
    """An implementation is made with the device's name."""

    def turns(
        self, heard: Conversation, model: VoiceModel, workers: Workers, *, count: SpeakerCount, keep_singing: bool
    ) -> list[Turn]:
        """Returns turns in order of start. Speakers are S1, S2 and so on, in order of appearance."""
        ...
