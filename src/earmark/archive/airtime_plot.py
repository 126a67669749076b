"""Draws people's airtime."""

import logging
import re
import warnings
from pathlib import Path
from typing import Any

from earmark.archive.airtime import Airtime, Stats
from earmark.results.rows import one_line
from earmark.voices.names import UNKNOWN, name_key

PLOTTED_PEOPLE, PLOTTED_RECORDINGS = 20, 30
_COLOURS = ("#4477aa", "#ee6677", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#ee7733", "#332288")
_OTHERS = "#bbbbbb"
# Matplotlib's own font has no letters for the scripts of East and South Asia.
_WIDE_FONTS = re.compile("Noto Sans|WenQuanYi|Arial Unicode|PingFang|Apple SD Gothic|YaHei|Malgun|Nirmala|Leelawadee")


def write_plot(found: Stats, path: Path) -> None:
    """Draws each person's total as PNG and, below it, how each of a few recordings is shared."""
    from matplotlib import font_manager, rc_context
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

    fonts = ["DejaVu Sans"]
    if not "".join([*map(str, named), *(_title(rows[0]) for rows in episodes.values())]).isascii():
        fonts += sorted(filter(_WIDE_FONTS.match, font_manager.get_font_names()))
    style: dict[Any, Any] = {
        "font.family": fonts,
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with rc_context(style), warnings.catch_warnings(record=True, action="always") as complaints:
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
    if any("missing from font" in str(each.message) for each in complaints or ()):
        logging.getLogger(__name__).warning("no font here has some of the letters; install Noto Sans")


def _title(row: Airtime) -> str:
    return _short(Path(row.source or row.result or "").name)


def _short(label: str) -> str:
    label = one_line(label.encode(errors="replace").decode())
    return label if len(label) <= 36 else f"{label[:20]}…{label[-15:]}"
