"""The way from turns to segments, with recognisers that read from a script."""

from dataclasses import dataclass, field, replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark import Turn, VoiceActivity, Word
from earmark.audio.recording import Recording
from earmark.timeline import merged
from earmark.transcription import chunking, languages
from earmark.transcription.base import Decoding
from earmark.transcription.parakeet.spelling import LANGUAGES
from earmark.transcription.transcriber import Recognisers, transcribe
from earmark.workers import Workers

WORKERS = Workers(2)


@dataclass
class Scripted:
    """Each sample of the test's audio holds its own time, so this knows which words a clip has."""

    script: list
    name: str = "scripted"
    languages: tuple = ("en",)
    fills_windows: bool = False
    window: float = 20.0
    batch: float = 24.0
    at_once: int = 2
    seconds_heard: list = field(default_factory=list)

    def check(self, decoding):
        pass

    def transcribe(self, clips, decoding):
        self.seconds_heard += [len(clip) / 16000 for clip in clips]
        return [self.words_in(clip) for clip in clips]

    def words_in(self, clip):
        places = np.searchsorted(clip, [(word.start, word.end) for word in self.script]) / 16000
        whole = zip(self.script, places.tolist(), strict=True)
        return [Word(*place, w.text, w.probability) for w, place in whole if place[1] - place[0] > 0.9 * w.duration]


def talk(steps):
    """Turns of (pause, number of words, speaker), and their words. Every seventh ends a sentence."""
    turns, script, now = [], [], 0.5
    for pause, count, speaker in steps:
        start = now = now + pause
        for number in range(count):
            stop = "." * (len(script) % 7 == 6 or number == count - 1)
            script.append(Word(now, now := now + 0.25, f" word{len(script)}{stop}", 1.0))
        turns.append(Turn(start, now, speaker))
    return turns, script


def run(models, turns, decoding=None, **more):
    length = round((turns[-1].end + 1) * 10)
    activity = VoiceActivity(np.ones(length, bool), 1600, length * 1600)
    with Recording([np.arange(length * 1600, dtype=np.float32) / 16000]) as recording:
        recording.load()
        recognisers = Recognisers(*(lambda model=model: model for model in models))
        return transcribe(
            recognisers, WORKERS, recording, merged(turns), turns, activity, decoding or Decoding(), **more
        )


STEPS = st.lists(
    st.tuples(st.sampled_from([0, 0.1, 0.6, 2]), st.integers(1, 90), st.sampled_from("AB")), min_size=1, max_size=8
)


@settings(max_examples=25)
@given(STEPS, st.booleans())
def test_sections_change_no_segment_and_each_word_is_written_once(steps, fills_windows):
    turns, script = talk(steps)
    models, handed = [Scripted(script, fills_windows=fills_windows)] * 3, []
    whole = run(models, turns).segments
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunking, "FIRST_SECTION", 4.0)
        assert run(models, turns, on_segments=handed.extend).segments == handed
    assert [(s.speaker, s.text) for s in handed] == [(s.speaker, s.text) for s in whole]
    assert [word.text for segment in handed for word in segment.words] == [word.text.strip() for word in script]


SENTENCES = {
    "en": "the weather was rather better than they thought it would be this week.",
    "de": "das Wetter war in dieser Woche viel besser als sie gedacht hatten heute.",
    "ja": "kyou wa tenki ga totemo yokatta node kouen ni ikimashita sore dewa mata.",
}


