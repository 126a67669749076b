"""One call for each task. Each loads its models anew; a `Pipeline` keeps them."""

from typing import Any

from earmark.audio.source import Audio
from earmark.engine import Setup
from earmark.files import PathLike
from earmark.pipeline.pipeline import Pipeline
from earmark.results.result import Result


def transcribe(audio: Audio, **options: Any) -> Result:
    """Who said what, and when. Takes the options of `Pipeline` and of `Pipeline.transcribe`."""
    return _pipeline(options).transcribe(audio, **options)


def diarize(audio: Audio, **options: Any) -> Result:
    """Who spoke when. Takes the options of `Pipeline` and of `Pipeline.diarize`."""
    return _pipeline(options).diarize(audio, **options)


def identify(audio: Audio, **options: Any) -> Result:
    """Whose voice a clip is. Takes the options of `Pipeline` and of `Pipeline.identify`."""
    return _pipeline(options).identify(audio, **options)


def detect_speech(audio: Audio, **options: Any) -> Result:
    """Where anyone speaks. Takes the options of `Pipeline` and of `Pipeline.detect_speech`."""
    return _pipeline(options).detect_speech(audio, **options)


def separate(
    audio: Audio, output: PathLike | None = None, accompaniment: PathLike | None = None, **options: Any
) -> Any:
    """The voice without the music: as `Stems`, or into files. Takes the options of `Pipeline` and its `separate`."""
    pipeline: Any = _pipeline(options)
    return pipeline.separate(audio, output, accompaniment, **options)


def _pipeline(options: dict[str, Any]) -> Pipeline:
    """Takes its own arguments out of `options`."""
    return Pipeline(**{name: options.pop(name) for name in ("voices", *Setup.names()) if name in options})
