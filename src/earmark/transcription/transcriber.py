"""From a recording's turns to its words: finds each phrase's language, and has the right recogniser read it."""

from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from statistics import fmean

from earmark.audio.recording import Recording
from earmark.progress import tracked
from earmark.timeline import Segment, Span, Turn, Word, clipped, merged, nearest, without
from earmark.transcription.attribution import attribute
from earmark.transcription.base import Decoding, Listener, Odds, Transcriber
from earmark.transcription.chunking import phrases_of, sections_of
from earmark.transcription.languages import by_ear, by_spelling, choose
from earmark.transcription.reading import Reader, Reading
from earmark.transcription.seams import joined
from earmark.vad.detector import VoiceActivity
from earmark.workers import Workers

FLUENT = 0.88  # Parakeet's mean word probability is above this in clear speech of its languages, and below it in others
WORTH_ASKING = 1.5  # seconds; a shorter phrase could not outweigh what its speaker says clearly elsewhere
LISTENED = 6.0  # seconds of a phrase by which its language is told
LISTENED_TOGETHER = 6  # phrases
UNSETTLED = 2.0  # seconds before the end of a section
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
    scribe = _Scribe(models, workers, recording, Reader(recording, voiced, workers), decoding)
    sections = sections_of(phrases_of(spoken, activity))
    transcript = Transcript([], {})
    heard: list[tuple[Word, Reading]] = []  # the words that are not yet in a segment
    with closing(scribe.readings(sections)) as read:
        for readings, following in zip_longest(read, sections[1:]):
            heard = joined([*heard, *((word, each) for each in readings for word in each.words)])
            words = [_inside(speech, word) for word, _ in heard]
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
    workers: Workers
    recording: Recording
    reader: Reader
    decoding: Decoding

    def readings(self, sections: list[list[Turn]]) -> Generator[list[Reading], None, None]:
        """Yields those of each section."""
        model, phrases = self.models.first(self.decoding), [phrase for section in sections for phrase in section]
        allowed = self.decoding.languages or list(model.languages)
        languages: Mapping[Turn, str | None] = dict.fromkeys(phrases, allowed[0] if len(allowed) == 1 else None)
        if len(allowed) > 1 and isinstance(model, Listener):
            languages = choose(self._listen(model, phrases), allowed)
        plans = [{phrase: languages[phrase] for phrase in section} for section in sections]
        with closing(self.reader.read(model, plans, self.decoding, "Transcribing")) as read:
            for readings in read:
                yield readings if readings[0].language else self._revised(readings, model)

    def _revised(self, drafts: list[Reading], model: Transcriber) -> list[Reading]:
        """Parakeet is told no language, so it reads first, and its draft is the evidence."""
        languages = self._languages_of(drafts, model)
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

    def _languages_of(self, drafts: list[Reading], model: Transcriber) -> dict[Turn, str]:
        """Goes by a draft's spelling where it is fluent. Where it is not, ever larger models listen."""
        words = dict(sorted(((p, d.words_in(p)) for d in drafts for p in d.window.phrases), key=lambda e: e[0].start))
        evidence = {phrase: by_spelling(words[phrase]) for phrase in words}
        fluent = {
            p for p, said in words.items() if said and _confidence(said) >= FLUENT and not self.reader.is_thin(p, said)
        }
        known = {phrase.speaker for phrase in fluent if phrase.duration >= WORTH_ASKING}
        doubted = [p for p in words if p not in fluent and (p.duration >= WORTH_ASKING or p.speaker not in known)]
        allowed: Collection[str] = self.decoding.languages or model.languages
        languages = choose(evidence, allowed)
        if self.decoding.languages and set(allowed) <= set(model.languages):
            return languages
        for load in (self.models.scout, self.models.spare):
            if doubted:
                listener = load()
                assert isinstance(listener, Listener)
                evidence |= self._listen(listener, doubted)
                languages = choose(evidence, self.decoding.languages or listener.languages)
                doubted = [phrase for phrase in words if languages[phrase] not in model.languages]
        return languages

    def _listen(self, listener: Listener, phrases: list[Turn]) -> dict[Turn, Odds]:
        def listen(batch: list[Turn]) -> list[Odds]:
            middles = (Span(p.start + (cut := max(p.duration - LISTENED, 0) / 2), p.end - cut) for p in batch)
            return listener.odds([self.recording.read_spans([middle]) for middle in middles])

        by_length = sorted(phrases, key=lambda phrase: phrase.duration)
        batches = [by_length[first : first + LISTENED_TOGETHER] for first in range(0, len(phrases), LISTENED_TOGETHER)]
        answers = tracked(self.workers.map(listen, batches), len(batches), "Finding languages")
        odds = dict(zip(by_length, (each for answer in answers for each in answer), strict=True))
        return {phrase: by_ear(phrase, odds[phrase]) for phrase in phrases}


def _confidence(words: Sequence[Word]) -> float:
    return fmean([word.probability for word in words], [len(word.text) for word in words])


def _inside(speech: Sequence[Span], word: Word) -> Word:
    span = word.within(nearest(speech, word))
    return replace(word, start=span.start, end=span.end)
