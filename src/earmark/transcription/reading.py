"""Has one recogniser read phrases of a recording, and listen again to whatever it passed over."""

import math
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import chain, islice

from earmark.audio.recording import Recording
from earmark.progress import tracked
from earmark.timeline import Span, Turn, Word, clipped, merged, shared_duration, without
from earmark.transcription.base import Decoding, Transcriber
from earmark.transcription.chunking import Window, plan_windows
from earmark.workers import Workers

LONGEST_WORD = 1.5  # seconds; Whisper stretches a word over speech that it skips
SECONDS_A_LETTER = 0.15  # in very slow speech
SECONDS_A_DIGIT, SHORT_NUMBER = 1.0, 4  # with its share of the pauses; so many digits take no longer than a word
FEWEST_LETTERS = 7.5  # for a second of voice; most speech has twice as many
SKIPPED = 1.5  # seconds of a turn without a word that earn a second hearing
LEAST_VOICE = 0.8  # seconds; of less, no words need be expected
MARGINS_AGAIN = (0.0, 0.6)  # seconds; Parakeet's silence turns on where a clip begins, so the same clip is no use
SURE = 0.6  # the mean probability that words need, if they come from where the speech detector heard little


@dataclass(frozen=True)
class Reading:
    """What a recogniser heard in one window. The words are in order, and on the recording's clock."""

    window: Window
    words: list[Word]
    model: str
    language: str | None

    def words_in(self, phrase: Turn) -> list[Word]:
        return [word for word in self.words if max(self.window.phrases, key=word.shared_with) == phrase]


class Reader:
    """Serves one recording. `voiced` is where the speech detector heard a voice."""

    def __init__(self, recording: Recording, voiced: Sequence[Span], workers: Workers) -> None:
        self._recording, self._voiced, self._workers = recording, voiced, workers

    def read(
        self, model: Transcriber, sections: Sequence[Mapping[Turn, str | None]], decoding: Decoding, stage: str
    ) -> Generator[list[Reading], None, None]:
        """Yields the readings of each section, which gives its phrases' languages. The workers go on to the next."""

        def read(batch: list[Window], language: str | None) -> list[Reading]:
            return self._read(model, batch, replace(decoding, language=language or decoding.language))

        plans = [list(_planned(model, section)) for section in sections]
        jobs = [job for plan in plans for job in plan]
        with closing(self._workers.map(lambda job: read(*job), jobs)) as answers:
            counted = tracked(answers, len(jobs), stage)
            for plan in plans:
                yield [reading for answer in islice(counted, len(plan)) for reading in answer]

    def is_thin(self, phrase: Turn, words: Sequence[Word]) -> bool:
        """Tells whether `words` are too few for the voice in `phrase`."""
        voice = shared_duration([phrase], self._voiced)
        return voice >= LEAST_VOICE and _letters(words) < FEWEST_LETTERS * voice

    def _read(self, model: Transcriber, batch: list[Window], decoding: Decoding) -> list[Reading]:
        readings = self._decode(model, batch, decoding)
        if decoding.translate:  # a translation does not keep step with the speech
            return readings
        if model.fills_windows:  # Whisper takes a prompt for words already said, which is one reason why it skips
            decoding = replace(decoding, prompt=None, vocabulary=())
            readings = [each for one in readings for each in self._with_thin_phrases_alone(model, one, decoding)]
        for margin in MARGINS_AGAIN[: 1 if model.fills_windows else None]:
            readings = self._with_gaps_filled(model, readings, decoding, margin)
        return readings

    def _with_thin_phrases_alone(self, model: Transcriber, reading: Reading, decoding: Decoding) -> list[Reading]:
        """The rest of the window is read again too, since its words may have been laid over such a phrase."""
        phrases, gaps = reading.window.phrases, [gap for gap in _gaps(reading) if self._has_voice(gap)]
        thin = [p for p in phrases if self.is_thin(p, reading.words_in(p)) or shared_duration([p], gaps) > SKIPPED]
        if not thin:
            return [reading]
        rest = _windows_for(model, [phrase for phrase in phrases if phrase not in thin])
        fresh = self._decode(model, [*(Window((phrase,)) for phrase in thin), *rest], decoding)
        checked = (self._with_thin_phrases_alone(model, each, decoding) for each in fresh[len(thin) :])
        after = [*fresh[: len(thin)], *chain(*checked)]
        return after if sum(_letters(each.words) for each in after) > _letters(reading.words) else [reading]

    def _with_gaps_filled(
        self, model: Transcriber, readings: list[Reading], decoding: Decoding, margin: float
    ) -> list[Reading]:
        guesses = margin == MARGINS_AGAIN[0] and not model.fills_windows  # Whisper invents words where no voice is
        gaps = [(n, gap) for n, each in enumerate(readings) for gap in _gaps(each) if guesses or self._has_voice(gap)]
        windows = [Window((Turn(gap.start, gap.end, ""),), margin) for _, gap in gaps]
        for (number, gap), again in zip(gaps, self._decode(model, windows, decoding), strict=True):
            before = readings[number].words
            new = [word for word in again.words if word.shared_with(gap) > word.duration / 2]
            if new and (self._has_voice(gap) or sum(word.probability for word in new) > SURE * len(new)):
                readings[number] = replace(readings[number], words=sorted(before + new, key=lambda word: word.start))
        return readings

    def _has_voice(self, gap: Span) -> bool:
        return shared_duration([gap], self._voiced) > LEAST_VOICE

    def _decode(self, model: Transcriber, windows: list[Window], decoding: Decoding) -> list[Reading]:
        readings = []
        most = max(round(model.batch / model.window), 1) if model.fills_windows else len(windows)
        for batch in (windows[first : first + most] for first in range(0, len(windows), most or 1)):
            heard = model.transcribe([self._recording.read_spans(window.spans) for window in batch], decoding)
            for window, words in zip(batch, heard, strict=True):
                words = [placed(word, window, self._voiced) for word in words]
                readings.append(Reading(window, words, model.name, decoding.only_language))
        return readings


