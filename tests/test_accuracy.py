"""The accuracy gate: the default models on a few files of the evaluation data, with bounds near their figures."""

import json
import runpy

import jiwer
import pytest
from helpers import ROOT, words_in

import earmark

SCORING = runpy.run_path(ROOT / "benchmarks/accuracy.py")
pytestmark = pytest.mark.filterwarnings("ignore:'uem' was approximated")


@pytest.fixture(scope="module")
def default(data):
    return earmark.Pipeline(voices=data / "enroll")


def turn_error(results):
    answers = {file: result.to_dict() for file, result in results.items()}
    return SCORING["diarization_error"](answers, list(results))


@pytest.mark.parametrize(
    ("show", "most_turn_error", "most_word_error", "least_named"),
    [("clean/show4", 1.8, 3.6, 93), ("bed0/show5", 2.4, 9.0, 93)],
)
def test_a_named_transcript(default, data, show, most_turn_error, most_word_error, least_named):
    file = data / f"shows/{show}.opus"
    result, truth = default.transcribe(file), json.loads(SCORING["labels_of"](file, ".json").read_text())["turns"]
    said, heard = (" ".join(words_in(text)) for text in (" ".join(turn["text"] for turn in truth), result.text))
    enrolled, right, wrong, total = {each.name for each in (data / "enroll").iterdir()}, 0, 0, 0
    for span, _, person in SCORING["true_turns"](file).itertracks(yield_label=True):
        total += span.duration * (person in enrolled)
        for turn in result.turns:
            name, shared = result.speaker(turn.speaker).name, max(turn.shared_with(span), 0)
            right += shared * (name == person)
            wrong += shared * (name is not None and name not in {each["speaker"] for each in truth})
    figures = turn_error({file: result}), 100 * jiwer.wer(said, heard), 100 * right / total
    assert figures[0] < most_turn_error and figures[1] < most_word_error and figures[2] > least_named, figures
    assert not wrong


def test_turns_in_real_talk(default, data):
    assert turn_error({file: default.diarize(file) for file in data.glob("real-talk/*.opus")}) < 2.6


def test_short_clips_under_music_are_named_and_strangers_are_not(default, data):
    enrolled = {each.name for each in (data / "enroll").iterdir()}
    clips = sorted(data.glob("trials/bed0/*"))[::3]
    answers = [(clip.stem.rpartition("-")[0], default.identify(clip).speakers[0].name) for clip in clips]
    right = sum(person == name for person, name in answers) / sum(person in enrolled for person, _ in answers)
    assert right > 0.88 and sum(name not in (None, person) for person, name in answers) <= 1, right
