"""Trains the built-in separator, which takes speech out of music, and writes its ONNX file.

A U-Net that shares its weights along frequency, around LSTMs that run along time and along frequency in turn.
It gives a complex mask.
"""

import numpy as np
import torch
from mixtures import Mixtures, arguments, gain
from optimise import export, train
from torch import Tensor, nn
from torch.nn import functional

from earmark.models.cache import BUNDLED
from earmark.models.integer_lstm import quantise

FFT, HOP = 768, 256
LOW, LOW_PATCH, HIGH_PATCH = 192, 4, 12  # bins: under 4 kHz, where harmonics matter, patches are finer
FEATURES, POSITIONS = 6, 64
WIDTHS = 32, 48, 64
BATCH, FRAMES = 6, 128


def convolution(inputs: int, outputs: int, kernel=3, stride=1, padding=1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)
    )


class Sweep(nn.Module):
    """A residual LSTM, both ways along the first axis of [steps, rows, channels]."""

    def __init__(self, channels: int, hidden: int) -> None:
        super().__init__()
        self.norm, self.lstm = nn.LayerNorm(channels), nn.LSTM(channels, hidden, bidirectional=True)
        self.out = nn.Linear(2 * hidden, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.out(self.lstm(self.norm(x))[0])


def features(real: Tensor, imaginary: Tensor) -> Tensor:
    """[batch, frames, bins] twice -> [batch, frames, bins, FEATURES], the same at any level and any phase."""
    power = real * real + imaginary * imaginary
    nearby = functional.avg_pool1d(power.mean(2)[:, None], 127, 1, 63, count_include_pad=False)[:, 0, :, None]
    power = power / (nearby + 1e-10) + 1e-6
    size = power.sqrt()
    strength = size.sqrt()
    scale = strength.sqrt() / (size * (nearby + 1e-10).sqrt())
    x, y = real * scale, imaginary * scale
    # How far each bin's phase turned since the last frame, beyond its centre's turn, gives its exact frequency.
    turn = torch.arange(FFT // 2) * (2 * np.pi * HOP / FFT)
    x_before, y_before = (functional.pad(part, (0, 0, 1, -1)) for part in (x, y))
    along, across = x * x_before + y * y_before, y * x_before - x * y_before
    # The turn from the bin below gives the sound's place within the frame.
    x_below, y_below = (functional.pad(part, (1, -1)) for part in (x, y))
    return torch.stack(
        [
            power.log() * 0.15 + 0.7,
            strength,
            along * turn.cos() + across * turn.sin(),
            across * turn.cos() - along * turn.sin(),
            x * x_below + y * y_below,
            y * x_below - x * y_below,
        ],
        dim=3,
    )


class Separator(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        fine, middle, coarse = WIDTHS
        self.low_in, self.high_in = nn.Linear(FEATURES * LOW_PATCH, fine), nn.Linear(FEATURES * HIGH_PATCH, fine)
        self.position = nn.Parameter(torch.zeros(1, POSITIONS, fine))
        self.encode_fine = convolution(fine, fine)
        self.encode_middle = convolution(fine, middle, (3, 4), (1, 2))
        self.encode_coarse = convolution(middle, coarse, (2, 4), 2, (0, 1))
        self.along_time = nn.ModuleList(Sweep(coarse, 48) for _ in range(3))
        self.along_frequency = nn.ModuleList(Sweep(coarse, 48) for _ in range(3))
        self.up_middle, self.decode_middle = nn.Linear(coarse, 4 * middle), convolution(middle, middle)
        self.up_fine, self.decode_fine = nn.Linear(middle, 2 * fine), convolution(fine, fine)
        self.low_out, self.high_out = nn.Linear(fine, 2 * LOW_PATCH), nn.Linear(fine, 2 * HIGH_PATCH)

    def forward(self, real: Tensor, imaginary: Tensor) -> tuple[Tensor, Tensor]:
        """The voice's spectrum. All four are [batch, an even number of frames, FFT / 2]."""
        given = features(real, imaginary)
        with torch.autocast("cpu", enabled=self.training):
            mask = self._mask(given)
        along, across = mask.float().unbind(3)
        along = torch.sigmoid(along)
        across = torch.tanh(across) * 2 * along * (1 - along)  # a bin that is kept or dropped whole is not turned
        return real * along - imaginary * across, imaginary * along + real * across

    def _mask(self, given: Tensor) -> Tensor:
        def convolve(layer: nn.Module, x: Tensor) -> Tensor:  # on [batch, frames, positions, channels]
            return layer(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

        batch, low_positions = given.shape[0], LOW // LOW_PATCH
        low = self.low_in(given[:, :, :LOW].reshape(batch, -1, low_positions, FEATURES * LOW_PATCH))
        high = self.high_in(given[:, :, LOW:].reshape(batch, -1, POSITIONS - low_positions, FEATURES * HIGH_PATCH))
        patches = torch.cat([low, high], 2)
        patches = patches + self.position.to(patches.dtype)
        fine = patches + convolve(self.encode_fine, patches)
        middle = convolve(self.encode_middle, fine)
        x = convolve(self.encode_coarse, middle).transpose(0, 1)  # [frames / 2, batch, 16, channels]
        bands, width = POSITIONS // 4, WIDTHS[2]
        for along_time, along_frequency in zip(self.along_time, self.along_frequency, strict=True):
            x = along_frequency(x.reshape(-1, bands, width).transpose(0, 1)).transpose(0, 1)
            x = along_time(x.reshape(-1, batch * bands, width))
        x = self.up_middle(x).reshape(-1, batch, bands, 2, 2 * WIDTHS[1]).permute(1, 0, 3, 2, 4)
        x = x.reshape(batch, -1, POSITIONS // 2, WIDTHS[1]) + middle
        x = self.up_fine(x + convolve(self.decode_middle, x)).reshape(batch, -1, POSITIONS, WIDTHS[0]) + fine
        x = x + convolve(self.decode_fine, x)
        low = self.low_out(x[:, :, :low_positions]).reshape(batch, -1, LOW, 2)
        high = self.high_out(x[:, :, low_positions:]).reshape(batch, -1, FFT // 2 - LOW, 2)
        return torch.cat([low, high], 2)


def example(data: Mixtures) -> tuple[np.ndarray, np.ndarray]:
    """The mix and the voice in it."""
    length, kind = (FRAMES - 1) * HOP, data.random.random()
    voice = data.speech(length)
    if data.chance(0.08):
        voice = voice + data.speech(length) * gain(data.random.uniform(-12, 0))
    if kind < 0.07:
        return voice, voice
    music = data.music(length)
    if kind < 0.12:
        return music, 0 * voice
    return voice + music * gain(-data.random.triangular(-9, -1, 20)), voice


def main() -> None:
    given = arguments(__doc__, steps=24_000)
    torch.manual_seed(0)
    torch.set_num_threads(given.threads)
    data, model, window = Mixtures(given.speech, given.music), Separator(), torch.hann_window(FFT)
    model = model.to(memory_format=torch.channels_last)

    def loss() -> Tensor:
        """Minus the signal-to-noise ratio in dB, which flattens out near 35."""
        mix, voice = torch.from_numpy(np.array([example(data) for _ in range(BATCH)])).unbind(1)
        spectrum = torch.stft(mix, FFT, HOP, window=window, return_complex=True)[:, :-1].mT
        kept = torch.complex(*model(spectrum.real.contiguous(), spectrum.imag.contiguous()))
        error = torch.istft(functional.pad(kept, (0, 1)).mT, FFT, HOP, window=window) - voice
        # With no voice, an error of a thousandth of the music's power is already good enough.
        floor = torch.where(voice.any(1), 3e-4, 5e-3)
        return (10 * torch.log10(error.square().mean(1) + floor)).mean()

    train("separator", model, loss, data, given.steps, rate=3e-3)
    examples = {name: torch.ones(1, FRAMES, FFT // 2) for name in ("real", "imaginary")}
    export("separator", model, examples, ["voice_real", "voice_imaginary"])
    quantise(BUNDLED / "separator.onnx", BUNDLED / "separator.onnx")


if __name__ == "__main__":
    main()
