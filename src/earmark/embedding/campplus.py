"""The CAM++ voice model."""

from pathlib import Path

import numpy as np

from earmark.arrays import Floats, levelled, unit
from earmark.embedding.base import Projection, Traits
from earmark.models.fetch import built_from_checkpoint
from earmark.models.runtime import Network

MIN_SAMPLES = 8000  # shorter input is repeated; its statistics would otherwise rest on a few frames


def prepare() -> Path:
    return built_from_checkpoint("campplus", "earmark.embedding.campplus_integer_graph")


class CamPlusPlus:
    name = "campplus"
    traits = Traits(
        listen=2.0, clear_range=20.0, half_clear=0.0, gains_from_stem=False,
        match_weights=(-7.53, 17.82, 2.82, 1.39, 1.01, -0.99, -0.3),
        stranger_cosine=0.08, close_cosine=0.22,
    )  # fmt: skip

    def __init__(self, device: str = "cpu") -> None:
        self._network = Network(prepare() / "campplus.onnx")  # on the CPU, since each call has a new length
        self._for_pieces = Network(prepare() / ("campplus-int8.onnx" if device == "cpu" else "campplus.onnx"), device)
        self._projection = Projection(self.name)
        self.version = self._projection.version

    def embed(self, samples: Floats) -> Floats:
        samples = np.resize(levelled(samples, -23), max(len(samples), MIN_SAMPLES))
        return unit(self._network.run(samples=samples[None])[0][0])

    def embed_pieces(self, pieces: Floats, batch: int) -> Floats:
        return unit(self._for_pieces.run_batch(np.stack([levelled(samples, -23) for samples in pieces]), batch))

    def for_matching(self, embedding: Floats) -> Floats:
        return self._projection(embedding)
