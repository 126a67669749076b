"""Lays people's edits over the machine's output. An edit to a part that a result does not cover changes nothing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from itertools import count, groupby
from typing import TypeVar

from earmark.results.content import Content
from earmark.results.edits import (
    BATCH,
    REDACTED,
    Assign,
    Edit,
    Merge,
    Name,
    Redact,
    Retext,
    Spared,
    Voice,
    heard_alone,
    slice_near,
    words_near,
)
from earmark.results.placing import hidden_by, located
from earmark.results.words import spaced_words, timed, with_words
from earmark.timeline import (
    Segment,
    Span,
    Speaker,
    Turn,
    Word,
    clipped,
    merged,
    shared_duration,
    spans_by_speaker,
    total_duration,
    without,
)

C = TypeVar("C", bound=Content)
Times = Mapping[str | None, Sequence[Span]]  # by speaker id

SAME_SPEAKER = 0.7  # of a speaker's time must lie in a voice's spans, for them to be that voice
SCRAP = 0.25  # seconds; less of a turn than this is not left behind when the rest moves


def applied(view: C, edits: Iterable[Edit], machine: Content) -> C:
    """Returns the view with the edits applied in order.

    `machine` is the output under `view`, whose names count again when a correction is withdrawn.
    """
    retexts: list[Retext] = []
    for edit in edits:
        if retexts and (len(retexts) == BATCH or not isinstance(edit, Retext)):
            view, retexts = _all_retexted(view, retexts), []
        match edit:
            case Name():
                view = _named(view, edit, machine)
            case Merge():
                view = _merged(view, edit)
            case Assign():
                view = _assigned(view, edit)
            case Retext():
                retexts.append(edit)
            case Redact():
                view = _redacted(view, edit)
    return _all_retexted(view, retexts)


def heirs_of(voice: Voice, view: Content) -> list[str]:
    """Finds the speakers who are this voice. Another run may have split the voice, or mixed it with another."""
    alone = heard_alone(view)
    if tuple(alone.get(voice.id, ())) == voice.spans and any(each.id == voice.id for each in view.speakers or ()):
        return [voice.id]
    alone = {id: clipped(spans, voice.within) for id, spans in alone.items()}
    return [id for id, own in alone.items() if shared_duration(own, voice.spans) > SAME_SPEAKER * total_duration(own)]


def _as_speakers(view: C, voice: Voice) -> tuple[C, list[str]]:
    """Returns the view, and the ids that a voice has in it.

    Where this run has mixed the voice with another, the person's word holds, and the voice becomes a speaker.
    """
    heirs = heirs_of(voice, view)
    if heirs or not view.turns or not shared_duration(voice.spans, merged(view.turns)):
        return view, heirs
    id = _unused_id(view)
    return _moved(view, voice.spans, id, {}), [id]


def _main_speaker(view: Content, voice: Voice) -> str | None:
    """Finds the one speaker who has most of a voice's time."""
    shares = {id: round(shared_duration(voice.spans, own), 3) for id, own in spans_by_speaker(view.all_turns()).items()}
    best = max(shares, key=lambda id: (shares[id], id == voice.id), default=None)
    return best if best and shares[best] else None


def _named(view: C, edit: Name, machine: Content) -> C:
    view, ids = (view, heirs_of(edit.speaker, view)) if edit.withdrawn else _as_speakers(view, edit.speaker)
    own = {each.id: each for each in machine.speakers or ()}

    def named(id: str) -> Speaker:
        found = own.get(id, Speaker(id))
        if edit.withdrawn or (edit.rejected and found.name and edit.rejected not in (found.person, found.name)):
            return found
        return Speaker(id, edit.name, None, edit.person, corrected=True)

    speakers = tuple(named(each.id) if each.id in ids else each for each in view.speakers or ())
    return replace(view, speakers=speakers) if ids else view


def _merged(view: C, edit: Merge) -> C:
    view, gone = _as_speakers(view, edit.speaker)
    if not gone or (into := _main_speaker(view, edit.into)) is None:
        return view
    kept = view.speaker(into)
    if not (kept.name or kept.corrected):  # a name that either had is theirs
        kept = next((replace(each, id=into) for each in map(view.speaker, gone) if each.name), kept)
    turns = [replace(turn, speaker=into) if turn.speaker in gone else turn for turn in view.turns or ()]
    segments = [replace(s, speaker=into, edited=True) if s.speaker in gone else s for s in view.segments or ()]
    speakers = tuple(kept if each.id == into else each for each in view.speakers or ())
    return _tidied(replace(view, speakers=speakers), turns, segments, into)


def _assigned(view: C, edit: Assign) -> C:
    if view.turns is None or edit.span.shared_with(view.covered) <= 0:
        return view
    if edit.speaker == "nobody":
        left = [Turn(s.start, s.end, turn.speaker) for turn in view.turns for s in without([turn], [edit.span])]
        return _tidied(view, left, view.segments or (), None)
    id = _main_speaker(view, edit.speaker) if isinstance(edit.speaker, Voice) else None
    return _moved(view, [edit.span.within(view.covered)], id or _unused_id(view), _spared_in(view, edit.spared))


def _spared_in(view: Content, spared: Iterable[Spared]) -> Times:
    """Returns the times that an edit leaves alone, by the ids that their speakers have in this run."""
    return {id: each.spans for each in spared if (id := _main_speaker(view, each.speaker))}


