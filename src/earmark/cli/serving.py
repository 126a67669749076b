"""earmark listen, earmark serve"""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from earmark.cli import options as o
from earmark.cli.groups import Given, with_groups
from earmark.errors import OptionError

app = Typer()

_SERVING = {
    "port": o.option(int, "N", "8000 if not given; 0 takes any free one."),
    "host": o.option(str, "ADDRESS", "127.0.0.1 if not given. Others need a token."),
    "token": o.option(str, None, "What clients must give as their API key.", envvar="EARMARK_TOKEN"),
    "max_upload": o.option(float, "MB", "4000 if not given."),
    "queue": o.option(int, "N", "Recordings at a time, waiting or running: 32."),
    "streams": o.option(int, "N", "Live streams at a time: 64."),
    "keep": o.option(float, "HOURS", "Delete new uploads after so long. By default they stay."),
}


@app.command()
@with_groups(decoding=o.LIVE_WORDS, setup=o.ALL_MODELS)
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
    no_partials: Annotated[bool, Option("--no-partials", help="Only final words, for less CPU time.")] = False,
    voices: o.Voices = None,
    *,
    decoding: Given,
    setup: Given,
) -> None:
    """Tell who is speaking, and what they say, as it happens."""
    from earmark.cli import listening
    from earmark.cli.terminal import say, watching
    from earmark.pipeline.pipeline import Pipeline

    piped = source == "-" or (source is None and not sys.stdin.isatty())
    with watching():
        encoding = encoding if piped else "pcm16"
        partials = not no_partials and (format == "json" or sys.stdout.isatty())
        stream = Pipeline(**setup).stream(
            rate, encoding=encoding, words=not no_words, partials=partials, voices=voices, **decoding
        )
    with (
        nullcontext(listening.from_standard_input(rate, encoding))
        if piped
        else listening.from_microphone(source, rate) as packets
    ):
        if not piped:
            say("Listening. Ctrl-C stops.")
        listening.listen(stream, packets, format)


@app.command()
@with_groups(serving=_SERVING, setup=o.ALL_MODELS)
def serve(
    folder: Annotated[
        Path | None,
        Argument(metavar="[FOLDER]", help="Of results to open, and to keep uploads in. By default your own."),
    ] = None,
    voices: o.Voices = None,
    *,
    serving: Given,
    setup: Given,
) -> None:
    """Serve the page, and OpenAI's transcription API, on this machine."""
    from earmark.cli.terminal import say, watching
    from earmark.enrolment.voices import Voices
    from earmark.pipeline.pipeline import Pipeline

    try:
        from earmark.server import app as server
        from earmark.server.shelf import own_folder
    except ImportError as error:
        raise OptionError(f"the server needs {error.name}: install earmark with its extra [server]") from error
    settings = server.Settings(folder=folder or own_folder(), **serving)
    pipeline = Pipeline(voices=voices, **setup)
    if voices and not voices.is_dir():
        Voices(voices, pipeline=pipeline)  # which makes a library that is not there yet
    with watching():
        pipeline.load()
    say(f"Recordings are kept in {settings.folder}")
    server.serve(pipeline, voices, settings, lambda address: say(f"earmark is at {address}"))
