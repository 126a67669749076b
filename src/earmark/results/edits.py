"""People's edits, and the functions that make them from a result as it is shown.

An edit says when something was heard, and never which speaker id or segment it had. It therefore means the same in
any later run over that recording, with any model. `overlay.py` applies edits.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Literal

from msgspec import Struct

from earmark.errors import OptionError, ResultError
from earmark.results.content import Content
from earmark.results.words import differences, spaced_words, split, word_key
from earmark.timeline import Segment, Span, Turn, Word, merged, solos, spans_by_speaker

REDACTED = "[redacted]"
REACH = 2.0  # seconds around an edit in which its words are looked for
BATCH = 50  # edits of text that share one search for the segments near them
ENOUGH_SPANS = 12  # to tell which one speaker is meant


class Voice(Struct, frozen=True):
    """A speaker, known by when they were heard alone."""

    id: str  # in the result that was edited
    spans: tuple[Span, ...]
    within: Span  # the part of the recording that this result covered


class Spared(Struct, frozen=True):
    """Someone else who speaks during an edited sentence or turn. The edit leaves that speech of theirs alone."""

    speaker: Voice
    spans: tuple[Span, ...]


class Name(Struct, frozen=True, tag="name"):
    """Says who a speaker is or, with no name, that they are unknown."""

    speaker: Voice
    name: str | None
    person: str | None = None
    withdrawn: bool = False  # the machine's name counts again
    rejected: str | None = None  # a person's id or a name; any other name from the machine still counts
    first_person: str | None = None  # `person` before any merge of people, so that the name returns if that is undone


class Merge(Struct, frozen=True, tag="merge"):
    """Says that two speakers are one."""

    speaker: Voice
    into: Voice


class Assign(Struct, frozen=True, tag="assign"):
    """Says who speaks in a span."""

    span: Span
    speaker: Voice | Literal["new", "nobody"]
    spared: tuple[Spared, ...] = ()


class Retext(Struct, frozen=True, tag="text"):
    """Replaces some words. Word times differ between models, so the words at either edge are noted too."""

    span: Span
    text: str  # with the space before it
    before: str | None = None
    first: str | None = None
    last: str | None = None
    after: str | None = None
    spared: tuple[Spared, ...] = ()  # for a whole segment, which has no words at its edges to go by


class Redact(Struct, frozen=True, tag="redact"):
    """Hides what is said in a span. The words that it hid, and those beside them, place it in another run."""

    span: Span
    before: str | None = None
    after: str | None = None
    hidden: tuple[str, ...] = ()


class Command(Struct, frozen=True, tag="command"):
    """Changes nothing. It marks the steps that one command made in several results, to be undone together."""

    time: float  # seconds since 1970


Edit = Name | Merge | Assign | Retext | Redact | Command


def naming(view: Content, id: str, name: str | None, person: str | None = None) -> list[Edit]:
    return [Name(voice_of(view, id), name, person)]


def rejecting(view: Content, id: str) -> list[Edit]:
    """Says that a speaker is not who they are called. The machine may still find that they are someone else."""
    speaker = view.speaker(id)
    return [Name(voice_of(view, id), None, rejected=speaker.person or speaker.name)] if speaker.name else []


def unnaming(view: Content, id: str) -> list[Edit]:
    """Withdraws a speaker's correction, if they have one."""
    return [Name(voice_of(view, id), None, withdrawn=True)] if view.speaker(id).corrected else []


def merging(view: Content, id: str, into: str) -> list[Edit]:
    _check_movable(view)
    if id == into:
        raise OptionError(f"{id} cannot be merged into itself")
    return [Merge(voice_of(view, id), voice_of(view, into, ENOUGH_SPANS))]


def assigning(view: Content, span: Span, id: str | None) -> list[Edit]:
    """Gives all that is said in `span` to a speaker or, with no id, to a new one.

    If the span is just that of a segment or a turn, then that alone is meant, and not what others say meanwhile.
    """
    _check_movable(view)
    spoken: list[Segment | Turn] = [*(view.segments or ()), *(view.turns or ())]
    own = next((each.speaker for each in spoken if (each.start, each.end) == (span.start, span.end)), None)
    speaker: Voice | Literal["new"] = "new" if id is None else voice_of(view, id, ENOUGH_SPANS)
    return [Assign(_checked(view, span), speaker, others_during(view, span, own))]


def others_during(view: Content, span: Span, own: str | None) -> tuple[Spared, ...]:
    """Lists who speaks in `span` besides the speaker `own`. If that is not known, it lists nobody."""
    spoken: list[Segment | Turn] = [*(view.segments or ()), *(view.turns or ())] if own else []
    inside = [each for each in spoken if each.end > span.start and each.start < span.end and each.speaker != own]
    times = {s.id: merged(each.within(span) for each in inside if each.speaker == s.id) for s in view.speakers or ()}
    return tuple(Spared(voice_of(view, id, ENOUGH_SPANS), tuple(spans)) for id, spans in times.items() if spans)


