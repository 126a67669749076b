"""The bundled separator, for speech over music. `training/separator.py` defines and trains it."""

import numpy as np

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.spectrum import istft, stft
from earmark.models.cache import BUNDLED
from earmark.models.runtime import Network
from earmark.progress import Progress, no_progress

FFT, HOP = 768, 256


class BuiltinSeparator:
    name = "builtin"
    rate = RATE
    keeps_singing = False
    block, margin = 20, 1

    def __init__(self, device: str = "cpu", progress: Progress = no_progress) -> None:
        self._network = Network(BUNDLED / "separator.onnx", device)

    def voice(self, samples: Floats) -> Floats:
        return np.stack([self._channel(channel) for channel in samples])

    def _channel(self, samples: Floats) -> Floats:
        # The network takes an even number of frames, and leaves out the bin at 8 kHz.
        padded = np.pad(samples, (0, (HOP - len(samples)) % (2 * HOP)), "reflect")
        spectrum = stft(padded, FFT, HOP)
        bins = spectrum[:, :-1]
        bins.real, bins.imag = self._network.run(real=bins.real[None], imaginary=bins.imag[None])
        return istft(spectrum, HOP, len(samples))
