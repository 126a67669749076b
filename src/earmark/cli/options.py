"""The options that several commands share, alone and in groups for `with_groups`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from earmark.errors import OptionError
from earmark.models.catalog import PRESETS, names_for


def seconds(time: str | None) -> float | None:
    if time is None:
        return None
    if not re.fullmatch(r"(\d+:){0,2}(\d+\.?\d*|\.\d+)", time):
        raise OptionError(f"{time!r} is not a time; write seconds, M:SS or H:MM:SS")
    return float(sum(float(part) * 60**place for place, part in enumerate(reversed(time.split(":")))))


def option(kind: Any, metavar: str | None, help: str, *names: str, **more: Any) -> Any:
    """Declares an option of a group. It is None unless it is given."""
    return Annotated[kind | None, Option(*names, metavar=metavar, help=help, **more)]


def flag(name: str, help: str) -> Any:
    return option(bool, None, help, name)


Inputs = Annotated[
    list[str], Argument(metavar="INPUT...", help="Audio or video files, folders, or - for standard input.")
]
Output = Annotated[
    str | None, Option("-o", "--output", metavar="PATH", help="A file, or a folder for several inputs or formats.")
]
Formats = Annotated[
    list[str] | None,
    Option(
        "--format", metavar="F", help="txt (default), md, docx, json, srt, vtt, rttm, csv, labels or html. Repeatable."
    ),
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
_PRESETS = " ".join(f"{name}: {models['voice']} and {models['words']}." for name, models in PRESETS.items())
Preset = Annotated[str | None, Option(metavar="NAME", help=f"{_PRESETS} The first is the default.")]

# Groups of the fields of `Setup`
THREADS = {"threads": option(int, "N", "Cores to use. All that are allowed if not given.")}
MACHINE = THREADS | {"device": option(Literal["cpu", "cuda"], None, "Where the networks run; cpu if not given.")}
VOICE_MODEL = {
    "preset": Preset,
    "voice_model": option(str, "NAME", f"In place of the preset's: {', '.join(names_for('voice'))}."),
} | MACHINE
SEPARATOR = {"separator": option(str, "NAME", "builtin (default) for speech, umxhq for songs.")}
SPEAKER_MODELS = {
    **VOICE_MODEL,
    "separate": option(
        Literal["auto", "always", "never"],
        None,
        "When voices are told apart with the music taken out. auto (default): where that helps.",
    ),
    **SEPARATOR,
}
ALL_MODELS = SPEAKER_MODELS | {
    "asr": option(str, "MODEL", "The recogniser, in place of the preset's: parakeet, or any Whisper model."),
    "whisper": option(str, "MODEL", "tiny, base, small, medium, large-v3-turbo, a repository or a folder."),
}

# Groups of the fields of a `Request`
PART = {
    "track": option(int, "N", "Which audio track, from 1. The default track if not given."),
    "start": option(str, "TIME", "Begin here: seconds, M:SS or H:MM:SS.", callback=seconds),
    "end": option(str, "TIME", "Stop here.", callback=seconds),
}
READING = PART | {"channels": option(Literal["mix", "separate"], None, "separate: each channel is one speaker.")}
SPEAKERS = {
    "speakers": option(int, "N", "How many people speak. Found if not given."),
    "min_speakers": option(int, "N", "At least this many people speak."),
    "max_speakers": option(int, "N", "At most this many people speak."),
    "keep_singing": flag("--keep-singing", "Count singers as speakers."),
}
VAD = {"vad": option(Literal["silero", "silero-256ms", "energy"], None, "The speech detector; silero if not given.")}
SPEECH_RULES = {
    "threshold": option(float, None, "Speech starts here: 0.5, or an RMS of 0.02 for energy."),
    "silence_threshold": option(float, None, "Speech stops below this: 0.15 lower."),
    "min_speech": option(float, "SECONDS", "Shorter speech is dropped: 0.25."),
    "min_silence": option(float, "SECONDS", "A shorter pause ends nothing: 0.1."),
    "max_speech": option(float, "SECONDS", "Longer speech is cut at its longest pause."),
    "padding": option(float, "SECONDS", "Added either side of a segment: 0.03."),
}
LIVE_WORDS = {
    "language": option(str, "CODES", "Such as en, or en,es. Found for each speaker if not given."),
    "prompt": option(str, "TEXT", "Names and jargon to expect."),
    "vocabulary": option(Path, "FILE", "Names and jargon to expect, a term a line."),
}
WORDS = LIVE_WORDS | {
    "translate": flag("--translate", "Write English, whatever is spoken."),
    "beam_size": option(int, "N", "For Whisper: 1 is fastest; the default is 3."),
    "diarize": option(bool, None, "Only the words.", "--no-speakers", callback=lambda given: False if given else None),
}

# The fields of `Delivery`
DELIVERY = {
    "output": Output,
    "formats": Formats,
    "overwrite": flag("--overwrite", "Replace edited exports, and results that hold what this run would not."),
    "cluster": option(str, "ADDRESS", "Run on this Dask scheduler's workers."),
}
