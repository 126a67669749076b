"""Joins pieces and their speakers into turns, with short pauses closed."""

from collections.abc import Sequence

from earmark.diarization.pieces import BREATH
from earmark.timeline import Span, Turn

PAUSE_IN_TURN = 0.7  # seconds
LEAD_IN, LEAD_OUT = 0.08, 0.04  # seconds; segmentation clips soft onsets and endings


def make_turns(stretches: Sequence[tuple[Span, Sequence[int]]], duration: float) -> list[Turn]:
    """Takes ordered pieces, each with its one or two speakers. Those become S1, S2 and so on as they appear."""
    turns: list[tuple[Span, int]] = []
    ongoing: dict[int, int] = {}  # speaker -> index in turns
    for index, (span, speakers) in enumerate(stretches):
        earliest = (stretches[index - 1][0].end + span.start) / 2 if index else 0.0
        latest = (span.end + stretches[index + 1][0].start) / 2 if index + 1 < len(stretches) else duration
        start, end = max(span.start - LEAD_IN, earliest), min(span.end + LEAD_OUT, latest)
        if span.duration > BREATH:  # someone else's reply ends a turn, however short the pause
            ongoing = {speaker: ongoing[speaker] for speaker in speakers if speaker in ongoing}
        for speaker in speakers:
            if speaker in ongoing and start - turns[ongoing[speaker]][0].end <= PAUSE_IN_TURN:
                turns[ongoing[speaker]] = Span(turns[ongoing[speaker]][0].start, end), speaker
            else:
                ongoing[speaker] = len(turns)
                turns.append((Span(start, end), speaker))
    ids = {label: f"S{number}" for number, label in enumerate(dict.fromkeys(label for _, label in turns), 1)}
    return [Turn(span.start, span.end, ids[label]) for span, label in turns]