def _moved(view: C, spans: Sequence[Span], id: str, spared: Times) -> C:
    """Gives the turns and the words in the ordered, disjoint `spans` to a speaker, who may be new."""
    reduced = {speaker: without(spans, own) for speaker, own in spared.items()}
    turns: list[Turn] = []
    for turn in view.turns or ():
        taken = reduced.get(turn.speaker, spans)
        if not total_duration(clipped(taken, turn)):
            turns.append(turn)
            continue
        left = [part for part in without([turn], taken) if part.duration >= SCRAP]
        turns += [Turn(part.start, part.end, turn.speaker) for part in left]
        turns += [Turn(part.start, part.end, id) for part in without([turn], left)]
    heard = merged(turn for turn in turns if turn.speaker not in spared)
    turns += [Turn(span.start, span.end, id) for span in spans if not total_duration(clipped(heard, span))]
    segments = [part for s in view.segments or () for part in _given_to(id, s, reduced.get(s.speaker, spans))]
    return _tidied(view, turns, segments, id)


def _given_to(id: str, segment: Segment, spans: Sequence[Span]) -> list[Segment]:
    """Splits a segment, so that the words whose middles lie in `spans` are another speaker's."""

    def moves(word: Word) -> bool:
        middle = (word.start + word.end) / 2
        return bool(clipped(spans, Span(middle, middle + 1e-6)))

    if not clipped(spans, segment) or not any(map(moves, words := spaced_words(segment))):
        return [segment]
    parts = [(moved, with_words(segment, list(run))) for moved, run in groupby(words, moves)]
    return [replace(part, speaker=id, edited=True) if moved else part for moved, part in parts]


def _tidied(view: C, turns: Sequence[Turn], segments: Sequence[Segment], grown: str | None) -> C:
    """Joins the turns of the speaker who has `grown`, and lists only the speakers who are still heard."""
    own = (
        [Turn(span.start, span.end, grown) for span in merged(t for t in turns if t.speaker == grown)] if grown else []
    )
    ordered = tuple(sorted([*(turn for turn in turns if turn.speaker != grown), *own], key=lambda turn: turn.start))
    listed = {each.id: each for each in view.speakers or ()}
    ids = dict.fromkeys([*(turn.speaker for turn in ordered), *(each.speaker for each in segments if each.speaker)])
    speakers = tuple(listed.get(id, Speaker(id)) for id in ids)
    return replace(view, speakers=speakers, turns=ordered, segments=None if view.segments is None else tuple(segments))


def _unused_id(view: Content) -> str:
    taken = {each.id for each in view.speakers or ()}
    return next(id for number in count(len(taken) + 1) if (id := f"S{number}") not in taken)


def _all_retexted(view: C, edits: Sequence[Retext]) -> C:
    """Works on the segments near the edits alone, since one command may make thousands of them."""
    if view.segments is None or not edits:
        return view
    near, segments = slice_near(view, [edit.span for edit in edits]), list(view.segments)
    segments[near] = reduce(_retexted, edits, replace(view, segments=view.segments[near])).segments or ()
    return replace(view, segments=tuple(segments))


def _retexted(view: C, edit: Retext) -> C:
    """Applies one edit of text. Each typed word joins the segment of the word that it replaces."""
    if view.segments is None or not view.covered.start <= edit.span.start <= view.duration:
        return view
    spared = _spared_in(view, edit.spared)

    def is_spared(segment: Segment) -> bool:
        inside = segment.within(edit.span)
        return shared_duration([inside], spared.get(segment.speaker, ())) > inside.duration / 2

    around = [(n, word) for n, word in words_near(view, edit.span) if not (spared and is_spared(view.segments[n]))]
    first, last = located(edit, [word for _, word in around])
    new = timed(edit.text, [word for _, word in around[first:last]], edit.span)
    owners = around[first:last] or [
        o for o in around[max(first - 1, 0) : first + 1] if o[1].shared_with(edit.span) >= 0
    ]
    if new and not owners:  # this run has no words here
        turn = max((t for t in view.turns or () if t.speaker not in spared), key=edit.span.shared_with, default=None)
        added = with_words(Segment(0, 0, turn.speaker if turn else None, "", (), edited=True), new)
        return replace(view, segments=tuple(sorted([*view.segments, added], key=lambda segment: segment.start)))
    placed = [(max(owners, key=lambda owner: owner[1].shared_with(word))[0], word) for word in new]
    return _rewritten(
        view, [*around[:first], *placed, *around[last:]], {index for index, _ in around[first:last] + placed}
    )


def _redacted(view: C, edit: Redact) -> C:
    """Puts one mark in place of each run of hidden words in a segment."""
    around = words_near(view, edit.span)
    hidden, words, changed = hidden_by(edit, [word for _, word in around]), [], set()
    for (index, hides), numbers in groupby(range(len(around)), lambda n: (around[n][0], n in hidden)):
        run = [around[number][1] for number in numbers]
        if hides:
            run = [Word(run[0].start, max(word.end for word in run), f" {REDACTED}", 1.0)]
            changed.add(index)
        words += [(index, word) for word in run]
    return _rewritten(view, words, changed)


def _rewritten(view: C, words: Sequence[tuple[int, Word]], changed: set[int]) -> C:
    """Makes the `changed` segments anew from `words`, which come with their segments' indices."""
    segments = list(view.segments or ())
    for index in sorted(changed, reverse=True):
        own = [word for owner, word in words if owner == index]
        segments[index : index + 1] = [replace(with_words(segments[index], own), edited=True)] if own else []
    return replace(view, segments=tuple(segments)) if changed else view
