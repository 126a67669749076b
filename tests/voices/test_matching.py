from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from earmark.arrays import unit
from earmark.embedding.base import Voiceprint
from earmark.embedding.campplus import CamPlusPlus
from earmark.voices.calibration import Trials, fit, migrated
from earmark.voices.matching import Known, Profiles, Scoring, confidences, named

SCORING = Scoring.of(CamPlusPlus.traits)


def voice(seed, seconds=10.0, **conditions):
    return Voiceprint(unit(np.random.default_rng(seed).standard_normal(192, np.float32)), seconds, 1.0, **conditions)


def near(original, cosine):
    other = unit(voice(999).vector - original.vector * (voice(999).vector @ original.vector))
    return Voiceprint(original.vector * cosine + other * (1 - cosine**2) ** 0.5, 3.0, 1.0)


def profiles(count, scoring=SCORING):
    return Profiles.of("campplus", scoring, [Known(str(n), f"id{n}", [voice(n)]) for n in range(count)])


@given(st.floats(0.2, 0.9), st.integers(1, 300))
def test_confidences_are_probabilities_that_a_twin_lowers(cosine, count):
    people = [Known(str(n), None, [voice(n)]) for n in range(count)]
    alone, with_twin = (
        confidences(Profiles.of("campplus", SCORING, each).log_ratios(near(voice(0), cosine)))
        for each in (people, [*people, Known("twin", None, [voice(0)])])
    )
    assert alone.sum() <= 1 and with_twin[0] < min(alone[0], 0.5)


def test_what_everyone_shares_names_nobody():
    def in_the_studio(seed):
        return Voiceprint(unit(voice(seed).vector + voice(500).vector), 10.0, 1.0)

    people = Profiles.of("campplus", SCORING, [Known(str(n), None, [in_the_studio(n)]) for n in range(10)])
    assert [named("S1", in_the_studio(n), people).name for n in (3, *range(100, 130))] == ["3"] + [None] * 30
    assert named("S1", near(voice(3), 0.5), profiles(10)).name == "3"  # the cosine that those strangers have


def close_call(others):
    """Returns the verdict on a voice that is just like enough to A, and unlike the others."""
    people = [Known("A", None, [voice(0)]), *(Known(str(n), None, own) for n, own in enumerate(others))]
    return named("S1", near(voice(0), 0.43), Profiles.of("campplus", SCORING, people))


def from_one_room(count, **conditions):
    return [[Voiceprint(unit(voice(n).vector + voice(500).vector), 10.0, 1.0, **conditions)] for n in range(1, count)]


def test_a_close_call_gets_no_name_where_the_known_people_resemble_each_other():
    assert close_call([[voice(n)] for n in range(1, 10)]).name == "A"
    assert close_call(from_one_room(10)).maybe.confidence > 0.9


def test_telephones_and_song_that_resemble_each_other_do_not_count_against_plain_speech():
    assert [close_call(from_one_room(10, **{kind: 1.0})).name for kind in ("narrow", "doubted")] == ["A", "A"]


@given(st.integers(1, 12))
def test_someone_under_two_names_does_not_count_against_the_others(count):
    others = [[voice(n), voice(n + 100, music=-5.0)] for n in range(1, count + 1)]
    assert close_call(others).name == close_call([*others, others[0]]).name == "A"


def test_a_crowd_of_unlike_people_costs_little():
    assert named("S1", near(voice(3), 0.55), profiles(300)).name == "3"


def test_a_rising_likeness_goes_from_unknown_through_maybe_to_a_name():
    found = [named("S1", near(voice(3), cosine), profiles(12)) for cosine in np.linspace(0, 1, 101)]
    verdicts = [2 if each.name else 1 if each.maybe else 0 for each in found]
    assert verdicts == sorted(verdicts) and set(verdicts) == {0, 1, 2}
    assert (found[-1].name, found[-1].person) == ("3", "id3")


def test_without_weights_the_publishers_threshold_decides():
    found = [named("S1", near(voice(0), cosine), profiles(3, Scoring(None, 0.4))) for cosine in (0.39, 0.41)]
    assert [(each.name, each.confidence) for each in found] == [(None, None), ("0", None)]


def test_each_kind_of_sample_is_matched_by_itself():
    known = Profiles.of(
        "campplus", SCORING, [Known("A", None, [voice(1), voice(2, narrow=1.0), voice(3, doubted=1.0)])]
    )
    assert [named("S1", near(voice(n), 0.9), known).name for n in (1, 2, 3, 4)] == ["A", "A", "A", None]


def test_the_fit_finds_a_known_likelihood_ratio():
    random = np.random.default_rng(0)
    same = random.integers(15, size=(4000, 1)) == np.arange(10)
    scores = random.standard_normal(same.shape) + 3 * same  # so the log ratio is 3 x - 4.5
    assert np.allclose(fit([Trials(np.stack([np.ones_like(scores), scores], axis=2), same)]), (-4.5, 3), atol=0.2)


def test_a_stored_calibration_of_twelve_weights_goes_on_naming_from_its_cosine():
    stored = (-11.59, 5.71, 5.66, -4.85, 1.56, 0.53, 33.74, 0.48, -11.97, 8.67, -1.95, -8.33)  # it named from 0.40
    people = profiles(1, Scoring(migrated(stored)))
    assert [named("S1", near(voice(0), cosine), people).name for cosine in (0.38, 0.42)] == [None, "0"]


def test_music_alone_does_not_match_speech_that_was_enrolled_over_it():
    samples = [voice(1, music=-5.0), voice(2, music=-20.0, doubted=1.0)]
    known = Profiles.of("campplus", SCORING, [Known("A", None, samples)])
    assert named("S1", voice(1, music=-5.0), known).name == "A"
    assert [named("S1", voice(n, music=-25.0, doubted=1.0), known).name for n in (1, 2)] == [None, "A"]


def test_two_singers_need_more_than_two_speakers_and_two_telephones_more_than_one():
    def name(cosine, **conditions):
        known = Profiles.of("campplus", SCORING, [Known("A", None, [voice(1, **conditions)])])
        return named("S1", replace(near(voice(1), cosine), **conditions), known).name

    assert [name(0.44), name(0.44, narrow=1.0), name(0.55, narrow=1.0)] == ["A", None, "A"]
    assert [name(0.55, doubted=1.0), name(0.75, doubted=1.0)] == [None, "A"]
