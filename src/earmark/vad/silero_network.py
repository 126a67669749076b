"""The bare Silero VAD network, on single chunks and on whole signals."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earmark.arrays import Floats
from earmark.audio.samples import mono
from earmark.errors import AudioError, ModelUnavailableError, OptionError
from earmark.models.cache import BUNDLED
from earmark.models.runtime import Network

HIDDEN = 128
BLOCK = 160  # chunks a network call; many more fall out of the processor's cache


class SileroNetwork:
    """The caller keeps the state, and passes it in with each call."""

    def __init__(self, sample_rate: int = 16000) -> None:
        if sample_rate not in (8000, 16000):
            raise OptionError(
                f"the model's sample_rate is 8000 or 16000, not {sample_rate}; a stream takes any other rate"
            )
        self.sample_rate = int(sample_rate)
        self.chunk_length = self.sample_rate * 32 // 1000
        self.context_length = self.chunk_length // 8  # samples from before a chunk that the model also sees
        self.width = self.context_length + self.chunk_length
        self._many = self._load("many")

    def probabilities(self, samples: NDArray[Any]) -> Floats:
        """One probability of speech for each 32 ms of a whole signal, the last partial chunk included."""
        samples, state = mono(samples), self.initial_state(1)
        # Only the first chunk and the last need padding; the rest are read where they lie.
        inner = np.ascontiguousarray(samples[self.chunk_length - self.context_length :])
        whole = self.windows(inner)
        rest = inner[len(whole) * self.chunk_length :]
        last = np.pad(rest, (0, self.width - len(rest)))[None][: len(rest) > self.context_length]
        parts = []
        for chunks in (self.chunks(samples[: self.chunk_length]), whole, last):
            probabilities, state = self.advance(chunks[:, None], state)
            parts.append(probabilities)
        return np.concatenate(parts)

    def initial_state(self, batch: int = 1) -> Floats:
        """[2, batch, 128]: the LSTM's hidden state and cell."""
        return np.zeros((2, batch, HIDDEN), np.float32)

    def step(self, chunks: NDArray[Any], state: Floats) -> tuple[Floats, Floats]:
        """One chunk for each of a batch of streams: [batch, width] -> probabilities [batch], next state."""
        return self.advance(self._checked(chunks, state, len(chunks))[None], state)

    def sequence(self, chunks: NDArray[Any], state: Floats) -> tuple[Floats, Floats]:
        """Successive chunks of one stream: [time, width] -> probabilities [time], next state."""
        return self.advance(self._checked(chunks, state, 1)[:, None], state)

    def chunks(self, samples: NDArray[Any]) -> Floats:
        """A whole signal as the bare model takes it: [time, width], each chunk behind its context."""
        padded = np.pad(mono(samples), (self.context_length, -len(samples) % self.chunk_length))
        return self.windows(padded).copy()

    def windows(self, samples: Floats) -> Floats:
        """A view of the whole chunks in `samples`, which start with the first chunk's context."""
        shape = max(len(samples) - self.context_length, 0) // self.chunk_length, self.width
        return np.ndarray(shape, np.float32, samples, strides=(self.chunk_length * samples.itemsize, samples.itemsize))

    def advance(self, chunks: Floats, state: Floats) -> tuple[Floats, Floats]:
        """Runs checked chunks [time, batch, width]; the probabilities come flat."""
        if chunks.size == self.width:
            probabilities, state = self.single.run(chunks=chunks, state=state)
            return probabilities[0], state
        blocks = [np.zeros((0, 1), np.float32)]
        for start in range(0, len(chunks) if chunks.size else 0, BLOCK):
            block = np.ascontiguousarray(chunks[start : start + BLOCK])
            probabilities, state = self._many.run(chunks=block, state=state)
            blocks.append(probabilities)
        return np.concatenate(blocks).ravel(), state

    @cached_property
    def single(self) -> Network:
        """The network for exactly one chunk."""
        return self._load("single")

    def _load(self, layout: str) -> Network:
        network = Network(BUNDLED / f"silero-{self.sample_rate}-{layout}.onnx", few_shapes=True)
        chunks, state = network.shapes.get("chunks", []), network.shapes.get("state", [])
        if chunks[2:] != [self.width] or state[::2] != [2, HIDDEN]:
            raise ModelUnavailableError(
                f"{network.name} is not Silero VAD for {self.sample_rate} Hz; install earmark again"
            )
        return network

    def _checked(self, chunks: NDArray[Any], state: Floats, batch: int) -> Floats:
        if np.ndim(chunks) != 2 or np.shape(chunks)[1] != self.width:
            raise AudioError(
                f"chunks must be [n, {self.width}]: {self.context_length} samples of context, then "
                f"{self.chunk_length} new ones, as `chunks()` gives them; not {np.shape(chunks)}"
            )
        if np.shape(state) != (2, batch, HIDDEN) or np.asarray(state).dtype != np.float32:
            raise OptionError(f"the state must be float32 [2, {batch}, {HIDDEN}], not {np.shape(state)}")
        return mono(np.ravel(chunks)).reshape(-1, self.width)
