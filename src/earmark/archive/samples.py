"""Keeps the voice samples that were cut from a result's speakers in step with people's corrections of that result."""

import logging
from dataclasses import replace
from itertools import accumulate

import numpy as np

from earmark.audio.samples import RATE
from earmark.identification.voiceprints import CLIP_EXCERPTS, excerpts_of
from earmark.results.content import Content
from earmark.results.edits import heard_alone
from earmark.results.history import History
from earmark.results.overlay import SAME_SPEAKER
from earmark.timeline import Span, Speaker, clipped, merged, shared_duration, spans_by_speaker, total_duration
from earmark.voices.library import Library, NewSample, Origin, Owner
from earmark.voices.names import name_key

SPOILT = 0.5  # seconds; once so much of a sample is said to be another speaker's, it is cut out
LEAST_LEFT = 2.0  # seconds; of less, no sample is kept


def origin_of(view: Content, id: str, owner: Owner | None) -> Origin | None:
    """Describes the sample that is cut from a speaker. A result of an array or a stream is not recognised again."""
    speaker, recording = view.speaker(id), _recording_of(view)
    if owner and speaker.corrected and name_key(speaker.name or "") == name_key(owner.name):
        owner = None  # the sample rests on that correction
    spans = tuple(span for excerpt in excerpts_of(heard_alone(view)[id], CLIP_EXCERPTS) for span in excerpt)
    return Origin(recording, spans, owner) if recording else None


def samples_of(library: Library, view: Content, id: str) -> list[str]:
    """Returns the ids of the samples that were cut from this speaker."""
    origins = library.origins(_recording_of(view))
    return [sample for sample, origin in origins.items() if _heard_in(origin, view)[0] == view.speaker(id)]


def follow_edits(library: Library, old: History, new: History) -> None:
    """Gives each sample to the person whom its speech now belongs to, and erases it if that is nobody."""
    for sample, origin in library.origins(_recording_of(new.view)).items():
        (before, seconds_before), (after, seconds) = _heard_in(origin, old.view), _heard_in(origin, new.view)
        if before and seconds < seconds_before - SPOILT:
            stays = before in (new.view.speakers or ()) and [t for t in new.view.all_turns() if t.speaker == before.id]
            if not _trim(library, sample, origin, merged(stays or ())):
                give(library, sample, None)
        elif before and after and (before.name, before.corrected) != (after.name, after.corrected):
            give(library, sample, _owner(origin, new))


def give(library: Library, sample: str, owner: Owner | None) -> None:
    """Moves or erases a sample, and says so, since the user asked for something else."""
    if former := library.give(sample, owner):
        outcome = f"is now {owner.name}'s" if owner else "is erased"
        logging.getLogger(__name__).warning("%s's voice sample from this speaker %s", former, outcome)


def _trim(library: Library, id: str, origin: Origin, speech: list[Span]) -> bool:
    """Keeps only the part of a sample that lies in `speech`, and tells whether enough did. It needs no recording."""
    offsets = accumulate((span.duration for span in origin.spans), initial=0.0)  # the sample is its spans, joined
    parts = [
        (part, offset - span.start)
        for span, offset in zip(origin.spans, offsets, strict=False)
        for part in clipped(speech, span)
    ]
    if total_duration(left := tuple(part for part, _ in parts)) < LEAST_LEFT:
        return False
    person, old = next((person, each) for person in library.people() for each in person.samples if each.id == id)
    whole = library.audio(id)
    audio = np.concatenate(
        [whole[round((p.start + shift) * RATE) : round((p.end + shift) * RATE)] for p, shift in parts]
    )
    library.add(person.name, [NewSample(audio, old.source, old.sung, old.added, replace(origin, spans=left))])
    library.remove(person.id, id)
    return True


def _owner(origin: Origin, history: History) -> Owner | None:
    """A name that edits have given to the speech comes first, and otherwise the name that it was enrolled under."""
    (speaker, _), (by_machine, _) = _heard_in(origin, history.view), _heard_in(origin, history.machine)
    if speaker and speaker.name and speaker != by_machine:
        return Owner(speaker.name, speaker.person)
    return origin.enrolled_as if speaker and not speaker.corrected else None


def _heard_in(origin: Origin, view: Content) -> tuple[Speaker | None, float]:
    """Finds the speaker whom a sample's speech belongs to, if there is one, and how many of its seconds are theirs."""
    seconds = {id: shared_duration(origin.spans, own) for id, own in spans_by_speaker(view.all_turns()).items()}
    best = max(seconds, key=seconds.__getitem__, default=None)
    if best is None or seconds[best] < SAME_SPEAKER * total_duration(origin.spans):
        return None, 0.0
    return view.speaker(best), seconds[best]


def _recording_of(view: Content) -> str:
    return f"{view.audio.sha256}/{view.audio.track}/{view.audio.channels}" if view.audio else ""
