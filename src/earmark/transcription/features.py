"""Whisper's log-mel input. It uses no BLAS, whose own threads would ignore `threads` and crowd the workers."""

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.spectrum import hann, spectra

FRAME, HOP, FRAMES = 400, 160, 3000


class LogMel:
    def __init__(self, mels: int) -> None:
        self._filters = FeatureExtractor.get_mel_filters(RATE, FRAME, mels).astype(np.float32)

    def __call__(self, samples: Floats) -> Floats:
        """Up to 30 s -> [1, mels, 3000]"""
        samples = samples[: FRAMES * HOP]
        padded = np.pad(np.pad(samples, (0, FRAMES * HOP - len(samples))), FRAME // 2, "reflect")
        spectrum = spectra(sliding_window_view(padded, FRAME)[: FRAMES * HOP : HOP], hann(FRAME))
        power = np.einsum("mb,fb->mf", self._filters, np.square(np.abs(spectrum)))
        logs = np.log10(np.maximum(power, 1e-10))
        return np.ascontiguousarray((np.maximum(logs, logs.max() - 8) + 4)[None] / 4, np.float32)
