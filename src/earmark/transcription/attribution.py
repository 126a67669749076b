"""Gives every word a speaker, and groups words into segments."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from earmark.timeline import Segment, Turn, Word, clipped, ends_sentence, overlaps_of, total_duration
from earmark.viterbi import best_path

SEGMENT_PAUSE = 1.5  # seconds
LONGEST_SEGMENT = 30.0
NEARBY = 0.6  # seconds by which a word's time may miss its speaker's turn
CHANGE_COST = 0.6  # of a change of speaker in mid-sentence, in seconds of mismatch


def attribute(words: Sequence[Word], turns: Sequence[Turn], languages: Sequence[str | None] = ()) -> list[Segment]:
    """`words` are in the order of a transcript, and carry the space before them. `languages` has one for each.

    Without turns, segments have no speaker.
    """
    unknown: Sequence[str | None] = [None] * len(words)
    labels = zip(_speakers(words, turns) if turns else unknown, languages or unknown, strict=True)
    segments = []
    for (speaker, language), run in groupby(zip(words, labels, strict=True), lambda pair: pair[1]):
        for sentence in _sentences([word for word, _ in run]):
            text = " ".join("".join(word.text for word in sentence).split())
            bare = tuple(replace(word, text=" ".join(word.text.split())) for word in _in_step(sentence))
            segments.append(Segment(bare[0].start, bare[-1].end, speaker, text, bare, language=language))
    return segments


def mark_overlaps(segments: Sequence[Segment], turns: Sequence[Turn]) -> list[Segment]:
    shared = overlaps_of(turns)
    return [replace(each, overlap=total_duration(clipped(shared, each)) > 0.1) for each in segments]


def _speakers(words: Sequence[Word], turns: Sequence[Turn]) -> list[str]:
    """The best path through each word's nearby speakers. Word times are rough, so sentences tip the balance."""
    costs = [0.0, *(0.0 if ends_sentence(word.text) else CHANGE_COST for word in words[:-1])]
    by_time = sorted(words, key=lambda word: word.start)
    fits = dict(zip(by_time, _fits(by_time, turns), strict=True))
    return best_path((fits[word] for word in words), costs[: len(words)])


def _fits(words: Sequence[Word], turns: Sequence[Turn]) -> Iterator[dict[str, float]]:
    """For each word, the seconds that it shares with each nearby speaker, or else with the nearest."""
    active: list[Turn] = []
    upcoming = 0
    for word in words:
        while upcoming < len(turns) and (not active or active[-1].start <= word.end + NEARBY):
            active.append(turns[upcoming])
            upcoming += 1
        closest = max(active, key=word.shared_with)
        active = [turn for turn in active if turn.end >= word.start - NEARBY or turn is closest]
        fits: dict[str, float] = {}
        for turn in sorted(active, key=word.shared_with):
            if turn is closest or word.shared_with(turn) > -NEARBY:
                fits[turn.speaker] = word.shared_with(turn)
        yield fits


def _in_step(words: list[Word]) -> Iterator[Word]:
    """Words from two windows may disagree about their times, but none may begin before the one before it ends."""
    reached = words[0].start
    for word in words:
        start, reached = max(word.start, reached), max(word.end, reached)
        yield replace(word, start=start, end=reached)


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    sentence: list[Word] = []
    for word in words:
        if sentence and (
            ends_sentence(sentence[-1].text)
            or word.start - sentence[-1].end > SEGMENT_PAUSE
            or word.end - sentence[0].start > LONGEST_SEGMENT
        ):
            yield sentence
            sentence = []
        sentence.append(word)
    yield sentence
