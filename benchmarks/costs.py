"""Time and memory of whole commands, from a short clip to ten hours."""

import json
import subprocess
from itertools import repeat
from pathlib import Path
from statistics import median

from harness import ENVIRONMENT, HERE, WORK, earmark, peers_python, shows, table

from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio

COMMANDS = (["vad"], ["diarize"], ["transcribe", "--preset", "lite"])


def looped(show: Path, seconds: int) -> Path:
    """The show, again and again."""
    path = WORK / f"{show.parent.name}-{show.stem}-{seconds}.flac"
    if not path.exists():
        samples = load_mono(show, start=10 if seconds < 60 else 0)
        whole, rest = divmod(seconds * RATE, len(samples))
        write_audio(path, [*repeat(samples, whole), samples[:rest]], RATE, "flac")
    return path


def vad(data: Path, peers: bool) -> None:
    environment = ENVIRONMENT | {"PYTHONPATH": str(HERE.parent / "src"), "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([peers_python(), HERE / "vad_speed.py", shows(data)["bed10"][-1]], check=True, env=environment)


def startup(data: Path, peers: bool) -> None:
    clip, rows = looped(shows(data)["bed10"][-1], 10), []
    for command, *options in (["--help"], *COMMANDS):
        runs = [earmark(command, *([clip] if command != "--help" else []), *options) for _ in range(6)][1:]
        rows.append(
            [" ".join([command, *options]), f"{median(r.seconds for r in runs):.2f}", f"{runs[0].megabytes:.0f}"]
        )
    table("The whole process on a 10 s file, warm", ["command", "seconds", "peak MB"], rows)


def ten_hours(data: Path, peers: bool) -> None:
    audio, rows, result = looped(shows(data)["bed10"][-1], 36000), [], WORK / "ten-hours.json"
    for command in ("vad", "diarize"):
        usage = earmark(command, audio, "-o", result, "--overwrite")
        speakers = len(json.loads(result.read_bytes()).get("speakers", [])) or ""
        rows.append([command, usage.seconds, f"{36000 / usage.seconds:.0f}x", f"{usage.megabytes:.0f}", speakers])
    table(
        "One show repeated for ten hours, the whole process",
        ["command", "seconds", "speed", "peak MB", "speakers"],
        rows,
    )
