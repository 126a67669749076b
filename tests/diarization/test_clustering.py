from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earmark.arrays import unit
from earmark.diarization.base import SpeakerCount
from earmark.diarization.diarizer import diarize
from earmark.diarization.observations import Observations
from earmark.diarization.pieces import Links
from earmark.diarization.turns import make_turns
from earmark.diarization.weights import decisions_for
from earmark.timeline import Span, Turn


def clear_speech(vectors):
    """A piece of three seconds for each vector, with a second between one and the next."""
    steady = {"duration": 3, "speech": 1, "silero": 1, "level": -26, "clarity": 1, "music": 30, "embedded": 2}
    fields = {name: np.full(len(vectors), steady.get(name, 0), np.float32) for name in Observations.__annotations__}
    links = Links(np.zeros((0, 2), np.intp), np.zeros(0, np.float32))
    starts = 4 * np.arange(len(vectors), dtype=np.float32)
    return Observations(**fields | {"start": starts, "vectors": vectors, "links": links})


def voices(seed, people, pieces):
    """The vectors of people who take turns in a fixed order."""
    random = np.random.default_rng(seed)
    truth, noise = (unit(random.normal(size=(count, 192)).astype(np.float32)) for count in (people, pieces))
    return unit(truth[np.arange(pieces) % people] + 0.7 * noise)


def speakers_of(pieces, count=SpeakerCount()):  # noqa: B008
    found = diarize(pieces, 4 * len(pieces), decisions_for("campplus"), count, keep_singing=False)
    return [turn.speaker for turn in found.turns]


@given(st.integers(0, 999), st.integers(1, 30))
def test_each_person_is_found_once(seed, people):
    assert speakers_of(clear_speech(voices(seed, people, 4 * people))) == [f"S{n + 1}" for n in range(people)] * 4


@given(st.integers(0, 999), st.integers(1, 6), st.integers(1, 9))
def test_a_given_number_is_obeyed(seed, people, asked):
    assert len(set(speakers_of(clear_speech(voices(seed, people, 12)), SpeakerCount(asked, asked)))) == asked


@given(st.integers(0, 999))
def test_someone_who_speaks_once_is_found(seed):
    vectors = voices(seed, 2, 40)
    vectors[20] = voices(seed + 1, 1, 1)[0]
    found = speakers_of(clear_speech(vectors))
    assert (found[20], found.count("S3")) == ("S3", 1)


def test_pieces_that_are_all_alike_can_be_split_on_request():
    assert len(set(speakers_of(clear_speech(voices(0, 1, 1).repeat(5, axis=0)), SpeakerCount(3, 3)))) == 3


def test_repeating_a_show_adds_nobody():
    vectors = voices(0, 5, 60)
    assert speakers_of(clear_speech(np.tile(vectors, (40, 1)))) == speakers_of(clear_speech(vectors)) * 40


def test_an_odd_utterance_does_not_become_a_person_by_being_replayed():
    vectors = voices(0, 2, 64)
    vectors[[10, 12]] = unit(0.8 * vectors[[10, 12]] + 0.6 * voices(1, 1, 1))
    assert set(speakers_of(clear_speech(np.tile(vectors, (30, 1))))) == {"S1", "S2"}


def test_much_overlap_proves_a_second_person_unless_one_is_asked_for():
    pieces = replace(clear_speech(voices(0, 1, 9)), overlap=np.repeat(np.float32([0, 0.9]), [7, 2]))
    assert set(speakers_of(pieces)) == {"S1", "S2"}
    assert set(speakers_of(pieces, SpeakerCount(1, 1))) == {"S1"}


def test_pauses_close_unless_someone_replies_and_overlaps_go_to_both():
    spans = [Span(1, 2), Span(2.5, 4), Span(4.1, 4.5), Span(4.6, 6), Span(6, 7), Span(7, 9)]
    turns = make_turns(list(zip(spans, [[7], [7], [3], [7], [7, 3], [3]], strict=True)), 9.0)
    assert [Turn(round(turn.start, 2), round(turn.end, 2), turn.speaker) for turn in turns] == [
        Turn(0.92, 4.04, "S1"), Turn(4.05, 4.54, "S2"), Turn(4.55, 7, "S1"), Turn(6, 9, "S2"),
    ]  # fmt: skip
