"""Turns what someone has changed by hand in a result's JSON into edits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from earmark.results.content import Content
from earmark.results.edits import (
    ENOUGH_SPANS,
    REDACTED,
    Assign,
    Edit,
    Merge,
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

Labels = defaultdict[str | None, set[str | None]]  # for each id that earmark wrote, what stands in its places now


def as_written(found: Content, seal: Seal | None) -> Content:
    """Undoes changes by hand as far as the file tells how. A segment's words still spell its former text."""
    written = found
    if found.segments:
        speakers = {(start, end): id for start, end, id, _ in seal.segments} if seal else {}
        written = replace(written, segments=tuple(_restored(each, speakers) for each in found.segments))
    if found.turns and seal:
        written = replace(written, turns=tuple(Turn(*row) for row in seal.turns))
    if found.speakers and seal:
        kept = {each.id: each for each in found.speakers if not _is_renamed(each, seal)}
        written = replace(written, speakers=tuple(kept.get(id, Speaker(id)) for id in seal.names))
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
    changes.of_whole_speakers(_relabelled(written, found))
    changes.of_segments(written, found.segments or ())
    changes.of_turns(written, found.turns or ())
    unchanged = {each.id for each in found.speakers or () if not _is_renamed(each, seal)}  # an id may now come twice
    changes.of_names([each for each in found.speakers or () if each.id not in unchanged])
    return tuple(changes.edits)


def _relabelled(written: Seal, found: Content) -> dict[str, str]:
    """Finds the speakers who now have one other label throughout, as after find-and-replace, and that label."""

    def labels(rows: Iterable[tuple[float, float, str | None]], now: Iterable[Segment | Turn]) -> Labels:
        ids = {(start, end): id for start, end, id in rows}
        by_id: Labels = defaultdict(set)
        for each in now:
            by_id[ids.get((each.start, each.end))].add(each.speaker)
        return by_id

    of_segments = labels((row[:3] for row in written.segments), found.segments or ())
    of_turns, new = labels(written.turns, found.turns or ()), {}
    for id in written.names:
        label, *others = of_segments[id] or of_turns[id] or [id]
        if label and label != id and not others and of_turns[id] <= {id, label}:
            new[id] = label
    return {id: label for id, label in new.items() if label not in new}  # two who swap their ids are not merged


class _Changes:
    """Collects edits, and applies each at once, since the next is made from the view that it leaves."""

    def __init__(self, view: Content, machine: Content) -> None:
        self.edits: list[Edit] = []
        self._view, self._machine = view, machine
        self._ids = {label: each.id for each in view.speakers or () for label in (each.name, each.id) if label}

    def of_whole_speakers(self, labels: Mapping[str, str]) -> None:
        """Makes one edit for each, where one for every segment would be slow and would say less."""
        for id, label in labels.items():
            into = self._ids.setdefault(label, id)
            if {id, into} <= self._listed() and into != id:
                self._add(Merge(voice_of(self._view, id), voice_of(self._view, into, ENOUGH_SPANS)))
                self._ids[id] = into
            elif id in self._listed() and not _is_an_id(label) and label != self._view.label(id):
                self._add(*naming(self._view, id, label))

    def of_segments(self, written: Seal, found: tuple[Segment, ...]) -> None:
        rows = {Span(start, end): (speaker, text) for start, end, speaker, text in written.segments}
        left = set(map(_span, found))
        self._add(*(self._all_text(span, "", self._id(own)) for span, (own, _) in rows.items() if span not in left))
        for segment in found:
            speaker, text = rows.get(span := _span(segment), (None, None))
            own = self._id(speaker or segment.speaker)
            if text != checksum(segment.text) or (segment.words and not spells_its_words(segment)):
                index = next((n for n, each in enumerate(self._view.segments or ()) if _span(each) == span), None)
                differences = [] if index is None else retexting(self._view, index, segment.text)
                self._add(*differences or [self._all_text(span, f" {segment.text}", own)])
            if segment.speaker and self._id(segment.speaker) != self._id(speaker):
                self._give(span, segment.speaker, own)

    def of_turns(self, written: Seal, found: tuple[Turn, ...]) -> None:
        turns = {Turn(*row) for row in written.turns}
        speakers = {_span(turn): turn.speaker for turn in turns}
        self._add(*(Assign(span, "nobody") for span in without(merged(turns - set(found)), merged(found))))
        for turn in (each for each in found if each not in turns):
            if (own := self._id(speakers.get(_span(turn)))) != self._id(turn.speaker):
                self._give(_span(turn), turn.speaker, own)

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
            if not _is_an_id(label):
                self._add(*naming(self._view, id, label))

    def _add(self, *edits: Edit) -> None:
        self._view = applied(self._view, edits, self._machine)
        self.edits += edits

    def _id(self, label: str | None) -> str | None:
        """Returns the id that a label in the file now stands for, or the label if it is new."""
        return self._ids.get(label or "", label)

    def _listed(self) -> set[str]:
        return {each.id for each in self._view.speakers or ()}


def _restored(segment: Segment, speakers: dict[tuple[float, float], str | None]) -> Segment:
    if segment.words and not spells_its_words(segment):
        segment = replace(segment, text=text_of_words(segment.words))
    speaker = speakers.get((segment.start, segment.end), segment.speaker)
    return segment if speaker == segment.speaker else replace(segment, speaker=speaker)


def _is_an_id(label: str) -> bool:
    return bool(re.fullmatch(r"S\d+", label))


def _is_renamed(speaker: Speaker, seal: Seal | None) -> bool:
    return seal is not None and seal.names.get(speaker.id, checksum(None)) != checksum(speaker.name)


def _span(span: Span) -> Span:
    return Span(span.start, span.end)
