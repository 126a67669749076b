"""Cuts speech into pieces, short enough that a missed change of speaker seldom falls inside one.

Segmentation often gives two people in a window the same label, so its labels decide nothing alone. They split
pieces, and they link pieces as evidence that is weighed later, beside that of the voice model.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Flags, Floats, Indices, runs
from earmark.audio.samples import RATE
from earmark.diarization.segmentation import FRAME_SECONDS, HOP, OFFSET, STEP_FRAMES, WINDOW_FRAMES, Activity
from earmark.timeline import Span

BREATH = 0.2  # seconds; a shorter silence does not end a piece
SILERO_CHUNK = 512  # samples
SILERO_FLOOR, SILERO_REACH = 0.05, 30  # speech needs Silero this high within so many frames, half a second
SILERO_SURE, SPEECH_IF_SURE = 0.8, 0.2  # where Silero is this sure, so much is enough from segmentation
PAUSE_DEPTH = 18.0  # dB that a pause lies under the speech next to it
SILENT = 35.0  # dB under the loudest frame of a stretch
# The rest count frames.
SLIVER, PAUSE, PAUSE_REACH = 9, 9, 20  # 0.15, 0.15 and 0.34 s
SHORTEST_CUT, LONGEST = round(1.0 / FRAME_SECONDS), round(3.0 / FRAME_SECONDS)
SHORTEST_REPLY, LONGEST_REPLY = round(0.25 / FRAME_SECONDS), round(1.7 / FRAME_SECONDS)


@dataclass(frozen=True, slots=True)
class Piece(Span):
    """Holds one voice, or the same two at once. Its fields are mean probabilities."""

    overlap: float
    speech: float  # by segmentation
    silero: float


@dataclass(frozen=True)
class Links:
    """The pairs of pieces that share a window of segmentation. Each pair is there both ways round."""

    pairs: Indices  # [pairs, 2], in order of the first
    same: Floats  # [pairs], the probability by segmentation that the two have a voice in common

    def among(self, chosen: Flags) -> "Links":
        """Keeps the links between chosen pieces, and numbers those pieces afresh."""
        kept = chosen[self.pairs].all(axis=1)
        return Links((np.cumsum(chosen) - 1)[self.pairs[kept]], self.same[kept])


def cut_pieces(activity: Activity, silero: Floats) -> tuple[list[Piece], Links]:
    """Returns the pieces in order of time, and their links. `silero` is one probability for each 32 ms."""
    frames = len(activity.speech)
    if not frames:
        return [], _links(activity, np.zeros((0, 2), np.intp))
    silero = silero[(np.arange(frames) * HOP + OFFSET) // SILERO_CHUNK]
    nearby = sliding_window_view(np.pad(silero > SILERO_FLOOR, SILERO_REACH), 2 * SILERO_REACH + 1).any(axis=1)
    # Segmentation alone takes some instruments for voices, and misses some short replies.
    active = (activity.speech > np.where(silero > SILERO_SURE, SPEECH_IF_SURE, 0.5)) & nearby
    stretches = _stretches(active, activity.change | np.diff(activity.overlap >= 0.5, prepend=False))
    pauses, voicing = _pauses(activity.level), np.convolve(activity.speech + silero, np.ones(5, np.float32))[2:-2]
    phrases = (
        phrase
        for stretch in stretches
        for phrase in _replies_apart(*_trimmed(*stretch, activity.level, silero), pauses)
    )
    bounds = np.array([part for phrase in phrases for part in _split(*phrase, voicing)], np.intp).reshape(-1, 2)
    totals = np.cumulative_sum([activity.overlap, activity.speech, silero], axis=1, dtype=float, include_initial=True)
    means = (totals[:, bounds[:, 1]] - totals[:, bounds[:, 0]]).T / np.diff(bounds)
    rows = np.hstack([(bounds * HOP + OFFSET) / RATE, means]).tolist()
    return [Piece(*row) for row in rows], _links(activity, bounds)


def _stretches(active: Flags, breaks: Flags) -> list[tuple[int, int]]:
    """Cuts the active frames at silences and at `breaks`. A sliver has no voice of its own, so it joins a neighbour."""
    stretches: list[tuple[int, int]] = []
    for start, end in runs(active):
        for first, last in pairwise([start, *(np.flatnonzero(breaks[start + 1 : end]) + start + 1).tolist(), end]):
            began, ended = stretches[-1] if stretches else (0, -len(active) - LONGEST)
            one_voice = min(last - first, ended - began) < SLIVER or not breaks[ended : first + 1].any()
            joins = (first - ended) * FRAME_SECONDS < BREATH and one_voice
            stretches.append((stretches.pop()[0] if joins else first, last))
    return [(first, last) for first, last in stretches if last - first >= SLIVER]


def _trimmed(first: int, last: int, levels: Floats, silero: Floats) -> tuple[int, int]:
    """Takes silence off the end of a stretch, since segmentation can go on hearing a voice for half a second."""
    audible = (levels[first:last] > levels[first:last].max() - SILENT) | (silero[first:last] > 0.5)
    return first, min(last, first + int(np.flatnonzero(audible)[-1]) + SLIVER)


def _pauses(levels: Floats) -> Indices:
    """Returns the middle frame of each pause. Segmentation hears most pauses under 0.4 s as speech."""
    padded = np.pad(levels, PAUSE_REACH, "edge")
    loudest = sliding_window_view(padded, PAUSE_REACH + 1).max(axis=1)
    quiet = runs(levels < np.maximum(loudest[:-PAUSE_REACH], loudest[PAUSE_REACH:]) - PAUSE_DEPTH)
    return np.array([(first + last) // 2 for first, last in quiet if last - first >= PAUSE], np.intp)


def _replies_apart(first: int, last: int, pauses: Indices) -> Iterator[tuple[int, int]]:
    """Sets apart whatever is short and has a pause on both sides, since it may be someone else's reply."""
    inside = pauses[slice(*pauses.searchsorted([first + SHORTEST_REPLY, last - SHORTEST_REPLY]))]
    short = np.diff([first, *inside, last]) <= LONGEST_REPLY
    return pairwise([first, *inside[short[:-1] | short[1:]].tolist(), last])


