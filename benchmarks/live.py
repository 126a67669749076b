"""Live streams, and many clients of the server."""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

import httpx
import numpy as np
import soxr
from accuracy import annotation, true_turns
from harness import WORK, megabytes, server, shows, table, timed

from earmark import Pipeline, keep_freed_memory
from earmark.audio.source import load_mono
from earmark.audio.write import write_audio
from earmark.server.openai_formats import text_of

CALLS, CALL_SECONDS, CLIENTS = 200, 20, 20


def on_the_shows(pipeline: Pipeline, data: Path, files: list[Path]) -> list:
    """An onset is a labelled turn after half a second in which nobody speaks."""
    enrolled, seconds, starts, names, labels = {path.name for path in (data / "enroll").iterdir()}, Counter(), [], [], 0
    for file in files:
        stream, samples, truth = pipeline.stream(words=False), load_mono(file), true_turns(file)
        events = [event for at in range(0, len(samples), 320) for event in stream.push(samples[at : at + 320])]
        events += stream.close()
        said = [each for each in events if each.kind == "utterance"]
        labels += len({each.speaker for each in said} - {None})
        found = annotation({"start": e.time, "end": e.end, "speaker": e.name} for e in said if e.name)
        for person in enrolled:
            own, theirs = truth.label_timeline(person), found.label_timeline(person)
            seconds.update(all=own.duration(), right=own.crop(theirs).duration())
            seconds["wrong"] += truth.get_timeline().support().extrude(own).crop(theirs).duration()
        seconds["people"] += len(truth.labels())
        for onset in truth.get_timeline().support(0.5):
            later = [each for each in events if each.heard > onset.start]
            starts += [e.heard - onset.start for e in later if e.kind == "speech_start" and e.time < onset.start + 1][
                :1
            ]
            person = truth.argmax(type(onset)(onset.start, onset.start + 0.5))
            if person in enrolled and truth.argmax(type(onset)(onset.start, onset.start + 3)) == person:
                names.append(next((e.heard - onset.start for e in later if e.name == person), np.inf))
    return [
        100 * seconds["right"] / seconds["all"], 100 * seconds["wrong"] / seconds["all"],
        f"{labels} for {seconds['people']}",
        f"{1000 * np.median(starts):.0f}", 100 * float(np.mean(np.array(starts) <= 0.35)),
        f"{np.median(names):.2f}", 100 * float(np.mean(np.array(names) <= 3)),
    ]  # fmt: skip


