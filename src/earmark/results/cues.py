"""Cuts words into subtitle cues and times them, after Netflix's Timed Text Style Guide. No word is left out."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise

from earmark.results.rows import columns
from earmark.timeline import Span, ends_sentence

COLUMNS = 42  # of each of at most two lines
SHORTEST, LONGEST = 0.834, 7.0  # seconds
GAP = 0.084  # between cues: two frames
READING_SPEED = 20.0  # columns a second
LINGER, LONGEST_LINGER = 0.5, 1.5  # seconds that a cue stays after its speech: as a rule, and if it is slow to read
LEEWAY = 0.3  # seconds by which a cue may come early or late, for time to read
LONGEST_PAUSE = 2.0  # seconds within a cue

# What a choice of cues pays for its faults. The unit is about one second too few to read a cue.
_EACH_CUE, _SHARED_CUE, _TOO_BRIEF, _SENTENCE_INSIDE = 0.25, 0.3, 6.0, 0.25
_AFTER_A_COMMA, _IN_A_PHRASE, _AFTER_A_SMALL_WORD, _AFTER_A_LABEL = 0.3, 0.8, 0.6, 20.0
_SMALL_WORDS = re.compile(r"an?|the|of|to|[io]n|at|for|with|and|or|but|which|my|y?our|their|his|i|we|(mrs?|ms|dr)\.")
_OPENING_WORDS = re.compile("and|but|or|because|that|which|who|when|if|so|to|for|with|in|on|at|from")


@dataclass(frozen=True, slots=True)
class Piece(Span):
    """A word with the space before it, or a speaker's label."""

    text: str
    speaker: str | None
    is_label: bool = False


@dataclass(frozen=True, slots=True)
class Cue(Span):
    lines: tuple[tuple[str | None, str], ...]  # each with its speaker's id


def cues_for(pieces: Sequence[Piece], duration: float) -> list[Cue]:
    """Cuts pieces into timed cues. They must be in the order in which they are to be read."""
    breaks = [_break_cost(before, after) for before, after in pairwise(pieces)] + [0.0]
    cues = [
        Cue(
            pieces[first].start,
            max(each.end for each in pieces[first:stop]),
            _lines(pieces[first:stop], breaks[first:stop]),
        )
        for first, stop in _cheapest_cuts(pieces, breaks, duration)
    ]
    return _timed(cues, duration)


def _break_cost(before: Piece, after: Piece) -> float:
    """Returns the cost of ending a cue or a line between two pieces."""
    if before.is_label:
        return _AFTER_A_LABEL
    if before.speaker != after.speaker or ends_sentence(before.text):
        return 0.0
    cost = _IN_A_PHRASE if before.text[-1:].isalnum() else _AFTER_A_COMMA
    if _SMALL_WORDS.fullmatch(before.text.strip().lower()) or (
        before.text.istitle() and after.text.istitle() and cost == _IN_A_PHRASE
    ):
        cost += _AFTER_A_SMALL_WORD
    elif _OPENING_WORDS.fullmatch(after.text.strip()):
        cost *= 0.6
    if after.text[:1] != " " and (after.text.isascii() or not after.text[:1].isalnum()):
        cost += 2 * _IN_A_PHRASE  # the rest of a word, such as "-shin" or "%"
    return cost / (1 + 2 * max(after.start - before.end, 0))


