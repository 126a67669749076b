"""The GE2E voice model: small and bundled, but easily misled by music."""

import numpy as np

from earmark.arrays import Floats, levelled, unit
from earmark.embedding.base import Projection, Traits
from earmark.models.cache import BUNDLED
from earmark.models.runtime import Network

HOP = 160  # samples a frame
WINDOW, STEP = 160, 77  # frames: 1.6 s windows, 1.3 of them a second
MIN_FILL = 0.75  # of the last window, whose rest is silence


class Ge2e:
    name = "ge2e"
    traits = Traits(
        listen=3.0, clear_range=27.0, half_clear=5.0, gains_from_stem=True,
        match_weights=(-4.14, 11.69, 1.02, 0.63, 0.65, -0.45, -0.67), stranger_cosine=0.1, caution=1.8,
        caveat="the lite voice model names few people from other recordings; the default preset names far more",
    )  # fmt: skip

    def __init__(self, device: str = "cpu") -> None:
        self._network = Network(BUNDLED / "ge2e.onnx")  # on the CPU, since it takes one piece at a time
        self._projection = Projection(self.name)
        self.version = self._projection.version

    def embed(self, samples: Floats) -> Floats:
        return self._projection(self.published_embedding(samples))

    def embed_pieces(self, pieces: Floats, batch: int) -> Floats:
        return np.stack([self.embed(samples) for samples in pieces])

    def for_matching(self, embedding: Floats) -> Floats:
        return embedding

    def published_embedding(self, samples: Floats) -> Floats:
        """As Resemblyzer's `embed_utterance` gives it."""
        samples = np.resize(levelled(samples, -30), max(len(samples), WINDOW * HOP))  # short input is repeated
        starts = np.arange(0, len(samples) // HOP - round(WINDOW * MIN_FILL) + 1, STEP, dtype=np.int64)
        padded = np.pad(samples, (0, max(0, (starts[-1] + WINDOW) * HOP - len(samples))))
        embeddings = self._network.run(samples=padded, windows=starts[:, None] + np.arange(WINDOW))[0]
        return unit(unit(embeddings).mean(axis=0))
