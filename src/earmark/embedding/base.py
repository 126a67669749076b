"""What the other stages need of a voice model, and the voiceprints that they pass around."""

import zlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Protocol

import numpy as np

from earmark.arrays import Floats, unit
from earmark.audio.samples import RATE
from earmark.audio.spectrum import stft
from earmark.models.cache import BUNDLED

NARROW = 1e-4  # of the power lies above a telephone's band, at most


@dataclass(frozen=True)
class Traits:
    """How a model's cosines behave, as measured on speech over music."""

    listen: float  # seconds of a clear piece that are worth embedding; a masked one gets more
    clear_range: float  # dB between loud and quiet moments from which on the background does no harm
    half_clear: float  # dB of speech over music at which a second tells half as much
    gains_from_stem: bool  # under music; a model that was trained with music does not
    match_weights: tuple[float, ...] | None  # of `voices.matching.match_features`; None if never calibrated
    stranger_cosine: float  # the usual one between two people's voiceprints
    caution: float = 0.0  # log odds that a name needs besides, if naming from 90% would be wrong for 1% of clips
    close_cosine: float = 1.0  # in a library where over 5% of the pairs of people exceed it, a name needs more
    publishers_threshold: float = 1.0  # the cosine that names someone until there are weights
    caveat: str | None = None  # is said once, when the model leaves a speaker unnamed although voices were given


class VoiceModel(Protocol):
    name: str
    version: str  # differs for other weights
    traits: Traits

    def embed(self, samples: Floats) -> Floats:
        """A unit vector for some seconds of one person's speech at 16 kHz. Any thread may call it."""
        ...

    def embed_pieces(self, pieces: Floats, batch: int) -> Floats:
        """Embeds up to `batch` rows of 0.5 to 3 s. It may be less exact than `embed`: nothing here is stored."""
        ...

    def for_matching(self, embedding: Floats) -> Floats:
        """A unit vector that compares better across recordings."""
        ...


class Projection:
    """Shrinks the directions in which a room, music or a telephone moves one person's embedding."""

    def __init__(self, model: str) -> None:
        stored = np.load(BUNDLED / f"{model}-projection.npy")
        self._mean, self._matrix = stored[0], stored[1:]
        self.version = f"{model}-{zlib.crc32(stored.tobytes()):08x}"

    def __call__(self, embedding: Floats) -> Floats:
        return unit(np.einsum("d,de->e", embedding - self._mean, self._matrix))


@dataclass(frozen=True)
class Voiceprint:
    vector: Floats  # unit length
    seconds: float  # of speech behind it
    clarity: float  # 1 for clean speech, toward 0 under loud music or noise
    music: float = 30.0  # dB of speech over music
    narrow: float = 0.0  # the share that has only a telephone's band
    doubted: float = 0.0  # the share that may not be speech

    @property
    def evidence(self) -> float:
        """The seconds of clean speech that would tell as much."""
        return self.seconds * self.clarity

    def to_bytes(self) -> bytes:
        return np.array(
            [self.seconds, self.clarity, self.music, self.narrow, self.doubted, *self.vector], "<f4"
        ).tobytes()

    @classmethod
    def from_bytes(cls, content: bytes) -> "Voiceprint":
        numbers = np.frombuffer(content, "<f4")
        return cls(numbers[5:], *numbers[:5].tolist())


def clarity_in(model: VoiceModel, samples: Floats) -> float:
    return min(max(dynamic_range(samples) / model.traits.clear_range, 0.05), 1) ** 2


def narrowness(samples: Floats) -> float:
    """Returns 1 if the sound has only a telephone's band, and otherwise 0."""
    power = np.square(np.abs(stft(samples, 256, 256))).sum(axis=0)
    return float(power[72:].sum() < NARROW * power.sum())  # above 4.5 kHz


def pooled(prints: Sequence[Voiceprint]) -> Voiceprint:
    """One voiceprint from several of the same person. Clear ones count for more."""
    if len(prints) == 1:
        return prints[0]
    evidence, seconds = sum(each.evidence for each in prints), sum(each.seconds for each in prints)
    vector = unit(np.sum([each.vector * each.evidence for each in prints], axis=0))
    narrow, doubted = (sum(getattr(p, name) * p.evidence for p in prints) / evidence for name in ("narrow", "doubted"))
    by_level = sorted(prints, key=lambda each: each.music)
    middle = bisect_left(list(accumulate(each.seconds for each in by_level)), seconds / 2)
    music = by_level[middle].music  # that of most of the speech
    return Voiceprint(vector, seconds, evidence / seconds, music, narrow, doubted)


def dynamic_range(samples: Floats) -> float:
    """dB between the loud and the quiet 50 ms frames. Speech has pauses, and a background fills them."""
    centred = samples - samples.mean()
    tilted = 0.6 * centred[1:] - 0.5 * centred[:-1]  # less of the bass, which hardly masks a voice
    frames = np.resize(tilted, (max(len(tilted) // (RATE // 20), 1), RATE // 20))
    levels = np.sort(10 * np.log10(np.square(frames).mean(axis=1) + 1e-14))
    return float(levels[-1 - len(levels) // 10] - levels[len(levels) // 10])
