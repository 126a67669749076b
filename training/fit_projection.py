"""Fits GE2E's projection: its mean, and a whitening of the ways in which one person's embedding varies.

python training/fit_projection.py SPEECH_FOLDER MUSIC_FOLDER...
"""

import sys
from pathlib import Path

import numpy as np
from mixtures import Mixtures, gain, telephone

from earmark.audio.samples import RATE
from earmark.embedding.ge2e import Ge2e
from earmark.models.cache import BUNDLED
from earmark.separation.builtin import BuiltinSeparator
from earmark.workers import Workers, usable_cores

CLIPS = 24  # a speaker
QUIETEST = 15  # dB of speech over music
SHRINKAGE = 1.5  # times the mean variance, added in every direction


def main(speech_folder: Path, *music_folders: Path) -> None:
    data, embed = Mixtures(speech_folder, list(music_folders)), Ge2e().published_embedding
    separator = BuiltinSeparator()

    def clip(speaker: int, number: int) -> np.ndarray:
        """Of every eight, two are clean, one is on the telephone, and the rest are over music.

        GE2E hears three of those as stems, as it does in use.
        """
        speech = data.as_spoken(speaker, data.random.integers(16, 40) * RATE // 10)
        if number % 8 < 3:
            return speech if number % 8 < 2 else telephone(speech, compressed=data.chance(0.5))
        mix = speech + data.music(len(speech)) * gain(-data.random.uniform(-4, QUIETEST))
        return separator.voice(mix[None])[0] if number % 8 > 4 else mix

    every = (clip(speaker, number) for speaker in range(len(data.speakers)) for number in range(CLIPS))
    by_speaker = np.array(list(Workers(usable_cores()).map(embed, every))).reshape(len(data.speakers), CLIPS, -1)
    within = np.concatenate(by_speaker - by_speaker.mean(axis=1, keepdims=True))
    variances, directions = np.linalg.eigh(within.T @ within / len(within))
    matrix = directions / np.sqrt(variances + SHRINKAGE * variances.mean())
    np.save(BUNDLED / "ge2e-projection.npy", np.vstack([by_speaker.mean(axis=(0, 1)), matrix]).astype(np.float32))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
