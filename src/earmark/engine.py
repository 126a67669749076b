"""The choice of models, and those models once they are loaded. Each is imported and loaded when first needed."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from earmark.errors import OptionError
from earmark.models.catalog import PRESETS, SPARE_WHISPER, WHISPER, implementation_of, names_for
from earmark.models.runtime import check_device
from earmark.options import Options
from earmark.vad.detector import Detector
from earmark.vad.finder import SpeechFinder
from earmark.vad.silero import SileroVad
from earmark.workers import Workers, usable_cores

if TYPE_CHECKING:
    from earmark.diarization.base import Diarizer
    from earmark.embedding.base import VoiceModel
    from earmark.separation.base import Separator
    from earmark.separation.music import MusicDetector
    from earmark.transcription.base import Transcriber
    from earmark.transcription.transcriber import Recognisers

T = TypeVar("T")


@dataclass(frozen=True, kw_only=True)
class Setup(Options):
    """Which models run, and on what. These are the options of a `Pipeline`."""

    preset: str = "standard"
    voice_model: str | None = None  # the preset's by default
    asr: str | None = None  # likewise: parakeet, or a Whisper model's name, repository or folder
    whisper: str | None = None  # a Whisper model, which is the recogniser unless `asr` names another
    separate: Literal["auto", "always", "never"] = "auto"
    separator: str = "builtin"
    threads: int | None = None
    device: Literal["cpu", "cuda"] = "cpu"

    def __post_init__(self) -> None:
        super().__post_init__()
        for what, given, choices in (
            ("preset", self.preset, list(PRESETS)),
            ("voice model", self.voice_model, names_for("voice")),
            ("separator", self.separator, names_for("stem")),
        ):
            if given is not None and given not in choices:
                raise OptionError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")
        if self.whisper and implementation_of(self.whisper) != WHISPER:
            raise OptionError(f"{self.whisper} is not a Whisper model; give it as asr")
        if self.whisper and self.asr not in (None, self.whisper) and implementation_of(self.model("words")) == WHISPER:
            raise OptionError("asr and whisper name two Whisper models; give one")
        if self.threads is not None and self.threads < 1:
            raise OptionError(f"threads must be 1 or more, not {self.threads}")

    def model(self, role: str) -> str:
        """Returns the name of the model that is chosen for a role in the table of models."""
        chosen = {"voice": self.voice_model, "words": self.asr or self.whisper, "stem": self.separator}
        return chosen.get(role) or PRESETS[self.preset][role]


class Engine:
    """Holds one copy of each model, and the workers that run them. Any number of threads may use it."""

    def __init__(self, setup: Setup) -> None:
        check_device(setup.device)
        self.setup = setup
        self.workers = Workers(setup.threads or usable_cores())
        self._loaded: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def silero(self) -> SileroVad:
        return self._once("silero", SileroVad)  # always on the CPU: a GPU is slower for so small a network

    def speech_finder(self, vad: str | Detector = "silero", **rules: float) -> SpeechFinder:
        return SpeechFinder(vad, self.silero(), rules)

    def music_detector(self) -> "MusicDetector":
        detector: MusicDetector = self._model("music")
        return detector

    def diarizer(self) -> "Diarizer":
        diarizer: Diarizer = self._model(self.setup.model("turns"), self.setup.device)
        return diarizer

    def voice_model(self) -> "VoiceModel":
        model: VoiceModel = self._model(self.setup.model("voice"), self.setup.device)
        return model

    def separator(self, name: str | None = None) -> "Separator":
        separator: Separator = self._model(name or self.setup.separator, self.setup.device)
        return separator

    def transcriber(self, name: str | None = None) -> "Transcriber":
        """Only the chosen recogniser uses a GPU: Whisper there needs another version of CUDA than Parakeet."""
        chosen = self.setup.model("words")
        name = name or chosen
        device = self.setup.device if name == chosen else "cpu"
        transcriber: Transcriber = self._model(name, name, self.workers.threads, device)
        return transcriber

    def recognisers(self) -> "Recognisers":
        from earmark.transcription.transcriber import Recognisers

        spare, scout = self.setup.whisper or SPARE_WHISPER, PRESETS["standard"]["languages"]
        return Recognisers(self.transcriber, partial(self.transcriber, spare), partial(self.transcriber, scout))

    def _model(self, name: str, *arguments: Any) -> Any:
        return self._once(name, lambda: resolve_name(implementation_of(name))(*arguments))

    def _once(self, name: str, load: Callable[[], T]) -> T:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._loaded:
                self._loaded[name] = load()
            model: T = self._loaded[name]
            return model
