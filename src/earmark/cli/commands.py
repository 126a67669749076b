"""The commands that read recordings. Each makes a request from its options, and hands it to `run`."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option, Typer

from earmark.cli import clips, editing, finding, models, results, serving, voices
from earmark.cli import options as o
from earmark.cli.groups import Given, with_groups

app = Typer(
    help="Who spoke when, and what they said, even over music.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"earmark {version('earmark')}")
        raise Exit


@app.callback()
def _common_options(
    verbose: Annotated[bool, Option("--verbose", help="Show details and tracebacks. Any command takes it.")] = False,
    version: Annotated[bool, Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass  # `execute` acts on --verbose, which is declared here for the help


def _run(task: str, inputs: list[str], voices: Path | None, delivery: Given, options: Given, setup: Given) -> None:
    # These imports are late, so that --help loads no library.
    from earmark.cli.run import Delivery, run
    from earmark.engine import Setup
    from earmark.pipeline.request import REQUESTS

    run(REQUESTS[task].of(options), Setup.of(setup), inputs, voices, Delivery(**delivery))


@app.command()
@with_groups(delivery=o.DELIVERY, options=o.WORDS | o.SPEAKERS | o.VAD | o.READING, setup=o.ALL_MODELS)
def transcribe(inputs: o.Inputs, voices: o.Voices = None, **groups: Given) -> None:
    """Write who said what, and when."""
    _run("transcribe", inputs, voices, **groups)


@app.command()
@with_groups(delivery=o.DELIVERY, options=o.SPEAKERS | o.READING, setup=o.SPEAKER_MODELS)
def diarize(inputs: o.Inputs, voices: o.Voices = None, **groups: Given) -> None:
    """Write who spoke when."""
    _run("diarize", inputs, voices, **groups)


@app.command()
@with_groups(delivery=o.DELIVERY, options=o.READING, setup=o.SPEAKER_MODELS)
def identify(inputs: o.Inputs, voices: o.Voices = None, **groups: Given) -> None:
    """Name the voice in a clip, or say unknown."""
    _run("identify", inputs, voices, **groups)


_SPEECH_FORMATS = {
    "formats": o.option(
        list[str],
        "F",
        "txt (default), json, srt, vtt, rttm, csv, labels (Audacity), wav (the speech alone), "
        "clips (a file a segment) or png (a plot). Repeatable.",
        "--format",
    )
}


@app.command("vad")
@with_groups(delivery=o.DELIVERY | _SPEECH_FORMATS, options=o.VAD | o.SPEECH_RULES | o.READING, setup=o.THREADS)
def detect_speech(inputs: o.Inputs, **groups: Given) -> None:
    """Write where anyone speaks."""
    _run("detect_speech", inputs, None, **groups)


_STEMS = {
    "formats": o.option(list[str], "F", "wav (default) or flac.", "--format"),
    "accompaniment": o.flag("--accompaniment", "Also write the rest, beside the voice, as NAME.accompaniment.wav."),
}


@app.command()
@with_groups(delivery=o.DELIVERY | _STEMS, options=o.PART, setup=o.SEPARATOR | o.MACHINE)
def separate(inputs: o.Inputs, **groups: Given) -> None:
    """Write the voice without the music."""
    _run("separate", inputs, None, **groups)


for more in (voices.top, finding.app, editing.app, results.app, clips.app, serving.app):
    app.add_typer(more)
app.add_typer(voices.app, name="voices")
app.add_typer(models.app, name="models")
