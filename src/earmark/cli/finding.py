"""earmark find and stats: the commands that answer questions about saved results."""

import shlex
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from earmark.cli import options as o
from earmark.errors import OptionError

if TYPE_CHECKING:
    from earmark.archive.airtime import Stats
    from earmark.archive.search import Context, Found, Hit, Query

app = Typer()
File = Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Its ending picks the format.")]


@app.command()
def find(
    results: o.Results,
    speaker: Annotated[str | None, Option(metavar="NAME", help="A name or a part of one, an id, or unknown.")] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Whole words, in this order.")] = None,
    maybe: Annotated[bool, Option("--maybe", help="Add near misses, in voice or in spelling, to check.")] = False,
    context: Annotated[int, Option(metavar="N", help="Also show this many lines before and after each hit.")] = 0,
    limit: Annotated[int | None, Option(metavar="N", help="Stop after this many hits.")] = None,
    format: Annotated[str | None, Option(metavar="F", help="txt (default), csv or json.")] = None,
    output: File = None,
    overwrite: o.Overwrite = False,
    voices: o.Library = None,
) -> None:
    """List what a person said, or where some words were said."""
    from earmark.archive.search import Hit, Query, search
    from earmark.cli.outputs import chosen_format
    from earmark.cli.terminal import as_json, deliver, failures, say, watching
    from earmark.results.tables import spreadsheet

    format, query = chosen_format(format, output, ["txt", "csv", "json"]), Query(speaker, text, maybe, context, limit)
    columns = [each.name for each in fields(Hit) if context or each.name not in ("before", "after")]
    with failures() as on_error:
        with watching():
            found = search(results, query, voices, on_error)
        if format == "csv":
            cells = ([getattr(hit, column) for column in columns] for hit in found.hits)
            rows = ([" | ".join(map(_said, c)) if isinstance(c, tuple) else c for c in row] for row in cells)
            content = spreadsheet(columns, rows)
        elif format == "json":
            content = as_json([{column: getattr(hit, column) for column in columns} for hit in found.hits]) + "\n"
        else:
            content = ("--\n" * bool(context)).join(map(_lines, found.hits))
        deliver(content, output, overwrite=overwrite, format=format)
        say("; ".join(_summary(found, query)))


def _said(line: "Context | Hit", marks: str = "") -> str:
    who = ((line.name or line.speaker or "") + marks).strip()
    return f"{who}: {line.text}" if who and line.text else who or line.text


def _lines(hit: "Hit") -> str:
    """Lines of context are indented, and do not name the recording."""
    from earmark.results.content import BEST_EFFORT
    from earmark.results.rows import clock, one_line

    def line(lead: str, each: "Context | Hit", marks: str = "") -> str:
        return one_line(f"{lead}  [{clock(each.start)} - {clock(each.end)}] {_said(each, marks)}") + "\n"

    own = line(hit.source or hit.result, hit, " (maybe)" * hit.maybe + BEST_EFFORT * bool(hit.best_effort))
    return "".join([*(line("", each) for each in hit.before), own, *(line("", each) for each in hit.after)])


def _summary(found: "Found", query: "Query") -> Iterator[str]:
    from earmark.results.rows import counted

    searched = counted(found.searched, "result")
    if found.hits:
        yield f"{counted(len(found.hits), 'hit')} in {len({hit.result for hit in found.hits})} of {searched}"
    else:
        yield f"no hit in {searched}"
    if len(found.hits) == query.limit:
        yield "--limit may have left some out"
    others = [f"--speaker {shlex.quote(name)}" for name in found.other_names[:5]]
    others += [f"--text {shlex.quote(found.other_text)}"] if found.other_text else []
    if others:
        yield f"{'see also' if found.hits else 'try'} {' or '.join(others)}"
    elif not found.hits and not query.maybe:
        yield "--maybe adds near misses"


@app.command()
def stats(
    results: o.Results,
    format: Annotated[str | None, Option(metavar="F", help="txt (default), csv, json or png (a plot).")] = None,
    output: File = None,
    overwrite: o.Overwrite = False,
    voices: o.Library = None,
) -> None:
    """Count each person's time, turns and words."""
    from earmark.archive import airtime, airtime_plot
    from earmark.cli.outputs import chosen_format
    from earmark.cli.terminal import as_json, deliver, failures, watching
    from earmark.results.outputs import Output
    from earmark.results.tables import spreadsheet

    format = chosen_format(format, output, ["txt", "csv", "json", "png"])
    if format == "png":
        from earmark.pipeline.speech_exports import check_plotting

        check_plotting()
        if output in (None, Path("-")):
            raise OptionError("a plot needs -o FILE.png")
    with failures() as on_error:
        with watching():
            found = airtime.stats(results, voices=voices, on_error=on_error)
        if format == "png" and output:
            return Output.at(output, overwrite).write(None, partial(airtime_plot.write_plot, found))
        if format == "csv":
            columns = [each.name for each in fields(airtime.Airtime)]
            scopes = [("recording", row) for row in found.by_recording] + [("total", row) for row in found.total]
            content = spreadsheet(["scope", *columns], ([scope, *attrgetter(*columns)(row)] for scope, row in scopes))
        else:
            content = as_json(found) + "\n" if format == "json" else _airtime_table(found)
        deliver(content, output, overwrite=overwrite, format=format)


def _airtime_table(found: "Stats") -> str:
    from earmark.results.rows import columns, one_line, short_clock

    groups = [list(rows) for _, rows in groupby(found.by_recording, lambda row: row.result)]
    tables = [(rows[0].source or rows[0].result or "", rows) for rows in groups]
    tables += [(f"All {len(groups):,} recordings", found.total)] * (len(groups) > 1)
    blocks = []
    for title, rows in tables:
        names = [one_line(row.name or row.speaker or "unknown") for row in rows]
        width = max(20, *map(columns, names))
        lines = [one_line(title), f"  {'speaker':{width}} {'time':>10} {'share':>7} {'turns':>7} {'words':>10}"]
        for name, row in zip(names, rows, strict=True):
            words = "-" if row.words is None else f"{row.words:,}"
            figures = f"{short_clock(round(row.seconds)):>10} {row.share:>7.1%} {row.turns:>7,} {words:>10}"
            lines.append(f"  {name}{' ' * (width - columns(name))} {figures}")
        blocks.append("\n".join(lines) + "\n")
    return "\n".join(blocks)
