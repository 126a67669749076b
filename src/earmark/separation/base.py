"""What a separator is, and how one runs on audio of any rate and any length."""

from collections.abc import Iterable, Iterator
from typing import Protocol

import numpy as np
import soxr

from earmark.arrays import Floats
from earmark.audio.spectrum import stft
from earmark.workers import Workers

FADE = 0.25  # seconds either side of a join between blocks
_GAIN_SIZE = 256  # samples a frame, at the separator's rate


class Separator(Protocol):
    name: str
    rate: int
    keeps_singing: bool
    block: float  # seconds that it hears at once
    margin: float  # seconds of the neighbouring blocks that it hears as well

    def voice(self, samples: Floats) -> Floats:
        """[channels, n] at its own rate, in and out. Any thread may call it."""
        ...


def voice_at(separator: Separator, samples: Floats, rate: int) -> Floats:
    """[channels, n] at any rate, in one pass. Under a quarter of a second passes through unchanged."""
    if samples.shape[1] < 4096 * min(rate / 16000, 1) or not samples.any():
        return samples
    if len(samples) > 1 and (samples == samples[0]).all():
        return np.repeat(voice_at(separator, samples[:1], rate), len(samples), axis=0)
    if rate == separator.rate:
        return separator.voice(samples)

    def resampled(signal: Floats, given: int, wanted: int, length: int) -> Floats:
        padded = np.pad(signal, ((0, 0), (0, given // 1000 + 1)))  # so that rounding cannot leave it short
        return np.stack([soxr.resample(channel, given, wanted)[:length] for channel in padded])

    length = samples.shape[1]
    mix = resampled(samples, rate, separator.rate, -(-length * separator.rate // rate))
    voice = separator.voice(mix)
    if rate < separator.rate:
        return resampled(voice, separator.rate, rate, length)
    # What lies above the separator's band is kept as far as the top of that band was.
    kept = np.stack([_share_of_top(*pair) for pair in zip(voice, mix, strict=True)])
    return _swell(kept, length) * samples + resampled(
        voice - _swell(kept, mix.shape[1]) * mix, separator.rate, rate, length
    )


def _share_of_top(voice: Floats, mix: Floats) -> Floats:
    """For each frame, the gain from `mix` to `voice` in the top third of the band."""
    kept, given = (
        np.square(stft(each, _GAIN_SIZE, _GAIN_SIZE // 2)[:, _GAIN_SIZE // 3 :].view(np.float32)).sum(axis=1) + 1e-12
        for each in (voice, mix)
    )
    share: Floats = np.sqrt(np.minimum(kept / given, 1))
    return share


def _swell(gains: Floats, length: int) -> Floats:
    """[channels, frames] -> [channels, length]"""
    times = np.arange(length, dtype=np.float32) * np.float32((gains.shape[1] - 1) / length)
    frame = times.astype(np.intp)
    times -= frame
    swell: Floats = gains.take(frame, 1) + np.diff(gains, append=gains[:, -1:]).take(frame, 1) * times
    return swell


def separated(
    separator: Separator, pieces: Iterable[Floats], rate: int, workers: Workers
) -> Iterator[tuple[Floats, Floats]]:
    """The mix and its voice, block by block, from pieces of any length. All are [channels, n]."""
    block, margin, fade = (round(seconds * rate) for seconds in (separator.block, separator.margin, FADE))

    def windows() -> Iterator[tuple[Floats, bool]]:
        """With whether it is the last. Each shares two margins with the next."""
        held, count = [], 0
        for piece in pieces:
            held.append(piece)
            count += piece.shape[1]
            while count > block + 3 * margin:
                joined = np.hstack(held)
                yield joined[:, : block + 2 * margin], False
                held, count = [joined[:, block:]], count - block
        if count:
            yield np.hstack(held), True

    ramp, before = np.linspace(0, 1, 2 * fade, dtype=np.float32), None
    for mix, last, voice in workers.map(lambda each: (*each, voice_at(separator, each[0], rate)), windows()):
        start, end = 0 if before is None else margin - fade, None if last else block + margin - fade
        own = voice[:, start:end].copy()
        if before is not None:
            own[:, : 2 * fade] = before + (own[:, : 2 * fade] - before) * ramp
        before = voice[:, block + margin - fade : block + margin + fade]
        yield mix[:, start:end], own
