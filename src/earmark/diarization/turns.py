"""From voices to turns: a speaker for each piece, then for the overlaps, with short pauses closed."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from earmark.arrays import Floats, Indices
from earmark.diarization.pieces import BREATH, Piece
from earmark.timeline import Span
from earmark.viterbi import best_path

PAUSE_IN_TURN = 0.7  # seconds
LEAD_IN, LEAD_OUT = 0.08, 0.04  # seconds; segmentation clips soft onsets and endings
OVERLAP_REACH = 2.0  # seconds; an overlap further than this from any speaker is music or noise
SECOND_VOICE_REACH, SECOND_VOICE_REACH_MASKED = 30.0, 0.5  # under music, the second voice is often a singer
CLEAR = 0.8  # the clarity from which the longer reach applies


def follow(scores: Floats, pieces: Sequence[Piece]) -> Indices:
    """The best path through `scores` [pieces, voices], when a change of speaker costs more inside a phrase."""
    costs = [0.0]
    for before, piece in pairwise(pieces):
        pause = piece.start - before.end
        costs.append(0.02 if piece.after_change or pause >= 1.5 else 0.2 if pause < BREATH else 0.1)
    return np.array(best_path((dict(enumerate(row.tolist())) for row in scores), costs))


def make_turns(
    solos: Sequence[tuple[Span, int]], clarity: Floats, overlaps: Sequence[Span], duration: float
) -> list[tuple[Span, int]]:
    """Turns and their speakers in order of start, from ordered pieces with theirs and with their `clarity`."""
    stretches = [(span, [speaker]) for span, speaker in solos]
    stretches += [(span, who) for span in overlaps if (who := _overlappers(span, solos, clarity))]
    stretches.sort(key=lambda stretch: stretch[0].start)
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
    return turns


def _overlappers(overlap: Span, solos: Sequence[tuple[Span, int]], clarity: Floats) -> list[int]:
    """The two different speakers heard alone nearest in time."""
    first, last = (
        bisect_left(solos, overlap.start + reach, key=lambda solo: solo[0].start)
        for reach in (-SECOND_VOICE_REACH, overlap.duration + SECOND_VOICE_REACH)
    )
    nearest = sorted((-solos[index][0].shared_with(overlap), index) for index in range(first, last))
    if not nearest or nearest[0][0] > OVERLAP_REACH:
        return []
    main = solos[nearest[0][1]][1]
    reach = SECOND_VOICE_REACH if clarity[nearest[0][1]] > CLEAR else SECOND_VOICE_REACH_MASKED
    return [main, *[solos[index][1] for gap, index in nearest if gap < reach and solos[index][1] != main][:1]]
