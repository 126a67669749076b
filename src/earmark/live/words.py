"""Transcribes a live stream's utterances, one at a time."""

from dataclasses import replace

from earmark.arrays import Floats
from earmark.audio.recording import Recording
from earmark.engine import Engine
from earmark.live.events import LiveEvent
from earmark.timeline import Span, shifted
from earmark.transcription.base import Decoding
from earmark.transcription.transcriber import transcribe

SETTLES_LANGUAGE = 4.0  # seconds; a shorter utterance is too little to go by for the rest of the stream


class UtteranceTranscriber:
    def __init__(self, engine: Engine, decoding: Decoding) -> None:
        self._decoding, self._workers = decoding, engine.workers
        self._models, self._finder = engine.recognisers(), engine.speech_finder()
        self._models.first(self._decoding)

    def with_words(self, utterance: LiveEvent, samples: Floats) -> LiveEvent:
        with Recording([samples]) as recording:
            activity, whole = self._finder.find(recording.blocks()).activity, [Span(0, recording.duration)]
            segments = transcribe(self._models, self._workers, recording, whole, [], activity, self._decoding).segments
            if recording.duration >= SETTLES_LANGUAGE and segments:
                self._decoding = replace(self._decoding, language=segments[0].language)
        words = (word for segment in segments for word in shifted(segment, utterance.time).words)
        return replace(utterance, text=" ".join(segment.text for segment in segments), words=tuple(words))
