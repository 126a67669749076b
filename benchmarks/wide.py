"""Every feature through every interface, on short and long inputs that no default was chosen on."""

import shutil
import time
from collections import defaultdict
from fractions import Fraction
from functools import partial
from pathlib import Path

import av
import httpx
import numpy as np
import soxr
from harness import WORK, earmark, megabytes, server, table, timed

from earmark import Pipeline, Voices
from earmark.arrays import levelled
from earmark.audio.source import Selection, Source, load_mono
from earmark.audio.write import write_audio

LENGTHS = {"5 s": 5, "5 min": 300, "30 min": 1800}
CODECS = {".mp3": "libmp3lame", ".m4a": "aac", ".mp4": "aac", ".opus": "libopus", ".flac": "flac"}
TASKS = {
    "vad": "detect_speech",
    "identify": "identify",
    "diarize": "diarize",
    "separate": "separate",
    "transcribe": "transcribe",
}
CLIPS = 400


def encoded(path: Path, samples: np.ndarray) -> Path:
    """From 16 kHz mono to stereo at 44.1 or 48 kHz, as people publish it. An .mp4 also has video."""
    if path.exists():
        return path
    rate = 48000 if path.suffix == ".opus" else 44100
    resampler = soxr.ResampleStream(16000, rate, 1)
    with av.open(path, "w") as container:
        quick = {".mp3": {"compression_level": "9"}, ".m4a": {"aac_coder": "fast"}}.get(path.suffix, {})
        audio = container.add_stream(CODECS[path.suffix], rate, {"b": "128000", **quick}, layout="stereo")
        video = container.add_stream("mpeg4", 25, width=640, height=360) if path.suffix == ".mp4" else None
        for second, start in enumerate(range(0, len(samples), 16000)):
            mono = resampler.resample_chunk(samples[start : start + 16000], last=start + 16000 >= len(samples))
            frame = av.AudioFrame.from_ndarray(np.stack([mono, mono * 0.8]), "fltp", "stereo")
            frame.sample_rate = rate
            container.mux(audio.encode(frame))
            for number in range(25 * second, 25 * second + 25) if video else ():
                picture = av.VideoFrame.from_ndarray(np.full((540, 640), number % 200, np.uint8), "yuv420p")
                picture.pts, picture.time_base = number, Fraction(1, 25)
                container.mux(video.encode(picture))
        last = audio.encode(None) if path.suffix != ".mp3" else []  # PyAV 19 fails to flush this MP3
        container.mux([*last, *(video.encode(None) if video else ())])
    return path


def programme(data: Path, seconds: int) -> np.ndarray:
    """Eight people from `train-speech` in turn, with music 12 dB down for half of the time."""
    utterances = defaultdict(list)
    for path in sorted(data.glob("train-speech/*")):
        utterances[path.name.split("-")[0]].append(path)
    cast = sorted(utterances.values(), key=len)[-8:]
    speech = np.concatenate([levelled(load_mono(path), -26) for turn in zip(*cast, strict=False) for path in turn])
    tracks = [levelled(load_mono(path), -38) for path in sorted(data.glob("music/*.opus"))]
    music = np.concatenate([part for track in tracks for part in (track, 0 * track)])
    return np.resize(speech, seconds * 16000) + np.resize(music, seconds * 16000)


