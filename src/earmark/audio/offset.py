"""Removes a DC offset, which hides quiet speech from the detector and misleads the downmix."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from earmark.arrays import Floats

FRAME_SECONDS = 0.1
HARMLESS = 0.005  # of full scale (-46 dB)
REACH = 5  # frames on each side whose means give a frame's offset


class OffsetRemover:
    """Leaves every sample as it is until a block shows a steady offset. From then on it follows the offset."""

    def __init__(self, rate: int) -> None:
        self._frame = round(rate * FRAME_SECONDS)
        self._offsets: Floats | None = None  # [channels, frames], of the latest block

    def __call__(self, samples: Floats) -> Floats:
        """[channels, n] -> [channels, n]"""
        channels, length = samples.shape
        frames = length // self._frame
        if frames < REACH:  # too short to tell an offset from a low note
            return samples if self._offsets is None else samples - self._offsets[:, -1:]
        means = samples[:, : frames * self._frame].reshape(channels, frames, -1).mean(axis=2)
        if self._offsets is None and not _is_steady_offset(means):
            return samples
        # A median follows a jump, as where recordings were joined, and ignores a thump.
        around = sliding_window_view(np.pad(means, ((0, 0), (REACH, REACH)), "reflect"), 2 * REACH + 1, axis=1)
        self._offsets = offsets = np.median(around, axis=2)
        centred: Floats = samples - offsets[:, np.minimum(np.arange(length) // self._frame, frames - 1)]
        return centred


def _is_steady_offset(means: Floats) -> bool:
    """Whether a channel lies to one side of zero in three quarters of its frames. Sound swings to both sides."""
    return any((side > HARMLESS).mean(axis=1).max() >= 0.75 for side in (means, -means))
