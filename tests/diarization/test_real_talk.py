"""Turns on real voices. The bounds lie close to what is measured, so that a small loss fails."""

import json

import numpy as np
import pytest
from helpers import words_in

from earmark.audio.samples import RATE
from earmark.audio.source import load_mono


def hard_case(data, name):
    case = next(each for each in json.loads((data / "hard-cases/expected.json").read_text()) if name in each["file"])
    return data / "hard-cases" / case["file"], case["expect"]


def hundredths(turns, duration):
    """[speakers, hundredths of a second]: who speaks when, with the speakers in order of appearance."""
    names = list(dict.fromkeys(name for *_, name in turns))
    speaks = np.zeros((len(names), round(duration * 100)), int)
    for start, end, name in turns:
        speaks[names.index(name), round(start * 100) : round(end * 100)] = 1
    return speaks


def found_in(result):
    return hundredths([(turn.start, turn.end, turn.speaker) for turn in result.turns], result.duration)


def error_rate(result, labels):
    """DER in percent, with a collar of 0.25 s. The speakers who share the most time are matched first."""
    turns = [(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in map(str.split, labels.open())]
    edges = np.array([turn[:2] for turn in turns]).ravel()
    scored = np.abs(np.arange(round(result.duration * 100))[:, None] / 100 - edges).min(axis=1) > 0.25
    truth, found = hundredths(turns, result.duration)[:, scored], found_in(result)[:, scored]
    shared, right = truth @ found.T, 0
    while shared.any():
        row, column = np.unravel_index(shared.argmax(), shared.shape)
        right += shared[row, column]
        shared[row] = shared[:, column] = 0
    return 100 * (np.maximum(truth.sum(axis=0), found.sum(axis=0)).sum() - right) / truth.sum()


@pytest.mark.parametrize("name", ["short-replies", "faint-caller", "skipped-turn", "lost-turns"])
def test_every_turn_of_a_hard_case_goes_to_its_speaker(data, standard, name):
    path, expected = hard_case(data, name)
    result = standard.diarize(path)
    found = found_in(result)
    assert len(found) == expected["speakers"]
    for start, end, speaker in expected["turns"]:
        shares = found[:, round(start * 100) : round(end * 100)].mean(axis=1)
        assert (shares.argmax(), shares.max() > 0.6) == ("AB".index(speaker), True), (start, shares)


def test_an_exchange_that_is_repeated_gains_no_speaker(data, standard):
    samples = load_mono(hard_case(data, "lost-turns")[0])
    assert len(standard.diarize(np.tile(samples, 4), sample_rate=RATE).speakers) == 2


def test_a_faint_caller_is_transcribed(data, standard):
    path, expected = hard_case(data, "faint-caller")
    written = words_in(" ".join(each.text for each in standard.transcribe(path).segments if each.speaker == "S2"))
    for *_, sentence in expected["words"][1::2]:
        assert np.mean([word in written for word in sentence.split()]) > 0.7, (sentence, written)


def test_without_speakers_no_lyrics_are_written_unless_they_are_asked_for(data, standard):
    path, expected = hard_case(data, "sung-bed")

    def sung(result):
        middles = [(word.start + word.end) / 2 for segment in result.segments for word in segment.words]
        return sum(not any(start - 0.3 < at < end + 0.3 for start, end in expected["speech"]) for at in middles)

    result = standard.transcribe(path, diarize=False)
    assert sung(result) == 0
    assert sum(len(segment.words) for segment in result.segments) > 50
    assert "--keep-singing" in " ".join(result.warnings)
    assert sung(standard.transcribe(path, diarize=False, keep_singing=True)) > 0


@pytest.mark.parametrize(
    ("name", "speakers", "bound"),
    [("real-talk/abjxc", 1, 1), ("real-talk/akthc", 2, 2), ("real-talk/aepyx", 4, 4), ("shows/bed0/show5", 5, 4)],
)
def test_error_rate(data, standard, name, speakers, bound):
    path = data / f"{name}.opus"
    result = standard.diarize(path)
    labels = data / f"shows/labels/{path.stem}.rttm" if "shows" in name else path.with_suffix(".rttm")
    assert len(result.speakers) == speakers
    assert error_rate(result, labels) < bound
