"""Raises a faint voice toward the loud ones, since segmentation misses a voice far below another in its window."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats, runs
from earmark.audio.samples import RATE
from earmark.vad.silero import SileroVad

FRAME = RATE // 20  # samples
GAP = 8  # frames; a dip in level that is shorter than twice this belongs to the sound around it
FAINT = 14.0  # dB below the loudest frame, from which on a sound is raised
HEADROOM, MOST_GAIN = 4.0, 30.0  # dB; it is raised to the first below the loudest, but by no more than the second
ABOVE_BACKGROUND = 10.0  # dB; what is nearer than this to the background is not raised
SURE, SURE_CHUNKS = 0.8, 6  # a sound is a voice if Silero gives it this probability in so many chunks of 32 ms


def with_faint_voices_raised(samples: Floats, silero: SileroVad) -> Floats:
    """Leaves other faint sounds as they are, for a raised breath or rustle passes for speech."""
    frames = np.resize(samples, (-(-len(samples) // FRAME), FRAME))
    levels = 10 * np.log10(np.vecdot(frames, frames) + 1e-12)
    envelope = _around(_around(levels, GAP + 3).max(axis=1), GAP).min(axis=1)
    below, above = levels.max() - envelope, envelope - np.sort(levels)[len(levels) // 20]
    decibels = np.min([below - HEADROOM, 2 * (below - FAINT), 2 * (above - ABOVE_BACKGROUND)], axis=0)
    for first, last in runs(decibels > 0):
        if last - first > GAP and decibels[first:last].max() > HEADROOM:
            gains = np.pad(10 ** (decibels[first + 1 : last - 1].clip(0, MOST_GAIN) / 20), 1, constant_values=1)
            faint = frames[first:last].ravel()
            raised = faint * np.interp(np.arange(len(faint)) / FRAME - 0.5, np.arange(last - first), gains)
            if (silero.probabilities(raised.astype(np.float32)) > SURE).sum() >= SURE_CHUNKS:
                frames[first:last] = raised.reshape(-1, FRAME)
    return frames.ravel()[: len(samples)]


def _around(values: Floats, reach: int) -> Floats:
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
