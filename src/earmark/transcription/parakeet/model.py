"""Parakeet on ONNX Runtime: clips of audio in, timed words out."""

import json
import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Floats, levelled
from earmark.audio.samples import RATE
from earmark.errors import ModelError, ModelUnavailableError
from earmark.models.cache import built
from earmark.models.catalog import MODELS
from earmark.models.fetch import obtain
from earmark.models.runtime import Network
from earmark.progress import report
from earmark.timeline import Word
from earmark.transcription.base import Decoding
from earmark.transcription.parakeet.bias import Bias
from earmark.transcription.parakeet.search import Token, search
from earmark.transcription.parakeet.spelling import LANGUAGES
from earmark.transcription.tokens import timed_words

FRAME_SECONDS = 0.08
FEWEST_SAMPLES, MOST_SAMPLES = 4000, 480_000  # a shorter clip is padded; the encoder knows no greater distances
GPU_WINDOWS = 16  # in each call of the encoder
GPU_BATCH = 480.0  # seconds that are searched together


def prepare(name: str, device: str = "cpu") -> Path:
    """Returns the folder of the model's graphs, which are int8 for the CPU and float16 for a GPU."""
    model = MODELS[name]

    def build(folder: Path, downloads: Path) -> None:
        from earmark.transcription.parakeet.graph import build

        tokenizer, checkpoint = (obtain(model, file, downloads) for file in model.files)
        report("Converting Parakeet", 0, None)
        build(checkpoint, folder, integer=device == "cpu")
        tokens = json.loads(tokenizer.read_bytes())["model"]["vocab"]
        # Tokens in angle brackets are the unknown one, and controls that other models of the family use.
        pieces = [re.sub("^<.+>$", "", token).replace("▁", " ") for token in sorted(tokens, key=tokens.__getitem__)]
        (folder / "pieces.json").write_text(json.dumps(pieces), "ascii")
        report("Converting Parakeet", 1, 1)

    return built(model if device == "cpu" else replace(model, repository=f"{model.repository}-float16"), build)


class Parakeet:
    languages: Collection[str] = LANGUAGES
    window = 20.0
    batch = 24.0
    fills_windows = False
    at_once = 2  # whatever the threads: the windows of a batch are rounded together, so other batches give other words

    def __init__(self, name: str, threads: int, device: str = "cpu") -> None:
        folder = prepare(name, device)
        self.name, self._on_gpu = name, device == "cuda"
        if self._on_gpu:
            self.at_once, self.batch = 1, GPU_BATCH
        self._front, self._encoder = (Network(folder / f"{part}.onnx", device) for part in ("front", "encoder"))
        self._step = Network(folder / "step.onnx", device)
        try:
            self._pieces: list[str] = json.loads((folder / "pieces.json").read_bytes())
        except (OSError, ValueError) as error:
            raise ModelUnavailableError(f"cannot load {folder}; delete it and run again ({error})") from error
        self._bias = lru_cache(8)(partial(Bias, pieces=self._pieces))

    def check(self, decoding: Decoding) -> None:
        """Whatever Parakeet cannot do is given to Whisper instead."""

    def transcribe(self, clips: Sequence[Floats], decoding: Decoding) -> list[list[Word]]:
        bias = self._bias((*decoding.vocabulary, *self._rare_words(decoding.prompt or "")))
        return [self._words(tokens) for tokens in search(self._step, self.encode(clips), bias, len(self._pieces))]

    def encode(self, clips: Sequence[Floats]) -> list[Floats]:
        """Returns each clip's frames, of 80 ms."""
        if any(len(clip) > MOST_SAMPLES for clip in clips):
            raise ModelError("Parakeet was given a clip of over 30 s")
        clips = [levelled(np.pad(clip, (0, max(FEWEST_SAMPLES - len(clip), 0))), -23) for clip in clips]
        if self._on_gpu:
            groups = (clips[first : first + GPU_WINDOWS] for first in range(0, len(clips), GPU_WINDOWS))
            return [frames for group in groups for frames in self._in_one_shape(group)]
        frames = [self._front.run(samples=clip)[0] for clip in clips]
        return self._encoded(np.concatenate(frames), np.array([len(each) for each in frames], np.int64))

    def _in_one_shape(self, clips: list[Floats]) -> list[Floats]:
        """Encodes a full batch whatever the clips are. Silent windows fill it, and the last has the full length."""
        longest = max(round(self.window * RATE), *map(len, clips))
        counts = np.array([*map(len, clips), *[FEWEST_SAMPLES] * (GPU_WINDOWS - len(clips)), longest], np.int64)
        samples = np.zeros((len(counts), 1, longest), np.float32)
        for row, clip in zip(samples, clips, strict=False):
            row[0, : len(clip)] = clip
        (frames,) = self._front.run(samples=samples, counts=counts)
        return self._encoded(frames, -(-(counts // 160) // 8))[: len(clips)]  # a frame for 8 spectra of 10 ms

    def _encoded(self, frames: Floats, lengths: NDArray[np.int64]) -> list[Floats]:
        (encoded,) = self._encoder.run(frames=frames, lengths=lengths)
        return np.split(encoded, np.cumsum(lengths)[:-1])

    def _rare_words(self, prompt: str) -> list[str]:
        """Parakeet reads no prompt, so it is told to expect the prompt's words, but for those that are one token."""
        return [word for word in re.findall(r"\w+(?:['.-]\w+)*", prompt) if f" {word}" not in self._pieces]

    def _words(self, tokens: Sequence[Token]) -> list[Word]:
        parts = [
            Word(
                token.frame * FRAME_SECONDS,
                (token.frame + max(token.frames, 1)) * FRAME_SECONDS,
                self._pieces[token.id] if number else f" {self._pieces[token.id].lstrip()}",
                math.exp(token.log_probability),
            )
            for number, token in enumerate(tokens)
        ]
        return timed_words(parts, spaced=True)
