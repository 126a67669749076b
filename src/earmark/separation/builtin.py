"""The bundled separator, for speech over music. `training/separator.py` defines and trains it."""

import numpy as np

from earmark.arrays import Floats
from earmark.audio.downmix import Downmix
from earmark.audio.samples import RATE
from earmark.audio.spectrum import istft, stft
from earmark.models.cache import BUNDLED
from earmark.models.runtime import Network

FFT, HOP = 768, 256


class BuiltinSeparator:
    name = "builtin"
    rate = RATE
    keeps_singing = False
    block, margin = 8.0, 0.3

    def __init__(self, device: str = "cpu") -> None:
        self._network = Network(BUNDLED / "separator.onnx")  # on the CPU, whose integer LSTMs it has

    def voice(self, samples: Floats) -> Floats:
        """One mask serves every channel, so the voice keeps its place between them."""
        # The network takes an even number of frames, and leaves out the bin at 8 kHz.
        length = samples.shape[1]
        padded = np.pad(samples, ((0, 0), (0, (HOP - length) % (2 * HOP))), "reflect")
        spectra = [stft(channel, FFT, HOP) for channel in padded]
        heard = (spectra[0] if len(spectra) == 1 else stft(Downmix(len(padded), RATE)(padded), FFT, HOP))[:, :-1]
        kept = np.empty_like(heard)
        kept.real, kept.imag = self._network.run(real=heard.real[None], imaginary=heard.imag[None])
        mask = None if len(spectra) == 1 else kept / (heard + np.complex64(1e-12))
        for spectrum in spectra:
            spectrum[:, :-1] = kept if mask is None else spectrum[:, :-1] * mask
        return np.stack([istft(spectrum, HOP, length) for spectrum in spectra])
