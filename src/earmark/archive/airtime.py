"""How much each person says, in each recording and in all."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.archive.saved import OnError, Results
from earmark.archive.search import current_names
from earmark.archive.search_entries import Recording, Spoken
from earmark.archive.search_index import recordings
from earmark.errors import ResultError
from earmark.files import PathLike
from earmark.voices.names import name_key


@dataclass(frozen=True, slots=True)
class Airtime:
    result: str | None  # the JSON file; None in a total
    source: str | None
    speaker: str | None  # the id; None in a total
    name: str | None  # None for someone unknown, and in a total for all of them together
    seconds: float
    share: float  # of everyone's seconds, from 0 to 1
    turns: int  # how often they take over from someone else
    words: int | None  # None where no words were written
    recordings: int


@dataclass(frozen=True)
class Stats:
    """Within a recording, and in the total, those who speak longest come first."""

    by_recording: list[Airtime]
    total: list[Airtime]


_Heard = tuple[Recording, str, str | None, Spoken]  # with the speaker's id and name


def stats(results: Results, *, voices: PathLike | None = None, on_error: OnError = None) -> Stats:
    """Counts each person's time, turns and words. Speakers who have the same name are one person."""
    name_now, by_recording, everyone = current_names(voices), [], []
    for recording in recordings(results, on_error=on_error, required=True):
        heard = [(recording, each.id, name_now(each), recording.airtime[each.id]) for each in recording.speakers]
        by_recording += _summed(heard, recording)
        everyone += heard
    if not everyone:
        raise ResultError("no result has speakers; `earmark diarize` and `earmark transcribe` find them")
    return Stats(by_recording, _summed(everyone, None))


def _summed(heard: Sequence[_Heard], within: Recording | None) -> list[Airtime]:
    """Returns a row for each person, in one recording or in all.

    An id means nothing outside its recording, so the total has one row for all who are unknown.
    """
    people: dict[tuple[str, str], list[_Heard]] = {}
    for each in heard:
        _, id, name, _ = each
        people.setdefault((name_key(name), "") if name else ("", id if within else ""), []).append(each)
    whole, rows = sum(spoken.seconds for *_, spoken in heard), []
    for own in people.values():
        _, id, name, _ = own[0]
        seconds = float(sum(spoken.seconds for *_, spoken in own))
        words = [spoken.words for *_, spoken in own if spoken.words is not None]
        path, source, speaker = (within.path, within.source, id) if within else (None, None, None)
        turns, count = sum(spoken.turns for *_, spoken in own), len({recording.path for recording, *_ in own})
        share = seconds / (whole or 1)
        rows.append(Airtime(path, source, speaker, name, seconds, share, turns, sum(words) if words else None, count))
    return sorted(rows, key=lambda row: -row.seconds)
