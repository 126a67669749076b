"""Recognises a voice that sings by itself, and sounds that no voice makes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats, unit
from earmark.diarization.singing import sustain

FRAME = 640  # samples, 40 ms
PERIODS = slice(32, 230)  # samples, for pitches from 500 Hz down to 70 Hz
ALONE = 0.8  # of `_periodicity`; speech that is level with music reaches 0.75 once in fifty clips
SPOKEN, SUNG = 0.15, 0.45  # of `sustain`; nine in ten clips of speech lie under the first
OVERTONES = 0.001  # of a frame's power lies outside its strongest partial, at least, in any voice
UNCHANGING = 0.98  # the cosine between each quarter of a second's spectrum and the mean one
_WINDOW = np.hanning(FRAME)


def solo_song(samples: Floats, *, sounds_like_music: bool) -> float:
    """Returns how surely one voice holds notes with nothing over it, from 0 to 1.

    The music detector takes such a voice for loud music.
    """
    if len(samples) < FRAME or _periodicity(samples) < ALONE:
        return 0.0
    return float(np.clip((sustain(samples) - SPOKEN) / (SUNG - SPOKEN), 0.6 * sounds_like_music, 1))


def may_be_a_voice(samples: Floats) -> bool:
    """Tells song from a pure tone, which has no overtones, and from a hum or a hiss, which never changes."""
    power = _loud_spectra(samples)
    near_peak = np.abs(np.arange(power.shape[1]) - power.argmax(axis=1, keepdims=True)) <= 6
    overtones = np.median(1 - (power * near_peak).sum(axis=1) / power.sum(axis=1))
    bands = np.add.reduceat(power, np.arange(0, power.shape[1] - 4, 4), axis=1)
    quarters = unit(np.sqrt(np.add.reduceat(bands, np.arange(0, len(bands), 6))))
    return bool(overtones > OVERTONES and np.median(quarters @ unit(quarters.mean(axis=0))) < UNCHANGING)


def _periodicity(samples: Floats) -> float:
    """Measures how exactly the louder frames repeat after one period of their pitch, from 0 to 1."""
    of_window = np.fft.irfft(np.abs(np.fft.rfft(_WINDOW, 1024)) ** 2)[: PERIODS.stop]
    correlations = np.fft.irfft(_loud_spectra(samples))[:, : PERIODS.stop] / of_window
    return float(np.median(correlations[:, PERIODS].max(axis=1) / correlations[:, 0]))


def _loud_spectra(samples: Floats) -> Floats:
    """Returns the power spectra [frames, 513] of the louder half of the frames, with less of the bass."""
    tilted = np.r_[0, samples[1:] - 0.9 * samples[:-1]]
    power = np.abs(np.fft.rfft(sliding_window_view(tilted, FRAME)[::FRAME] * _WINDOW, 1024)) ** 2 + 1e-20
    return np.asarray(power[power.sum(axis=1) >= np.median(power.sum(axis=1))], np.float32)
