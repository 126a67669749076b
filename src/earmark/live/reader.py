"""Has the recognisers read a stream's passages, and remembers who speaks which language."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from earmark.audio.recording import Recording
from earmark.engine import Engine
from earmark.live.numbers import Numbers
from earmark.live.passages import MARGIN, Passage
from earmark.results.words import spaced_words
from earmark.timeline import Span, Turn, Word
from earmark.transcription.base import Decoding
from earmark.transcription.languages import by_spelling, fluency, main_language
from earmark.transcription.transcriber import transcribe

ACCEPTED = 0.88  # a draft's fluency; a file asks for more, but a stream cannot wait
WORTH_ASKING = 1.5  # seconds; a shorter utterance is taken to be in the latest language
SETTLES_LANGUAGE = 4.0  # seconds; a shorter utterance is too little to go by for the rest of the stream


class Reader:
    """Gives words on the stream's clock, each with the space before it. Any thread may `draft` or ask for numbers."""

    def __init__(self, engine: Engine, decoding: Decoding) -> None:
        self._decoding, self._workers = decoding, engine.workers
        self._models, self._finder = engine.recognisers(), engine.speech_finder()
        self._model = self._models.first(decoding)
        self.drafts = not self._model.fills_windows  # Whisper pays for 30 s, however little it is given
        self._may_be_foreign = not decoding.languages or not set(decoding.languages) <= set(self._model.languages)
        if self.drafts and self._may_be_foreign:
            self._models.scout()  # now, and not in the middle of a call
        self._languages: dict[str | None, str] = {}  # by speaker; under None is the latest

    @property
    def hears_a_foreign_language(self) -> bool:
        """Whether the latest language is one that drafts cannot be written in."""
        return None in self._languages and self._languages[None] not in self._model.languages

    def draft(self, passage: Passage) -> list[Word]:
        """Reads a passage once, with the first recogniser."""
        return passage.placed(self._model.transcribe([passage.samples], self._decoding)[0])

    def accepts(self, draft: Sequence[Word], span: Span, speaker: str | None) -> bool:
        """Tells whether the draft of an utterance is in a language that its recogniser knows."""
        if fluency(draft) >= ACCEPTED:
            self._remember(self._spelled(draft), span, speaker)
            return True
        return not self._may_be_foreign or self._language_of(span, speaker) in self._model.languages

    def read_with_care(self, passage: Passage, speaker: str | None, changes: Sequence[float] = ()) -> list[Word]:
        """Reads a passage as a file is read: in its own language, and again wherever words are missing.

        `changes` are times at which another speaker may begin. Parakeet often passes over one of two that it hears.
        """
        language = self._language_of(passage.span, speaker) or self._decoding.language
        with Recording([passage.samples]) as recording:
            activity, whole = (
                self._finder.find(recording.blocks()).activity,
                [Span(passage.lead, recording.duration - MARGIN)],
            )
            inner = (moment - passage.span.start + passage.lead for moment in changes)
            edges = [
                whole[0].start,
                *(moment for moment in inner if whole[0].start < moment < whole[0].end),
                whole[0].end,
            ]
            turns = [Turn(start, end, f"S{number}") for number, (start, end) in enumerate(pairwise(edges))]
            decoding = replace(self._decoding, language=language)
            segments = transcribe(self._models, self._workers, recording, whole, turns, activity, decoding).segments
        if language := main_language((segment, segment.language) for segment in segments):
            self._remember(language, passage.span, speaker)
        return passage.placed([word for segment in segments for word in spaced_words(segment)])

    def numbers_in(self, words: Sequence[Word]) -> Numbers:
        """Returns the numbers of every language that `words` are likely to be in."""
        if self._decoding.translate:
            return Numbers(["en"])
        return Numbers(self._decoding.languages or {*self._languages.copy().values(), self._spelled(words)})

    def _language_of(self, span: Span, speaker: str | None) -> str | None:
        if speaker is not None and speaker in self._languages:
            return self._languages[speaker]
        return self._languages.get(None) if span.duration < WORTH_ASKING else None

    def _remember(self, language: str, span: Span, speaker: str | None) -> None:
        if span.duration >= WORTH_ASKING:
            self._languages[None] = language
        if span.duration >= SETTLES_LANGUAGE:
            self._languages.setdefault(speaker, language)

    def _spelled(self, words: Sequence[Word]) -> str:
        odds = by_spelling(words)
        return max([code for code in self._decoding.languages if code in odds] or odds, key=odds.__getitem__)
