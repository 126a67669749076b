"""The way from turns to segments, with recognisers that read from a script."""

from dataclasses import dataclass, field

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from earmark import Turn, VoiceActivity, Word
from earmark.audio.recording import Recording
from earmark.timeline import merged
from earmark.transcription import chunking
from earmark.transcription.base import Decoding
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
