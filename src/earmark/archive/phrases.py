"""Finds where a recording can be cut into clips: at pauses, with one speaker and all of their words."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from earmark.arrays import Floats, runs
from earmark.audio.samples import RATE
from earmark.results.content import Content
from earmark.results.words import spaced_words
from earmark.timeline import (
    Span,
    Word,
    clipped,
    ends_sentence,
    merged,
    spans_by_speaker,
    total_duration,
    without,
)

QUIET, SHORTEST_PAUSE = 0.25, 0.12  # Silero's probability, and seconds; a stop consonant is shorter
PADDING = 0.15  # seconds of the pause that stay with a clip
LONGEST_PAUSE = 1.5  # seconds within a clip
CLEARANCE = 0.1  # seconds between a clip's speech and anyone else's turn
WORDLESS = 0.8  # seconds; longer speech without a word would leave the text incomplete
CHUNK = 512 / RATE


@dataclass(frozen=True, slots=True)
class Phrase(Span):
    """It runs from pause to pause, and keeps some of each."""

    speaker: str | None  # None if it cannot be used
    text: str


def phrases_of(result: Content, silero: Floats, barred: Sequence[Span], keep_overlap: bool) -> Iterator[Phrase]:
    """Cuts a recording at its pauses, given Silero's scores.

    Word times are rough, so a cut needs a pause in the audio too. No usable phrase touches a `barred` span.
    """
    spoken = sorted(
        ((word, s.speaker) for s in result.segments or () for word in spaced_words(s)), key=lambda pair: pair[0].start
    )
    words = merged(word for word, _ in spoken)
    pauses = [Span(first * CHUNK, last * CHUNK) for first, last in runs(silero < QUIET)]
    whole = Span(0, len(silero) * CHUNK)
    inner = [p for p in pauses if p.duration >= SHORTEST_PAUSE and not _inside_a_word(p, spoken)]
    edges = merged([Span(0, 0), *inner, Span(whole.end, whole.end)])
    middles = [(edge.start + edge.end) / 2 for edge in edges]
    by_phrase: dict[int, list[tuple[Word, str | None]]] = {}
    for word, speaker in spoken:
        by_phrase.setdefault(bisect_right(middles, (word.start + word.end) / 2) - 1, []).append((word, speaker))
    turns = spans_by_speaker(result.turns or ())
    for number, (before, after) in enumerate(pairwise(edges)):
        speech, own = Span(before.end, after.start), by_phrase.get(number, [])
        padded = Span(max(speech.start - PADDING, middles[number]), min(speech.end + PADDING, middles[number + 1]))
        speakers = {speaker for _, speaker in own}
        near = Span(speech.start - CLEARANCE, speech.end + CLEARANCE)
        crowded = any(clipped(spans, near) for id, spans in turns.items() if id not in speakers)
        incomplete = any(gap.duration > WORDLESS for gap in without([speech], words))
        usable = len(speakers) == 1 and (keep_overlap or not crowded) and not incomplete
        usable = usable and not total_duration(clipped(barred, padded))
        yield Phrase(padded.start, padded.end, speakers.pop() if usable else None, "".join(w.text for w, _ in own))


def _inside_a_word(pause: Span, spoken: Sequence[tuple[Word, str | None]]) -> bool:
    word = spoken[max(bisect_right(spoken, pause.start, key=lambda pair: pair[0].start) - 1, 0)][0] if spoken else pause
    return min(pause.start - word.start, word.end - pause.end) > 0.05


def packed(phrases: Iterator[Phrase], shortest: float, longest: float) -> Iterator[Phrase]:
    """Joins one speaker's phrases, and ends a clip with a sentence where it can."""
    for speaker, same in groupby(phrases, lambda phrase: phrase.speaker):
        waiting, first = list(same) if speaker else [], 0
        while first < len(waiting):
            last = first
            fitting = []
            while last < len(waiting) and waiting[last].end - waiting[first].start <= longest:
                if waiting[last].end - waiting[first].start >= shortest:
                    fitting.append(last)
                last += 1
                if last < len(waiting) and waiting[last].start - waiting[last - 1].end > LONGEST_PAUSE:
                    break
            end = max(fitting, key=lambda n: (ends_sentence(waiting[n].text), n), default=None)
            if end is not None:
                text = "".join(phrase.text for phrase in waiting[first : end + 1])
                yield Phrase(waiting[first].start, waiting[end].end, speaker, text)
            first = (first if end is None else end) + 1
