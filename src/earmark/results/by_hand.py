"""Turns what someone has changed by hand in a result's JSON into edits."""

import re
from dataclasses import replace
from functools import cache

from earmark.results.content import Content
from earmark.results.edits import (
    ENOUGH_SPANS,
    REDACTED,
    Assign,
    Edit,
    Redact,
    Retext,
    naming,
    others_during,
    retexting,
    voice_of,
)
from earmark.results.overlay import applied
from earmark.results.seal import Seal, checksum
from earmark.results.words import spells_its_words, text_of_words
from earmark.timeline import Segment, Span, Speaker, Turn, merged, without


def as_written(found: Content, seal: Seal | None) -> Content:
    """Undoes changes by hand as far as the file tells how. A segment's words still spell its former text."""
    written = found
    if found.segments:
        speakers = {(start, end): id for start, end, id, _ in seal.segments} if seal else {}
        written = replace(written, segments=tuple(_restored(each, speakers) for each in found.segments))
    if found.turns and seal:
        written = replace(written, turns=tuple(Turn(*row) for row in seal.turns))
    if found.speakers:
        gone = [Speaker(id) for id in (seal.names if seal else ()) if all(id != each.id for each in found.speakers)]
        kept = [Speaker(each.id) if _is_renamed(each, seal) else each for each in found.speakers]
        written = replace(written, speakers=(*kept, *gone))
    return written


def marks_as_edits(written: Content) -> tuple[Content, tuple[Edit, ...]]:
    """A file with no history, such as an export, only marks what people have corrected.

    Returns it without their names, and the edits that those marks stand for.
    """
    voice = cache(lambda id: voice_of(written, id, ENOUGH_SPANS))
    edits: list[Edit] = []
    for segment in (each for each in written.segments or () if each.edited):
        spared = others_during(written, segment, segment.speaker)
        edits += [Retext(_span(segment), f" {segment.text}", spared=spared)]
        edits += [Redact(_span(word)) for word in segment.words if REDACTED in word.text]
        if segment.speaker and written.turns:
            edits += [Assign(_span(segment), voice(segment.speaker), spared)]
    if corrected := [each for each in written.speakers or () if each.corrected]:
        edits += [edit for each in corrected for edit in naming(written, each.id, each.name, each.person)]
        written = replace(written, speakers=tuple(Speaker(s.id) if s.corrected else s for s in written.speakers or ()))
    return written, tuple(edits)


def edits_by_hand(view: Content, found: Content, seal: Seal | None, machine: Content) -> tuple[Edit, ...]:
    """Returns the edits that lead from `view`, which earmark wrote, to what is `found` in the file."""
    changes, written = _Changes(view, machine), seal or view.seal()
    changes.of_segments(written, found.segments or ())
    changes.of_turns(written, found.turns or ())
    changes.of_names([each for each in found.speakers or () if _is_renamed(each, seal)])
    return tuple(changes.edits)


class _Changes:
    """Collects edits, and applies each at once, since the next is made from the view that it leaves."""

    def __init__(self, view: Content, machine: Content) -> None:
        self.edits: list[Edit] = []
        self._view, self._machine = view, machine
        self._ids = {label: each.id for each in view.speakers or () for label in (each.name, each.id) if label}

    def of_segments(self, written: Seal, found: tuple[Segment, ...]) -> None:
        rows = {Span(start, end): (speaker, text) for start, end, speaker, text in written.segments}
        left = set(map(_span, found))
        self._add(*(self._all_text(span, "", speaker) for span, (speaker, _) in rows.items() if span not in left))
        for segment in found:
            speaker, text = rows.get(span := _span(segment), (None, None))
            own = speaker or self._ids.get(segment.speaker or "", segment.speaker)
            if text != checksum(segment.text) or (segment.words and not spells_its_words(segment)):
                index = next((n for n, each in enumerate(self._view.segments or ()) if _span(each) == span), None)
                differences = [] if index is None else retexting(self._view, index, segment.text)
                self._add(*differences or [self._all_text(span, f" {segment.text}", own)])
            if segment.speaker and segment.speaker != speaker:
                self._give(span, segment.speaker, own)

    def of_turns(self, written: Seal, found: tuple[Turn, ...]) -> None:
        turns = {Turn(*row) for row in written.turns}
        speakers = {_span(turn): turn.speaker for turn in turns}
        self._add(*(Assign(span, "nobody") for span in without(merged(turns - set(found)), merged(found))))
        for turn in (each for each in found if each not in turns):
            self._give(_span(turn), turn.speaker, speakers.get(_span(turn)))

    def of_names(self, renamed: list[Speaker]) -> None:
        for each in renamed:
            if self._ids.get(each.id) in self._listed():
                self._add(*naming(self._view, self._ids[each.id], each.name))

    def _all_text(self, span: Span, text: str, own: str | None) -> Retext:
        return Retext(span, text, spared=others_during(self._view, span, own))

    def _give(self, span: Span, label: str, own: str | None) -> None:
        """Gives what the speaker `own` says in a span to another. The label is an id or a name, and may be new."""
        listed, spared = self._listed(), others_during(self._view, span, own)
        known = self._ids.get(label) in listed
        self._add(Assign(span, voice_of(self._view, self._ids[label], ENOUGH_SPANS) if known else "new", spared))
        for id in self._listed() - listed:
            self._ids[label] = id
            if not re.fullmatch(r"S\d+", label):
                self._add(*naming(self._view, id, label))

    def _add(self, *edits: Edit) -> None:
        self._view = applied(self._view, edits, self._machine)
        self.edits += edits

    def _listed(self) -> set[str]:
        return {each.id for each in self._view.speakers or ()}


def _restored(segment: Segment, speakers: dict[tuple[float, float], str | None]) -> Segment:
    if segment.words and not spells_its_words(segment):
        segment = replace(segment, text=text_of_words(segment.words))
    speaker = speakers.get((segment.start, segment.end), segment.speaker)
    return segment if speaker == segment.speaker else replace(segment, speaker=speaker)


def _is_renamed(speaker: Speaker, seal: Seal | None) -> bool:
    return seal is not None and seal.names.get(speaker.id, checksum(None)) != checksum(speaker.name)


def _span(span: Span) -> Span:
    return Span(span.start, span.end)