def _split(first: int, last: int, voicing: Floats) -> Iterator[tuple[int, int]]:
    """Cuts at the least voiced frames until no part is too long."""
    waiting = [(first, last)]
    while waiting:
        first, last = waiting.pop()
        if last - first <= LONGEST:
            yield first, last
            continue
        earliest, latest = first + SHORTEST_CUT, min(last - SHORTEST_CUT, first + 8 * LONGEST)
        cut = earliest + int(voicing[earliest:latest].argmin())
        waiting += [(cut, last), (first, cut)]


def _links(activity: Activity, bounds: Indices) -> Links:
    """`bounds` [pieces, 2] are each piece's first frame and the frame after its last."""
    pairs, same = [np.zeros((0, 2), np.intp)], [np.zeros(0, np.float32)]
    starts, ends = np.ascontiguousarray(bounds.T)
    for number, voices in enumerate(activity.voices):
        origin, margin = number * STEP_FRAMES, 10  # a piece that barely reaches into a window is not heard there
        first, last = ends.searchsorted(origin + margin), starts.searchsorted(origin + WINDOW_FRAMES - margin)
        inside = (bounds[first:last] - origin).clip(0, WINDOW_FRAMES)
        totals = np.cumulative_sum(voices, axis=0, include_initial=True)
        heard = totals[inside[:, 1]] - totals[inside[:, 0]]
        heard /= np.maximum(heard.max(axis=1, keepdims=True), 1e-6)  # [pieces, 3], 1 for each one's main voice
        one, other = np.nonzero(~np.eye(len(heard), dtype=bool))
        pairs.append(np.column_stack([one, other]) + first)
        same.append((heard[one] * heard[other]).max(axis=1))
    order = np.concatenate(pairs)[:, 0].argsort(kind="stable")
    return Links(np.concatenate(pairs)[order], np.concatenate(same)[order])
