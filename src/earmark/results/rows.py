"""What the formats share: rows, text and clocks."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from earmark.results.content import Content
from earmark.timeline import Segment, Span, Turn

_WITHOUT_SPACES = re.compile("[\u2e80-\u9fff\uff00-\uffef]")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True, slots=True)
class Row(Span):
    speaker: str  # the id; empty where speakers were not computed
    label: str  # the name, else the id
    text: str


def rows(result: Content, *, turns_first: bool = False) -> list[Row]:
    """Lists the finest thing that the result has: segments, turns, an identified clip, or speech."""
    spans: tuple[Span, ...] | None = result.turns if turns_first else None
    for other in (result.segments, result.turns, result.speech):
        spans = other if spans is None else spans
    if spans is None:
        return [
            Row(0, result.duration, s.id, one_line(result.shown(s.id) if s.name else "unknown"), "")
            for s in result.speakers or ()
        ]
    found = []
    for span in spans:
        speaker = span.speaker if isinstance(span, Turn | Segment) else None
        text = span.text if isinstance(span, Segment) else ""
        found.append(Row(span.start, span.end, speaker or "", one_line(result.shown(speaker)), one_line(text)))
    return found


def one_line(text: str) -> str:
    """Puts spaces in place of line breaks, tabs and terminal control codes."""
    return text if text.isprintable() else _CONTROLS.sub(" ", text)


def clock(seconds: float, separator: str = ".") -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{separator}{milliseconds:03}"


def short_clock(seconds: float) -> str:
    """Gives M:SS, or H:MM:SS from an hour on."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def spelled_out(id: str) -> str:
    """Turns S2 into Speaker 2, for readers who do not know earmark."""
    return re.sub(r"^S(?=\d+$)", "Speaker ", id)


def joined(texts: Iterable[str]) -> str:
    """Joins sentences with spaces, except after Chinese or Japanese."""
    return "".join(text + " " * (not _WITHOUT_SPACES.match(text[-1:])) for text in map(str.strip, texts)).strip()


def columns(text: str) -> int:
    """Measures the width on a screen, where an East Asian character takes two columns."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
