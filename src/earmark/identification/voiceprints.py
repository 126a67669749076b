"""Turns speech into a voiceprint: it chooses the parts to hear, and whether with the music or without."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from earmark.arrays import Floats, levelled
from earmark.audio.samples import RATE
from earmark.embedding.base import Voiceprint, clarity_in, narrowness, pooled
from earmark.engine import Engine
from earmark.identification.song import solo_song
from earmark.separation.base import voice_at
from earmark.timeline import Span, clipped
from earmark.voices.matching import LOUD_MUSIC

VERSION = 1  # raise it whenever stored voiceprints would no longer compare with new ones
EXCERPT = 5.0  # seconds of speech an embedding, at most
SPEAKER_EXCERPTS, CLIP_EXCERPTS = 4, 8  # spread over all that there is
LEAST_SPEECH = 0.5  # seconds; less is not worth matching
SPEECHLIKE = 0.3  # Silero's mean probability, under which a voice may be singing
STEM_BELOW = 20.0  # dB of speech over music
REMIX = 0.2  # 14 dB down


class Voiceprinter:
    """Makes every voiceprint that is matched, whether from a speaker, a clip, a sample or a live stream."""

    def __init__(self, engine: Engine, *, for_enrolment: bool = False) -> None:
        """Stored voiceprints serve every later call, so `for_enrolment` ignores the caller's choice of separation."""
        self._engine = engine
        self._separate = "auto" if for_enrolment else engine.setup.separate
        self._separator = "builtin" if for_enrolment else engine.setup.separator
        self.model = engine.voice_model()
        self.version = f"{self.model.version}/{VERSION}"

    def of_excerpt(self, samples: Floats, *, sung: bool = False) -> Voiceprint:
        samples, traits = levelled(samples, -23), self.model.traits
        music = self._engine.music_detector().hear(samples).level()
        song = solo_song(samples, sounds_like_music=music < LOUD_MUSIC)
        if song > 0.5:
            seconds = len(samples) / RATE
            return Voiceprint(self._vector(samples), seconds, 1.0, narrow=narrowness(samples), doubted=max(song, sung))
        doubted = sung or self._doubts(samples)
        heard = samples
        if self.wants_stem(music):
            separator = self._engine.separator(self._separator)
            stem = voice_at(separator, samples[None], RATE)[0]
            # A separator for speech takes a singer for music, and leaves nothing of them.
            if separator.keeps_singing or not (sung or (doubted and self._doubts(stem))):
                doubted = doubted and (sung or self._doubts(stem))
                heard = stem if traits.gains_from_stem else turned_down(samples, stem)
        clarity = min(clarity_in(self.model, samples), 1 / (1 + 10 ** ((traits.half_clear - music) / 10)))
        return Voiceprint(
            self._vector(heard), len(samples) / RATE, clarity, music, narrowness(samples), max(song, doubted)
        )

    def wants_stem(self, speech_to_music: float) -> bool:
        helps = self.model.traits.gains_from_stem and speech_to_music < STEM_BELOW
        return self._separate == "always" or (self._separate == "auto" and helps)

    def of_each(self, excerpts: Iterable[Sequence[Floats]]) -> list[Voiceprint | None]:
        """Returns one voiceprint for each list of excerpts."""
        groups = list(excerpts)
        prints = iter(list(self._engine.workers.map(self.of_excerpt, (each for group in groups for each in group))))
        return [pooled([next(prints) for _ in group]) if group else None for group in groups]

    def of_sample(self, samples: Floats, *, sung: bool = False) -> Voiceprint:
        """Returns the voiceprint of speech that is already cut out, as in a library. It runs on the caller's thread."""
        parts = np.array_split(samples, -(-len(samples) // round(EXCERPT * RATE)))
        return pooled([self.of_excerpt(part, sung=sung) for part in parts])

    def _vector(self, samples: Floats) -> Floats:
        return self.model.for_matching(self.model.embed(samples))

    def _doubts(self, samples: Floats) -> bool:
        return bool(self._engine.silero().probabilities(levelled(samples, -23)).mean() < SPEECHLIKE)


def turned_down(mix: Floats, stem: Floats) -> Floats:
    """Returns the stem with a little of the music, which hides the separator's marks from a voice model."""
    return stem + np.float32(REMIX) * (mix - stem)


def excerpts_of(spans: Sequence[Span], most: int) -> list[list[Span]]:
    """Cuts the speech into equal shares, and picks up to `most` of them at even steps."""
    reached = np.cumulative_sum([span.duration for span in spans], include_initial=True)
    if reached[-1] < LEAST_SPEECH:
        return []
    count = int(np.ceil(reached[-1] / EXCERPT))
    marks = np.linspace(0, reached[-1], count + 1)
    inside = np.minimum(np.searchsorted(reached, marks, "right") - 1, len(spans) - 1)
    times = [float(spans[index].start + mark - reached[index]) for index, mark in zip(inside, marks, strict=True)]
    shares = [Span(*ends) for ends in pairwise(times)]
    picked = min(most, count)
    return [clipped(spans, shares[(2 * n + 1) * count // (2 * picked)]) for n in range(picked)]
