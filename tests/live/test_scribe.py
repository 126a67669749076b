"""Our own logic, with a recogniser that reads from a script."""

import random
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import LiveEvent, Word
from earmark.live.numbers import Numbers
from earmark.live.scribe import Scribe
from earmark.live.tracker import Window

ENGLISH = Numbers(["en"])


def words_of(text, start=0.0):
    return [Word(start + 0.4 * n + 0.05, start + 0.4 * n + 0.35, f" {each}", 1) for n, each in enumerate(text.split())]


class ScriptedReader:
    """Its times wander, and it garbles a word that a passage cuts short."""

    drafts = True

    def __init__(self, words):
        self._words, self._random = words, random.Random(0)

    def draft(self, passage):
        heard = []
        for word in self._words:
            if (shared := word.shared_with(passage.span)) > 0:
                shift, text = self._random.uniform(-0.04, 0.04), word.text if shared > 0.29 else " garbled"
                heard.append(replace(word, start=word.start + shift, end=word.end + shift, text=text))
        return heard

    def read_with_care(self, passage, *_):
        return self.draft(passage)

    def accepts(self, *_):
        return True

    def numbers_in(self, _):
        return ENGLISH


def utterances(runs, cuts=(), names=()):
    """Each run is the words between two pauses. The tracker cuts before the windows whose numbers are in `cuts`."""
    events, names = [], iter(names)
    scribe = Scribe(ScriptedReader([word for run in runs for word in run]), events.append)

    def finish(end):
        scribe.finish(LiveEvent(kind="utterance", time=0, end=end, heard=end, name=next(names, None)))

    for run in runs:
        end = run[-1].end + 0.1
        for number, (start, stop) in enumerate(pairwise([*np.arange(run[0].start - 0.1, end - 0.01, 1.3), end])):
            samples = np.zeros(round((stop - start) * 16000), np.float32)
            scribe.hear(Window(start, samples, stop, end if stop == end else None), None)
            if number and number in cuts:
                finish(start)
        finish(end)
    scribe.release(99)
    return events


@given(st.lists(st.integers(0, 8), min_size=1, max_size=20), st.sets(st.integers(1, 8).map(lambda n: 4 * n)))
def test_every_word_comes_once_and_no_cut_is_inside_a_number(digits, cuts):
    parts = (f"a{'x' * n} b{'y' * n} c{'z' * n} {'five ' * count}" for n, count in enumerate(digits))
    script = " ".join(parts).translate(str.maketrans("", "", "0123456789"))
    said = utterances([words_of(script, 1)], cuts)
    assert " ".join(each.text for each in said).split() == script.split()
    for before, after in pairwise(said):
        assert before.end == after.time
        assert not (before.text.endswith("five") and after.text.startswith("five"))


def test_a_cut_moves_to_the_end_of_a_sentence():
    said = utterances([words_of("so what do you make of that? Well I am not sure at all", 1)], {2})
    assert [each.text for each in said] == ["so what do you make of that?", "Well I am not sure at all"]


@pytest.mark.parametrize(
    ("first", "pause", "second", "names", "count"),
    [
        ("call 555", 0.9, "0134 please", (), 1),
        ("it is three hundred", 0.5, "and five", ("Ann", None), 1),
        ("it is three hundred and", 0.5, "five, or a little more than that", (), 1),
        ("call 555", 1.2, "0134 please", (), 2),
        ("I have two.", 0.5, "What about you, my old friend?", (), 2),
        ("I have two.", 0.5, "Three, surely.", ("Ann", "Bo"), 2),
        ("It costs five dollars.", 0.5, "Six is too much.", (), 2),
    ],
)
def test_a_number_goes_on_over_a_short_pause(first, pause, second, names, count):
    before = words_of(first, 1)
    said = utterances([before, words_of(second, before[-1].end + pause - 0.05)], names=names)
    assert [each.text for each in said] == ([f"{first} {second}"] if count == 1 else [first, second])
    assert said[0].name == next(iter(names), None)


def test_digits_that_are_misheard_alone_still_go_on_with_a_number(monkeypatch):
    def draft(self, passage, read=ScriptedReader.draft):
        return [replace(word, text=" fine") if passage.span.start > 2 else word for word in read(self, passage)]

    monkeypatch.setattr(ScriptedReader, "draft", draft)
    said = utterances([words_of("call 555", 1), words_of("five five five five", 2.4)])
    assert [each.text for each in said] == ["call 555 five five five five"]


@pytest.mark.parametrize(
    ("language", "numbers", "others"),
    [
        ("en", "twenty-five, Oh $3.50 4th", "often someone tone"),
        ("de", "Dreihundertvierundzwanzig. null", "Achtung und"),
        ("fr", "quatre-vingt-dix", "centre"),
        ("ru", "двухсот пять", "опять"),
        ("ja", "三百二十", "はい"),
        ("xx", "12", "twelve"),
    ],
)
def test_numbers_in_several_languages(language, numbers, others):
    known = Numbers([language])
    assert all(map(known.is_number, words_of(numbers))) and not any(map(known.is_number, words_of(others)))
