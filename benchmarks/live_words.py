"""Live words: how soon they come, how right they are, and how many streams the cores hold."""

import asyncio
import json
import math
import random
import subprocess
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import jiwer
import numpy as np
from accuracy import labels_of, true_turns
from harness import WORK, server, shows, table
from websockets.asyncio.client import connect
from words import spoken

from earmark import Pipeline, keep_freed_memory
from earmark.audio.source import load_mono

RATE, PACKET = 16000, 320
PAUSE = 0.6  # seconds between labelled turns, for an onset or a pause to be timed
FADING = 0.5  # seconds by which a label, which follows energy, may outlast the last word
AFTER = 2.0  # seconds at the end of a call in which nothing is timed
Timed = list[tuple[float, dict]]  # events, each with its arrival in seconds from the start of the call


async def in_real_time(samples: np.ndarray, send: Callable[[bytes], Awaitable], began: float) -> None:
    audio = (samples.clip(-1, 1) * 32767).astype("<i2")
    for start in range(0, len(audio), PACKET):
        await asyncio.sleep(began + (start + PACKET) / RATE - time.perf_counter())
        await send(audio[start : start + PACKET].tobytes())


async def by_the_library(pipeline: Pipeline, samples: np.ndarray, partials: bool) -> Timed:
    stream, began = pipeline.stream(partials=partials), time.perf_counter()
    feeding = asyncio.create_task(in_real_time(samples, stream.send, began))
    feeding.add_done_callback(lambda _: stream.end())
    return [(time.perf_counter() - began, event.to_dict()) async for event in stream]


async def by_the_socket(address: str, samples: np.ndarray, partials: bool) -> Timed:
    async def feed() -> None:
        await in_real_time(samples, socket.send, began)
        await socket.send('{"kind": "end"}')

    url = f"ws{address.removeprefix('http')}/v1/listen?partials={json.dumps(partials)}"
    async with connect(url, proxy=None) as socket, asyncio.TaskGroup() as tasks:
        began = time.perf_counter()
        tasks.create_task(feed())
        return [(time.perf_counter() - began, json.loads(message)) async for message in socket]