def placed(word: Word, window: Window, voiced: Sequence[Span]) -> Word:
    """On the recording's clock, and on the voice. Whisper counts the pause before a word as part of it."""
    span, longer = window.locate(word), _dictating(word)
    if longer:  # it may straddle pauses that the window leaves out
        first, last = (window.locate(Span(moment, moment + 0.01)) for moment in (word.start, word.end - 0.01))
        span = Span(min(first.start, span.start), max(last.end, span.end))
    if parts := merged(clipped(voiced, span), gap=0.2 + longer):
        if len(parts) > 1 and parts[0].start <= window.spans[0].start:
            del parts[0]  # the window opens on the end of an earlier word
        span = max(parts, key=lambda part: min(part.duration, 0.3) + part.end / 1e9)
    return replace(word, start=max(span.start, span.end - LONGEST_WORD - longer), end=span.end)


def _dictating(word: Word) -> float:
    """The seconds by which a long number, which is written as one word and spoken in groups, may outlast a word."""
    return SECONDS_A_DIGIT * max(sum(map(str.isdigit, word.text)) - SHORT_NUMBER, 0)


def _windows_for(model: Transcriber, phrases: Sequence[Turn]) -> list[Window]:
    return plan_windows(phrases, model.window, mix_speakers=model.fills_windows)


def _planned(model: Transcriber, languages: Mapping[Turn, str | None]) -> Iterator[tuple[list[Window], str | None]]:
    for language in dict.fromkeys(languages.values()):
        phrases = sorted((phrase for phrase in languages if languages[phrase] == language), key=lambda p: p.start)
        yield from ((batch, language) for batch in _batches(model, _windows_for(model, phrases)))


def _batches(model: Transcriber, windows: list[Window]) -> list[list[Window]]:
    """Batches of about equal work, as many for each call at once. Windows of like length go together, longest first."""
    windows = sorted(windows, key=lambda window: -window.duration)
    costs = [model.window if model.fills_windows else window.duration for window in windows]
    count = math.ceil(sum(costs) / model.batch / model.at_once) * model.at_once
    batches: dict[int, list[Window]] = {}
    before, share = 0.0, sum(costs) / max(count, 1)
    for window, cost in zip(windows, costs, strict=True):
        batches.setdefault(int((before + cost / 2) / share), []).append(window)
        before += cost
    return list(batches.values())


def _gaps(reading: Reading) -> list[Span]:
    """The long stretches of a window's phrases that no word accounts for, or all of them if it has no word."""
    if not reading.words:
        return merged(reading.window.phrases)
    longest = ((w, 0.3 + SECONDS_A_LETTER * _letters([w]) + _dictating(w)) for w in reading.words)
    said = merged(Span(max(word.start, word.end - seconds), word.end) for word, seconds in longest)
    return [gap for gap in without(merged(reading.window.phrases), said) if gap.duration > SKIPPED]


def _letters(words: Sequence[Word]) -> int:
    """Counts bytes, so that a character of a script that says a syllable with each counts for three letters."""
    return sum(len(word.text.strip().encode()) for word in words)
