import subprocess

import numpy as np
import pytest
import soxr
from helpers import COMMAND, INTERVIEW, VOICES, call, read_media, snr, write_media
from hypothesis import given
from hypothesis import strategies as st

import earmark
from earmark.arrays import levelled
from earmark.audio.source import load_mono
from earmark.audio.spectrum import istft, stft
from earmark.separation.base import separated
from earmark.timeline import Span, shared_duration, total_duration
from earmark.workers import Workers


@pytest.fixture(scope="module")
def speech():
    return levelled(np.concatenate([load_mono(VOICES / name) for name in ("Cori/1.opus", "John/1.opus")]), -26)


@pytest.fixture(scope="module")
def mix(speech, jingle):
    return speech + levelled(jingle[: len(speech)], -26)


@given(st.integers(500, 5000))
def test_the_spectrum_goes_there_and_back(length):
    samples = np.random.default_rng(length).standard_normal(length, np.float32)
    assert snr(istft(stft(samples, 768, 256), 256, length), samples) > 100


@given(st.lists(st.integers(0, 30000), max_size=6))
def test_blocks_cover_any_input_exactly_once(sizes):
    class Halver:
        rate, block, margin = 4000, 3, 1

        def voice(self, samples):
            return samples / 2

    pieces = [np.random.default_rng(n).standard_normal((2, size), np.float32) for n, size in enumerate(sizes)]
    nothing = np.zeros((2, 0))
    whole = np.hstack([nothing, *pieces])
    mix, voice = map(np.hstack, zip((nothing, nothing), *separated(Halver(), pieces, 4000, Workers(1)), strict=True))
    assert np.array_equal(mix, whole)
    assert np.allclose(voice, whole / 2 if whole.shape[1] >= 1024 else whole, atol=1e-6)


def test_the_builtin_model_takes_music_out_and_leaves_speech_alone(lite, speech, mix, jingle):
    assert snr(lite.separate(mix, sample_rate=16000).voice, speech) > 6
    assert snr(lite.separate(mix / 100, sample_rate=16000).voice * 100, speech) > 6
    assert snr(lite.separate(speech, sample_rate=16000).voice, speech) > 30
    assert lite.separate(jingle[:48000], sample_rate=16000).voice.std() < jingle.std() / 10


def test_clean_speech_keeps_what_lies_above_8_khz(lite):
    (speech,), rate = read_media(VOICES / "Cori/1.opus")
    speech += 0.05 * speech * np.sin(2 * np.pi * 12000 / rate * np.arange(len(speech), dtype=np.float32))
    given, kept = (
        np.fft.rfft(each)[len(speech) // 5 :] for each in (speech, lite.separate(speech, sample_rate=rate).voice)
    )
    assert np.linalg.norm(kept) > 0.9 * np.linalg.norm(given)


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (22050, 2), (44100, 2), (48000, 6)])
@pytest.mark.parametrize("separator", ["builtin", "umxhq"])
def test_stems_have_the_inputs_form_and_sum_to_it(rate, channels, separator, mix, seeded_models, tmp_path):
    given = np.outer(soxr.resample(mix[:16001], 16000, rate), np.linspace(1, -0.5, channels)).astype(np.float32)
    stems = earmark.separate(given, sample_rate=rate, separator=separator)
    stems.save(tmp_path / "voice.wav", tmp_path / "rest.flac")
    (voice, voices_rate), (rest, rests_rate) = read_media(tmp_path / "voice.wav"), read_media(tmp_path / "rest.flac")
    assert stems.sample_rate == voices_rate == rests_rate == rate
    assert snr((stems.voice + stems.accompaniment).reshape(given.shape), given) > 100
    assert snr((voice + rest).T, given) > 90
    assert snr(voice.T, given) < 20


def test_the_command(mix, speech, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in").mkdir()
    given = read_media(write_media("in/a.wav", mix))[0]
    assert call("separate", "in/a.wav", "-o", "v.wav", "--accompaniment").returncode == 0
    assert snr(read_media("v.wav")[0] + read_media("v.accompaniment.wav")[0], given) > 100
    assert snr(read_media("v.wav")[0][0], speech) > 6
    piped = subprocess.run([*COMMAND, "separate", "-"], input=(tmp_path / "in/a.wav").read_bytes(), capture_output=True)
    assert piped.stdout == (tmp_path / "v.wav").read_bytes()
    for expected in ("1 done, 0 up", "0 done, 1 up"):
        assert call("separate", "in", "-o", "out", "--format", "flac", "--accompaniment").stderr.startswith(expected)
    assert {path.name for path in tmp_path.glob("out/a*")} == {"a.wav.flac", "a.wav.accompaniment.flac"}
    assert [call("separate", "in/a.wav", "-o", name).returncode for name in ("in/a.wav", "v.mp3")] == [2, 2]
    with pytest.raises(earmark.OptionError, match="written over"):
        earmark.separate("in/a.wav", "in/a.wav")


def test_music_is_found_and_measured(lite, speech, mix):
    seconds = len(speech) / 16000
    result = lite.transcribe(np.concatenate([speech, mix, np.zeros(80000, np.float32)]), sample_rate=16000)
    assert shared_duration(result.music, [Span(seconds, 2 * seconds)]) > 0.9 * seconds
    assert total_duration(result.music) < seconds + 3
    assert result.segments[0].speech_to_music is None
    assert -8 < result.segments[-1].speech_to_music < 6


def test_music_in_the_shows_and_the_meetings(lite, data):
    def share(path):
        result = lite.identify(path, end=60)
        return total_duration(result.music) / result.duration

    assert share(data / "shows/clean/show3.opus") < 0.02
    assert share(data / "meetings/trn07.flac") < 0.02
    assert share(data / "music/librosa_vibe-ace.opus") > 0.9


def test_the_whole_chain_with_umxhq_and_titanet(seeded_models, tmp_path):
    """With stand-in weights, so this shows that the parts fit and not that the name is right."""
    library, options = tmp_path / "voices.db", ["--voice-model", "titanet", "--voices", tmp_path / "voices.db"]
    assert call("enroll", "Cori", INTERVIEW, "--end", "10", "--force", *options).returncode == 0
    chain = ["--separate", "always", "--separator", "umxhq", "-o", tmp_path / "result.json", "--end", "10"]
    assert call("diarize", INTERVIEW, *options, *chain).returncode == 0
    result = earmark.Result.load(tmp_path / "result.json")
    assert (result.models["stem"], result.models["voice"]) == ("umxhq", "titanet")
    assert total_duration(result.turns) > 4
    cori = result.speakers[0]
    assert (cori.name, cori.person, cori.confidence) == ("Cori", earmark.Voices(library).person("Cori").id, None)