def excerpts(data: Path, count: int, seconds: float) -> list[tuple[np.ndarray, list[tuple[float, float]]]]:
    """Returns parts of the clean shows that begin before an onset, each with the times of its speech."""
    files, found = shows(data)["clean"], []
    for number in range(count):
        file = files[(number + 2) % len(files)]
        speech = true_turns(file).get_timeline().support(PAUSE)
        start = speech[2 * (number // len(files))].start - 0.3 - number % 7 / 25  # so that no two are in step
        spans = [(each.start - start, each.end - start) for each in speech if each.start > start]
        found.append((load_mono(file, start=start, end=start + seconds), spans))
    return found


def delays_of(call: Callable, data: Path, count: int, seconds: float, partials: bool) -> list:
    async def all_at_once() -> list[Timed]:
        return await asyncio.gather(*(call(samples, partials) for samples, _ in parts))

    def delay(events: Timed, kind: str, moment: float, reaching: float) -> float:
        return max(next((at for at, e in events if e["kind"] == kind and e["end"] > reaching), math.inf) - moment, 0)

    parts, firsts, finals, updates, speech = excerpts(data, count, seconds), [], [], 0, 0.0
    for events, (_, spans) in zip(asyncio.run(all_at_once()), parts, strict=True):
        firsts += [delay(events, "partial", start, start + 0.2) for start, _ in spans if start < seconds - AFTER]
        finals += [delay(events, "utterance", end, end - FADING) for _, end in spans if end < seconds - AFTER]
        updates += sum(event["kind"] == "partial" for _, event in events)
        speech += sum(min(end, seconds) - start for start, end in spans if start < seconds)

    def summary(delays: list[float], goal: float) -> list[str]:
        median, late = np.percentile(delays, [50, 90], method="nearest")
        return [f"{median:.2f}", f"{late:.2f}", f"{sum(each <= goal for each in delays)} of {len(delays)}"]

    return [count, *([*summary(firsts, 1), updates / speech] if partials else [""] * 4), *summary(finals, 0.5)]


def delays(data: Path, peers: bool, rounds=((1, 75, True), (2, 80, True)), socket: bool = False) -> None:
    """Each round is a number of streams, their seconds, and whether they want partial words."""
    keep_freed_memory()
    with server("--voices", data / "enroll") if socket else nullcontext() as served:
        call = (
            partial(by_the_socket, served[0]) if served else partial(by_the_library, Pipeline(voices=data / "enroll"))
        )
        asyncio.run(call(excerpts(data, 1, 3)[0][0], True))  # loads the models
        rows = [delays_of(call, data, *each) for each in rounds]
    header = ["streams", "first partial, s", "90%", "in 1 s", "partials a second", "final words, s", "90%", "in 0.5 s"]
    table(f"Delays through the {'WebSocket' if socket else 'library'}", header, rows)


many = partial(delays, rounds=[(4, 40, True), (6, 30, True), (8, 25, True), (8, 25, False), (12, 20, False)])
by_socket = partial(delays, rounds=[(2, 80, True), (6, 30, True)], socket=True)


def utterances(pipeline: Pipeline, samples: np.ndarray, **options) -> list[str]:
    stream = pipeline.stream(partials=False, **options)
    return [each.text for each in stream.push(samples) + stream.close() if each.kind == "utterance"]


def errors(data: Path, peers: bool) -> None:
    pipeline, rows = Pipeline(voices=data / "enroll"), []
    for level in ("clean", "bed10"):
        files = shows(data)[level][::2]  # the others were used to choose the passages' lengths and margins
        labels = (json.loads(labels_of(file, ".json").read_text())["turns"] for file in files)
        truth = [" ".join(spoken(" ".join(turn["text"] for turn in turns))) for turns in labels]
        live = (" ".join(utterances(pipeline, load_mono(file))) for file in files)
        whole = (pipeline.transcribe(file).text for file in files)
        rows.append([level, *(100 * jiwer.wer(truth, [" ".join(spoken(t)) for t in texts]) for texts in (live, whole))])
    table("Word errors, %", ["", "live", "as a file"], rows)


def numbers(data: Path, peers: bool) -> None:
    """espeak-ng dictates ten digits in three groups."""

    def said(text: str, voice: str) -> np.ndarray:
        subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", WORK / "digits.wav", text], check=True)
        return np.trim_zeros(load_mono(WORK / "digits.wav").round(3))

    def digits_in(text: str) -> str:
        names = {name: str(n) for n, name in enumerate(spoken("zero one two three four five six seven eight nine"))}
        return "".join(filter(str.isdigit, "".join(names.get(word, word) for word in spoken(text))))

    WORK.mkdir(exist_ok=True)
    pipeline, draw, rows = Pipeline(), random.Random(0), []
    for pause in (0.3, 0.6, 0.9, 1.5):
        whole = right = 0
        for voice in ("en-us", "en-gb", "en-us+f3", "en-gb+m3", "en-us+m7"):
            digits = "".join(draw.choices("0123456789", k=10))
            groups = ("My number is " + " ".join(digits[:3]), " ".join(digits[3:6]), " ".join(digits[6:]))
            audio = np.concatenate([np.pad(said(text, voice), (round(pause * RATE), 0)) for text in groups])
            texts = utterances(pipeline, np.pad(audio, (0, 2 * RATE)), language="en")
            whole, right = whole + (digits in map(digits_in, texts)), right + (digits_in(" ".join(texts)) == digits)
        rows.append([pause, f"{whole} of 5", f"{right} of 5"])
    table("Dictated numbers", ["pause, s", "right, in one utterance", "every digit right"], rows)
