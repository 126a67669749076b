"""The formats with one line a row: txt, csv, rttm and Audacity labels."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import PurePath

from earmark.results.content import Content
from earmark.results.export_options import ExportOptions
from earmark.results.rows import Row, clock, one_line, rows
from earmark.timeline import Speaker


def txt(result: Content, options: ExportOptions) -> str:
    if result.speakers is not None and result.turns is None:  # an identified clip
        return "".join(f"{_verdict(each)}\n" for each in result.speakers)
    lines = [
        f"[{clock(row.start)} - {clock(row.end)}] " * options.times + f"{_said(row, options)}\n" for row in rows(result)
    ]
    notes = [
        f"\n{one_line(f'{result.shown(s.id)}: {s.best_effort}')}\n" for s in result.speakers or () if s.best_effort
    ]
    return "".join(lines + notes)


def _verdict(speaker: Speaker) -> str:
    notes = [] if speaker.confidence is None else [f"confidence {speaker.confidence:.2f}"]
    notes += [f"best effort: {speaker.best_effort}"] if speaker.best_effort else []
    return one_line(f"{speaker.name} ({'; '.join(notes)})" if notes else speaker.name or "unknown")


def spreadsheet(header: Sequence[str], lines: Iterable[Sequence[str | float | None]]) -> str:
    """Returns CSV in which no cell is a formula."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_cell, line) for line in lines)
    return table.getvalue()


def _cell(value: str | float | None) -> str:
    if value is None or value is False:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else _never_a_formula(one_line(str(value)))


def csv_table(result: Content) -> str:
    """Returns the rows as CSV, with one more column if any name is only a best effort."""
    speakers = {each.id: (each.name, each.best_effort) for each in result.speakers or ()}
    header = ["start", "end", "speaker", "name", "text", *["best_effort"] * any(why for _, why in speakers.values())]
    lines = []
    for row in rows(result):
        name, why = speakers.get(row.speaker, (None, None))
        lines.append((float(row.start), float(row.end), row.speaker, name, row.text, why)[: len(header)])
    return spreadsheet(header, lines)


def rttm(result: Content) -> str:
    def field(text: str) -> str:
        return re.sub(r"\s+", "_", one_line(text))

    name = field(PurePath(result.source or "audio").stem)
    return "".join(
        f"SPEAKER {name} 1 {row.start:.3f} {row.duration:.3f} <NA> <NA> "
        f"{field(result.label(row.speaker)) or 'speech'} <NA> <NA>\n"
        for row in rows(result, turns_first=True)
    )


def labels(result: Content, options: ExportOptions) -> str:
    return "".join(f"{row.start:.6f}\t{row.end:.6f}\t{_said(row, options)}\n" for row in rows(result))


def _said(row: Row, options: ExportOptions) -> str:
    return ": ".join(filter(None, (row.label * options.labels, row.text))) or "speech"


def _never_a_formula(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
