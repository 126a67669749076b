"""earmark find, relabel, export: the commands that work on saved results."""

from dataclasses import astuple, fields
from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

from earmark.cli import options as o
from earmark.cli.groups import Given, with_groups
from earmark.errors import OptionError

app = Typer()


@app.command()
def find(
    results: o.Results,
    speaker: Annotated[str | None, Option(metavar="NAME", help="A name, a person's id, or unknown.")] = None,
    text: Annotated[str | None, Option(metavar="WORDS", help="Whole words, in this order.")] = None,
    maybe: Annotated[bool, Option("--maybe", help="Add near misses, in voice or in spelling, to check.")] = False,
    format: Annotated[Literal["txt", "csv", "json"] | None, Option(help="txt if not given.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="FILE")] = None,
    overwrite: o.Overwrite = False,
    voices: o.Library = None,
) -> None:
    """List what a person said, or where some words were said."""
    from earmark.archive import search
    from earmark.cli.terminal import as_json, deliver, failures
    from earmark.results.content import BEST_EFFORT
    from earmark.results.rows import clock, one_line
    from earmark.results.tables import spreadsheet

    def line(hit: search.Hit) -> str:
        who = (hit.name or hit.speaker or "") + " (maybe)" * hit.maybe + BEST_EFFORT * bool(hit.best_effort)
        said = ": ".join(filter(None, (who.strip(), hit.text)))
        return one_line(f"{hit.source or hit.result}  [{clock(hit.start)} - {clock(hit.end)}] {said}") + "\n"

    with failures() as on_error:
        hits = search.find(results, speaker=speaker, text=text, maybe=maybe, voices=voices, on_error=on_error)
        match format or (output.suffix[1:].lower() if output else "txt"):
            case "csv":
                content = spreadsheet([each.name for each in fields(search.Hit)], map(astuple, hits))
            case "json":
                content = as_json(hits) + "\n"
            case _:
                content = "".join(map(line, hits))
        deliver(content, output, overwrite=overwrite)


@app.command()
@with_groups(setup=o.SPEAKER_MODELS)
def relabel(
    results: o.Results,
    corrections: Annotated[
        list[str] | None, Option("--set", metavar="ID=NAME", help="Record who a speaker is, or unknown. Repeatable.")
    ] = None,
    unset: Annotated[list[str] | None, Option(metavar="ID", help="Withdraw such a correction.")] = None,
    voices: o.Voices = None,
    audio: o.Audio = None,
    trust_audio: o.TrustAudio = False,
    *,
    setup: Given,
) -> None:
    """Name saved results' speakers again, or correct a name."""
    from earmark.archive import editing, relabelling
    from earmark.cli.terminal import failures, say, watching

    if corrections or unset:
        if len(results) > 1 or results[0].is_dir():
            raise OptionError("speaker ids belong to one result, so --set and --unset take one file")
        if not all("=" in each for each in corrections or ()):
            raise OptionError("--set takes ID=NAME, such as S2=Cori")
        names = {id.strip(): name for id, _, name in (each.partition("=") for each in corrections or ())}
        editing.correct(results[0], names, withdraw=unset or (), voices=voices)
        return
    with failures() as on_error:
        with watching():
            changed = relabelling.relabel(
                results,
                voices=voices,
                audio=audio,
                trust_audio=trust_audio,
                on_error=on_error,
                **setup,
            )
        for path, speakers in changed.items():
            say(f"{path}: " + ", ".join(f"{each.id} {each.name or 'unknown'}" for each in speakers))
        say(f"{len(changed)} changed")


@app.command()
def export(
    results: o.Results, formats: o.Formats = None, output: o.Output = None, overwrite: o.Overwrite = False
) -> None:
    """Write saved results in other formats."""
    from earmark.archive import exporting
    from earmark.cli.outputs import chosen_formats, writes_a_folder
    from earmark.cli.terminal import deliver, failures, watching
    from earmark.results.formats import WRITERS
    from earmark.results.result import Result

    output = None if output == "-" else output
    formats = chosen_formats(formats, output, list(WRITERS))
    if writes_a_folder(results, formats, output):
        with failures() as on_error, watching():
            exporting.export(results, formats, str(output), overwrite=overwrite, on_error=on_error)
    elif output:
        exporting.export_one(Result.load(results[0]), results[0], formats[0], Path(output), overwrite=overwrite)
    else:
        deliver(Result.load(results[0]).render(formats[0]))
