"""Voiceprints of many speakers, each as if recorded on several occasions, for fitting and testing the matching.

Most speakers in the data were recorded once. Another sitting is simulated with a room, a microphone, noise, a codec and
a small change of speed. A speaker's samples and trials never share a sentence.
"""

import io
import pickle
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import av
import numpy as np
import soxr
from mixtures import WORK, Mixtures, gain, rms, telephone

import earmark
from earmark.arrays import Floats
from earmark.audio.samples import RATE
from earmark.audio.source import load_mono
from earmark.embedding.base import Voiceprint
from earmark.identification.naming import speech_in
from earmark.identification.voiceprints import EXCERPT, Voiceprinter
from earmark.timeline import Turn, solos
from earmark.voices.folder import read_folder

Forms = dict[str, list[Voiceprint]]
"""For each form of a speaker's speech, such as "trial by telephone", a voiceprint of each excerpt."""


class Sittings(Mixtures):
    """The voiceprints hold the model's embeddings before `for_matching`, and are cached."""

    def __init__(self, data: Path, voice_model: str, music_folders: list[Path]) -> None:
        self._data, self._music_folders, self._cache = data, music_folders, WORK / f"sittings-{voice_model}"
        self._engine = earmark.Pipeline(voice_model=voice_model).engine
        self._voiceprinter = Voiceprinter(self._engine)
        self._voiceprinter.model.for_matching = lambda embedding: embedding
        self.traits = self._voiceprinter.model.traits

    @cached_property
    def tracks(self) -> list[Floats]:
        files = sorted(path for folder in self._music_folders for path in folder.rglob("*.ogg"))
        return [_full_scale(load_mono(path, start=15, end=60)) for path in files if path.stat().st_size > 1_500_000]

    @cached_property
    def beds(self) -> list[Floats]:
        """The evaluation data's music, which no projection is fitted on."""
        return [_full_scale(load_mono(path, end=120)) for path in sorted(self._data.glob("music/*.opus"))]

    def simulated(self, most: int | None) -> dict[str, Forms]:
        """Returns the forms by CORPUS_LANGUAGE_SPEAKER. The corpus is cv (Common Voice) or ls (LibriSpeech)."""
        files = defaultdict(list)
        for path in sorted(self._data.glob("common-voice/*/*.opus")):
            files[f"cv/{path.parent.name}/{path.stem.split('-')[0]}"].append(path)
        for path in sorted(self._data.glob("train-speech/*")):
            files[f"ls/en/{path.stem.split('-')[0]}"].append(path)
        heard = {}
        for name in sorted(files, key=lambda name: zlib.crc32(name.encode()))[:most]:
            self.random = np.random.default_rng(zlib.crc32(name.encode()))
            key = name.replace("/", "_")
            heard[key] = self._heard(key, lambda own=files[name]: self._forms(*self._sample_and_trial(own)))
        return {name: forms for name, forms in heard.items() if forms}

    def recorded_twice(self) -> dict[tuple[str, str, int], list[Voiceprint]]:
        """The evaluation data's samples and trials, which are from different recordings, by form, speaker and clip."""

        def forms() -> Iterator[tuple[tuple[str, str, int], Floats]]:
            for name, clips in read_folder(self._data / "enroll").items():
                for number, clip in enumerate(clips):
                    yield ("enroll", name, number), (speech := speech_in(self._engine, clip))
                    yield ("enrollphone", name, number), telephone(speech, compressed=number == 1)
            for level in ("clean", "bed10", "bed0", "bedm5"):
                for number, path in enumerate(sorted(self._data.glob(f"trials/{level}/*"))):
                    samples, name = load_mono(path), path.name.split("-")[0]
                    yield (level, name, number), samples
                    if number % 2 == 0:
                        yield (f"{level} 1s", name, number), samples[RATE : 2 * RATE]
                    elif level in ("clean", "bed0"):
                        yield (f"{level} phone", name, number), telephone(samples, compressed=number % 4 == 1)

        return self._heard("trials", forms)

    def conversations(self) -> dict[tuple[str, str, str, int], list[Voiceprint]]:
        """Cuts the real meetings and broadcasts into clips of 3 s, by folder, recording, speaker and number."""

        def forms() -> Iterator[tuple[tuple[str, str, str, int], Floats]]:
            for labels in sorted([*self._data.glob("meetings/*.rttm"), *self._data.glob("real-talk/*.rttm")]):
                audio = load_mono(next(path for path in labels.parent.glob(f"{labels.stem}.*") if path != labels))
                rows = map(str.split, labels.read_text("utf-8").splitlines())
                turns = [Turn(float(row[3]), float(row[3]) + float(row[4]), row[7]) for row in rows]
                for name, spans in solos(sorted(turns, key=lambda turn: turn.start)).items():
                    parts = [audio[int(s.start * RATE) : int(s.end * RATE)] for s in spans if s.duration > 0.4]
                    speech = np.concatenate([audio[:0], *parts])
                    for number in range(min(len(speech) // (3 * RATE), 14)):
                        yield (labels.parent.name, labels.stem, name, number), speech[number * 3 * RATE :][: 3 * RATE]

        return self._heard("talk", forms)

    def _heard(self, name: str, forms: Callable[[], Iterator]) -> dict:
        file = self._cache / f"{name}.pickle"
        if not file.exists():
            heard = {}
            for form, samples in forms():
                excerpts = np.array_split(samples.astype(np.float32), -(-len(samples) // round(EXCERPT * RATE)))
                heard[form] = list(map(self._voiceprinter.of_excerpt, excerpts))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(pickle.dumps(heard))
        return pickle.loads(file.read_bytes())

    def _sample_and_trial(self, files: list[Path]) -> tuple[Floats, Floats]:
        """Either is empty if the speaker has too little speech for it."""
        if files[0].parent.name == "train-speech" and len(files) > 1:  # SPEAKER-CHAPTER-N: prefer another chapter
            files = [files[0], max(files, key=lambda f: (f.name.split("-")[1] != files[0].name.split("-")[1], f))]
        clips, nothing = [], np.zeros(0, np.float32)
        for file in files[:4]:
            try:
                clips += [speech] if len(speech := speech_in(self._engine, file)) > RATE else []
            except earmark.VoicesError:
                continue
        if len(clips) == 1:
            clips = np.split(clips[0], [-3 * RATE]) if len(clips[0]) > 7 * RATE else [clips[0], nothing]
        return (np.concatenate(clips[:-1])[: 15 * RATE], clips[-1][: 5 * RATE]) if clips else (nothing, nothing)

    def _forms(self, sample: Floats, trial: Floats) -> Iterator[tuple[str, Floats]]:
        uniform = self.random.uniform
        if len(sample):
            yield "sample", sample
            yield "sample elsewhere", self._elsewhere(sample[: 10 * RATE])
            yield "sample by telephone", telephone(sample[: 5 * RATE], compressed=self.chance(0.5))
            yield "sample over music", self._over_music(sample[: 5 * RATE], uniform(-3, 10))
        if len(trial):
            yield "trial", self._crop(trial, 3)
            yield "trial elsewhere", self._elsewhere(self._crop(trial, 3))
            yield "short trial", self._elsewhere(self._crop(trial, uniform(0.8, 2)))
            yield "trial by telephone", telephone(self._elsewhere(self._crop(trial, 3)), compressed=self.chance(0.5))
            yield "trial over music", self._over_music(self._elsewhere(self._crop(trial, 3)), uniform(-5, 10))
            yield "trial at 0 dB", self._over_music(self._elsewhere(self._crop(trial, 3)), 0, bed=True)
            yield "trial over a bed", self._over_music(self._crop(trial, uniform(1, 3)), uniform(-6, 8), bed=True)

    def _crop(self, samples: Floats, seconds: float) -> Floats:
        length = int(seconds * RATE)
        return samples[self.random.integers(max(1, len(samples) - length)) :][:length]

    def _elsewhere(self, samples: Floats) -> Floats:
        random = self.random
        played = soxr.resample(samples, RATE * 2 ** random.normal(0, 0.025), RATE, "MQ")
        padded = np.pad(played, (0, -len(played) % 4096))  # for a quick FFT
        room = self._coloured(padded, decibels=5, lowest=2 ** random.uniform(4, 8), echo=self.chance(0.7))
        noise = self._coloured(self._white(len(room)), decibels=6, tilt=random.uniform(-6, 0))
        mix = (room + noise * gain(-random.uniform(10, 35)))[: len(played)].astype(np.float32)
        return _through_opus(mix, int(random.integers(10, 24))) if self.chance(0.4) else mix

    def _over_music(self, speech: Floats, decibels: float, *, bed: bool = False) -> Floats:
        if bed:
            music = self._played(self.beds[self.random.integers(len(self.beds))], len(speech), 1)
        else:
            music = self.music(len(speech) + -len(speech) % 4096)[: len(speech)]
        return speech / rms(speech) + music / rms(music) * gain(-decibels)


def _full_scale(samples: Floats) -> Floats:
    return samples / np.abs(samples).max() * 32767


def _through_opus(samples: Floats, kilobits: int) -> Floats:
    with av.open(file := io.BytesIO(), "w", "ogg") as container:
        stream = container.add_stream("libopus", RATE, {"b": f"{kilobits}000", "compression_level": "1"}, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None] * np.float32(0.05 / rms(samples)), "flt", "mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return load_mono(file)
