import numpy as np
import pytest
from faster_whisper.feature_extractor import FeatureExtractor
from helpers import times
from hypothesis import given
from hypothesis import strategies as st

from earmark import Span, Turn, VoiceActivity, Word
from earmark.timeline import merged, without
from earmark.transcription.attribution import attribute, mark_overlaps
from earmark.transcription.chunking import Window, plan_windows
from earmark.transcription.features import LogMel
from earmark.transcription.tokens import timed_words, without_loop
from earmark.transcription.transcriber import _placed


@given(st.lists(st.floats(0.01, 70), min_size=2, max_size=20), st.integers(0, 99), st.sampled_from([0, 0.9, 1]))
def test_windows_hold_all_speech_once(lengths, seed, busy):
    edges = np.cumsum(lengths).tolist()
    speech = [Span(*pair) for pair in zip(edges[::2], edges[1::2], strict=False)]
    flags = np.random.default_rng(seed).random(int(edges[-1] * 10) + 1) < busy
    windows = plan_windows(speech, VoiceActivity(flags, 1600, len(flags) * 1600))
    spans = [span for window in windows for span in window.spans]
    assert all(0 < window.duration <= 30 + 1e-9 for window in windows)
    assert times(spans) == sorted(times(spans))
    assert without(speech, merged(spans)) == []


def test_the_cut_falls_in_the_longest_pause_and_the_shortest_tail_is_kept():
    flags = np.ones(555, bool)
    flags[[50, 51, 52, 53, 54, 55, 220, 250, 251, 252, 253]] = False
    windows = plan_windows([Span(0, 55.21)], VoiceActivity(flags, 1600, 883360))
    assert times(window.spans[0] for window in windows) == pytest.approx([0, 25.2, 25.2, 55.2, 55.2, 55.21])


def test_a_word_across_a_join_stays_on_one_side():
    assert Window((Span(10, 12), Span(100, 103))).locate(Span(1.875, 2.5)) == Span(100, 100.5)


def test_loops_are_cut_and_real_repeats_are_kept():
    assert without_loop([1, 2] + [3, 4, 5] * 30) == [1, 2, 3, 4, 5]
    assert without_loop([1] + [7, 8] * 5 + [2]) == [1] + [7, 8] * 5 + [2]


def words_of(parts, spaced):
    return timed_words(parts, [1] * len(parts), range(len(parts) + 1), [1] * len(parts), spaced)


def test_punctuation_joins_its_word_but_not_its_time():
    words = words_of([' "', "It", "'s", " 3", ".", "5", ",", " no", " ?"], spaced=True)
    assert [(w.text, w.start, w.end) for w in words] == [(" \"It's", 1, 3), (" 3.5,", 3, 6), (" no ?", 7, 8)]


def test_text_without_spaces_stays_intact():
    words = words_of(["「", "今日", "は", "」", "晴れ", "。"], spaced=False)
    assert [word.text for word in words] == ["「今日", "は」", "晴れ。"]
    assert [segment.text for segment in attribute(words, [])] == ["「今日は」晴れ。"]


def test_every_word_gets_a_speaker_and_a_quick_reply_keeps_its_own():
    spoken = [(0, 1, " Ready"), (1, 2.1, " now?"), (2.1, 2.5, " Yes."), (2.6, 3, " Good."), (50, 51, " Stray")]
    turns = [Turn(0, 2, "S1"), Turn(1.8, 2.5, "S2"), Turn(2.55, 3, "S1"), Turn(60, 70, "S2")]
    segments = mark_overlaps(attribute([Word(*each, 1) for each in spoken], turns), turns)
    assert [(s.speaker, s.text, s.overlap) for s in segments] == [
        ("S1", "Ready now?", True), ("S2", "Yes.", False), ("S1", "Good.", False), ("S2", "Stray", False),
    ]  # fmt: skip


@pytest.mark.parametrize("mels", [80, 128])
def test_features_match_faster_whispers(mels, clip):
    expected = FeatureExtractor(mels)(np.pad(clip, (0, 480000 - len(clip))), padding=0)
    assert np.abs(LogMel(mels)(clip)[0] - expected).max() < 1e-4


def test_a_windows_first_word_is_not_put_on_the_end_of_the_speech_before_it():
    window, voiced = Window((Span(31.4, 37),)), [Span(28, 31.84), Span(32.56, 36)]
    placed = _placed(Word(0, 1.2, " That", 1), window, voiced, voiced)
    assert (placed.start, round(placed.end, 2)) == (32.56, 32.6)