def _cheapest_cuts(pieces: Sequence[Piece], breaks: Sequence[float], duration: float) -> Iterator[tuple[int, int]]:
    """Yields the range of each cue. A cue is up to two lines of one speaker, or one line each of two."""
    count = len(pieces)
    reached = list(accumulate((columns(each.text) for each in pieces), initial=0))
    starts = [each.start for each in pieces] + [duration + GAP]
    turn_end = [count] * (count + 1)  # where the speaker changes next
    for n in range(count - 2, -1, -1):
        turn_end[n] = n + 1 if pieces[n].speaker != pieces[n + 1].speaker else turn_end[n + 1]

    def line_end(first: int, room: int = COLUMNS) -> int:
        room += first < count and pieces[first].text.startswith(" ")
        return min(bisect_right(reached, reached[first] + room) - 1, turn_end[first])

    best, cut = [0.0] * (count + 1), [0] * count  # the cost of all that follows each piece, and where its cue ends
    for first in range(count - 1, -1, -1):
        change, start = turn_end[first], starts[first]
        last = min(line_end(max(line_end(first), first + 1)), change)
        if line_end(first, COLUMNS - 1) == change:  # the dashes take a column
            last = line_end(change, COLUMNS - 1)
        best[first], inside, end = float("inf"), _EACH_CUE, start
        for stop in range(first + 1, max(last, first + 1) + 1):
            end = max(end, pieces[stop - 1].end)
            if end - start > LONGEST and stop > first + 1 + pieces[first].is_label:
                break
            shown = min(starts[stop] - GAP, end + LONGEST_LINGER) - start
            lacking = max((reached[stop] - reached[first]) / READING_SPEED - shown, 0)
            cost = inside + breaks[stop - 1] + lacking + _TOO_BRIEF * max(SHORTEST - shown, 0) + best[stop]
            if cost < best[first]:
                best[first], cut[first] = cost, stop
            if (pause := starts[stop] - end) > LONGEST_PAUSE:
                break
            inside += max(pause - 0.4, 0) + (
                _SHARED_CUE if stop == change else _SENTENCE_INSIDE * (not breaks[stop - 1])
            )
    first = 0
    while first < count:
        yield first, cut[first]
        first = cut[first]


def _lines(pieces: Sequence[Piece], breaks: Sequence[float]) -> tuple[tuple[str | None, str], ...]:
    def text(part: Sequence[Piece]) -> str:
        return "".join(each.text for each in part).strip()

    turns = [(speaker, text(list(own))) for speaker, own in groupby(pieces, lambda each: each.speaker)]
    if len(turns) > 1:
        return tuple((speaker, "-" + line.removeprefix("-").lstrip()) for speaker, line in turns)
    if len(pieces) == 1 or columns(turns[0][1]) <= COLUMNS:
        return tuple(turns)

    def cost(cut: int) -> tuple[int, float]:
        above, below = columns(text(pieces[:cut])), columns(text(pieces[cut:]))
        return max(above, below, COLUMNS), min(breaks[cut - 1], 2) + abs(above + 1 - below) / COLUMNS

    cut = min(range(1, len(pieces)), key=cost)
    return (turns[0][0], text(pieces[:cut])), (turns[0][0], text(pieces[cut:]))


def _timed(cues: Sequence[Cue], duration: float) -> list[Cue]:
    """Gives cues time to be read.

    A cue takes the time that it lacks from the pause after it, then from the one before, then from other cues.
    """
    needs = [
        min(max(sum(columns(line) for _, line in cue.lines) / READING_SPEED + 0.002, SHORTEST), LONGEST) for cue in cues
    ]
    starts = [cue.start for cue in cues] + [duration + GAP]
    for n in range(len(cues) - 1, -1, -1):  # early, as far as the cue before can spare the time
        spared = max(cues[n - 1].start + needs[n - 1] + GAP, cues[n - 1].end - LEEWAY) if n else 0.0
        starts[n] = min(starts[n], max(starts[n + 1] - GAP - needs[n], cues[n].start - LEEWAY, spared))
    for n in range(1, len(cues)):  # late, as far as this one can; but no cue is ever too brief
        wanted = min(starts[n - 1] + needs[n - 1] + GAP, cues[n].start + LEEWAY, starts[n + 1] - GAP - needs[n])
        starts[n] = max(starts[n], wanted, starts[n - 1] + SHORTEST + GAP)
    timed = []
    for cue, need, start, following in zip(cues, needs, starts, starts[1:], strict=False):
        end, room = max(cue.end + LINGER, start + need), following - GAP
        end = room if room - end < LINGER else end  # a brief blank between cues would flicker
        timed.append(Cue(start, min(max(end, start + SHORTEST), start + LONGEST), cue.lines))
    return timed
