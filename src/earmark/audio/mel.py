"""Mel filters, for the front ends of the recognisers and the voice models."""

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE

_KNEE_HZ, _KNEE_MEL = 1000.0, 15.0  # Slaney's scale is linear below this point and logarithmic above it
_LOG_STEP = np.log(6.4) / 27


def slaney_filters(fft_size: int, mels: int) -> Floats:
    """[mels, 1 + fft_size // 2]: triangles of equal area up to half the sample rate, as librosa makes by default."""
    scale = np.linspace(0, _KNEE_MEL + np.log(RATE / 2 / _KNEE_HZ) / _LOG_STEP, mels + 2)
    corners = _KNEE_HZ * np.where(scale < _KNEE_MEL, scale / _KNEE_MEL, np.exp((scale - _KNEE_MEL) * _LOG_STEP))
    bins = np.fft.rfftfreq(fft_size, 1 / RATE)
    triangles = [np.interp(bins, corners[n : n + 3], [0, 2 / (corners[n + 2] - corners[n]), 0]) for n in range(mels)]
    return np.array(triangles, np.float32)
