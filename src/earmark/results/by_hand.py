"""Turns what someone has changed by hand in a result's JSON into edits."""

import re
from dataclasses import replace

from earmark.results.content import Content
from earmark.results.edits import (
    ENOUGH_SPANS,
    REDACTED,
    Assign,
    Edit,
    Redact,
    Retext,
    naming,
    retexting,
    voice_of,
)
from earmark.results.overlay import applied
from earmark.results.seal import Seal, checksum
from earmark.results.words import spells_its_words, text_of_words
from earmark.timeline import Segment, Span, Speaker, Turn, merged, without


def as_written(found: Content, seal: Seal | None, *, has_history: bool) -> tuple[Content, tuple[Edit, ...]]:
    """Undoes changes by hand as far as the file tells how. A segment's words still spell its former text.

    A file with no history, such as an export, only marks what people have corrected. Those marks come back as edits.
    """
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
    if has_history:
        return written, ()
    marked: list[Edit] = []
    for segment in (each for each in written.segments or () if each.edited):
        marked += [Retext(_span(segment), f" {segment.text}")]
        marked += [Redact(_span(word)) for word in segment.words if REDACTED in word.text]
        if segment.speaker and written.turns:
            marked += [Assign(_span(segment), voice_of(written, segment.speaker, ENOUGH_SPANS))]
    if corrected := [each for each in written.speakers or () if each.corrected]:
        marked += [edit for each in corrected for edit in naming(written, each.id, each.name, each.person)]
        written = replace(written, speakers=tuple(Speaker(s.id) if s.corrected else s for s in written.speakers or ()))
    return written, tuple(marked)


def edits_by_hand(view: Content, found: Content, seal: Seal | None, machine: Content) -> tuple[Edit, ...]:
    """Returns the edits that lead from `view`, which earmark wrote, to what is `found` in the file."""
    edits: list[Edit] = []
    ids = {label: each.id for each in view.speakers or () for label in (each.name, each.id) if label}

    def add(*new: Edit) -> None:
        nonlocal view
        view = applied(view, new, machine)
        edits.extend(new)

    def give(span: Span, label: str) -> None:
        """The label is an id or a name, and may be new."""
        listed = {each.id for each in view.speakers or ()}
        add(Assign(_span(span), voice_of(view, ids[label], ENOUGH_SPANS) if ids.get(label) in listed else "new"))
        for id in {each.id for each in view.speakers or ()} - listed:
            ids[label] = id
            add(*[] if re.fullmatch(r"S\d+", label) else naming(view, id, label))

    written = seal or view.seal()
    now = {(each.start, each.end) for each in found.segments or ()}
    add(*(Retext(Span(start, end), "") for start, end, *_ in written.segments if (start, end) not in now))
    rows = {(start, end): rest for start, end, *rest in written.segments}
    for segment in found.segments or ():
        speaker, text = rows.get((segment.start, segment.end), (None, None))
        if text != checksum(segment.text) or (segment.words and not spells_its_words(segment)):
            index = next((n for n, each in enumerate(view.segments or ()) if _span(each) == _span(segment)), None)
            changes = [] if index is None else retexting(view, index, segment.text)
            add(*changes or [Retext(_span(segment), f" {segment.text}")])
        if segment.speaker and segment.speaker != speaker:
            give(segment, segment.speaker)
    turns = {Turn(*row) for row in written.turns}
    add(
        *(Assign(span, "nobody") for span in without(merged(turns - set(found.turns or ())), merged(found.turns or ())))
    )
    for turn in (each for each in found.turns or () if each not in turns):
        give(turn, turn.speaker)
    for each in found.speakers or ():
        if _is_renamed(each, seal) and ids.get(each.id) in {listed.id for listed in view.speakers or ()}:
            add(*naming(view, ids[each.id], each.name))
    return tuple(edits)


def _restored(segment: Segment, speakers: dict[tuple[float, float], str | None]) -> Segment:
    if segment.words and not spells_its_words(segment):
        segment = replace(segment, text=text_of_words(segment.words))
    speaker = speakers.get((segment.start, segment.end), segment.speaker)
    return segment if speaker == segment.speaker else replace(segment, speaker=speaker)


def _is_renamed(speaker: Speaker, seal: Seal | None) -> bool:
    return seal is not None and seal.names.get(speaker.id, checksum(None)) != checksum(speaker.name)


def _span(span: Span) -> Span:
    return Span(span.start, span.end)
