"""earmark relabel, export: the commands that work on saved results."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from earmark.cli import options as o
from earmark.cli.groups import Given, with_groups
from earmark.errors import OptionError

app = Typer()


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


def _without(name: str, help: str) -> Any:
    return o.option(bool, None, help, name, callback=lambda given: False if given else None)


_SHARING = {
    "start": o.option(str, "TIME", "Quote from here: seconds, M:SS or H:MM:SS.", callback=o.seconds),
    "end": o.option(str, "TIME", "Quote up to here.", callback=o.seconds),
    "anonymize": o.flag("--anonymize", "Take out the speakers' names, also from the text, and the file's name."),
    "times": _without("--no-times", "Leave the times out of txt, md and docx."),
    "labels": _without("--no-labels", "Leave out who speaks."),
}


@app.command()
@with_groups(options=_SHARING)
def export(
    results: o.Results,
    formats: o.Formats = None,
    output: o.Output = None,
    overwrite: o.Overwrite = False,
    *,
    options: Given,
) -> None:
    """Write saved results in other formats: whole, as a quote, or without names."""
    from earmark.archive import exporting
    from earmark.cli.outputs import destination
    from earmark.cli.terminal import deliver, failures, say, watching
    from earmark.results.formats import WRITERS, written
    from earmark.results.result import Result

    output = None if output == "-" else output
    formats, to_folder = destination(results, formats, output, list(WRITERS))
    wanted = exporting.options_for(formats, options)
    if to_folder:
        with failures() as on_error, watching():
            for path, targets in exporting.export_each(
                results, formats, Path(str(output)), wanted, overwrite, on_error
            ):
                if wanted.anonymize and targets:  # nothing else tells which is which
                    say(f"{path}: {', '.join(map(str, targets))}")
    elif output:
        exporting.export_one(Result.load(results[0]), results[0], formats[0], Path(output), wanted, overwrite)
    else:
        deliver(written(Result.load(results[0]), formats[0], wanted))
    if wanted.anonymize:
        say("read it before you share it: only named speakers' names are gone, and other identifying words stay")
