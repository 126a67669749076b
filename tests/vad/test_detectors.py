import numpy as np
import pytest
from helpers import times

import earmark
from earmark import EnergyDetector, Silero256msDetector, SileroDetector, VoiceActivity
from earmark.audio.source import load_mono
from earmark.vad import finder


def test_whisperkits_values_on_jfk(data):
    jfk = load_mono(data / "jfk.wav")
    assert VoiceActivity.of(EnergyDetector(), jfk).longest_silence() == (43, 54)
    assert VoiceActivity.of(EnergyDetector(frame_length=3200, overlap=1600), jfk).active_ranges() == [
        (3200, 35200), (51200, 70400), (83200, 121600), (128000, 166400), (169600, 176000),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("counts", "overlap", "expected"),
    [
        ((0, 0, 0), 0, []),
        ((1600, 0, 0), 0, []),
        ((0, 1599, 0), 0, [(0, 1599)]),
        ((0, 1600, 0), 0, [(0, 1600)]),
        ((0, 1601, 0), 0, [(0, 1601)]),
        ((0, 1599, 1600), 0, [(0, 1600)]),
        ((1600, 1600, 0), 0, [(1600, 3200)]),
        ((1600, 1600, 0), 80, [(1280, 3200)]),
    ],
)
def test_whisperkits_values_on_steps(counts, overlap, expected):
    samples = np.repeat(np.float32([0, 1, 0]), counts)
    assert VoiceActivity.of(EnergyDetector(frame_length=320, overlap=overlap), samples).active_ranges() == expected


@pytest.mark.parametrize(("flags", "expected"), [("0011101000011", (7, 11)), ("1001001", (1, 3)), ("11", None)])
def test_longest_silence(flags, expected):
    assert VoiceActivity(np.array(list(flags)) == "1", 1, len(flags)).longest_silence() == expected


def test_energy_must_be_strictly_above_its_threshold():
    assert EnergyDetector(threshold=0.5).flags(np.repeat(np.float32([0.5, 0.51]), 1600)).tolist() == [False, True]


def test_256_ms_frames_are_a_noisy_or_with_the_last_sample_repeated(clip):
    samples = clip[: 4096 * 13 + 100]
    steps = earmark.SileroVad().probabilities(np.append(samples, np.full(3996, samples[-1])))
    expected = np.array([1 - np.prod([1 - p for p in steps[start : start + 8]]) for start in range(0, 112, 8)])
    assert Silero256msDetector().probabilities(samples) == pytest.approx(expected, abs=1e-6)
    threshold = float(np.sort(Silero256msDetector().probabilities(samples))[1])
    assert Silero256msDetector(threshold=threshold).flags(samples).sum() == 13


@pytest.mark.parametrize("detector", [SileroDetector(), Silero256msDetector(), EnergyDetector()])
def test_each_call_is_fresh_and_keeps_the_partial_frame(detector, clip):
    first = detector.flags(clip[:8193])
    detector.flags(clip)
    assert detector.flags(clip[:8193]).tolist() == first.tolist()
    assert len(first) == 8192 // detector.frame_length + 1
    assert len(detector.flags(clip[:0])) == 0


def test_a_detectors_ranges_are_its_segments_whatever_the_blocks(clip, monkeypatch):
    monkeypatch.setattr(finder, "DETECTOR_BLOCK", 7000)
    expected = VoiceActivity.of(EnergyDetector(), clip[:-80]).active_spans()
    assert times(earmark.detect_speech(clip[:-80], sample_rate=16000, vad="energy").speech) == times(expected)


def test_a_detector_that_drops_a_frame_is_an_error(clip):
    class Short(EnergyDetector):
        def flags(self, samples):
            return super().flags(samples)[:-1]

    with pytest.raises(earmark.ModelError, match="60 booleans"):
        earmark.detect_speech(clip, sample_rate=16000, vad=Short())
