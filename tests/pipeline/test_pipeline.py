import threading
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from itertools import groupby

import numpy as np
import pytest
from helpers import INTERVIEW, SCRIPT, VOICES, times, words_in

import earmark
from earmark.audio.source import load_mono
from earmark.timeline import clipped, overlaps_of, total_duration
from earmark.transcription.whisper.model import Whisper


def text_of(segments):
    return " ".join(segment.text for segment in segments)


def likeness(heard, said):
    return SequenceMatcher(None, words_in(heard), words_in(said)).ratio()


def assert_follows_the_script(result, names=("Cori", "John")):
    spoken = [(who, text_of(own)) for who, own in groupby(result.segments, lambda s: result.label(s.speaker))]
    assert [who for who, _ in spoken] == [*names] * 3
    assert min(likeness(heard, said) for (_, heard), (_, said) in zip(spoken, SCRIPT, strict=True)) > 0.85


def test_the_main_job(pipeline, capfd):
    stages = []
    result = pipeline.transcribe(INTERVIEW, voices=VOICES, progress=lambda stage, *_: stages.append(stage))
    assert_follows_the_script(result)
    assert result.language == "en"
    words = [word for segment in result.segments for word in segment.words]
    assert times(words) == sorted(times(words))
    assert all(total_duration(clipped(result.speech, word)) == pytest.approx(word.duration) for word in words)
    assert 3.7 < result.turns[0].start < 4.2 and result.turns[-1].end < result.duration - 4  # not the jingles
    assert {"Finding speech", "Telling voices apart", "Transcribing"} <= set(stages)
    assert capfd.readouterr() == ("", "")


def test_the_same_input_gives_the_same_output_on_any_number_of_threads(lite):
    assert earmark.transcribe(INTERVIEW, preset="lite", threads=1) == lite.transcribe(INTERVIEW)


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 2), ({"speakers": 1}, 1), ({"speakers": 4}, 4), ({"min_speakers": 3}, 3), ({"max_speakers": 5}, 2)],
)
def test_the_number_of_speakers(pipeline, options, expected):
    result = pipeline.diarize(INTERVIEW, **options)
    assert [each.id for each in result.speakers] == [f"S{n + 1}" for n in range(expected)]


def test_two_people_at_once(standard, interview):
    cori, john = interview[64000:160000], interview[168000:264000]
    mix = np.pad(cori, (0, 72000)) + np.pad(john, (72000, 0))
    result = standard.diarize(mix, sample_rate=16000)
    assert len(result.speakers) == 2
    assert total_duration(clipped(overlaps_of(result.turns), earmark.Span(4.5, 6))) > 0.7


@pytest.mark.parametrize("length", [0, 1, 700, 160001])
def test_silence_gives_empty_results(lite, length):
    result = lite.transcribe(np.zeros(length), sample_rate=16000, voices=VOICES)
    assert result.speech == result.speakers == result.turns == result.segments == ()
    assert lite.identify(np.zeros(length), sample_rate=16000, voices=VOICES).speakers[0].name is None


def test_a_part_keeps_the_recordings_clock(lite):
    result = lite.transcribe(INTERVIEW, start=17, end=20.2, voices=VOICES)
    (segment,) = result.segments
    assert result.label(segment.speaker) == "Cori" and likeness(segment.text, SCRIPT[2][1]) > 0.85
    assert (segment.words[0].start, segment.end) == pytest.approx((17.3, 19.8), abs=0.25)


def test_segments_are_handed_over_as_the_result_will_hold_them(lite, monkeypatch):
    monkeypatch.setattr("earmark.transcription.chunking.FIRST_SECTION", 12.0)
    events = []
    result = lite.transcribe(
        INTERVIEW,
        start=2,
        voices=VOICES,
        language="en",
        on_segment=lambda *pair: events.append(pair),
        progress=lambda stage, *_: events.append(stage),
    )
    handed = [event for event in events if isinstance(event, tuple)]
    assert handed == [(each, next(s for s in result.speakers if s.id == each.speaker)) for each in result.segments]
    assert "Transcribing" in events[events.index(handed[0]) :]


def test_words_after_a_long_silence_are_not_early(lite, interview):
    samples = np.concatenate([interview[64000:160000], np.zeros(90 * 16000), interview[168000:264000]])
    result = lite.transcribe(samples, sample_rate=16000, diarize=False)
    (reply,) = [segment for segment in result.segments if segment.text.startswith("Thank")]
    assert reply.start == pytest.approx(96.15, abs=0.25)
    assert result.speakers is None and reply.speaker is None


def test_a_call_with_one_speaker_a_channel(lite, interview):
    right = np.zeros(len(interview), bool)
    for start, end in ((10.2, 16.9), (20.2, 27.4), (32.2, 37)):
        right[round(start * 16000) : round(end * 16000)] = True
    call = {
        "audio": np.stack([interview * ~right, interview * right], axis=1),
        "sample_rate": 16000,
        "channels": "separate",
    }
    result = lite.transcribe(**call, voices=VOICES)
    assert_follows_the_script(result)
    assert lite.rename(lite.diarize(**call), **call, voices=VOICES).speakers == result.speakers
    assert lite.detect_speech(**call).turns[1].speaker == "S2"
    for mono in (interview, np.stack([interview, interview], axis=1)):
        with pytest.raises(earmark.AudioError, match="same sound"):
            lite.diarize(mono, sample_rate=16000, channels="separate")