def retexting(view: Content, index: int, text: str) -> list[Edit]:
    """Gives a segment another text. Only the words that differ are noted, so a better model may improve the rest."""
    segments = view.segments or ()
    if not 0 <= index < len(segments):
        raise ResultError(f"it has no segment {index}")
    old = spaced_words(segments[index])
    new = split(f" {text.strip()}", old)
    offset = sum(len(spaced_words(segments[n])) for n in segments_near(view, segments[index]) if n < index)
    around = [word for _, word in words_near(view, segments[index])]
    edits: list[Edit] = []
    for was, now in differences([word.text for word in old], new):
        edges = was.start - 1, was.start, was.stop - 1, was.stop
        before, first, last, after = (_key_at(around, offset + n) for n in edges)
        edits.append(Retext(_extent(old[was] or [segments[index]]), "".join(new[now]), before, first, last, after))
    return edits


def retexting_many(view: Content, texts: Mapping[int, str]) -> Iterator[Edit]:
    """Gives many segments other texts, by index, in time that does not grow with the square of the length."""
    segments, indices = view.segments or (), sorted(texts)
    for start in range(0, len(indices), BATCH):
        near = slice_near(view, [segments[index] for index in indices[start : start + BATCH]])
        part = replace(view, segments=segments[near])
        for index in indices[start : start + BATCH]:
            yield from retexting(part, index - near.start, texts[index])


def redacting(view: Content, span: Span) -> list[Edit]:
    """Hides the words in a span. The span grows to take in the whole of each."""
    if view.segments is None:
        raise ResultError("it has no words to redact")
    around = [word for _, word in words_near(view, _checked(view, span))]
    inside = [n for n, word in enumerate(around) if is_redacted_by(span, word)]
    if not inside:
        return [Redact(span)]
    whole = _extent([span, *(around[n] for n in inside)])
    hidden = tuple(word_key(around[n].text) for n in inside)
    return [Redact(whole, _key_at(around, inside[0] - 1), _key_at(around, inside[-1] + 1), hidden)]


def is_redacted_by(span: Span, word: Word) -> bool:
    """Tells whether a word lies in a span.

    A quarter of a word is enough, since word times are rough. Some words take no time at all.
    """
    return word.shared_with(span) > word.duration / 4 or span.start <= word.start <= word.end <= span.end


def voice_of(view: Content, id: str, most: int | None = None) -> Voice:
    """Describes a speaker in terms that hold in any run. With `most`, it keeps only so many of the longest spans."""
    spans = heard_alone(view).get(view.speaker(id).id, [])
    kept = sorted(sorted(spans, key=lambda span: -span.duration)[:most], key=lambda span: span.start)
    return Voice(id, tuple(kept), view.covered)


def heard_alone(view: Content) -> dict[str, list[Span]]:
    """Returns when each speaker is heard alone. For someone who never is, it returns all of their turns."""
    turns = view.all_turns()
    return spans_by_speaker(turns) | {id: spans for id, spans in solos(turns).items() if spans}


def segments_near(view: Content, span: Span) -> list[int]:
    start, end = span.start - REACH, span.end + REACH
    return [n for n, segment in enumerate(view.segments or ()) if segment.end >= start and segment.start <= end]


def slice_near(view: Content, spans: Sequence[Span]) -> slice:
    """Returns a stretch of the segments that has all those near any of `spans`."""
    near = segments_near(view, _extent(spans))
    return slice(near[0], near[-1] + 1) if near else slice(0, None)


def words_near(view: Content, span: Span) -> list[tuple[int, Word]]:
    """Returns the spaced words of the segments near `span`, in the order of the text, each with its segment's index."""
    segments = view.segments or ()
    return [(n, word) for n in segments_near(view, span) for word in spaced_words(segments[n])]


def _key_at(words: Sequence[Word], index: int) -> str | None:
    return word_key(words[index].text) if 0 <= index < len(words) else None


def _extent(spans: Sequence[Span]) -> Span:
    return Span(min(span.start for span in spans), max(span.end for span in spans))


def _checked(view: Content, span: Span) -> Span:
    if not 0 <= span.start < span.end:
        raise OptionError(f"a span must end after it starts, unlike {span.start:g}-{span.end:g}")
    if span.start >= view.duration:
        raise ResultError(f"it ends at {view.duration:g} s, before {span.start:g} s")
    return Span(float(span.start), float(min(span.end, view.duration)))


def _check_movable(view: Content) -> None:
    if view.turns is None:
        raise ResultError("it has no speakers' turns")
    if view.audio and view.audio.channels == "separate":
        raise ResultError("each of its channels is one speaker, so speech cannot move between them")
