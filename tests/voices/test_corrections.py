"""Samples that were cut from a result's speaker follow corrections of that speaker."""

from functools import partial

import numpy as np
import pytest
from helpers import INTERVIEW, VOICES, call

import earmark
from earmark import EnrolmentError, Span, VoicesError
from earmark.archive.editing import edit, undo
from earmark.results.edits import assigning, merging, rejecting
from earmark.voices.library import Library, NewSample


@pytest.fixture(scope="module")
def unnamed(lite):
    return lite.diarize(INTERVIEW)


@pytest.fixture
def saved(unnamed, tmp_path):
    """S1 is Cori and S2 is John, but neither is named."""
    unnamed.save(tmp_path / "show.json")
    return tmp_path / "show.json"


@pytest.fixture
def empty(lite, tmp_path):
    return earmark.Voices(tmp_path / "empty.db", pipeline=lite)


def counts(voices):
    return {person.name: len(person.samples) for person in voices.people()}


def test_a_sample_follows_corrections_and_their_undoing(saved, empty, lite):
    wrong = empty.enroll_speaker("Cori", saved, "S2")
    assert call("relabel", saved, "--set", "S2=John", "--voices", empty.path).returncode == 0
    assert counts(empty) == {"John": 1}
    assert lite.identify(VOICES / "John/1.opus", voices=empty).speakers[0].name == "John"
    earmark.correct(saved, {"S1": "Ada"}, voices=empty)
    assert counts(empty) == {"John": 1}
    undo(saved, voices=empty), undo(saved, voices=empty)
    assert empty.people() == [wrong]
    earmark.correct(saved, {"S2": None}, voices=empty)
    assert counts(empty) == {}


def test_naming_and_enrolling_is_one_step(saved, empty):
    speaker = empty.name_speaker("Jhon", saved, "S2").speaker("S2")
    assert (speaker.name, speaker.person, speaker.corrected) == ("Jhon", empty.person("Jhon").id, True)
    empty.name_speaker("John", saved, "S2")
    assert counts(empty) == {"John": 1}
    undo(saved, voices=empty)
    assert empty.person("Jhon").id == speaker.person and counts(empty) == {"Jhon": 1}
    assert undo(saved, voices=empty).speaker("S2").name is None and counts(empty) == {}


def test_a_refused_sample_changes_nothing(saved, voices):
    before = saved.read_bytes(), voices.people()
    with pytest.raises(EnrolmentError, match="sounds like John"):
        voices.name_speaker("Cori", saved, "S2")
    with pytest.raises(earmark.OptionError, match="speaker's id"):
        voices.name_speaker("S1", saved, "S2", force=True)
    assert (saved.read_bytes(), voices.people()) == before


@pytest.mark.parametrize(
    ("maker", "expected"),
    [
        (partial(rejecting, id="S2"), {"Cori": 3, "John": 2}),
        (partial(assigning, span=Span(12, 38), id="S1"), {"Cori": 3, "John": 2}),
        (partial(merging, id="S2", into="S1"), {"Cori": 4, "John": 2}),
    ],
)
def test_other_edits_reach_the_sample_too(maker, expected, saved, voices):
    voices.name_speaker("Cori", saved, "S1"), voices.name_speaker("John", saved, "S2")
    edit(saved, maker, voices=voices)
    assert counts(voices) == expected


def test_speech_that_is_given_to_another_speaker_is_cut_out_of_the_sample(saved, empty, lite):
    empty.name_speaker("John", saved, "S2")
    john = empty.person("John")
    whole = empty.audio(john.samples[0].id)
    edit(saved, partial(assigning, span=Span(10, 17), id="S1"), voices=empty)
    (sample,) = empty.person(john.id).samples
    left = empty.audio(sample.id)
    assert 5 < john.samples[0].seconds - sample.seconds < 7
    assert whole.tobytes().find(left[:16000].tobytes()) // 4 == pytest.approx(len(whole) - len(left), abs=10)
    assert lite.identify(VOICES / "John/1.opus", voices=empty).speakers[0].name == "John"
    undo(saved, voices=empty)
    assert empty.person(john.id).samples == (sample,)
    assert undo(saved, voices=empty) and counts(empty) == {}


def test_merges_are_undone_in_any_order(tmp_path):
    library, audio = Library(tmp_path / "v.db", create=True), np.eye(4, dtype=np.float32) / 2
    for name, rows in (("A", [0, 3]), ("B", [1, 3]), ("C", [2])):
        library.add(name, [NewSample(audio[row], str(row)) for row in rows])

    def state():
        return [(p.id, p.name, p.former_ids, sorted(s.source for s in p.samples)) for p in library.people()]

    before = state()
    for order in ("AB", "BA"):
        library.merge("A", "B"), library.merge("B", "C")
        assert counts(library) == {"C": 4}
        for name in order:
            library.unmerge(name.lower())
        assert state() == before
    with pytest.raises(VoicesError, match="nobody called A was merged"):
        library.unmerge("A")


def test_a_failed_enrolment_leaves_no_library(tmp_path):
    done = call("enroll", "John", INTERVIEW, "--preset", "lite", "--voices", tmp_path / "new/v.db")
    assert "two voices" in done.stderr and not (tmp_path / "new").exists()


def test_a_corrected_name_follows_a_merge_and_its_undoing(saved, voices):
    john = earmark.correct(saved, {"S2": "John"}, voices=voices).speaker("S2")
    voices.merge("John", "Cori", force=True)
    assert earmark.relabel(saved, voices=voices)[saved][1].person == voices.person("Cori").id
    voices.unmerge("John")
    assert earmark.relabel(saved, voices=voices)[saved][1] == john


def test_naming_a_result_again_decodes_nothing(unnamed, voices, lite, monkeypatch):
    first = lite.rename(unnamed, INTERVIEW, voices=voices)
    monkeypatch.delattr("earmark.audio.source.Source.excerpts")
    assert lite.rename(unnamed, INTERVIEW, voices=voices) == first and first.speaker("S2").name == "John"
