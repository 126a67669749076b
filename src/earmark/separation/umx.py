"""Open-Unmix's `umxhq` vocals model, which was trained on songs."""

import threading
from functools import cache
from pathlib import Path

import numpy as np

from earmark.arrays import Floats
from earmark.audio.spectrum import istft, stft
from earmark.models.fetch import built_from_checkpoint
from earmark.models.runtime import Network

FFT, HOP = 4096, 1024
HEARD_BINS = 1487  # up to 16 kHz


def prepare() -> Path:
    return built_from_checkpoint("umxhq", "earmark.separation.umx_graph")


class OpenUnmix:
    name = "umxhq"
    rate = 44100
    keeps_singing = True
    block, margin = 16.0, 2.0

    def __init__(self, device: str = "cpu") -> None:
        folder = prepare()
        self._network = cache(lambda channels: Network(folder / f"umxhq-{channels}.onnx", device))  # 80 MB each
        self._lock = threading.Lock()

    def voice(self, samples: Floats) -> Floats:
        """Two channels are heard together. Any other is heard alone, as if it were on both sides."""
        if len(samples) > 2:
            return np.concatenate([self.voice(channel[None]) for channel in samples])
        spectra = [stft(channel, FFT, HOP) for channel in samples]
        magnitude = np.empty((len(spectra[0]), len(spectra), HEARD_BINS), np.float32)
        for channel, spectrum in enumerate(spectra):
            np.abs(spectrum[:, :HEARD_BINS], out=magnitude[:, channel])
        with self._lock:
            network = self._network(len(samples))
        (mask,) = network.run(magnitude=magnitude)
        for channel, spectrum in enumerate(spectra):
            spectrum *= mask[:, channel]
        return np.stack([istft(spectrum, HOP, samples.shape[1]) for spectrum in spectra])
