"""What enrolment refuses of singing, and how song is told from speech."""

import numpy as np
import pytest
from helpers import VOICES

import earmark
from earmark import EnrolmentError
from earmark.audio.source import load_mono
from earmark.identification.song import may_be_a_voice, solo_song

TIME = np.arange(5 * 16000) / 16000


def melody(harmonics):
    pitch = 200 * 2 ** (np.array([0, 4, 7, 2, 5])[TIME.astype(int)] / 12)
    phase = 2 * np.pi * np.cumsum(pitch) / 16000
    return sum(np.sin(n * phase) / n for n in range(1, harmonics + 1)).astype(np.float32) / 5


@pytest.mark.parametrize(
    "sound",
    [np.sin(2765 * TIME) / 2, melody(1), TIME * 100 % 1 - 0.5, np.random.default_rng(0).normal(0, 0.1, len(TIME))],
    ids=["sine", "sine melody", "hum", "hiss"],
)
def test_a_tone_is_no_singing(sound, lite, tmp_path):
    voices = earmark.Voices(tmp_path / "voices.db", pipeline=lite)
    with pytest.raises(EnrolmentError, match="a tone or a steady noise"):
        voices.enroll("Ada", sound.astype(np.float32), sample_rate=16000, sung=True)


def test_held_notes_are_song_and_speech_is_not():
    speech = load_mono(VOICES / "John/1.opus")
    assert may_be_a_voice(melody(12)) and may_be_a_voice(speech)
    assert [solo_song(each, sounds_like_music=False) for each in (melody(12), speech)] == [1, 0]


def test_a_first_sung_sample_is_compared_with_its_owner(standard, tmp_path):
    voices = earmark.Voices(tmp_path / "voices.db", pipeline=standard)
    voices.enroll("John", VOICES / "John/1.opus")
    with pytest.raises(EnrolmentError, match="unlike the other samples of John"):
        voices.enroll("John", VOICES / "Cori/1.opus", sung=True)
    assert len(voices.enroll("John", VOICES / "John/2.opus", sung=True).samples) == 2
