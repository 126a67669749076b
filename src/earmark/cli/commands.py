"""The commands that read recordings. Each hands its parsed options, by their Python names, to `run`."""

from typing import Annotated, Any

from typer import Option, Typer

from earmark.cli import models, results, serving, voices
from earmark.cli import options as o

app = Typer(
    help="Who spoke when, and what they said, even over music.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _run(task: str, arguments: dict[str, Any]) -> None:
    from earmark.cli.run import run  # late, so that --help loads no library

    run(task, dict(arguments))


@app.command()
def transcribe(
    inputs: o.Inputs,
    output: o.Output = None,
    formats: o.Formats = None,
    voices: o.Voices = None,
    language: o.Language = None,
    prompt: o.Prompt = None,
    translate: Annotated[bool, Option("--translate", help="Write English, whatever is spoken.")] = False,
    beam_size: Annotated[int | None, Option(metavar="N", help="1 is fastest; the default is 3.")] = None,
    no_speakers: Annotated[bool, Option("--no-speakers", help="Only the words.")] = False,
    speakers: o.Speakers = None,
    min_speakers: o.MinSpeakers = None,
    max_speakers: o.MaxSpeakers = None,
    keep_singing: o.KeepSinging = False,
    vad: o.Vad = "silero",
    preset: o.Preset = None,
    voice_model: o.VoiceModel = None,
    separate: o.Separate = None,
    separator: o.Separator = None,
    whisper: o.Whisper = None,
    track: o.Track = None,
    start: o.Start = None,
    end: o.End = None,
    channels: o.Channels = "mix",
    overwrite: o.Overwrite = False,
    threads: o.Threads = None,
    device: o.Device = None,
    cluster: o.Cluster = None,
) -> None:
    """Write who said what, and when."""
    _run("transcribe", locals())


@app.command()
def diarize(
    inputs: o.Inputs,
    output: o.Output = None,
    formats: o.Formats = None,
    voices: o.Voices = None,
    speakers: o.Speakers = None,
    min_speakers: o.MinSpeakers = None,
    max_speakers: o.MaxSpeakers = None,
    keep_singing: o.KeepSinging = False,
    preset: o.Preset = None,
    voice_model: o.VoiceModel = None,
    separate: o.Separate = None,
    separator: o.Separator = None,
    track: o.Track = None,
    start: o.Start = None,
    end: o.End = None,
    channels: o.Channels = "mix",
    overwrite: o.Overwrite = False,
    threads: o.Threads = None,
    device: o.Device = None,
    cluster: o.Cluster = None,
) -> None:
    """Write who spoke when."""
    _run("diarize", locals())


@app.command()
def identify(
    inputs: o.Inputs,
    output: o.Output = None,
    formats: o.Formats = None,
    voices: o.Voices = None,
    preset: o.Preset = None,
    voice_model: o.VoiceModel = None,
    separate: o.Separate = None,
    separator: o.Separator = None,
    track: o.Track = None,
    start: o.Start = None,
    end: o.End = None,
    channels: o.Channels = "mix",
    overwrite: o.Overwrite = False,
    threads: o.Threads = None,
    device: o.Device = None,
    cluster: o.Cluster = None,
) -> None:
    """Name the voice in a clip, or say unknown."""
    _run("identify", locals())


def _seconds(help: str) -> Any:
    return Option(metavar="SECONDS", help=help)


@app.command("vad")
def detect_speech(
    inputs: o.Inputs,
    output: o.Output = None,
    formats: Annotated[
        list[str] | None,
        Option(
            "--format",
            metavar="F",
            help="txt (default), json, srt, vtt, rttm, csv, labels (Audacity), wav (the speech alone), "
            "clips (a file a segment) or png (a plot). Repeatable.",
        ),
    ] = None,
    vad: o.Vad = "silero",
    threshold: Annotated[float | None, Option(help="Speech starts here: 0.5, or an RMS of 0.02 for energy.")] = None,
    silence_threshold: Annotated[float | None, Option(help="Speech stops below this: 0.15 lower.")] = None,
    min_speech: Annotated[float | None, _seconds("Shorter speech is dropped: 0.25.")] = None,
    min_silence: Annotated[float | None, _seconds("A shorter pause ends nothing: 0.1.")] = None,
    max_speech: Annotated[float | None, _seconds("Longer speech is cut at its longest pause.")] = None,
    padding: Annotated[float | None, _seconds("Added either side of a segment: 0.03.")] = None,
    track: o.Track = None,
    start: o.Start = None,
    end: o.End = None,
    channels: o.Channels = "mix",
    overwrite: o.Overwrite = False,
    threads: o.Threads = None,
    cluster: o.Cluster = None,
) -> None:
    """Write where anyone speaks."""
    _run("detect_speech", locals())


@app.command()
def separate(
    inputs: o.Inputs,
    output: o.Output = None,
    formats: Annotated[list[str] | None, Option("--format", metavar="F", help="wav (default) or flac.")] = None,
    accompaniment: Annotated[
        bool, Option("--accompaniment", help="Also write the rest, beside the voice, as NAME.accompaniment.wav.")
    ] = False,
    separator: o.Separator = None,
    track: o.Track = None,
    start: o.Start = None,
    end: o.End = None,
    overwrite: o.Overwrite = False,
    threads: o.Threads = None,
    device: o.Device = None,
    cluster: o.Cluster = None,
) -> None:
    """Write the voice without the music."""
    _run("separate", locals())


for more in (voices.top, results.app, serving.app):
    app.add_typer(more)
app.add_typer(voices.app, name="voices")
app.add_typer(models.app, name="models")