def interfaces(data: Path, files: dict[str, Path], library: Path) -> None:
    pipeline, rows = Pipeline(voices=library), []
    with server("--voices", library) as (address, process), httpx.Client(timeout=3600) as web:

        def job(file: Path, words: bool) -> None:
            with file.open("rb") as body:
                path = f"{address}/api/jobs/" + web.post(f"{address}/api/jobs?words={words}", content=body).json()["id"]
            while web.get(path).json()["state"] not in ("done", "failed"):
                time.sleep(0.02 if file == files["5 s"] else 0.2)
            web.get(f"{path}/result").raise_for_status()
            web.delete(path)

        for command, task in TASKS.items():
            output = WORK / ("wide.wav" if command == "separate" else "wide.json")
            options = ["--voices", library] * (command not in ("vad", "separate"))
            ways = {"Python": partial(getattr(pipeline, task), **({"output": output} if task == "separate" else {}))}
            ways |= {"server": partial(job, words=task == "transcribe")} if task in ("diarize", "transcribe") else {}
            for way, call in ways.items():
                call(files["5 s"])
                # The longest transcript takes minutes, so only the command makes it.
                chosen = list(files.values())[: 2 if task == "transcribe" else 3]
                cells = [f"{timed(call, file)[0]:.2f}" for file in chosen] + [""] * (3 - len(chosen))
                rows.append([command, way, *cells, f"{megabytes(process):.0f}" if way == "server" else ""])
            runs = []
            for file in (files["5 s"], *files.values()):  # the first only warms up
                output.unlink(missing_ok=True)
                runs.append(earmark(command, file, *options, "-o", output))
            del runs[0]
            rows.append([command, "command", *(f"{each.seconds:.2f}" for each in runs), f"{runs[-1].megabytes:.0f}"])
    table("Seconds, on stereo AAC. Python and the server have their models loaded", ["", "", *files, "peak MB"], rows)
    (WORK / "wide.wav").unlink()


def decoding(samples: np.ndarray) -> None:
    def bare(path: Path) -> None:
        with av.open(path) as container:
            for _ in container.decode(audio=0):
                pass

    def ours(path: Path) -> None:
        with Source(path, Selection()) as source:
            for _ in source.mono():
                pass

    files = [encoded(WORK / f"wide-300{suffix}", samples) for suffix in CODECS]
    ways = {"PyAV, decoding alone": bare, "earmark, to 16 kHz mono": ours}
    rows = [
        [name, *(f"{300 / min(timed(read, f)[0] for _ in range(3)):.0f}x" for f in files)]
        for name, read in ways.items()
    ]
    table("Reading 5 min of stereo, on one core", ["", *(suffix[1:] for suffix in CODECS)], rows)


def many_clips(samples: np.ndarray, library: Path) -> None:
    folder, rows = WORK / "clips", []
    for number in range(CLIPS):
        if not (path := folder / f"{number}.wav").exists():
            write_audio(path, [samples[number * 64000 :][:64000]], 16000)
    for command in ("vad", "identify", "diarize", "separate"):
        shutil.rmtree(WORK / "out", ignore_errors=True)
        options = ["--voices", library] * (command in ("identify", "diarize"))
        first, again = (earmark(command, folder, *options, "-o", WORK / "out") for _ in range(2))
        rows.append([command, first.seconds, again.seconds, f"{first.megabytes:.0f}"])
    table(f"A folder of {CLIPS} WAV clips of 4 s", ["command", "seconds", "again, up to date", "peak MB"], rows)


def first_uses(data: Path, clip: Path, library: Path) -> None:
    shutil.rmtree(cache := WORK / "cold", ignore_errors=True)
    person = sorted((data / "enroll").iterdir())[0]
    library.unlink(missing_ok=True)
    runs = {
        "diarize 5 s, building its two models": earmark("diarize", clip, EARMARK_CACHE=str(cache)),
        "models fetch base, downloading and converting": earmark("models", "fetch", "base", EARMARK_CACHE=str(cache)),
        "enroll, one person": earmark("enroll", person.name, *person.iterdir(), "--voices", library),
        "voices import, 12 people": earmark("voices", "import", data / "enroll", "--voices", library),
        "identify 5 s, embedding those 12 with another model": earmark(
            "identify", clip, "--voices", library, "--preset", "lite"
        ),
        "voices list": earmark("voices", "list", "--voices", library),
    }
    assert len(Voices(library).people()) == len(list((data / "enroll").iterdir()))
    table(
        "First uses",
        ["command", "seconds", "peak MB"],
        [[k, f"{v.seconds:.2f}", f"{v.megabytes:.0f}"] for k, v in runs.items()],
    )


def wide(data: Path, peers: bool) -> None:
    samples, library = programme(data, max(LENGTHS.values())), WORK / "wide.db"
    files = {name: encoded(WORK / f"wide-{length}.m4a", samples[: length * 16000]) for name, length in LENGTHS.items()}
    first_uses(data, files["5 s"], library)
    decoding(samples[: 300 * 16000])
    many_clips(samples, library)
    interfaces(data, files, library)
