"""What the pipeline needs of a diarizer, and what it gives one."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.embedding.base import VoiceModel
from earmark.errors import OptionError
from earmark.separation.music import Music
from earmark.timeline import Span, Turn
from earmark.workers import Workers


@dataclass(frozen=True)
class SpeakerCount:
    """The bounds that the user has set on the number of speakers."""

    least: int = 1
    most: int | None = None

    @classmethod
    def of(cls, exactly: int | None, least: int | None, most: int | None) -> "SpeakerCount":
        if exactly is not None:
            if least is not None or most is not None:
                raise OptionError("give the number of speakers, or its minimum and maximum, not both")
            least = most = exactly
        least = 1 if least is None else least
        if least < 1 or (most is not None and most < least):
            raise OptionError("the number of speakers must be 1 or more, and its minimum no more than its maximum")
        return cls(least, most)


@dataclass(frozen=True)
class Conversation:
    """The audio to diarize. It may still be in the course of being decoded."""

    mix: Recording
    speech: Recording  # where to look for speech: the mix, or its stem
    silero: Callable[[], Floats]  # gives Silero's probability for each 32 ms of `speech`, once all is decoded
    voice_in: Callable[[Span], Floats]  # gives the audio to embed for a span, with the music or without
    music: Callable[[], Music]  # gives what the music detector hears in the mix, once all is decoded


@dataclass(frozen=True)
class Diarization:
    turns: list[Turn]  # in order of start; speakers are S1, S2 and so on, in order of appearance
    singing: list[Span]  # where a voice was heard, but was taken for a part of the music


class Diarizer(Protocol):
    """An implementation is made with the device's name."""

    def turns(
        self,
        heard: Conversation,
        model: VoiceModel,
        workers: Workers,
        *,
        count: SpeakerCount,
        keep_singing: bool,
    ) -> Diarization:
        """Finds who speaks when."""
        ...

    def speech(
        self, heard: Conversation, model: Callable[[], VoiceModel], workers: Workers, *, keep_singing: bool
    ) -> Diarization:
        """Gives all speech to one speaker. It loads the voice model only if it needs it to tell a singer apart."""
        ...
