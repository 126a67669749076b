"""How much each person says, in each recording and in all."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from earmark.archive.saved import OnError, Results
from earmark.archive.search import current_names
from earmark.archive.search_entries import Recording, Spoken
from earmark.archive.search_index import recordings
from earmark.errors import ResultError
from earmark.files import PathLike
from earmark.results.rows import one_line
from earmark.voices.names import UNKNOWN, name_key

PLOTTED_PEOPLE, PLOTTED_RECORDINGS = 20, 30
_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#332288")
_OTHERS = "#bbbbbb"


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
    """An id means nothing outside its recording, so the total has one row for all who are unknown."""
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


def write_plot(found: Stats, path: Path) -> None:
    """Draws each person's total as PNG and, below it, how each of a few recordings is shared."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    episodes: dict[str | None, list[Airtime]] = {}
    for row in found.by_recording:
        episodes.setdefault(row.result, []).append(row)
    people = (found.total if len(episodes) > 1 else found.by_recording)[:PLOTTED_PEOPLE]
    named = [row.name or row.speaker for row in people if row.name or row.speaker]
    colours = {name_key(name or ""): colour for name, colour in zip(named, _COLOURS, strict=False)}
    unit, size = (
        ("hours", 3600) if people[0].seconds > 7200 else ("minutes", 60) if people[0].seconds > 120 else ("seconds", 1)
    )
    heights = [len(people) + 2, *[len(episodes) + 2] * (1 < len(episodes) <= PLOTTED_RECORDINGS)]

    def colour(row: Airtime) -> str:
        return colours.get(name_key(row.name or row.speaker or ""), _OTHERS)

    with rc_context({"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}):
        figure = Figure(figsize=(9, 0.6 + 0.32 * sum(heights)), layout="constrained")
        totals, *below = figure.subplots(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        bars = totals.barh(range(len(people)), [row.seconds / size for row in people], color=[*map(colour, people)])
        totals.bar_label(bars, [f"{row.share:.0%}" for row in people], padding=4)
        totals.set_yticks(range(len(people)), [_short(row.name or row.speaker or UNKNOWN) for row in people])
        where = f"{len(episodes):,} recordings" if len(episodes) > 1 else _title(people[0])
        totals.set_title(
            f"Airtime in {where}" + f": the first {len(people)}" * (len(people) < len(found.total)), loc="left"
        )
        totals.margins(x=0.08)
        for axes in below:
            for number, rows in enumerate(episodes.values()):
                widths = [row.seconds / size for row in rows]
                lefts = [sum(widths[:n]) for n in range(len(rows))]
                axes.barh(number, widths, left=lefts, color=[*map(colour, rows)], edgecolor="white")
            axes.set_yticks(range(len(episodes)), [_title(rows[0]) for rows in episodes.values()])
            axes.set_title("By recording", loc="left")
        for axes in (totals, *below):
            axes.set_xlabel(unit)
            axes.invert_yaxis()
        figure.savefig(path, format="png", dpi=130)


def _title(row: Airtime) -> str:
    return _short(Path(row.source or row.result or "").name)


def _short(label: str) -> str:
    label = one_line(label.encode(errors="replace").decode())
    return label if len(label) <= 36 else f"{label[:20]}…{label[-15:]}"
