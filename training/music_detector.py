"""Trains the music detector and writes its ONNX file.

For every 128 ms it tells whether music plays, and how far speech lies above the music.
"""

import numpy as np
import torch
from mixtures import Mixtures, arguments, gain
from optimise import export, train
from separator import convolution
from torch import Tensor, nn
from torch.nn import functional

FFT, BINS = 512, 192  # frames do not overlap; nothing above 6 kHz is used
FRAME = 4 * FFT
WIDTH, DILATIONS = 64, (1, 2, 4, 8, 1)
BATCH, FRAMES = 12, 48
LEVEL_LIMIT = 30  # dB either way


class MusicDetector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patterns = nn.Sequential(
            convolution(1, 16, (4, 8), (2, 4), (1, 2)),
            convolution(16, 32, (4, 4), 2),
            convolution(32, 32, (3, 4), (1, 2)),
        )
        self.gather = convolution(32, WIDTH, (1, BINS // 16), padding=0)
        self.context = nn.ModuleList(
            nn.Sequential(nn.Conv1d(WIDTH, WIDTH, 3, padding=d, dilation=d), nn.BatchNorm1d(WIDTH), nn.ReLU())
            for d in DILATIONS
        )
        self.out = nn.Conv1d(WIDTH, 2, 1)

    def forward(self, power: Tensor) -> tuple[Tensor, Tensor]:
        """[batch, 4 * frames, BINS] -> the logit of music, and speech over music in dB; both [batch, frames]."""
        nearby = functional.avg_pool1d(power.mean(2)[:, None], 127, 1, 63, count_include_pad=False)
        x = torch.log(power / (nearby[:, 0, :, None] + 1e-8) + 1e-5) * 0.25 + 1
        with torch.autocast("cpu", enabled=self.training):
            x = self.gather(self.patterns(x[:, None]))[..., 0]
        x = x.float()
        for layer in self.context:
            x = x + layer(x)
        logit, level = self.out(x).unbind(1)
        return logit, level * 10


def example(data: Mixtures) -> np.ndarray:
    """[speech, music, everything else, whether music plays], each a signal."""
    length, random = FRAMES * FRAME, data.random

    def stretch(whole: float) -> np.ndarray:
        """1 for all the time, or from or up to some moment."""
        edge = np.arange(length) < random.integers(length)
        return np.ones(length, np.float32) if data.chance(whole) else (edge ^ data.chance(0.5)).astype(np.float32)

    speech = music = noise = playing = np.zeros(length, np.float32)
    if data.chance(0.75):
        speech = data.speech(length) * stretch(0.6)
        if data.chance(0.25):
            speech = speech + data.speech(length) * stretch(0.3) * gain(random.uniform(-15, 0))
    level = random.uniform(-10, 20)
    if data.chance(0.55):
        playing = stretch(0.75)
        music = data.music(length) * playing * gain(-level)
    if data.chance(0.3 if playing.any() else 0.85):
        noise = data.noise(length) * gain(-random.uniform(max(level + 3, 5) if playing.any() else -3, 40))
    return np.stack([speech, music, noise, playing])


def main() -> None:
    given = arguments(__doc__, steps=6000)
    torch.manual_seed(0)
    torch.set_num_threads(given.threads)
    data, window = Mixtures(given.speech, given.music), torch.hann_window(FFT)
    model = MusicDetector().to(memory_format=torch.channels_last)

    def loss() -> Tensor:
        signals = torch.from_numpy(np.array([example(data) for _ in range(BATCH)]))
        power = torch.fft.rfft(signals[:, :3].sum(1).reshape(BATCH, -1, FFT) * window)[..., :BINS].abs().square()
        for row in power:
            if data.chance(0.15):  # a telephone's band
                row[:, : data.random.integers(4, 11)] *= 1e-3
                row[:, data.random.integers(108, 128) :] *= 1e-5
        speech, music, _, playing = signals.reshape(BATCH, 4, FRAMES, FRAME).square().mean(3).unbind(1)
        wanted = (10 * torch.log10((speech + 1e-9) / (music + 1e-9))).clamp(-LEVEL_LIMIT, LEVEL_LIMIT)
        logit, level = model(power)
        level_errors = functional.smooth_l1_loss(level / 10, wanted / 10, beta=0.2, reduction="none") * playing
        return functional.binary_cross_entropy_with_logits(logit, playing) + 0.5 * level_errors.mean()

    train("music", model, loss, data, given.steps, rate=3e-3)
    export("music", model, {"power": torch.ones(1, 4 * FRAMES, BINS)}, ["logit", "level"])


if __name__ == "__main__":
    main()