def calls(data: Path) -> None:
    """In real time, from one thread. All begin at once, and each caller talks without a break."""
    pipeline, people = Pipeline(voices=data / "enroll"), sorted(path.name for path in (data / "enroll").iterdir())
    speech = {
        name: np.concatenate([load_mono(p) for p in sorted(data.glob(f"trials/clean/{name}-*"))]) for name in people
    }
    callers = [people[number % len(people)] for number in range(CALLS)]
    parts = (
        np.roll(speech[name], -48000 * (n // len(people)))[: CALL_SECONDS * 16000] for n, name in enumerate(callers)
    )
    audio = [(soxr.resample(part, 16000, 8000).clip(-1, 1) * 32767).astype("<i2").tobytes() for part in parts]
    streams = [pipeline.stream(sample_rate=8000, words=False) for _ in callers]
    pushes, named, counts, late, began = [], {}, Counter(), 0.0, time.perf_counter()
    for tick in range(CALL_SECONDS * 50):
        time.sleep(max(0, began + (tick + 1) / 50 - time.perf_counter()))
        late = max(late, time.perf_counter() - began - (tick + 1) / 50)
        for number, stream in enumerate(streams):
            seconds, events = timed(stream.push, audio[number][320 * tick : 320 * tick + 320])
            pushes.append(seconds)
            for event in events:
                counts[event.kind] += 1
                counts["wrong"] += event.kind == "speaker" and event.name not in (None, callers[number])
                if event.name == callers[number]:
                    named.setdefault(number, time.perf_counter() - began)
    for stream in streams:
        stream.close()
    times = [named.get(number, np.inf) for number in range(CALLS)]
    row = [
        *(f"{1000 * each:.2f}" for each in np.percentile(pushes, [50, 99])), f"{1000 * late:.0f}",
        float(np.median(times)), max(times), sum(each <= 6 for each in times),
        counts["wrong"], counts["behind"], counts["dropped"],
    ]  # fmt: skip
    header = ["median push, ms", "99th percentile", "latest packet, ms", "median name, s", "last", "within 6 s"]
    table(f"{CALLS} calls at 8 kHz, for {CALL_SECONDS} s", [*header, "wrong names", "behind", "dropped"], [row])


def live(data: Path, peers: bool) -> None:
    rows = []
    for model, level in (("campplus", "clean"), ("campplus", "bed10"), ("ge2e", "clean")):
        pipeline = Pipeline(voice_model=model, voices=data / "enroll")
        rows.append([f"{model}, {level}", *on_the_shows(pipeline, data, shows(data)[level])])
    header = ["% named right", "% wrong", "labels", "median start, ms", "% in 350 ms", "median name, s", "% in 3 s"]
    table("The shows as live streams", ["", *header], rows)
    calls(data)


def ten_hours(data: Path, peers: bool) -> None:
    stream, sizes = Pipeline(voices=data / "enroll").stream(words=False), []
    samples, labels = np.concatenate([load_mono(file) for file in shows(data)["clean"]]), set()
    while stream.seconds < 36000:
        for at in range(0, len(samples), 16000):
            labels |= {each.speaker for each in stream.push(samples[at : at + 16000]) + stream.wait(30)} - {None}
        sizes.append([stream.seconds / 3600, f"{megabytes(field='VmRSS'):.0f}", len(labels)])
    table(
        "One stream of the clean shows, repeated",
        ["hours", "MB", "labels"],
        [sizes[2], sizes[len(sizes) // 2], sizes[-1]],
    )


@cache
def loaded() -> Pipeline:
    return Pipeline(whisper="base")


def by_the_library(files: list[Path]) -> list[str]:
    with ThreadPoolExecutor(loaded().engine.workers.threads) as pool:
        return list(pool.map(lambda file: text_of(loaded().transcribe(file, diarize=False)), files))


def clients(data: Path, peers: bool) -> None:
    """The library runs in a fresh process with the server's allocator setting."""
    files, show = [WORK / f"client-{number}.flac" for number in range(CLIENTS)], shows(data)["bed10"]
    for number, file in enumerate(files):
        start = 10 + 30 * (number // len(show))
        write_audio(file, [load_mono(show[number % len(show)], start=start, end=start + 20)], 16000, "flac")
    seconds, texts = {"library": [], "server": []}, {}
    with (
        server("--whisper", "base") as (address, _),
        httpx.Client(timeout=600) as web,
        ThreadPoolExecutor(CLIENTS) as callers,
        ProcessPoolExecutor(1, get_context("spawn"), keep_freed_memory) as process,
    ):

        def ask(file: Path) -> str:
            form = {"data": {"model": "whisper-1"}, "files": {"file": file.read_bytes()}}
            return web.post(f"{address}/v1/audio/transcriptions", **form).json()["text"]

        ways = {
            "library": lambda files: process.submit(by_the_library, files).result(),
            "server": lambda files: list(callers.map(ask, files)),
        }
        for _ in range(3):
            for name, call in ways.items():
                took, texts[name] = timed(call, files)
                seconds[name].append(took)
    equal = sum(one == other for one, other in zip(*texts.values(), strict=True))
    library, served = map(min, seconds.values())
    row = [library, served, 100 * (served / library - 1), f"{equal} of {CLIENTS}"]
    table(f"{CLIENTS} clients at once, 20 s each", ["library, s", "server, s", "overhead %", "equal texts"], [row])
