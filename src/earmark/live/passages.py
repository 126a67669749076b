"""Long speech is read in short passages that overlap, so that little is left to read when it ends.

windows    0 1 2 3 4 5 6 7 8 9
passages   ---------
                 ---------
                       ------- the tail
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.live.numbers import Numbers
from earmark.live.tracker import Window
from earmark.results.words import word_key
from earmark.timeline import Span, Word

LENGTH, OVERLAP = 5, 2  # windows
MARGIN, HISS = 0.25, 10 ** (-30 / 20)  # seconds around the speech, and the level of noise beside its own
SAME_TIME = 0.3  # seconds by which two readings of one word may differ
EDGE = 0.3  # seconds at each end of a passage, in which a word may be cut short


def span_of(window: Window) -> Span:
    return Span(window.start, window.start + len(window.samples) / RATE)


@dataclass(frozen=True)
class Passage:
    """Windows that a recogniser hears as one clip, without any pauses between them."""

    windows: tuple[Window, ...] = ()

    @property
    def span(self) -> Span:
        return Span(self.windows[0].start, span_of(self.windows[-1]).end)

    @property
    def lead(self) -> float:
        """The seconds of the clip before the speech. A word or two that are still being spoken do better with none."""
        return 0.0 if len(self.windows) == 1 and not self.is_over else MARGIN

    @property
    def samples(self) -> Floats:
        """The clip, in a faint hiss. Parakeet often writes nothing for clean audio that begins or ends in speech."""
        speech = np.concatenate([window.samples for window in self.windows])
        clip = np.pad(speech, (round(self.lead * RATE), round(MARGIN * RATE)))
        level = float(speech.std()) if len(speech) else 0.0
        hissing: Floats = clip + np.random.default_rng(0).standard_normal(len(clip), np.float32) * (HISS * level)
        return hissing

    @property
    def is_over(self) -> bool:
        """Whether it ends at a pause."""
        return bool(self.windows) and self.windows[-1].speech_end is not None

    @property
    def is_full(self) -> bool:
        return len(self.windows) == LENGTH and not self.is_over

    def continued(self, window: Window) -> "Passage":
        """Returns the passage that ends with the next `window`. It is this one grown, unless this one is over."""
        if self.is_over:
            return Passage((window,))
        return Passage((*(self.windows[-OVERLAP:] if self.is_full else self.windows), window))

    def since(self, moment: float) -> "Passage":
        """Returns its end, from a moment within it."""
        first, *rest = (window for window in self.windows if span_of(window).end > moment)
        skipped = max(round((moment - first.start) * RATE), 0)
        return Passage((replace(first, start=first.start + skipped / RATE, samples=first.samples[skipped:]), *rest))

    def placed(self, words: Sequence[Word]) -> list[Word]:
        """Moves words from the clip's clock to the stream's."""
        ends = list(accumulate(len(window.samples) / RATE for window in self.windows))

        def moved(moment: float) -> float:
            moment = max(moment - self.lead, 0)
            number = min(int(np.searchsorted(ends, moment)), len(ends) - 1)
            return span_of(self.windows[number]).end - max(ends[number] - moment, 0)

        return [replace(word, start=moved(word.start), end=moved(word.end)) for word in words]


def spliced(earlier: Sequence[Word], later: Sequence[Word], overlap: Span, numbers: Numbers) -> list[Word] | None:
    """Joins two readings after a word on which they agree, near the middle of their overlap, if there is one.

    A number will not do, since one reading may spell what the other puts in digits.
    """
    middle = (overlap.start + overlap.end) / 2
    seams = [
        (abs(word.end - middle) + (word.text != earlier[first].text), first + 1, second + 1)
        for second, word in enumerate(later)
        if overlap.start + EDGE < word.end < overlap.end - EDGE and (first := _twin(word, earlier)) is not None
        if not numbers.is_number(word)
    ]
    return next(([*earlier[:first], *later[second:]] for _, first, second in sorted(seams)), None)


def following(words: Sequence[Word], said: Word | None) -> list[Word]:
    """Returns those of `words` that come after `said`, which may be from another reading."""
    if said is None:
        return list(words)
    if (twin := _twin(said, words)) is not None:
        return list(words[twin + 1 :])
    return [word for word in words if word.start + word.end > 2 * said.end]


def _twin(word: Word, others: Sequence[Word]) -> int | None:
    near = [(abs(each.start - word.start), number) for number, each in enumerate(others)]
    alike = (n for gap, n in sorted(near) if gap < SAME_TIME and word_key(others[n].text) == word_key(word.text))
    return next(alike, None)
