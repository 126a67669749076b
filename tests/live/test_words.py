import asyncio
import subprocess
import threading
from concurrent.futures import wait

import numpy as np
import pytest
from helpers import SCRIPT, VOICES, words_in

import earmark
import earmark.live.stream
from earmark.audio.source import load_mono
from earmark.live.reader import Reader


@pytest.fixture(scope="module")
def default():
    return earmark.Pipeline(voices=VOICES)


def patiently(stream, samples):
    """As on a machine so fast that all work is done between two packets."""
    events = []
    for start in range(0, len(samples), 512):
        events += stream.push(samples[start : start + 512])
        if latest := stream._previews._latest:
            wait([latest.words])
        events += stream.wait()
    return events + stream.close()


def finals(events):
    return [(each.time, each.end, each.name, words_in(each.text or "")) for each in events if each.kind == "utterance"]


def spoken(text, tmp_path, voice="en-us"):
    subprocess.run(["espeak-ng", "-v", voice, "-s", "150", "-w", tmp_path / "a.wav", text], check=True)
    return np.trim_zeros(load_mono(tmp_path / "a.wav").round(3))


def silence(seconds):
    return np.zeros(round(seconds * 16000), np.float32)


def test_partial_words_come_soon_and_leave_little_to_read_at_a_pause(default, interview, monkeypatch):
    audio, read, draft = interview[160000:320000], [], Reader.draft
    monkeypatch.setattr(Reader, "draft", lambda self, passage: read.append(passage) or draft(self, passage))
    events = patiently(default.stream(), audio)
    starts, partials = ([each for each in events if each.kind == kind] for kind in ("speech_start", "partial"))
    assert len(partials) > 10
    for start in starts:
        assert next(each.heard for each in partials if each.heard > start.time) - start.time < 0.9
    said = [each for each in events if each.kind == "utterance"]
    assert words_in(SCRIPT[1][1]) == words_in(" ".join(each.text for each in said if each.name == "John"))
    for each in said[:-1]:  # its words were read, and shown, before the pause was long enough to end it
        last = [other for other in events[: events.index(each)] if other.kind == "partial"][-1]
        assert (last.time, last.text) == (each.time, each.text) and each.heard - each.end < 0.32
    assert len({passage.span for passage in read}) == len(read)
    assert max(each.end - each.time for each in said) > 4 > 3 > max(p.span.duration for p in read if p.is_over)
    stream = default.stream(partials=False)
    at_once = stream.push(audio) + stream.close()
    assert finals(at_once) == finals(events) and "partial" not in {each.kind for each in at_once}


def test_later_partials_leave_a_core_for_final_words(default, interview, monkeypatch):
    monkeypatch.setattr(earmark.workers.Workers, "idle", 0)
    kinds = [each.kind for each in patiently(default.stream(), interview[192000:230000])]
    assert kinds.count("partial") == kinds.count("utterance") == 1


def test_a_dictated_number_is_one_utterance(default, tmp_path):
    audio = [silence(0.5)]
    for text, pause in (("My account number is 4 7 2", 0.6), ("9 1 6", 0.7), ("3 8 5", 1.6)):
        audio += [spoken(text, tmp_path), silence(pause)]
    stream = default.stream(language="en")
    events = stream.push(np.concatenate(audio)) + stream.wait()
    (number,) = (each.text.lower() for each in events if each.kind == "utterance")  # without waiting for more speech
    for digit, name in enumerate(words_in("zero one two three four five six seven eight nine")):
        number = number.replace(name, str(digit))
    assert "".join(filter(str.isdigit, number)) == "472916385"
    assert sum(each.kind == "speech_end" for each in events) == 3


def test_async_for_gives_the_same_events(lite, clip):
    async def read(feed):
        stream = lite.stream(words=False, voices=VOICES)
        feeding = asyncio.create_task(feed(stream))
        events = [event async for event in stream]
        await feeding
        return finals(events)

    async def from_a_task(stream):
        for packet in np.array_split(clip, 20):
            await stream.send(packet)
        stream.end()

    async def from_a_thread(stream):
        assert await asyncio.to_thread(lambda: stream.push(clip) + stream.close()) == []

    stream = lite.stream(words=False, voices=VOICES)
    expected = finals(stream.push(clip) + stream.close())
    assert expected and asyncio.run(read(from_a_task)) == asyncio.run(read(from_a_thread)) == expected


def test_send_waits_while_too_much_audio_does(lite, clip, monkeypatch):
    release, hear = threading.Event(), earmark.live.tracker.Tracker.hear
    monkeypatch.setattr(earmark.live.tracker.Tracker, "hear", lambda *a, **k: release.wait(60) and hear(*a, **k))
    monkeypatch.setattr(earmark.live.stream, "USUAL_BACKLOG", 1)

    async def send():
        sending = asyncio.create_task(lite.stream(words=False).send(clip))
        await asyncio.sleep(0.05)
        waited = not sending.done()
        release.set()
        await sending
        return waited

    assert asyncio.run(send())
