"""Transcribes a live stream's utterances, one at a time."""

from dataclasses import replace

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.progress import Progress, no_progress
from earmark.timeline import Span, shifted
from earmark.transcription.attribution import attribute
from earmark.transcription.transcriber import transcribe
from earmark.transcription.whisper import Decoding
from earmark.workflows.engine import Engine
from earmark.workflows.live.events import LiveEvent
from earmark.workflows.speech import SpeechFinder

SETTLES_LANGUAGE = 4.0  # seconds; a shorter utterance is too little to go by for the rest of the stream


class Scribe:
    def __init__(self, engine: Engine, language: str | None, prompt: str | None, progress: Progress) -> None:
        self._decoding = Decoding(language, prompt)
        self._whisper, self._finder = engine.whisper(progress), SpeechFinder("silero", engine.silero(), {})
        self._whisper.check(self._decoding)

    def with_words(self, utterance: LiveEvent, samples: Floats) -> LiveEvent:
        with Recording([samples]) as recording:
            activity, whole = self._finder.find(recording.blocks()).activity, [Span(0, recording.duration)]
            words, language = transcribe(self._whisper, recording, whole, activity, self._decoding, no_progress)
            if recording.duration >= SETTLES_LANGUAGE:
                self._decoding = replace(self._decoding, language=language)
        bare = (word for segment in attribute(words, []) for word in shifted(segment, utterance.time).words)
        return replace(utterance, text=" ".join("".join(word.text for word in words).split()), words=tuple(bare))