@dataclass
class Listening(Scripted):
    """Stands for Whisper. `spoken` gives the language of each turn."""

    spoken: dict = field(default_factory=dict)
    languages: tuple = (*LANGUAGES, "ja", "zh")
    fills_windows: bool = True
    asked: int = 0

    def odds(self, clips):
        self.asked += len(clips)
        middles = (clip[len(clip) // 2] for clip in clips)
        truths = (
            next(code for turn, code in self.spoken.items() if turn.start - 0.01 < t < turn.end + 0.01) for t in middles
        )
        return [{code: -8.0 * (code != truth) for code in self.languages} for truth in truths]


def interview(lines, monkeypatch, clarity=30.0):
    """Makes the turns of lines such as "A en", and the three models. Parakeet writes Japanese, but not fluently."""
    monkeypatch.setattr(languages, "dynamic_range", lambda _: clarity)
    spoken, script, now = {}, [], 0.5
    for speaker, code, *mumbled in map(str.split, lines):
        start = now = now + 0.6
        for text in SENTENCES[code].split():
            script.append(Word(now, now := now + 0.25, f" {text}", 0.55 if code == "ja" or mumbled else 0.99))
        spoken[Turn(start, now, speaker)] = code
    sure = [replace(word, probability=0.9) for word in script]
    whispers = (Listening(sure, name, spoken=spoken) for name in ("spare", "scout"))
    return [Scripted(script, "parakeet", LANGUAGES), *whispers], list(spoken)


@pytest.mark.parametrize(
    "lines",
    [
        ["A en", "B de", "A en", "B de"],
        ["A en", "A en", "A de", "A en"],
        ["A en", "B ja", "A en", "A en"],
        ["A en", "A ja", "A de", "A en"],
        ["A ja", "B ja"],
    ],
)
def test_each_turn_is_written_once_by_a_model_that_has_its_language(lines, monkeypatch):
    transcript = run(*interview(lines, monkeypatch))
    assert [f"{segment.speaker} {segment.language}" for segment in transcript.segments] == lines
    assert [segment.text for segment in transcript.segments] == [SENTENCES[line[2:]] for line in lines]
    assert transcript.models == {line[2:]: "spare" if "ja" in line else "parakeet" for line in lines}


def test_whisper_hears_only_what_is_in_doubt(monkeypatch):
    models, turns = interview(["A en", "B de", "A en mumbled", "B de"], monkeypatch)
    assert [segment.language for segment in run(models, turns).segments] == ["en", "de"] * 2
    assert [model.asked for model in models[1:]] == [0, 1]


def test_a_phrase_that_is_drowned_in_music_brings_no_new_language(monkeypatch):
    models, turns = interview(["A en", "A ja", "A en"], monkeypatch, clarity=4.0)
    assert run(models, turns).models == {"en": "parakeet"} and not models[1].asked


@pytest.mark.parametrize(("asked", "found"), [("en,fr", {"en"}), ("en,ja", {"en", "ja"}), ("zh, en", {"en", "zh"})])
def test_given_languages_narrow_the_choice(asked, found, monkeypatch):
    models, turns = interview(["A en", "B ja", "A en", "B ja"], monkeypatch)
    assert set(run(models, turns, Decoding(language=asked)).models) == found


def test_parakeet_stops_drafting_what_it_cannot_write_and_comes_back(monkeypatch):
    monkeypatch.setattr(chunking, "FIRST_SECTION", 6.0)
    monkeypatch.setattr(chunking, "LONGEST_SECTION", 6.0)
    lines = ["A ja"] * 30 + ["B en"] * 6
    models, turns = interview(lines, monkeypatch)
    assert [f"{segment.speaker} {segment.language}" for segment in run(models, turns).segments] == lines
    assert sum(models[0].seconds_heard) < 0.7 * turns[-1].end


def test_a_language_is_named_from_all_its_phrases_together(monkeypatch):
    class Misled(Listening):
        def odds(self, clips):
            swap = {"ja": "zh", "zh": "ja"} if len(clips[0]) < 5 * 16000 else {}
            return [{swap.get(code, code): value for code, value in odds.items()} for odds in super().odds(clips)]

    models, turns = interview(["A ja", "B ja", "A ja"], monkeypatch)
    assert run([models[0], *(Misled(**vars(model)) for model in models[1:])], turns).models == {"ja": "spare"}


@dataclass
class Skipping(Scripted):
    """Passes over the words of `lost` unless it hears little else. As Whisper, it stretches a word over them."""

    lost: Turn = None

    def words_in(self, clip):
        words = super().words_in(clip)
        if len(clip) / 16000 < self.lost.duration + 1.5:
            return words
        skipped = {word.text for word in self.script if word.shared_with(self.lost) > 0}
        start = next((word.start for word in words if word.text in skipped), np.inf)
        kept = [word for word in words if word.text not in skipped]
        following = next((word for word in kept if word.start > start), None)
        return [replace(word, start=start) if word is following and self.fills_windows else word for word in kept]


@pytest.mark.parametrize(("fills_windows", "speakers"), [(True, "ABA"), (False, "AAA")])
def test_a_turn_that_is_passed_over_is_heard_again(fills_windows, speakers):
    turns, script = talk([(0.3, 12, speaker) for speaker in speakers])
    model = Skipping(script, fills_windows=fills_windows, lost=turns[1])
    words = [word for segment in run([model] * 3, turns).segments for word in segment.words]
    assert [word.text for word in words] == [word.text.strip() for word in script]
