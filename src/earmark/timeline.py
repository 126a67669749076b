"""The shared vocabulary. Times are seconds on the player's clock, and spans are half-open."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

S = TypeVar("S", bound="Span")


@dataclass(frozen=True, slots=True)
class Span:
    start: float
    end: float

    @property
    def duration(self) -> float:
        return self.end - self.start

    def shared_with(self, other: "Span") -> float:
        """Seconds in common; when negative, the gap between the two."""
        return min(self.end, other.end) - max(self.start, other.start)

    def within(self, other: "Span") -> "Span":
        """Both ends brought inside `other`."""
        return Span(min(max(self.start, other.start), other.end), max(min(self.end, other.end), other.start))


@dataclass(frozen=True, slots=True)
class Turn(Span):
    speaker: str


@dataclass(frozen=True, slots=True)
class Word(Span):
    text: str
    probability: float


@dataclass(frozen=True, slots=True)
class Segment(Span):
    """One speaker's words, up to a sentence's end or a pause."""

    speaker: str | None
    text: str
    words: tuple[Word, ...] = ()  # a segment that a person adds to the JSON may have none
    overlap: bool = False  # someone else speaks meanwhile
    speech_to_music: float | None = None  # dB; None where no music plays
    language: str | None = None  # the one that was spoken
    edited: bool = False  # a person has changed its words or its speaker


@dataclass(frozen=True, slots=True)
class NearMiss:
    """Someone whom an unnamed speaker resembles, but not enough to be named."""

    name: str
    person: str | None
    confidence: float


@dataclass(frozen=True, slots=True)
class Speaker:
    id: str
    name: str | None = None
    confidence: float | None = None
    person: str | None = None  # their id in the voice library, which a rename does not change
    best_effort: str | None = None  # why the name is less sure than usual, and the remedy
    corrected: bool = False  # a person gave this name, or said that it is unknown
    maybe: NearMiss | None = None


def speaker_on(channel: int) -> str:
    """With separate channels, each channel is one speaker, and the first is S1."""
    return f"S{channel + 1}"


def channel_of(speaker: str) -> int:
    return int(speaker[1:]) - 1


def merged(spans: Iterable[Span], *, gap: float = 0.0) -> list[Span]:
    """The time that `spans` cover, in order, with pauses of up to `gap` closed."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if result and span.start - result[-1].end <= gap:
            result[-1] = Span(result[-1].start, max(result[-1].end, span.end))
        else:
            result.append(Span(span.start, span.end))
    return result


def clipped(spans: Sequence[Span], within: Span) -> list[Span]:
    """The parts of ordered, disjoint `spans` that lie inside `within`."""
    first = bisect_right(spans, within.start, key=lambda span: span.end)
    last = bisect_left(spans, within.end, key=lambda span: span.start)
    return [span.within(within) for span in spans[first:last]]


def nearest(spans: Sequence[Span], to: Span) -> Span:
    """The one of ordered, disjoint `spans` that shares most with `to`, or else lies closest."""
    first = bisect_right(spans, to.start, key=lambda span: span.end)
    last = bisect_left(spans, to.end, key=lambda span: span.start)
    return max(spans[max(first - 1, 0) : last + 1], key=to.shared_with)


def without(spans: Iterable[Span], holes: Sequence[Span]) -> list[Span]:
    """What is left of `spans` outside the ordered, disjoint `holes`."""
    left = []
    for span in spans:
        edges = [Span(span.start, span.start), *clipped(holes, span), Span(span.end, span.end)]
        left += [Span(before.end, after.start) for before, after in pairwise(edges) if before.end < after.start]
    return left


def overlaps_of(spans: Iterable[Span]) -> list[Span]:
    """The time that two or more of `spans` cover."""
    shared, latest = [], float("-inf")
    for span in sorted(spans, key=lambda span: span.start):
        if min(latest, span.end) > span.start:
            shared.append(Span(span.start, min(latest, span.end)))
        latest = max(latest, span.end)
    return merged(shared)


def spans_by_speaker(turns: Iterable[Turn]) -> dict[str, list[Span]]:
    """The time that each speaker's turns cover, in order of appearance."""
    own: dict[str, list[Turn]] = {}
    for turn in turns:
        own.setdefault(turn.speaker, []).append(turn)
    return {speaker: merged(spans) for speaker, spans in own.items()}


def solos(turns: Sequence[Turn]) -> dict[str, list[Span]]:
    """Where each speaker is heard alone."""
    shared = overlaps_of(turns)
    return {speaker: without(spans, shared) for speaker, spans in spans_by_speaker(turns).items()}


def shared_duration(spans: Iterable[Span], others: Sequence[Span]) -> float:
    """The seconds of `spans` that lie inside the ordered, disjoint `others`."""
    return sum(total_duration(clipped(others, span)) for span in spans)


def shifted(span: S, seconds: float) -> S:
    if not seconds:
        return span
    moved = replace(span, start=span.start + seconds, end=span.end + seconds)
    if isinstance(moved, Segment):
        return replace(moved, words=tuple(shifted(word, seconds) for word in moved.words))
    return moved


def ends_sentence(word: str) -> bool:
    # Greek asks with a semicolon, and Armenian's full stop is often typed as a colon.
    closes = re.search(r"([.?!…。．｡？！؟۔।॥։።፧။។།\u037e]|[ά-ώ];|[ա-և]:)[\s\"'“”’«»」』)\]]*$", word)
    return bool(closes) and not re.fullmatch(r"Mrs?\.|Ms\.|Dr\.|St\.|[A-HJ-Z]\.", word.strip())


def total_duration(spans: Iterable[Span]) -> float:
    return sum(span.duration for span in spans)
