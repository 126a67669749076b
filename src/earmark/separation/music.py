"""Where music plays, and how far speech lies above it. `training/music_detector.py` defines the network."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from earmark.arrays import Floats, runs
from earmark.audio.recording import Recording
from earmark.audio.samples import RATE
from earmark.audio.spectrum import hann, spectra
from earmark.models.cache import BUNDLED
from earmark.models.runtime import Network
from earmark.timeline import Span, merged
from earmark.workers import Workers

FFT, BINS = 512, 192
FRAME = 4 * FFT  # samples, 128 ms
FRAME_SECONDS = FRAME / RATE
BLOCK, MARGIN = 512, 24  # frames
SMOOTHING = 19  # frames
CERTAIN, POSSIBLE = 2.5, -1.0  # logits: a span reaches the first somewhere, and lasts while it is above the second
SHORTEST, LONGEST_REST = 2.0, 3.0  # seconds of music, and of a rest within it
INAUDIBLE = 10**-4.5  # of the recording's loud moments' power; the network itself knows no level
NO_MUSIC = 30.0  # dB; music further below the speech does not matter, and is not told from none


@dataclass(frozen=True)
class Music:
    """Each field is [frames]."""

    logit: Floats  # that music plays
    speech_share: Floats  # of the frame's power, if music plays
    power: Floats

    def spans(self, duration: float) -> list[Span]:
        if not len(self.logit):
            return []
        audible = self.power > max(INAUDIBLE * float(np.percentile(self.power, 95)), FRAME * 1e-9)
        odds = np.pad(np.where(audible, self.logit.clip(-4, 4), -2), SMOOTHING // 2, "edge")
        odds = np.convolve(odds, np.ones(SMOOTHING) / SMOOTHING, "valid")
        sure = (run for run in runs(odds > POSSIBLE) if odds[slice(*run)].max() > CERTAIN)
        found = (Span(first * FRAME_SECONDS, min(last * FRAME_SECONDS, duration)) for first, last in sure)
        return [span for span in merged(found, gap=LONGEST_REST) if span.duration >= min(SHORTEST, duration / 2)]

    def level(self, spans: Iterable[Span] | None = None) -> float:
        """Speech over music in dB, from -`NO_MUSIC` to `NO_MUSIC`, within `spans` or everywhere."""
        chosen = slice(None) if spans is None else np.concatenate([self._frames(span) for span in spans])
        power = self.power[chosen]
        music = (power * (1 - self.speech_share[chosen]) * _sigmoid(self.logit[chosen])).sum()
        floor = power.sum() * 10 ** (-NO_MUSIC / 10) + 1e-20
        return float(10 * np.log10(max(power.sum() - music, floor) / max(music, floor)))

    def _frames(self, span: Span) -> np.ndarray:
        last = len(self.power) - 1
        return np.arange(min(int(span.start / FRAME_SECONDS), last), min(int(span.end / FRAME_SECONDS), last) + 1)


class MusicDetector:
    def __init__(self) -> None:
        self._network = Network(BUNDLED / "music.onnx")  # on the CPU: a GPU is slower for so small a network

    def hear(self, samples: Floats) -> Music:
        """Of a short signal at 16 kHz."""
        return Music(*self._frames(samples))

    def scan(self, recording: Recording, workers: Workers) -> Music:
        """Of a loaded recording of any length."""

        def block(first: int) -> Floats:
            before = min(first, MARGIN)
            samples = recording.read((first - before) * FRAME, (first + BLOCK + MARGIN) * FRAME)
            return self._frames(samples)[:, before : before + BLOCK]

        blocks = workers.map(block, range(0, -(-recording.length // FRAME), BLOCK))
        return Music(*np.hstack([np.zeros((3, 0), np.float32), *blocks]))

    def _frames(self, samples: Floats) -> Floats:
        """[3, frames]: the fields of `Music`."""
        padded = np.pad(samples - samples.mean(), (0, -len(samples) % FRAME), "symmetric")
        power = np.square(np.abs(spectra(padded.reshape(-1, FFT), hann(FFT))[:, :BINS]))
        logit, decibels = self._network.run(power=power[None] * np.float32(1e4))  # far above the network's floor
        frames = padded.reshape(-1, FRAME)
        return np.stack([logit[0], _sigmoid(decibels[0] * np.float32(np.log(10) / 10)), np.vecdot(frames, frames)])


def _sigmoid(logit: Floats) -> Floats:
    probability: Floats = (1 + np.tanh(logit / 2)) / 2
    return probability
