"""A person's corrections of names, and how they outlive a new run over the same recording."""

from collections.abc import Mapping
from dataclasses import replace

from earmark.errors import ResultError
from earmark.identification.naming import corrected
from earmark.results.outputs import Output
from earmark.results.result import Result
from earmark.timeline import Speaker, merged, shared_duration, spans_by_speaker, total_duration
from earmark.voices.matching import Profiles

SAME_SPEAKER = 0.7  # of a new speaker's time lies in the corrected one's turns
SAME_TALK = 0.9  # of the speech coincides, in a file that was only tagged or encoded anew


def with_corrections(result: Result, corrections: Mapping[str, Speaker]) -> Result:
    """`corrections` are by speaker id."""
    for id in corrections:
        result.speaker(id)
    speakers = tuple(replace(corrections.get(each.id, each), id=each.id) for each in result.speakers or ())
    return replace(result, speakers=speakers)


def carried_over(result: Result, saved: Output | None, profiles: Profiles | None) -> Result:
    """`result` with the corrections of the saved one that it replaces. Ids may differ between runs, so times decide."""
    try:
        old = Result.load(saved.path) if saved and saved.path.is_file() else None
    except ResultError:
        return result
    if not saved or not old or not any(each.corrected for each in old.speakers or ()):
        return result
    before, now = spans_by_speaker(old.all_turns()), spans_by_speaker(result.all_turns())
    found: dict[str, Speaker] = {}
    for speaker in (each for each in old.speakers or () if each.corrected):
        was = before.get(speaker.id, [])
        heirs = [id for id, spans in now.items() if shared_duration(spans, was) >= SAME_SPEAKER * total_duration(spans)]
        if heirs and _same_recording(old, result):
            found |= dict.fromkeys(heirs, corrected(speaker, profiles))
        elif not saved.overwrite:
            raise ResultError(
                f"{saved.path} has a correction, {speaker.id}={speaker.name or 'unknown'}, that fits no speaker "
                "of this run; --overwrite drops it"
            )
    return with_corrections(result, found) if found else result


def _same_recording(old: Result, new: Result) -> bool:
    if old.audio and new.audio and (old.audio.sha256, old.audio.track) == (new.audio.sha256, new.audio.track):
        return True
    before, now = merged(old.all_turns()), merged(new.all_turns())
    coincides = shared_duration(before, now) >= SAME_TALK * total_duration(merged(before + now))
    return coincides and abs(old.duration - new.duration) < 0.2
