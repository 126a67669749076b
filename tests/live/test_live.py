import json
import subprocess
import sys
import threading
import tracemalloc
import types
from itertools import groupby

import pytest
import soxr
from helpers import COMMAND, VOICES, words_in

import earmark
from earmark.cli import listening
from earmark.identification.voiceprints import Voiceprinter
from earmark.live import stream as live


def feed(stream, samples, size=320):
    events = [event for start in range(0, len(samples), size) for event in stream.push(samples[start : start + size])]
    return events + stream.close()


def of_kind(events, kind):
    return [event for event in events if event.kind == kind]


def pcm(samples):
    return (samples * 32767).astype("<i2").tobytes()


def test_names_come_soon(pipeline, interview):
    events = feed(pipeline.stream(words=False, voices=VOICES), interview[:320000])
    starts = of_kind(events, "speech_start")
    assert len(starts) == len(of_kind(events, "speech_end")) >= 3
    assert all(each.heard - each.time < 0.35 for each in starts)
    for name, onset in (("Cori", 4.06), ("John", 10.65)):
        assert next(each.heard for each in of_kind(events, "speaker") if each.name == name) - onset < 3


def test_whisper_gives_final_words_alone(lite, interview):
    events = feed(lite.stream(voices=VOICES, language="en"), interview[192000:270000])
    (said,) = of_kind(events, "utterance")
    assert said.name == "John" and "thousands of hours" in " ".join(words_in(said.text))
    assert all(said.time - 0.01 <= word.start <= said.end + 0.4 for word in said.words)
    assert not of_kind(events, "partial")


def test_packet_sizes_change_nothing(lite, interview):
    def told(size):
        events = feed(lite.stream(words=False, voices=VOICES), interview[:320000], size)
        return [(each.time, each.end, each.speaker, each.name) for each in of_kind(events, "utterance")]

    assert told(77) == told(320) == told(320000)


def test_a_streams_memory_does_not_grow(lite, clip):
    stream, sizes = lite.stream(words=False), []
    tracemalloc.start()
    for _ in range(12):
        for start in range(0, len(clip), 16000):
            stream.push(clip[start : start + 16000])
        stream.wait()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert min(sizes[8:]) - max(sizes[:4]) < clip.nbytes / 4  # keeping the audio would add five times its size


def test_a_label_outlives_five_minutes(pipeline, interview):
    stream, talk = pipeline.stream(words=False), interview[56000:320000]
    events = stream.push(talk) + stream.skip(300) + stream.wait()
    said = [each for each in of_kind(events + feed(stream, talk), "utterance") if each.end - each.time > 2]
    for half in ([each for each in said if each.time < 100], [each for each in said if each.time > 100]):
        assert [speaker for speaker, _ in groupby(each.speaker for each in half)] == ["S1", "S2", "S1"]


def test_a_push_never_waits_and_nothing_is_dropped_silently(lite, interview, monkeypatch):
    release, hear = threading.Event(), Voiceprinter.of_excerpt
    monkeypatch.setattr(Voiceprinter, "of_excerpt", lambda *given: release.wait(60) and hear(*given))
    monkeypatch.setattr(live, "MOST_BACKLOG", 10)
    monkeypatch.setattr(live, "NAMES_BEHIND", 0)
    stream = lite.stream(words=False)
    events = stream.push(interview)
    assert len(of_kind(events, "behind")) == 1 and not of_kind(events, "speaker")
    release.set()
    events += stream.wait() + stream.push(interview[:160000]) + stream.close()
    accounted = earmark.timeline.merged(
        (earmark.Span(each.time, each.end) for each in events if each.kind in ("dropped", "utterance")), gap=0.01
    )
    assert of_kind(events, "dropped")
    for start, end in zip(of_kind(events, "speech_start"), of_kind(events, "speech_end"), strict=True):
        assert (
            earmark.timeline.shared_duration([earmark.Span(start.time, end.time)], accounted)
            > end.time - start.time - 0.02
        )


def test_a_failed_model_is_an_error(lite, clip, monkeypatch):
    def fail(*_):
        raise earmark.ModelError("broken")

    monkeypatch.setattr(Voiceprinter, "of_excerpt", fail)
    with pytest.raises(earmark.ModelError):
        feed(lite.stream(words=False), clip, len(clip))


def test_the_command_on_telephone_audio(standard, interview):
    arguments = [*COMMAND, "listen", "--rate", "8000", "--no-words", "--voices", VOICES, "--format", "json"]
    done = subprocess.run(arguments, input=pcm(soxr.resample(interview, 16000, 8000)), capture_output=True)
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert {each["name"] for each in events if each["kind"] == "utterance"} - {None} == {"Cori", "John"}
    refused = subprocess.run(arguments, input=b"RIFF" + bytes(999), capture_output=True)
    assert refused.returncode == 1 and b"not raw samples" in refused.stderr


def test_a_microphone(lite, clip, monkeypatch, capsys):
    class Microphone:
        def __init__(self, rate, size, device, channels, dtype, callback, finished_callback):
            for start in range(0, len(clip), size):
                callback(pcm(clip[start : start + size]), size, None, start == 10 * size)
            finished_callback()

        __enter__ = __exit__ = lambda *_: None

    monkeypatch.setitem(sys.modules, "sounddevice", types.SimpleNamespace(RawInputStream=Microphone))
    monkeypatch.setattr(listening.signal, "signal", lambda *_: None)
    with listening.from_microphone(None, 16000) as packets:
        listening.listen(lite.stream(words=False, voices=VOICES), packets, "txt")
    printed = capsys.readouterr()
    assert "Cori is speaking" in printed.out and "lost some audio" in printed.err
