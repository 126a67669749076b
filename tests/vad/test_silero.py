import ctypes
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise, product

import numpy as np
import pytest
import soxr
from helpers import times
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark import AudioError, ModelError, OptionError, SileroVad
from earmark.audio.samples import byte_decoder
from earmark.audio.source import load_mono
from earmark.vad import silero_network
from earmark.vad.segmenter import spans_of

MODELS = {rate: SileroVad(rate) for rate in (8000, 16000)}
VAD = MODELS[16000]
rates = pytest.mark.parametrize("rate", MODELS)


def played(stream, packets):
    updates = [*map(stream.push, packets), stream.flush()]
    return [p for u in updates for p in u.probabilities], spans_of(e for u in updates for e in u.events)


@rates
def test_probabilities_match_upstream(rate, clip, references):
    expected = references[f"silero_clip_{rate}"]
    assert MODELS[rate].probabilities(clip[:: 16000 // rate]) == pytest.approx(expected, abs=1e-4)


@rates
def test_real_speech_matches_upstream(rate, data, references):
    samples, expected = load_mono(data / "jfk.wav")[:: 16000 // rate], references[f"silero_jfk_{rate}"]
    assert MODELS[rate].probabilities(samples) == pytest.approx(expected, abs=1e-4)
    assert played(MODELS[rate].stream(), np.array_split(samples, 900))[0] == pytest.approx(expected, abs=1e-4)
    assert (
        times(earmark.detect_speech(data / "jfk.wav").speech) == (references["jfk_segments"] / 16000).ravel().tolist()
    )


@rates
def test_steps_in_a_batch_equal_sequences(rate, clip):
    vad = MODELS[rate]
    streams = np.stack([vad.chunks(signal) for signal in (clip, clip[::-1], clip / 9)])
    state, steps = vad.initial_state(3), []
    for chunks in streams.transpose(1, 0, 2):
        probabilities, state = vad.step(chunks, state)
        steps.append(probabilities)
    for number, chunks in enumerate(streams):
        head, middle = vad.sequence(chunks[:1], vad.initial_state(1))
        tail, last = vad.sequence(chunks[1:], middle)
        assert [*head, *tail] == pytest.approx(np.array(steps)[:, number], abs=1e-4)
        assert last[:, 0] == pytest.approx(state[:, number], abs=1e-3)


@rates
@given(cuts=st.lists(st.integers(0, 192000), max_size=40), length=st.integers(0, 96000), as_bytes=st.booleans())
def test_any_packets_equal_the_whole_signal(rate, references, cuts, length, as_bytes):
    vad, pcm = MODELS[rate], references["pcm"][:length]
    signal = pcm.astype("<i2").tobytes() if as_bytes else pcm  # bytes are cut inside samples too
    packets = [signal[start:end] for start, end in pairwise([0, *sorted(cuts), None])]
    probabilities, segments = played(vad.stream(encoding="pcm16", max_speech=2), packets)
    assert probabilities == pytest.approx(vad.probabilities(pcm), abs=1e-4)
    assert segments == vad.segments(pcm, max_speech=2)


@given(st.lists(st.dictionaries(st.integers(0, 4), st.integers(0, 3000)), max_size=25))
def test_push_many_equals_each_stream_alone(clip, rounds):
    together, alone, position = (
        [VAD.stream() for _ in range(5)],
        [VAD.stream() for _ in range(5)],
        [0, 9, 99, 999, 9999],
    )
    for sizes in rounds:
        packets = {index: clip[position[index] :][:size] for index, size in sizes.items()}
        updates = VAD.push_many({together[index]: packet for index, packet in packets.items()})
        for index, packet in packets.items():
            position[index] += len(packet)
            expected = alone[index].push(packet)
            assert updates[together[index]].probabilities == pytest.approx(expected.probabilities, abs=1e-4)
            assert updates[together[index]].events == expected.events


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_a_resampled_stream_equals_the_file(rate, clip):
    samples = soxr.resample(clip, 16000, rate)
    _, segments = played(VAD.stream(rate), np.array_split(samples, 300))
    assert times(segments) == pytest.approx(times(earmark.detect_speech(samples, sample_rate=rate).speech), abs=0.001)


def test_sound_above_the_models_band_does_not_alias_into_speech(clip):
    shifted = soxr.resample(clip, 16000, 48000) * np.cos(np.arange(288000) * 2 * np.pi / 3)  # around 16 kHz
    assert VAD.segments(shifted[::3])
    assert not played(VAD.stream(48000), [shifted])[1]


@pytest.mark.parametrize("encoding", ["mulaw", "alaw"])
def test_telephone_bytes(encoding, clip):
    vad, values = MODELS[8000], byte_decoder(encoding)
    codes = np.abs(clip[::2, None] - values).argmin(axis=1).astype(np.uint8)
    assert played(vad.stream(encoding=encoding), [codes.tobytes()])[1] == vad.segments(values[codes]) != []


def test_skipping_keeps_later_times_and_flushing_starts_afresh(clip):
    stream = VAD.stream()
    for _ in range(1000):
        stream.skip(0.01003)
    assert played(stream, [clip])[1] == VAD.segments(np.pad(clip, (160480, 0)))
    assert played(stream, [clip])[1] == VAD.segments(clip)
    stream.push(clip)
    stream.reset()
    assert played(stream, [clip])[1] == VAD.segments(clip)


def test_threads_share_a_model(clip):
    def work(start):
        return played(VAD.stream(), np.array_split(clip[start:], 200))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(0, 80000, 5000))) == list(map(work, range(0, 80000, 5000)))


@pytest.mark.parametrize("packet", [np.full(512, np.nan), np.zeros((512, 2)), np.zeros(9, int), b"ab", [0.0]])
def test_a_bad_packet_changes_no_stream(packet, clip):
    good, bad = VAD.stream(), VAD.stream()
    with pytest.raises(AudioError):
        VAD.push_many({good: clip, bad: packet})
    assert played(good, [clip]) == played(bad, [clip]) == played(VAD.stream(), [clip])


def test_the_bare_model_checks_shapes():
    with pytest.raises(AudioError, match="context"):
        VAD.step(np.zeros((1, 512), np.float32), VAD.initial_state(1))
    with pytest.raises(OptionError, match="state"):
        VAD.step(np.zeros((2, 576), np.float32), VAD.initial_state(1))
    with pytest.raises(OptionError, match="8000 or 16000"):
        SileroVad(44100)


def test_a_graph_for_the_other_rate_is_refused(tmp_path, monkeypatch):
    shutil.copy(silero_network.BUNDLED / "silero-8000-many.onnx", tmp_path / "silero-16000-many.onnx")
    monkeypatch.setattr(silero_network, "BUNDLED", tmp_path)
    with pytest.raises(ModelError, match="16000 Hz"):
        SileroVad()


@pytest.mark.parametrize("fault", ["not a number", "an exception"])
def test_a_model_failure_raises_and_loses_no_audio(fault, clip, monkeypatch):
    vad = SileroVad()
    stream, other = vad.stream(), vad.stream()

    def poisoned(real):
        def run(*arguments):
            if fault == "an exception":
                raise RuntimeError("out of memory")
            if len(arguments) == 2:
                return [output * np.nan for output in real(*arguments)]
            real(*arguments)
            ctypes.c_float.from_address(arguments[0].get_outputs()[0].data_ptr()).value = np.nan

        return run

    with monkeypatch.context() as patch:
        for session, method in product((vad.single._session, vad._many._session), ("run", "run_with_iobinding")):
            patch.setattr(session, method, poisoned(getattr(session, method)))
        for call in (lambda: stream.push(clip[:512]), lambda: vad.push_many({other: clip}), lambda: vad.segments(clip)):
            with pytest.raises(ModelError):
                call()
    assert played(stream, [clip[512:]])[1] == played(other, [])[1] == vad.segments(clip)
