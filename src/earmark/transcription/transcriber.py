"""From a recording's turns to its words: finds each phrase's language, and has the right recogniser read it."""

from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from earmark.audio.recording import Recording
from earmark.timeline import Segment, Span, Turn, Word, clipped, merged, nearest, without
from earmark.transcription.attribution import attribute
from earmark.transcription.base import Decoding, Listener, Transcriber
from earmark.transcription.chunking import phrases_of, sections_of
from earmark.transcription.languages import HALTING, fluency
from earmark.transcription.listening import LanguageFinder
from earmark.transcription.reading import Reader, Reading
from earmark.transcription.seams import joined
from earmark.vad.detector import VoiceActivity
from earmark.workers import Workers

UNSETTLED = 2.0  # seconds before the end of a section
FEW = 0.1  # of a section's time
PAUSE_IN_SPEECH = 0.3  # seconds; without turns, a longer pause may be a change of speaker


@dataclass(frozen=True)
class Recognisers:
    """Each is loaded, and fetched if need be, only when it is called for."""

    main: Callable[[], Transcriber]
    spare: Callable[[], Transcriber]  # a Whisper, for a language or a translation that `main` cannot write
    scout: Callable[[], Transcriber]  # a small Whisper, which tells cheaply whether `spare` is needed

    def first(self, decoding: Decoding) -> Transcriber:
        """Returns the one that reads first, once it is sure that what `decoding` asks can be done."""
        main = self.main()
        lacked = [code for code in decoding.languages if code not in main.languages]
        if isinstance(main, Listener) or not (lacked or decoding.translate):
            main.check(decoding)
            return main
        self.spare().check(decoding if decoding.translate else replace(decoding, language=",".join(lacked)))
        return self.spare() if decoding.translate or lacked == decoding.languages else main


@dataclass(frozen=True)
class Transcript:
    segments: list[Segment]
    models: dict[str, str]  # for each language that was spoken, the model that wrote it


def transcribe(
    models: Recognisers,
    workers: Workers,
    recording: Recording,
    speech: Sequence[Span],
    turns: Sequence[Turn],
    activity: VoiceActivity,
    decoding: Decoding,
    on_segments: Callable[[list[Segment]], None] = lambda _: None,
) -> Transcript:
    """Writes down `speech`, and gives each word to a speaker of `turns`, if any. Pauses come from `activity`.

    `on_segments` is given every segment once, in order, as soon as nothing later can change it.
    """
    spoken = [Turn(part.start, part.end, turn.speaker) for turn in turns for part in clipped(speech, turn)]
    spoken += [Turn(span.start, span.end, "") for span in merged(without(speech, merged(turns)), gap=PAUSE_IN_SPEECH)]
    voiced = [part for span in activity.active_spans() for part in clipped(speech, span)]
    scribe = _Scribe(
        models, Reader(recording, voiced, workers), LanguageFinder(recording, workers, decoding.languages), decoding
    )
    sections = sections_of(phrases_of(spoken, activity))
    transcript = Transcript([], {})
    heard: list[tuple[Word, Reading]] = []  # the words that are not yet in a segment
    with closing(scribe.readings(sections)) as read:
        for readings, following in zip_longest(read, sections[1:]):
            heard = joined([*heard, *((word, each) for each in readings for word in each.words)])
            words = [_inside(speech, word, reading) for word, reading in heard]
            segments = attribute(words, turns, [reading.language for _, reading in heard])
            if following:  # the last sentence may go on, and the next section's margin may hold its words too
                settled = following[0].start - UNSETTLED
                segments = segments[: next((n for n, s in enumerate(segments) if s.end > settled), -1)]
            transcript.segments.extend(segments)
            transcript.models.update({each.language: each.model for _, each in heard if each.language})
            del heard[: sum(len(segment.words) for segment in segments)]
            on_segments(segments)
    return transcript


@dataclass(frozen=True)
class _Scribe:
    models: Recognisers
    reader: Reader
    finder: LanguageFinder
    decoding: Decoding

    def readings(self, sections: list[list[Turn]]) -> Generator[list[Reading], None, None]:
        """Yields those of each section."""
        model, phrases = self.models.first(self.decoding), [phrase for section in sections for phrase in section]
        allowed = self.decoding.languages or list(model.languages)
        languages: Mapping[Turn, str | None] = dict.fromkeys(phrases, allowed[0] if len(allowed) == 1 else None)
        if len(allowed) > 1 and isinstance(model, Listener):
            languages = self.finder.by_listening(model, phrases)
        waiting, foreign = deque(sections), False
        while waiting:
            plans = [{phrase: languages[phrase] for phrase in section} for section in waiting]
            if foreign:  # most of a draft would be thrown away, so the next section is listened to first
                plans = [dict.fromkeys(self.finder.worth_drafting(waiting[0], model, self.models.scout()))]
            with closing(self.reader.read(model, plans, self.decoding, "Transcribing")) as read:
                for readings in read:
                    section = waiting.popleft()
                    if languages[section[0]] is None:
                        readings = self._revised(readings, section, model)
                    yield readings
                    if foreign := _is_foreign_to(model, readings):
                        break

    def _revised(self, drafts: list[Reading], phrases: list[Turn], model: Transcriber) -> list[Reading]:
        """Parakeet is told no language, so it reads first, and its draft is the evidence."""
        said = {phrase: draft.words_in(phrase) for draft in drafts for phrase in draft.window.phrases}
        # A few fluent words say nothing about all the speech that was passed over.
        said = {p: words for p, words in said.items() if fluency(words) < HALTING or not self.reader.is_thin(p, words)}
        whole = {phrase: said.get(phrase, []) for phrase in phrases}
        languages = self.finder.from_drafts(whole, model, self.models.scout, self.models.spare)
        kept = []
        for draft in drafts:
            language, *others = {languages[phrase] for phrase in draft.window.phrases}
            if language in model.languages and not others:
                kept.append(replace(draft, language=language))
                for phrase in draft.window.phrases:
                    del languages[phrase]
        for load, own in ((self.models.main, True), (self.models.spare, False)):
            if plan := {phrase: code for phrase, code in languages.items() if (code in model.languages) == own}:
                kept += chain(*self.reader.read(load(), [plan], self.decoding, "Listening again"))
        return kept


def _is_foreign_to(model: Transcriber, readings: list[Reading]) -> bool:
    """Tells whether another model wrote nearly all of these."""
    own = sum(each.window.duration for each in readings if each.model == model.name)
    return own < FEW * sum(each.window.duration for each in readings)


def _inside(speech: Sequence[Span], word: Word, reading: Reading) -> Word:
    """A word that was placed in a pause goes to the phrase that was being read, though other speech may be nearer."""
    around = nearest(speech, word)
    if around.shared_with(word) <= 0:
        around = nearest(speech, max(reading.window.phrases, key=word.shared_with))
    span = word.within(around)
    return replace(word, start=span.start, end=span.end)
