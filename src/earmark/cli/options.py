"""The options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from earmark.errors import OptionError

Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Audio or video files, folders, or - for standard input.")
]
Output = Annotated[
    str | None, Option("-o", "--output", metavar="PATH", help="A file, or a folder for several inputs or formats.")
]
Formats = Annotated[
    list[str] | None,
    Option("--format", metavar="F", help="txt (default), json, srt, vtt, rttm, csv, labels or html. Repeatable."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace outputs that someone has edited.")]
Voices = Annotated[
    Path | None,
    Option(metavar="PATH", help="A voice library, or a folder of NAME/clip.*. Your own library if not given."),
]
Library = Annotated[Path | None, Option("--voices", metavar="FILE", help="A voice library. Your own if not given.")]
Results = Annotated[list[Path], Argument(metavar="RESULT...", help="Saved JSON results, or folders of them.")]
Audio = Annotated[Path | None, Option(metavar="PATH", help="Where the recording is now: the file, or a folder.")]
TrustAudio = Annotated[bool, Option("--trust-audio", help="Use a recording whose file has changed since.")]

Language = Annotated[str | None, Option(metavar="CODE", help="Such as en or de. Detected if not given.")]
Prompt = Annotated[str | None, Option(metavar="TEXT", help="Names and jargon for Whisper to expect.")]

Speakers = Annotated[int | None, Option(metavar="N", help="How many people speak. Found if not given.")]
MinSpeakers = Annotated[int | None, Option(metavar="N", help="At least this many people speak.")]
MaxSpeakers = Annotated[int | None, Option(metavar="N", help="At most this many people speak.")]
KeepSinging = Annotated[bool, Option("--keep-singing", help="Count singers as speakers.")]
Vad = Annotated[Literal["silero", "silero-256ms", "energy"], Option(help="The speech detector.")]

Preset = Annotated[
    Literal["standard", "lite"] | None,
    Option(help="standard (default): campplus and Whisper small. lite: ge2e and Whisper base."),
]
VoiceModel = Annotated[Literal["campplus", "ge2e", "titanet"] | None, Option(help="In place of the preset's.")]
Whisper = Annotated[
    str | None, Option(metavar="MODEL", help="tiny, base, small, medium, large-v3-turbo, a repository or a folder.")
]
Separate = Annotated[
    Literal["auto", "always", "never"] | None,
    Option(help="When voices are told apart with the music taken out. auto (default): where that helps."),
]
Separator = Annotated[Literal["builtin", "umxhq"] | None, Option(help="builtin (default) for speech, umxhq for songs.")]

Track = Annotated[int | None, Option(metavar="N", help="Which audio track, from 1. The default track if not given.")]
Start = Annotated[str | None, Option(metavar="TIME", help="Begin here: seconds, M:SS or H:MM:SS.")]
End = Annotated[str | None, Option(metavar="TIME", help="Stop here.")]
Channels = Annotated[Literal["mix", "separate"], Option(help="separate: each channel is one speaker.")]

Threads = Annotated[int | None, Option(metavar="N", help="Cores to use. All that are allowed if not given.")]
Device = Annotated[Literal["cpu", "cuda"] | None, Option(help="Where the networks run; cpu if not given.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")]

SETUP = ("preset", "voice_model", "whisper", "separate", "separator", "threads", "device")


def given(**arguments: Any) -> dict[str, Any]:
    """Without the options that were not given, so that their defaults live in the library alone."""
    return {name: value for name, value in arguments.items() if value is not None and value is not False}


def setup_in(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those of a command's arguments that are for `Pipeline`."""
    return given(**{name: arguments.get(name) for name in SETUP})


def seconds(time: str | None) -> float | None:
    if time is None:
        return None
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", time):
        raise OptionError(f"{time!r} is not a time; write seconds, M:SS or H:MM:SS")
    return float(sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":")))))
