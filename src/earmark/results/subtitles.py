"""SubRip and WebVTT, cut to cues of at most two readable lines."""

import html
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from earmark.results.content import Content
from earmark.results.rows import clock, one_line, rows
from earmark.timeline import Segment, Span, Word

COLUMNS = 42
LONGEST_CUE, SHORTEST_CUE = 7.0, 1.0  # seconds

# SubRip has no escapes, and players act on HTML tags and ASS codes in it; these look alike and are inert.
_INERT = str.maketrans("<>{}\\", "‹›｛｝＼")


@dataclass(frozen=True, slots=True)
class Cue(Span):
    speaker: str
    lines: tuple[str, ...]


def srt(result: Content) -> str:
    return "".join(
        f"{number}\n{clock(cue.start, ',')} --> {clock(cue.end, ',')}\n"
        + "\n".join(cue.lines).translate(_INERT)
        + "\n\n"
        for number, cue in enumerate(_cues(result, show_names=True), 1)
    )


def vtt(result: Content) -> str:
    blocks = ["WEBVTT"]
    for cue in _cues(result, show_names=False):
        voice = f"<v {html.escape(cue.speaker, quote=False)}>" if cue.speaker else ""
        text = html.escape("\n".join(cue.lines), quote=False)
        blocks.append(f"{clock(cue.start)} --> {clock(cue.end)}\n{voice}{text}")
    return "\n\n".join(blocks) + "\n\n"


def _cues(result: Content, *, show_names: bool) -> list[Cue]:
    if result.segments is None:
        return [Cue(row.start, row.end, row.label, (row.label or "speech",)) for row in rows(result)]
    cues: list[Cue] = []
    for segment in result.segments:
        speaker, words = one_line(result.shown(segment.speaker)), spaced_words(segment)
        if show_names and speaker and words and not (cues and cues[-1].speaker == speaker):
            words[0] = replace(words[0], text=f"{speaker}: {words[0].text.lstrip()}")
        cues += [Cue(part[0].start, part[-1].end, speaker, _lines(part)) for part in _fitting(words)]
    for index, cue in enumerate(cues):  # a brief cue stays up longer, where there is room
        room = cues[index + 1].start if index + 1 < len(cues) else result.duration
        cues[index] = replace(cue, end=max(cue.end, min(cue.start + SHORTEST_CUE, room), cue.start + 0.001))
    return cues


def spaced_words(segment: Segment) -> list[Word]:
    """The words, each with whatever precedes it in the text. Text that was edited is timed evenly instead."""
    text, words, position = one_line(segment.text).strip(), [], 0
    for word in segment.words:
        start = len(text) - len(text[position:].lstrip())
        if not text.startswith(word.text, start):
            break
        words.append(replace(word, text=text[position : start + len(word.text)]))
        position = start + len(word.text)
    if position == len(text):
        return words
    parts = [f" {part}" for part in text.split()] if " " in text else list(text)
    step = segment.duration / len(parts)
    return [Word(segment.start + n * step, segment.start + (n + 1) * step, part, 1) for n, part in enumerate(parts)]


def _fitting(words: Sequence[Word]) -> Iterator[Sequence[Word]]:
    if len(words) > 1 and (words[-1].end - words[0].start > LONGEST_CUE or max(map(_width, _lines(words))) > COLUMNS):
        cut = _best_break(words, pull=0.2)
        yield from _fitting(words[:cut])
        yield from _fitting(words[cut:])
    elif words:
        yield words


def _lines(words: Sequence[Word]) -> tuple[str, ...]:
    if len(words) == 1 or _width(_text(words)) <= COLUMNS:
        return (_text(words),)
    cut = _best_break(words, pull=0.05)
    return _text(words[:cut]), _text(words[cut:])


def _best_break(words: Sequence[Word], *, pull: float) -> int:
    """Near the middle; punctuation or a pause draws it away by up to `pull` of the whole width."""
    total, left, costs = sum(_width(word.text) for word in words), 0, []
    for before, after in pairwise(words):
        left += _width(before.text)
        natural = not before.text[-1:].isalnum() or after.start - before.end > 0.3
        costs.append(abs(left / max(total, 1) - 0.5) - pull * natural)
    return 1 + costs.index(min(costs))


def _text(words: Sequence[Word]) -> str:
    return "".join(word.text for word in words).strip()


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
