"""Carries people's edits and the speakers' names from a saved result over to a new run on the same recording."""

from dataclasses import replace

from msgspec import structs

from earmark.errors import ResultError
from earmark.identification.naming import corrected
from earmark.results.content import Content
from earmark.results.edits import Edit, Name, Redact, Retext, voice_of
from earmark.results.history import History
from earmark.results.overlay import heirs_of
from earmark.timeline import Speaker, merged, shared_duration, total_duration
from earmark.voices.matching import Profiles

SAME_TALK = 0.9  # of the speech coincides, in a file that was only tagged or encoded anew
SAME_LENGTH = 0.2  # seconds


def carried_over(old: History, new: Content, profiles: Profiles | None, *, overwrite: bool) -> History:
    """Edits that cannot mean the same in the new run are an error, unless `overwrite` lets them go."""
    same = _is_same_recording(old.machine, new)
    if old.steps and not same and not overwrite:
        raise ResultError("its result has edits that were made to other audio; --overwrite drops them")
    if not same:
        return History.of(new)
    if old.machine.options.get("translate") != new.options.get("translate"):
        if not overwrite and any(isinstance(each, Retext | Redact) for each in old.edits):
            raise ResultError(
                "its result has edits or redactions of words in another language; "
                "--overwrite drops the edits, and redacted words may then show"
            )
        steps = (tuple(each for each in step if not isinstance(each, Retext)) for step in old.steps)
        old = replace(old, steps=tuple(filter(None, steps)))
    if not (profiles and profiles.names):
        new = _with_names_of(old.machine, new)
    return following(old, profiles).after_a_new_run(new)


def following(history: History, profiles: Profiles | None) -> History:
    """Makes corrections follow renames and merges in the library. The caller must replay the result."""

    def followed(edit: Edit) -> Edit:
        if not isinstance(edit, Name):
            return edit
        now = corrected(Speaker("", edit.name, person=edit.first_person or edit.person), profiles)
        first = edit.first_person or (edit.person if edit.person != now.person else None)
        return structs.replace(edit, name=now.name, person=now.person, first_person=first)

    return replace(history, steps=tuple(tuple(map(followed, step)) for step in history.steps))


def _with_names_of(old: Content, new: Content) -> Content:
    names = {id: s for s in old.speakers or () if s.name for id in heirs_of(voice_of(old, s.id), new)}
    speakers = tuple(replace(names.get(each.id, each), id=each.id) for each in new.speakers or ())
    return replace(new, speakers=speakers) if names else new


def _is_same_recording(old: Content, new: Content) -> bool:
    if old.audio and new.audio and (old.audio.sha256, old.audio.track) == (new.audio.sha256, new.audio.track):
        return True
    before, now = (merged(each.speech or ()) for each in (old, new))
    coincides = shared_duration(before, now) >= SAME_TALK * total_duration(merged(before + now)) > 0
    return coincides and abs(old.duration - new.duration) < SAME_LENGTH
