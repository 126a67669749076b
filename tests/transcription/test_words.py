import numpy as np
import pytest
from helpers import ROOT, times
from hypothesis import given
from hypothesis import strategies as st

from earmark import Span, Turn, VoiceActivity, Word
from earmark.timeline import merged, without
from earmark.transcription.attribution import attribute, mark_overlaps
from earmark.transcription.chunking import Window, phrases_of, plan_windows
from earmark.transcription.reading import Reading, _gaps, placed
from earmark.transcription.tokens import timed_words
from earmark.transcription.whisper.features import LogMel
from earmark.transcription.whisper.text import without_loop

TURNS = st.lists(st.tuples(st.floats(-1, 5), st.floats(0.01, 70), st.sampled_from("ABC")), min_size=1, max_size=12)


@given(TURNS, st.integers(0, 99), st.sampled_from([0, 0.9, 1]), st.booleans())
def test_windows_hold_all_speech_and_each_phrase_once(steps, seed, busy, mix):
    turns, end = [], 1.0
    for pause, length, speaker in steps:
        turns.append(Turn(max(end + pause, 0), end := max(end + pause, 0) + length, speaker))
    flags = np.random.default_rng(seed).random(int(max(turn.end for turn in turns) * 10) + 1) < busy
    phrases = phrases_of(turns, VoiceActivity(flags, 1600, len(flags) * 1600))
    windows = plan_windows(phrases, 20, mix_speakers=mix)
    assert all(0 < window.duration <= 20 for window in windows)
    assert sorted(times(phrase for window in windows for phrase in window.phrases)) == sorted(times(phrases))
    assert without(turns, merged(phrases)) == []
    assert mix or all(len({phrase.speaker for phrase in window.phrases}) == 1 for window in windows)


def test_a_turn_is_cut_in_its_longest_pauses_and_never_near_its_ends():
    flags = np.ones(200, bool)
    flags[[10, 11, 12, 13, 14, 15, 40, 41, 60, 61, 62, 63, 130, 131, 190, 191, 192]] = False
    phrases = phrases_of([Turn(0, 20, "A")], VoiceActivity(flags, 1600, 320000))
    assert times(phrases) == pytest.approx([0, 6.2, 6.2, 13.1, 13.1, 20])


def test_a_word_across_a_join_stays_on_one_side():
    window = Window((Turn(10.25, 11.75, "A"), Turn(100.25, 103, "A")))
    assert window.locate(Span(1.875, 2.5)) == Span(100, 100.5)


def test_loops_are_cut_and_real_repeats_are_kept():
    assert without_loop([1, 2] + [3, 4, 5] * 30 + [6], full=False) == [1, 2, 3, 4, 5]
    word = list(range(10, 22))  # as long as one in Hindi
    assert without_loop([1, *word * 4, 2], full=False) == [1, *word * 4, 2]
    assert without_loop([1, *word * 4, 2], full=True) == [1, *word * 4, 2]
    assert without_loop([1, *word * 4, 10], full=True) == [1, *word]


def words_of(parts, spaced):
    return timed_words([Word(n, n + 1, part, 1) for n, part in enumerate(parts)], spaced=spaced)


def test_punctuation_joins_its_word_but_not_its_time():
    words = words_of([' "', "It", "'s", " 3", ".", "5", ",", " no", " ?"], spaced=True)
    assert [(w.text, w.start, w.end) for w in words] == [(" \"It's", 1, 3), (" 3.5,", 3, 6), (" no ?", 7, 8)]


def test_french_punctuation_stays_with_its_sentence():
    words = words_of([" Viens", " !", " «", " Non", " ?", " »", " ", "2", " fois", "."], spaced=True)
    assert [segment.text for segment in attribute(words, [])] == ["Viens !", "« Non ? »", "2 fois."]


@pytest.mark.parametrize("first", ["ٹھیک۔", "լավ։", "լավ:", "ሰላም።", "ठीक।", "γιατί;", "„Gut.“"])
def test_sentences_end_in_other_scripts(first):
    assert [segment.text for segment in attribute(words_of([f" {first}", " a;", " b"], True), [])] == [first, "a; b"]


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
    expected = np.load(ROOT / "tests/references/whisper-features.npz")[str(mels)]
    assert np.abs(LogMel(mels)(clip)[0, :, :700:10] - expected).max() < 1e-4


def test_a_windows_first_word_is_not_put_on_the_end_of_the_speech_before_it():
    word = placed(Word(0, 1.2, " That", 1), Window((Turn(31.65, 37, "A"),)), [Span(28, 31.84), Span(32.56, 36)])
    assert (word.start, round(word.end, 2)) == (32.56, 32.6)


def test_a_dictated_number_keeps_all_its_groups():
    """Otherwise they would seem to have been skipped, and be written again."""
    groups = [Turn(1, 2.5, "A"), Turn(3, 4.5, "A"), Turn(5.9, 7.9, "A")]  # the window leaves the last pause out
    word = placed(Word(0.25, 6.25, " 555-014-9923", 1), window := Window(tuple(groups)), groups)
    assert (word.start, round(word.end, 2)) == (1, 7.9) and not _gaps(Reading(window, [word], "parakeet", "en"))
