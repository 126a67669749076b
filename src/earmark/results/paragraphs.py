"""Sets a result's segments as paragraphs that read well: one for each turn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from earmark.results.content import Content
from earmark.results.rows import columns
from earmark.timeline import Segment, Span, ends_sentence

LONGEST = 800  # columns of text, or about 150 words
LONG_PAUSE = 5.0  # seconds; it always ends a paragraph
ASIDE_COLUMNS, ASIDE_SECONDS = 20, 2.0  # the most that a listener's "yeah" takes
LONGEST_WAIT = 30.0  # seconds for which an aside waits for the sentence to end


@dataclass(frozen=True, slots=True)
class Paragraph(Span):
    speaker: str | None
    segments: Sequence[Segment]  # none where the result has no words


def paragraphs(result: Content) -> list[Paragraph]:
    """Joins each speaker's run of segments, and breaks the runs that are too long."""
    if result.segments is None:
        spans = result.all_turns() if result.speakers is not None else result.speech or ()
        said = [Segment(each.start, each.end, getattr(each, "speaker", None), "", ()) for each in spans]
    else:
        said = list(_with_asides_deferred([each for each in result.segments if each.text.strip()]))
    turns: list[list[Segment]] = []
    for segment in said:
        last = turns[-1][-1] if turns else None
        if last and last.speaker == segment.speaker and segment.start - last.end < LONG_PAUSE:
            turns[-1].append(segment)
        else:
            turns.append([segment])
    return [
        Paragraph(part[0].start, part[-1].end, part[0].speaker, [each for each in part if each.text])
        for turn in turns
        for part in _broken(turn)
    ]


def _with_asides_deferred(segments: Sequence[Segment]) -> Iterator[Segment]:
    """Reorders segments, so that a few words from a listener come after the sentence that they interrupt."""
    position = 0
    while position < len(segments):
        sentence, asides = [segments[position]], list[Segment]()
        position += 1
        while not ends_sentence(sentence[-1].text) and not (asides and sentence[-1].end - asides[0].end > LONGEST_WAIT):
            resumed = position
            while resumed < len(segments) and _is_aside(segments[resumed], sentence[-1]):
                resumed += 1
            if resumed == len(segments) or not _goes_on(segments[resumed], sentence[-1]):
                break
            asides += segments[position:resumed]
            sentence.append(segments[resumed])
            position = resumed + 1
        yield from sentence + asides


def _is_aside(segment: Segment, during: Segment) -> bool:
    brief = segment.duration <= ASIDE_SECONDS and columns(segment.text) <= ASIDE_COLUMNS
    return brief and segment.speaker != during.speaker and segment.start - during.end < LONG_PAUSE


def _goes_on(segment: Segment, before: Segment) -> bool:
    return segment.speaker == before.speaker and segment.start - before.end < LONG_PAUSE


def _broken(turn: Sequence[Segment]) -> Iterator[Sequence[Segment]]:
    """Breaks a long turn at its longest pauses, after sentences where it can, and leaves no scraps."""
    reached = list(accumulate(columns(each.text) + bool(each.text) for each in turn))
    if len(turn) == 1 or reached[-1] <= LONGEST:
        yield turn
        return
    merits = [
        (
            0.2 < done / reached[-1] < 0.8,
            ends_sentence(before.text),
            round(after.start - before.end, 1),
            -abs(done - reached[-1] / 2),
        )
        for done, (before, after) in zip(reached, pairwise(turn), strict=False)
    ]
    cut = 1 + merits.index(max(merits))
    yield from _broken(turn[:cut])
    yield from _broken(turn[cut:])
