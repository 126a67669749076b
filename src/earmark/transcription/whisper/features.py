"""Whisper's log-mel input. It uses no BLAS, whose own threads would ignore `threads` and crowd the workers."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats
from earmark.audio.mel import slaney_filters
from earmark.audio.spectrum import hann, spectra

FRAME, HOP, FRAMES = 400, 160, 3000


class LogMel:
    def __init__(self, mels: int) -> None:
        self._filters = slaney_filters(FRAME, mels)

    def __call__(self, samples: Floats, frames: int = FRAMES) -> Floats:
        """[samples] -> [1, mels, frames], cut or padded with silence."""
        samples = samples[: frames * HOP]
        padded = np.pad(np.pad(samples, (0, frames * HOP - len(samples))), FRAME // 2, "reflect")
        spectrum = spectra(sliding_window_view(padded, FRAME)[: frames * HOP : HOP], hann(FRAME))
        power = np.einsum("mb,fb->mf", self._filters, np.square(np.abs(spectrum)))
        logs = np.log10(np.maximum(power, 1e-10))
        return np.ascontiguousarray((np.maximum(logs, logs.max() - 8) + 4)[None] / 4, np.float32)