def test_the_users_own_detector_decides_what_is_heard(lite):
    class SecondTurnOnly:
        frame_length = 8000

        def flags(self, samples):
            return np.isin(np.arange(-(-len(samples) // 8000)), range(21, 33))

    result = lite.transcribe(INTERVIEW, vad=SecondTurnOnly())
    assert likeness(text_of(result.segments), SCRIPT[1][1]) > 0.85
    assert {segment.speaker for segment in result.segments} == {"S2"}


def test_speech_that_whisper_skips_is_heard_again(lite, monkeypatch):
    decode = Whisper.transcribe

    def stops_early(*arguments):
        return [[word for word in words if word.end < 19] for words in decode(*arguments)]

    monkeypatch.setattr(Whisper, "transcribe", stops_early)
    assert likeness(text_of(lite.transcribe(INTERVIEW).segments), " ".join(text for _, text in SCRIPT)) > 0.95


@pytest.mark.parametrize("stage", ["silero", "detector"])
def test_of_two_concurrent_calls_only_the_failing_one_raises(stage, lite, interview, monkeypatch):
    expected, both = lite.transcribe(INTERVIEW), threading.Barrier(2)
    network = lite.engine.silero()._many._session
    real, marked = network.run, np.concatenate([interview[:320000], np.tile(np.float32([0.125, -0.125]), 4500)])

    def not_a_number_for_one_caller(names, inputs):
        probabilities, state = real(names, inputs)
        return [probabilities * (np.nan if (np.abs(inputs["chunks"]) == 0.125).all(axis=2).any() else 1), state]

    class Broken(earmark.EnergyDetector):
        def flags(self, samples):
            raise earmark.ModelError("broken")

    def call(fails):
        both.wait()
        if fails and stage == "silero":
            return lite.transcribe(marked, sample_rate=16000)
        return lite.transcribe(INTERVIEW, vad=Broken() if fails else "silero")

    monkeypatch.setattr(network, "run", not_a_number_for_one_caller)
    with ThreadPoolExecutor(2) as pool:
        bad, good = pool.submit(call, True), pool.submit(call, False)
    assert isinstance(bad.exception(), earmark.ModelError)
    assert good.result() == expected


@pytest.mark.parametrize(
    "options",
    [
        {"language": "english"},
        {"speakers": 0},
        {"speakers": 2, "max_speakers": 3},
        {"vad": "other"},
        {"start": 5, "end": 4},
        {"beam_size": 0},
        {"diarize": False, "voices": VOICES},
    ],
)
def test_wrong_options_are_refused(lite, options):
    with pytest.raises(earmark.OptionError):
        lite.transcribe(INTERVIEW, **options)
    with pytest.raises(earmark.OptionError):
        earmark.diarize(INTERVIEW, preset="lite", voice=VOICES)


def test_a_prompt_steers_the_spelling(lite):
    def first_sentence(prompt):
        return lite.transcribe(INTERVIEW, end=10, diarize=False, prompt=prompt).segments[0].text

    assert "programme" not in first_sentence(None)
    assert "programme" in first_sentence("A radio programme about programmes. This programme is in colour.")


def test_a_half_second_reply_goes_to_whoever_said_it(standard, interview):
    cori, john, pause = interview[64000:160000], interview[168000:264000], np.zeros(4000, np.float32)
    reply = interview[328000:337000]  # John's "The music"
    turns = standard.diarize(np.concatenate([john, pause, cori, pause, reply, pause, cori]), sample_rate=16000).turns
    assert [turn.speaker for turn in turns] == ["S1", "S2", "S1", "S2"]


def test_clicks_make_no_speaker(pipeline, interview):
    clicks = np.zeros(80000, np.float32)
    clicks[::9000] = 0.9
    result = pipeline.diarize(np.concatenate([clicks, interview[64000:160000], clicks]), sample_rate=16000)
    assert len(result.speakers) == 1 and result.turns[0].start > 4.7 and result.turns[-1].end < 11.3


def test_music_alone_has_no_speaker_and_no_word_unless_singers_are_kept(standard, data):
    for track in sorted((data / "music").glob("*.opus")):
        result = standard.transcribe(track)
        assert result.speakers == result.segments == (), track.name
    assert standard.diarize(data / "music/los-rombos_fantasma.opus", keep_singing=True).speakers


@pytest.mark.parametrize("song", ["joshua-morin_on-the-run", "librosa_lets-go-fishin", "los-rombos_fantasma"])
def test_a_sung_opening_adds_nobody(standard, data, interview, song):
    opening = load_mono(data / f"music/{song}.opus", start=10, end=40)
    result = standard.diarize(np.concatenate([opening, interview]), sample_rate=16000)
    assert len(result.speakers) == 2 and result.turns[0].start > 33
