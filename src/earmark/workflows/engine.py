"""The models behind a pipeline, each imported and loaded when it is first needed."""

import threading
from collections.abc import Callable, Collection
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

from earmark.errors import OptionError
from earmark.models.runtime import Workers, check_device, usable_cores
from earmark.progress import Progress
from earmark.vad.silero import SileroVad

if TYPE_CHECKING:
    from earmark.diarization.segmentation import Segmentation
    from earmark.embedding.base import VoiceModel
    from earmark.separation.base import Separator
    from earmark.separation.music import MusicDetector
    from earmark.transcription.whisper import Whisper

T = TypeVar("T")

PRESETS = {"standard": ("campplus", "small"), "lite": ("ge2e", "base")}  # the voice model, and Whisper
VOICE_MODELS = {"campplus": "CamPlusPlus", "ge2e": "Ge2e", "titanet": "TitaNet"}
SEPARATORS = {"builtin": ("builtin", "BuiltinSeparator"), "umxhq": ("umx", "OpenUnmix")}
SEPARATE = ("auto", "always", "never")


class Engine:
    def __init__(
        self,
        preset: str = "standard",
        voice_model: str | None = None,
        whisper: str | None = None,
        separate: str = "auto",
        separator: str = "builtin",
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        preset_voice, preset_whisper = PRESETS[_chosen("preset", preset, PRESETS)]
        self.voice_model_name = _chosen("voice model", voice_model or preset_voice, VOICE_MODELS)
        self.whisper_name = whisper or preset_whisper
        self.separate = _chosen("value of separate", separate, SEPARATE)
        self.separator_name = _chosen("separator", separator, SEPARATORS)
        if threads is not None and threads < 1:
            raise OptionError(f"threads must be 1 or more, not {threads}")
        check_device(device)
        self.device = device
        self.workers = Workers(threads or usable_cores())
        self._loaded: dict[str, Any] = {}
        self._locks: dict[str, threading.Lock] = {}

    def silero(self) -> SileroVad:
        return self.once("speech", SileroVad)  # always on the CPU: a GPU is slower for so small a network

    def segmentation(self, progress: Progress) -> "Segmentation":
        from earmark.diarization.segmentation import Segmentation

        return self.once("turns", lambda: Segmentation(self.device, progress))

    def voice_model(self, progress: Progress) -> "VoiceModel":
        name = self.voice_model_name
        kind = getattr(import_module(f"earmark.embedding.{name}"), VOICE_MODELS[name])
        return self.once("voice", lambda: kind(self.device, progress))  # type: ignore[no-any-return]

    def music_detector(self) -> "MusicDetector":
        from earmark.separation.music import MusicDetector

        return self.once("music", MusicDetector)

    def separator(self, progress: Progress, name: str | None = None) -> "Separator":
        name = name or self.separator_name
        module, kind = SEPARATORS[name]
        load = getattr(import_module(f"earmark.separation.{module}"), kind)
        return self.once(name, lambda: load(self.device, progress))  # type: ignore[no-any-return]

    def whisper(self, progress: Progress) -> "Whisper":
        from earmark.transcription.whisper import Whisper

        return self.once("words", lambda: Whisper(self.whisper_name, self.workers, self.device, progress))

    def once(self, role: str, load: Callable[[], T]) -> T:
        with self._locks.setdefault(role, threading.Lock()):
            if role not in self._loaded:
                self._loaded[role] = load()
            return self._loaded[role]  # type: ignore[no-any-return]


def _chosen(what: str, given: str, choices: Collection[str]) -> str:
    if given not in choices:
        raise OptionError(f"unknown {what} {given!r}; choose from {', '.join(choices)}")
    return given
