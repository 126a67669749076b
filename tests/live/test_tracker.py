"""The tracker, on made-up voiceprints whose cosines are known."""

from types import SimpleNamespace

import numpy as np

from earmark.arrays import unit
from earmark.embedding.base import Voiceprint
from earmark.embedding.campplus import CamPlusPlus
from earmark.live.tracker import Tracker, Window
from earmark.voices.matching import Known, Profiles, Scoring, named

SCORING = Scoring(CamPlusPlus.traits.match_weights, stranger_cosine=CamPlusPlus.traits.stranger_cosine)
ADA, GUEST, OTHER, *NOISE = np.eye(192, dtype=np.float32)
PROFILES = Profiles.of("campplus", SCORING, [Known("Ada", None, [Voiceprint(ADA, 15.0, 1.0)])])


def utterances(vectors, seconds=1.4):
    """Each vector is one window, with a pause after it."""
    prints, said = iter([Voiceprint(unit(each), seconds, 1.0) for each in vectors]), []
    voiceprinter = SimpleNamespace(of_excerpt=lambda samples: next(prints))
    tracker = Tracker(voiceprinter, lambda: (PROFILES, SCORING), lambda _: None, lambda event, _: said.append(event))
    for start in range(0, 9 * len(vectors), 9):
        tracker.hear(Window(start, np.zeros(int(seconds * 16000)), start + 2, start + seconds), hurried=False)
    return [(each.speaker, each.name) for each in said]


def test_a_strangers_one_lucky_utterance_gets_no_name():
    lucky = GUEST + 0.7 * ADA + 0.4 * NOISE[9]
    assert named("S1", Voiceprint(unit(lucky), 1.4, 1.0), PROFILES).confidence > 0.99
    assert utterances([*(GUEST + 0.8 * NOISE[n] for n in range(5)), lucky]) == [("S1", None)] * 6


def test_weak_evidence_adds_up_to_a_name():
    said = utterances([0.6 * ADA + 0.7 * OTHER + 1.2 * NOISE[n] for n in range(6)])
    assert said[0] == ("S1", None) and said[-1] == ("S1", "Ada")


def test_a_known_person_is_not_taken_for_a_stranger_who_resembles_them():
    said = utterances([GUEST + OTHER] * 3 + [ADA + 0.8 * OTHER])
    assert said == [("S1", None)] * 3 + [("S2", "Ada")]


def test_a_likeness_that_joins_scraps_does_not_join_long_speech():
    alike = [GUEST, 0.4 * GUEST + 0.92 * OTHER]
    assert [[speaker for speaker, _ in utterances(alike, each)] for each in (0.8, 8)] == [["S1", "S1"], ["S1", "S2"]]
