import numpy as np
import pytest
from helpers import snr, times, write_media
from hypothesis import given
from hypothesis import strategies as st

from earmark.audio.source import load_mono


def test_quiet_speech_on_an_offset_is_found_where_it_is(interview, lite, tmp_path):
    quiet = interview[: 20 * 16000] * 10 ** (-30 / 20)
    path = write_media(tmp_path / "a.wav", quiet + 0.2, codec="pcm_f32le")
    expected = lite.detect_speech(quiet, sample_rate=16000).speech
    assert times(lite.detect_speech(path).speech) == pytest.approx(times(expected), abs=0.07)


@given(st.lists(st.floats(0.006, 0.5) | st.floats(-0.5, -0.006), min_size=1, max_size=2), st.integers(40000, 96000))
def test_each_channel_loses_its_own_offset(clip, offsets, length):
    quiet = clip[:length] / 30
    assert snr(load_mono(quiet[:, None] + np.float32(offsets), sample_rate=16000), quiet) > 30


def test_an_offset_that_jumps_is_followed(clip):
    offset = np.where(np.arange(len(clip)) < 80000, 0.2, -0.1)
    assert snr(load_mono(clip / 30 + offset, sample_rate=16000), clip / 30) > 30


@given(st.floats(15, 200), st.floats(0, 0.7), st.floats(-0.002, 0.002))
def test_low_notes_and_slight_offsets_change_no_sample(clip, hertz, level, offset):
    audio = (clip + offset + level * np.sin(2 * np.pi * hertz * np.arange(len(clip)) / 16000)).astype(np.float32)
    assert np.array_equal(load_mono(audio, sample_rate=16000), audio)
