"""Endless, seeded examples of speech, music and room noise, from a folder of speech and folders of music."""

import argparse
import io
from collections import defaultdict
from pathlib import Path

import av
import numpy as np
import soxr

from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.workers import Workers, usable_cores

WORK = Path(__file__).with_name(".work")  # decoded audio and checkpoints
_SMALLEST_TRACK = 400_000  # bytes; smaller files in a game's folder are sound effects
_TRACK_SECONDS = 240


def arguments(description: str | None, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("speech", type=Path, help="files whose names begin with SPEAKER-, as in LibriSpeech")
    parser.add_argument("music", type=Path, nargs="+", help="folders, searched to any depth")
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--threads", type=int, default=1)
    return parser.parse_args()


def _decoded(name: str, groups: list[list[Path]]) -> list[np.ndarray]:
    """Each group of files joined as int16, mapped from a cache so that several trainings share one copy."""
    folder = WORK / name
    folder.mkdir(parents=True, exist_ok=True)

    def load(files: list[Path]) -> np.ndarray:
        cached = folder / f"{files[0].stem}-{files[0].stat().st_size}.npy"
        if not cached.exists():
            samples = np.concatenate([load_mono(file, end=_TRACK_SECONDS) for file in files])
            np.save(cached, (samples / np.abs(samples).max() * 32767).astype(np.int16))
        return np.load(cached, mmap_mode="r")

    return list(Workers(usable_cores()).map(load, groups))


def rms(samples: Floats) -> float:
    return float(np.sqrt(np.mean(samples**2))) + 1e-7


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def telephone(samples: Floats, *, compressed: bool) -> Floats:
    """At 8 kHz with little bass, and perhaps through narrowband Opus at 10 kbit/s."""
    passed = np.interp(np.fft.rfftfreq(len(samples), 1 / RATE), [100, 300, 3400, 3800], [0, 1, 1, 0])
    samples = np.fft.irfft(np.fft.rfft(samples * (0.06 / rms(samples))) * passed, len(samples)).astype(np.float32)
    with av.open(file := io.BytesIO(), "w", "ogg" if compressed else "wav") as container:
        options = {"application": "voip", "compression_level": "1", "b": "10000"} if compressed else {}
        stream = container.add_stream("libopus" if compressed else "pcm_mulaw", 8000, options, layout="mono")
        frame = av.AudioFrame.from_ndarray(soxr.resample(samples, RATE, 8000)[None], "flt", "mono")
        frame.sample_rate = 8000
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return load_mono(file)


class Mixtures:
    """Every method returns `length` samples at an RMS of about 1."""

    def __init__(self, speech_folder: Path, music_folders: list[Path], seed: int = 0) -> None:
        utterances = defaultdict(list)
        for path in sorted(speech_folder.iterdir()):
            utterances[path.name.split("-")[0]].append(path)
        files = sorted(p for f in music_folders for p in f.rglob("*") if p.suffix in (".ogg", ".mp3", ".opus"))
        self.speakers = _decoded("speech", list(utterances.values()))
        self.tracks = _decoded("music", [[file] for file in files if file.stat().st_size > _SMALLEST_TRACK])
        sounds = sorted(path for folder in music_folders for path in folder.rglob("sounds/*.wav"))
        self.effects = _decoded("effects", [[file] for file in sounds if "empty" not in file.name])
        weights = np.sqrt([len(samples) for samples in self.speakers])  # talkative speakers count more, but not much
        self._speaker_odds = weights / weights.sum()
        self.random = np.random.default_rng(seed)

    def chance(self, odds: float) -> bool:
        return bool(self.random.random() < odds)

    def as_spoken(self, speaker: int, length: int) -> Floats:
        samples = self._played(self.speakers[speaker], length, 1)
        return samples / rms(samples)

    def speech(self, length: int) -> Floats:
        source = self.speakers[self.random.choice(len(self.speakers), p=self._speaker_odds)]
        samples = self._played(source, length, 2 ** self.random.uniform(-0.28, 0.28))
        return self._coloured(samples, decibels=3, echo=self.chance(0.12))

    def music(self, length: int) -> Floats:
        layers = 1 + self.chance(0.3)  # two tracks at once make music that no one has written
        samples = sum(self._track(length) * gain(self.random.uniform(-8, 0)) for _ in range(layers))
        if self.chance(0.15):  # overdriven, like an amplified guitar
            samples = np.tanh(samples / rms(samples) * self.random.uniform(0.5, 4))
        # Game music is heavy in the bass, where it is easy to tell from speech.
        return self._coloured(samples, decibels=5, lowest=2 ** self.random.uniform(4, 8.3))

    def noise(self, length: int) -> Floats:
        """What a room has that is not music: hiss, hum, breath, rustle, knocks and far-off talk."""
        samples = self._coloured(self._white(length), decibels=6, tilt=self.random.uniform(-7, 1))
        for _ in range(self.random.integers(4)):
            layer = self._effects(length) if self.chance(0.25) else self._white(length) * self._bursts(length)
            layer = self._coloured(layer, decibels=9, tilt=self.random.uniform(-12, 2), echo=self.chance(0.3))
            samples += layer * gain(self.random.uniform(-10, 25))
        if self.chance(0.3):
            mains = self.random.choice([50, 60, self.random.uniform(80, 600)])
            phase = np.arange(length, dtype=np.float32) * np.float32(2 * np.pi * mains / RATE)
            for harmonic in self.random.integers(1, 9, size=3).tolist():
                samples += np.sin(phase * harmonic) * gain(self.random.uniform(-20, 6))
        if self.chance(0.2):
            samples += self._coloured(self.speech(length) + self.speech(length), decibels=6, echo=True)
        return samples / rms(samples)

    def _white(self, length: int) -> Floats:
        return self.random.random(length, np.float32) - np.float32(0.5)

    def _bursts(self, length: int) -> Floats:
        """An envelope of clicks, knocks or swells, at no steady beat."""
        step = 32  # samples
        envelope, typical = np.zeros(length // step, np.float32), 2 ** self.random.uniform(0, 8)
        count = 1 + int(len(envelope) / typical * 2 ** self.random.uniform(-7, -1.5))
        rise, time = self.random.choice([0, 1, 2]), np.arange(len(envelope), dtype=np.float32) + 1
        for start in self.random.integers(len(envelope), size=min(count, 150)):
            age = time[: min(len(envelope) - start, int(12 * typical))] / (typical * self.random.uniform(0.3, 1.3))
            envelope[start : start + len(age)] += age**rise * np.exp(-age) * gain(self.random.uniform(-18, 0))
        return np.repeat(envelope, step)

    def _effects(self, length: int) -> Floats:
        samples = np.zeros(length, np.float32)
        for start in self.random.integers(length, size=self.random.integers(1, 5)):
            effect = self.effects[self.random.integers(len(self.effects))]
            played = soxr.resample(effect.astype(np.float32), RATE * 2 ** self.random.uniform(-1, 1), RATE, "LQ")
            samples[start : start + len(played)] += played[: length - start]
        return samples

    def _track(self, length: int) -> Floats:
        track = self.tracks[self.random.integers(len(self.tracks))]
        samples = self._played(track, length, 2 ** self.random.uniform(-0.45, 0.6))
        return samples / rms(samples)

    def _played(self, source: np.ndarray, length: int, speed: float) -> Floats:
        """A random part that is not silent, faster or slower as on a tape, so its pitch changes too."""
        needed = round(length * speed) + 64
        for _ in range(10):
            part = source[self.random.integers(max(1, len(source) - needed)) :][:needed].astype(np.float32)
            if rms(part) > 300:
                break
        return np.resize(soxr.resample(part, round(RATE * speed), RATE, quality="MQ"), length)

    def _coloured(
        self, samples: Floats, decibels: float, lowest: float = 10, tilt: float = 0, echo: bool = False
    ) -> Floats:
        """Through a random equaliser. `lowest` is in Hz and `tilt` in dB an octave."""
        hertz = np.fft.rfftfreq(len(samples), 1 / RATE).astype(np.float32) + 1
        octaves = np.log2(np.maximum(hertz, 30) / 30)
        curve = np.interp(octaves, np.arange(9), self.random.normal(0, decibels, 9) + tilt * np.arange(9))
        spectrum = np.fft.rfft(samples, norm="ortho") * (
            np.exp(curve.astype(np.float32) * 0.115) / (1 + (lowest / hertz) ** 2)
        )
        if echo:
            seconds = np.arange(RATE // 2, dtype=np.float32) / RATE
            tail = self.random.standard_normal(len(seconds), np.float32)
            tail *= np.exp(-7 * seconds / self.random.uniform(0.15, 0.8))  # 60 dB down after that many seconds
            loudness = gain(self.random.uniform(-15, 2)) * (len(samples) / len(tail)) ** 0.5
            spectrum *= 1 + np.fft.rfft(tail / rms(tail), len(samples), norm="ortho") * loudness
        coloured = np.fft.irfft(spectrum, len(samples))
        return coloured / rms(coloured)
