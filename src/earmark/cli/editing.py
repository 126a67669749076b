"""earmark edit"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from earmark.cli import options as o
from earmark.errors import OptionError

app = Typer()
Texts = list[str] | None


@app.command()
def edit(
    results: o.Results,
    replace: Annotated[
        Texts, Option(metavar="OLD=NEW", help="Whole words. Or a file with OLD=NEW on each line. Repeatable.")
    ] = None,
    assign: Annotated[
        Texts, Option(metavar="START-END=SPEAKER", help="Give this time to an id, a name, or new. Repeatable.")
    ] = None,
    merge: Annotated[Texts, Option(metavar="S3=S1", help="The first speaker is the second. Repeatable.")] = None,
    redact: Annotated[Texts, Option(metavar="START-END", help="Hide the words in this time. Repeatable.")] = None,
    undo: Annotated[bool, Option("--undo", help="Take back the last edit.")] = False,
    voices: o.Library = None,
) -> None:
    """Correct saved results' words and speakers, or redact them."""
    from earmark.archive import amending
    from earmark.cli.terminal import failures, say, watching
    from earmark.results.edits import REDACTED
    from earmark.results.replacing import rules_in

    rules = rules_in(line for each in replace or () for line in _rule_lines(each))
    given = [(*_span(span), who) for span, who in (_pair(each, "--assign", "1:05-1:12=S2") for each in assign or ())]
    pairs = [_pair(each, "--merge", "S3=S1") for each in merge or ()]
    if len(dict(pairs)) < len(set(pairs)):
        raise OptionError("a speaker can be merged into only one other")
    with failures() as on_error:
        with watching():
            changes = amending.edit(
                results,
                replace=rules,
                assign=given,
                merge=dict(pairs),
                redact=[_span(each) for each in redact or ()],
                undo=undo,
                voices=voices,
                on_error=on_error if len(results) > 1 or results[0].is_dir() else None,
            )
        for line in [f"{path}: {line}" for path, lines in changes.items() for line in lines] or ["nothing changed"]:
            say(line)
        if changes and (redact or REDACTED in rules.values()):
            say("share a new export: a saved result keeps redacted words for --undo, and earlier copies have them")


def _rule_lines(given: str) -> Iterator[tuple[str, str]]:
    from earmark.results.replacing import lines_of

    if "=" in given:
        yield "--replace", given
    elif Path(given).exists():
        yield from lines_of(Path(given))
    else:
        raise OptionError(f"--replace takes OLD=NEW or a file of such lines, and {given!r} is neither")


def _pair(given: str, option: str, example: str) -> tuple[str, str]:
    left, _, right = map(str.strip, given.partition("="))
    if not (left and right):
        raise OptionError(f"write {option} as in {example}, not {given!r}")
    return left, right


def _span(given: str) -> tuple[float, float]:
    """Times may be pasted from a txt or a subtitle file."""
    times = re.split(r"\s*(?:-->|[-–])\s*", re.sub(r",(?=\d{3}\b)", ".", given).strip(" []"))
    if len(times) != 2:
        raise OptionError(f"{given!r} is not START-END, such as 1:05-1:12")
    start, end = (o.seconds(each) or 0.0 for each in times)
    return start, end
