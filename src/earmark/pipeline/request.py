"""What is asked of a recording. The command, the server or the Python call makes one request, which never changes."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar

from earmark.audio.source import Selection
from earmark.diarization.base import SpeakerCount
from earmark.engine import Setup
from earmark.errors import OptionError
from earmark.results.content import Content, plain
from earmark.transcription.base import Decoding
from earmark.vad.detector import Detector
from earmark.vad.segmenter import SpeechRules


@dataclass(frozen=True, kw_only=True)
class Request(Selection):
    """Every task takes the options that select a part of the audio."""

    task: ClassVar[str]

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles, in the table of models, whose choice of model changes the result."""
        return ()

    def provenance(self, setup: Setup) -> dict[str, Any]:
        """Describes this request as a result records it: the task, its models, and the options that were changed."""
        options = {role: setup.model(role) for role in self.roles}
        if "voice" in self.roles:
            options |= {name: value for name, value in setup.changed().items() if name in ("separate", "separator")}
        if "words" in self.roles and setup.whisper not in (None, options["words"]):
            options["whisper"] = setup.whisper
        for name, value in self.changed().items():
            if name != "sample_rate" and value != math.inf:
                options[name] = type(value).__name__ if isinstance(value, Detector) else plain(value)
        return {"task": self.task, **options}


@dataclass(frozen=True, kw_only=True)
class Identify(Request):
    task = "identify"

    @property
    def roles(self) -> tuple[str, ...]:
        return ("voice",)


@dataclass(frozen=True, kw_only=True)
class Diarize(Request):
    task = "diarize"
    speakers: int | None = None
    min_speakers: int | None = None
    max_speakers: int | None = None
    keep_singing: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count != SpeakerCount() and self.channels == "separate":
            raise OptionError("with separate channels each channel is one speaker, so give no number of speakers")

    @property
    def count(self) -> SpeakerCount:
        return SpeakerCount.of(self.speakers, self.min_speakers, self.max_speakers)

    @property
    def roles(self) -> tuple[str, ...]:
        return ("voice",)


@dataclass(frozen=True, kw_only=True)
class Transcribe(Diarize, Decoding):
    task = "transcribe"
    diarize: bool = True
    vad: str | Detector = "silero"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.diarize and self.count != SpeakerCount():
            raise OptionError("a number of speakers is of no use without speakers")

    @property
    def roles(self) -> tuple[str, ...]:
        return ("voice", "words") if self.diarize else ("words",)


@dataclass(frozen=True, kw_only=True)
class DetectSpeech(Request):
    """The numbers are those of `SpeechRules`. Their defaults depend on the detector."""

    task = "detect_speech"
    vad: str | Detector = "silero"
    threshold: float | None = None
    silence_threshold: float | None = None
    min_speech: float | None = None
    min_silence: float | None = None
    max_speech: float | None = None
    padding: float | None = None

    @property
    def rules(self) -> dict[str, float]:
        return {name: value for name, value in self.changed().items() if name in SpeechRules.names()}


@dataclass(frozen=True, kw_only=True)
class Separate(Request):
    task = "separate"

    @property
    def roles(self) -> tuple[str, ...]:
        return ("stem",)


REQUESTS: dict[str, type[Request]] = {k.task: k for k in (Transcribe, Diarize, Identify, DetectSpeech, Separate)}


def selection_of(result: Content, **changes: Any) -> Selection:
    """Says how to read a result's recording so as to hear what it was made from."""
    return Selection.of(
        ({"track": result.audio.track, "channels": result.audio.channels} if result.audio else {}) | changes
    )
