"""Transcribes a live stream's utterances, one at a time."""

from dataclasses import replace

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.engine import Engine
from earmark.live.events import LiveEvent
from earmark.timeline import Span, shifted
from earmark.transcription.attribution import attribute
from earmark.transcription.base import Decoding
from earmark.transcription.transcriber import transcribe

SETTLES_LANGUAGE = 4.0  # seconds; a shorter utterance is too little to go by for the rest of the stream


class UtteranceTranscriber:
    def __init__(self, engine: Engine, decoding: Decoding) -> None:
        self._decoding, self._workers = decoding, engine.workers
        self._model, self._finder = engine.transcriber(), engine.speech_finder()
        self._model.check(self._decoding)

    def with_words(self, utterance: LiveEvent, samples: Floats) -> LiveEvent:
        with Recording([samples]) as recording:
            activity, whole = self._finder.find(recording.blocks()).activity, [Span(0, recording.duration)]
            words, language = transcribe(self._model, self._workers, recording, whole, activity, self._decoding)
            if recording.duration >= SETTLES_LANGUAGE:
                self._decoding = replace(self._decoding, language=language)
        bare = (word for segment in attribute(words, []) for word in shifted(segment, utterance.time).words)
        return replace(utterance, text=" ".join("".join(word.text for word in words).split()), words=tuple(bare))
