"""earmark listen, earmark serve"""

import sys
from contextlib import nullcontext
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from earmark.cli import options as o
from earmark.errors import OptionError

app = Typer()


@app.command()
def listen(
    source: Annotated[
        str | None,
        Argument(
            metavar="[-|MICROPHONE]", help="Standard input if something is piped in, else the default microphone."
        ),
    ] = None,
    rate: Annotated[int, Option("--rate", "--sample-rate", metavar="HZ", help="Of the mono samples.")] = 16000,
    encoding: Annotated[Literal["pcm16", "mulaw", "alaw"], Option(help="Of standard input.")] = "pcm16",
    format: Annotated[Literal["txt", "json"], Option(help="json: one event a line.")] = "txt",
    no_words: Annotated[bool, Option("--no-words", help="Only who speaks when.")] = False,
    voices: o.Voices = None,
    language: o.Language = None,
    prompt: o.Prompt = None,
    preset: o.Preset = None,
    voice_model: o.VoiceModel = None,
    whisper: o.Whisper = None,
    separate: o.Separate = None,
    separator: o.Separator = None,
    threads: o.Threads = None,
    device: o.Device = None,
) -> None:
    """Tell who is speaking, and what they say, as it happens."""
    setup = o.setup_in(locals())
    from earmark.cli import listening
    from earmark.cli.terminal import say, watching
    from earmark.workflows.pipeline import Pipeline

    piped = source == "-" or (source is None and not sys.stdin.isatty())
    with watching() as progress:
        stream = Pipeline(**setup).stream(
            rate, encoding=encoding if piped else "pcm16", words=not no_words,
            voices=voices, language=language, prompt=prompt, progress=progress,
        )  # fmt: skip
    with (
        nullcontext(listening.from_standard_input(rate, encoding))
        if piped
        else listening.from_microphone(source, rate) as packets
    ):
        if not piped:
            say("Listening. Ctrl-C stops.")
        listening.listen(stream, packets, format)


@app.command()
def serve(
    port: Annotated[int | None, Option(metavar="N", help="8000 if not given; 0 takes any free one.")] = None,
    host: Annotated[str | None, Option(metavar="ADDRESS", help="127.0.0.1 if not given. Others need a token.")] = None,
    token: Annotated[
        str | None, Option(envvar="EARMARK_TOKEN", help="What clients must give as their API key.")
    ] = None,
    max_upload: Annotated[float | None, Option(metavar="MB", help="4000 if not given.")] = None,
    queue: Annotated[int | None, Option(metavar="N", help="Recordings at a time, waiting or running: 32.")] = None,
    keep: Annotated[float | None, Option(metavar="HOURS", help="How long a finished job stays: 12.")] = None,
    voices: o.Voices = None,
    preset: o.Preset = None,
    voice_model: o.VoiceModel = None,
    whisper: o.Whisper = None,
    separate: o.Separate = None,
    separator: o.Separator = None,
    threads: o.Threads = None,
    device: o.Device = None,
) -> None:
    """Serve the page, and OpenAI's transcription API, on this machine."""
    setup = o.setup_in(locals())
    from earmark.cli.terminal import say, watching
    from earmark.voices.library import Library
    from earmark.workflows.pipeline import Pipeline

    try:
        from earmark.server import app as server
    except ImportError as error:
        raise OptionError(f"the server needs {error.name}: install earmark with its extra [server]") from error
    settings = server.Settings(
        **o.given(host=host, port=port, token=token, max_upload=max_upload, queue=queue, keep=keep)
    )
    if voices and not voices.is_dir():
        Library(voices, create=True)
    pipeline = Pipeline(voices=voices, **setup)
    with watching() as progress:
        pipeline.load(progress=progress)
    server.serve(pipeline, voices, settings, lambda address: say(f"earmark is at {address}"))
