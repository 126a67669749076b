"""earmark tells who spoke when, and what they said, even over music."""

import logging
import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

# Both libraries read their switch when they are first imported. Every way into earmark passes here before that,
# a cluster's workers included.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
logging.getLogger(__name__).addHandler(logging.NullHandler())  # the program that calls us decides what is printed

# Names are imported on first use, so that the command line starts quickly.
_HOMES = {
    "archive.airtime": "Airtime Stats stats",
    "archive.amending": "edit",
    "archive.clip_index": "Clip",
    "archive.dataset": "clips",
    "archive.discovery": "UnknownVoice discover",
    "archive.editing": "correct",
    "archive.exporting": "export",
    "archive.relabelling": "relabel",
    "archive.search": "Hit find",
    "errors": "AudioError EarmarkError EnrolmentError ModelError ModelUnavailableError OptionError ResultError "
    "VoicesError",
    "memory": "keep_freed_memory",
    "results.result": "Result",
    "timeline": "NearMiss Segment Span Speaker Turn Word",
    "vad.detector": "Detector VoiceActivity",
    "vad.energy": "EnergyDetector",
    "vad.segmenter": "SpeechEvent SpeechRules",
    "vad.silero": "SileroVad",
    "vad.silero_detectors": "Silero256msDetector SileroDetector",
    "vad.stream": "StreamUpdate VadStream",
    "voices.library": "Person Sample",
    "live.events": "LiveEvent",
    "live.stream": "LiveStream",
    "pipeline.pipeline": "Pipeline",
    "pipeline.stems": "Stems",
    "pipeline.tasks": "detect_speech diarize identify separate transcribe",
    "enrolment.voices": "Voices",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

if TYPE_CHECKING:
    from earmark.archive.airtime import Airtime, Stats, stats
    from earmark.archive.amending import edit
    from earmark.archive.clip_index import Clip
    from earmark.archive.dataset import clips
    from earmark.archive.discovery import UnknownVoice, discover
    from earmark.archive.editing import correct
    from earmark.archive.exporting import export
    from earmark.archive.relabelling import relabel
    from earmark.archive.search import Hit, find
    from earmark.enrolment.voices import Voices
    from earmark.errors import (
        AudioError,
        EarmarkError,
        EnrolmentError,
        ModelError,
        ModelUnavailableError,
        OptionError,
        ResultError,
        VoicesError,
    )
    from earmark.live.events import LiveEvent
    from earmark.live.stream import LiveStream
    from earmark.memory import keep_freed_memory
    from earmark.pipeline.pipeline import Pipeline
    from earmark.pipeline.stems import Stems
    from earmark.pipeline.tasks import detect_speech, diarize, identify, separate, transcribe
    from earmark.results.result import Result
    from earmark.timeline import NearMiss, Segment, Span, Speaker, Turn, Word
    from earmark.vad.detector import Detector, VoiceActivity
    from earmark.vad.energy import EnergyDetector
    from earmark.vad.segmenter import SpeechEvent, SpeechRules
    from earmark.vad.silero import SileroVad
    from earmark.vad.silero_detectors import Silero256msDetector, SileroDetector
    from earmark.vad.stream import StreamUpdate, VadStream
    from earmark.voices.library import Person, Sample

__all__ = [
    "Airtime",
    "AudioError",
    "Clip",
    "Detector",
    "EarmarkError",
    "EnergyDetector",
    "EnrolmentError",
    "Hit",
    "LiveEvent",
    "LiveStream",
    "ModelError",
    "ModelUnavailableError",
    "NearMiss",
    "OptionError",
    "Person",
    "Pipeline",
    "Result",
    "ResultError",
    "Sample",
    "Segment",
    "Silero256msDetector",
    "SileroDetector",
    "SileroVad",
    "Span",
    "Speaker",
    "SpeechEvent",
    "SpeechRules",
    "Stats",
    "Stems",
    "StreamUpdate",
    "Turn",
    "UnknownVoice",
    "VadStream",
    "VoiceActivity",
    "Voices",
    "VoicesError",
    "Word",
    "clips",
    "correct",
    "detect_speech",
    "diarize",
    "discover",
    "edit",
    "export",
    "find",
    "identify",
    "keep_freed_memory",
    "relabel",
    "separate",
    "stats",
    "transcribe",
]


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'earmark' has no attribute {name!r}")
    return getattr(import_module(f"earmark.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
