"""What the line-by-line formats share."""

import re
from dataclasses import dataclass

from earmark.results.content import Content
from earmark.timeline import Segment, Span, Turn


@dataclass(frozen=True, slots=True)
class Row(Span):
    speaker: str  # the id; empty where speakers were not computed
    label: str  # the name, else the id
    text: str


def rows(result: Content, *, turns_first: bool = False) -> list[Row]:
    """The finest thing that the result has: segments, turns, an identified clip, or speech."""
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
    """Without line breaks, tabs or terminal control codes."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def clock(seconds: float, separator: str = ".") -> str:
    whole, milliseconds = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{separator}{milliseconds:03}"
