"""The short-time Fourier transform as PyTorch defines it: periodic Hann, centred, with reflected ends."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from earmark.arrays import Floats

Spectrum = NDArray[np.complex64]
_AT_ONCE = 1 << 16  # samples of frames; so few stay in the processor's cache


@cache
def hann(size: int) -> Floats:
    return np.hanning(size + 1)[:-1].astype(np.float32)


def spectra(frames: Floats, window: Floats) -> Spectrum:
    """NumPy keeps to single precision, which is several times faster, only when it has to scale."""
    return np.asarray(np.fft.rfft(frames * (window * np.float32(len(window))), norm="forward"), np.complex64)


def stft(samples: Floats, size: int, hop: int) -> Spectrum:
    """[n] -> [1 + n // hop, 1 + size // 2]"""
    frames = sliding_window_view(np.pad(samples, size // 2, "reflect"), size)[::hop]
    spectrum, step = np.empty((len(frames), size // 2 + 1), np.complex64), _AT_ONCE // size
    for first in range(0, len(frames), step):
        spectrum[first : first + step] = spectra(frames[first : first + step], hann(size))
    return spectrum


def istft(spectrum: Spectrum, hop: int, length: int) -> Floats:
    """The inverse of `stft`, where `hop` divides the frame's size."""
    size = 2 * (spectrum.shape[1] - 1)
    parts, step, window = size // hop, _AT_ONCE // size, hann(size)
    sums, weights = np.zeros((2, len(spectrum) + parts - 1, hop), np.float32)
    for first in range(0, len(spectrum), step):
        frames = (np.fft.irfft(spectrum[first : first + step]) * window).reshape(-1, parts, hop)
        for part in range(parts):
            sums[first + part : first + part + len(frames)] += frames[:, part]
    for part, squared in enumerate(np.square(window).reshape(parts, hop)):
        weights[part : part + len(spectrum)] += squared
    kept = slice(size // 2, size // 2 + length)
    samples: Floats = sums.ravel()[kept] / weights.ravel()[kept]
    return samples
