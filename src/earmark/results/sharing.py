"""What is left of a result to hand on: a part of it, or a copy that names nobody."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from earmark.errors import ResultError
from earmark.results.anonymity import anonymous
from earmark.results.content import Content
from earmark.results.edits import REDACTED
from earmark.results.export_options import ExportOptions
from earmark.results.words import spaced_words, with_words
from earmark.timeline import Span, Speaker

S = TypeVar("S", bound=Span)
_HINTS = {"prompt", "vocabulary"}  # options that tell the recogniser which words to expect, redacted ones among them


def shared(result: Content, options: ExportOptions) -> Content:
    """Applies the options that all formats share."""
    if result.options.keys() & _HINTS and any(REDACTED in each.text for each in result.segments or ()):
        result = replace(result, options={key: value for key, value in result.options.items() if key not in _HINTS})
    if options.anonymize:  # first, since a quote may mention someone who does not speak in it
        result = anonymous(result)
    if options.start is not None or options.end is not None:
        result = _part(result, Span(options.start or 0.0, result.duration if options.end is None else options.end))
    if not options.labels and result.speakers:
        result = replace(result, speakers=tuple(Speaker(each.id) for each in result.speakers))
    return result


def _part(result: Content, part: Span) -> Content:
    """Cuts a quote. A word belongs to the part if its middle does."""
    if part.start >= result.duration:
        raise ResultError(f"it ends at {result.duration:g} s, before {part.start:g} s")

    def cut(spans: Sequence[S] | None) -> tuple[S, ...] | None:
        inside = (each for each in spans or () if each.shared_with(part) > 0)
        kept = (replace(each, start=max(each.start, part.start), end=min(each.end, part.end)) for each in inside)
        return None if spans is None else tuple(kept)

    segments = []
    for segment in result.segments or ():
        words = spaced_words(segment) if segment.shared_with(part) >= 0 else []
        if kept := [word for word in words if part.start <= (word.start + word.end) / 2 <= part.end]:
            segments.append(with_words(segment, kept))
    turns = cut(result.turns)
    heard = {each.speaker for each in turns or ()} | {each.speaker for each in segments}
    return replace(
        result,
        duration=min(part.end, result.duration),
        audio=result.audio and replace(result.audio, start=max(result.audio.start, float(part.start))),
        speech=cut(result.speech),
        music=cut(result.music),
        speakers=result.speakers if turns is None else tuple(s for s in result.speakers or () if s.id in heard),
        turns=turns,
        segments=None if result.segments is None else tuple(segments),
    )
