"""Real speech of which words were once lost, or given to the wrong person."""

import json
import os

import numpy as np
import pytest
from helpers import INTERVIEW, words_in

import earmark
from earmark.audio.source import load_mono
from earmark.transcription.base import Decoding
from earmark.transcription.whisper.model import Whisper


@pytest.fixture(scope="module")
def default():
    return earmark.Pipeline()


def transcribed(pipeline, data, name, **options):
    """Returns the result, and for each true turn its words and the words that were written there."""
    case = next(case for case in json.loads((data / "hard-cases/expected.json").read_bytes()) if name in case["file"])
    result = pipeline.transcribe(data / "hard-cases" / case["file"], **options)
    words = [word for segment in result.segments for word in segment.words]
    return result, [
        (words_in(text), words_in(" ".join(word.text for word in words if start < word.start + 0.2 < end + 0.2)))
        for start, end, text in case["expect"]["words"]
    ]


@pytest.mark.parametrize(
    ("which", "name", "prompt"),
    [
        ("default", "lost-turns", None),
        ("standard", "lost-turns", "Robin Fitzooth."),
        ("standard", "skipped-turn", None),
    ],
)
def test_no_turn_loses_its_words(which, name, prompt, data, request):
    _, turns = transcribed(request.getfixturevalue(which), data, name, prompt=prompt)
    for said, written in turns:
        assert len(set(said) & set(written)) >= len(set(said)) / 2 and abs(len(written) - len(said)) <= 2


def test_each_of_two_speakers_is_written_in_their_own_language(default, data):
    result, turns = transcribed(default, data, "two-languages")
    assert [segment.language for segment in result.segments] == ["en", "en", "de", "de", "en", "de"]
    assert all(len(set(said) - set(written)) <= 2 for said, written in turns)


def test_a_language_that_parakeet_lacks_goes_to_whisper(data):
    by_size = (sorted((data / "common-voice" / code).iterdir(), key=os.path.getsize) for code in ("en", "ja"))
    files = [files[len(files) * 3 // 4] for files in by_size]
    audio = np.concatenate([load_mono(file) for file in files])
    result = earmark.Pipeline(asr="parakeet", whisper="base").transcribe(audio, sample_rate=16000)
    assert (result.models["words"], result.models["words:ja"]) == ("parakeet", "base")
    assert (result.segments[0].language, result.segments[-1].language) == ("en", "ja")
    assert all(segment.text.isascii() == (segment.language == "en") for segment in result.segments)


def test_a_window_may_hold_more_tokens_than_ctranslate2_allows_by_default(monkeypatch):
    """It stops at half of `max_length`, and Hindi, Tamil, Bengali and Georgian take over 224 tokens in 30 s."""
    whisper = Whisper("tiny", 1)
    real, lengths = whisper._model, []

    class Endless:
        def __getattr__(self, name):
            return getattr(real, name)

        def generate(self, *arguments, **options):
            answers = real.generate(*arguments, **options, suppress_tokens=[whisper._text.end])
            lengths.append(len(answers[0].sequences_ids[0]))
            return answers

    monkeypatch.setattr(whisper, "_model", Endless())
    whisper.transcribe([load_mono(INTERVIEW)[56000:120000]], Decoding(language="en", beam_size=1))
    assert lengths[0] > 440
