"""NVIDIA's TitaNet-Large voice model."""

from pathlib import Path

import numpy as np

from earmark.arrays import Floats, levelled, unit
from earmark.embedding.base import Traits
from earmark.models.fetch import built_from_checkpoint
from earmark.models.runtime import Network

MIN_SAMPLES = 8000  # shorter input is repeated


def prepare() -> Path:
    return built_from_checkpoint("titanet", "earmark.embedding.titanet_graph")


class TitaNet:
    name = "titanet"
    # Nothing here was measured on the real weights: it follows CAM++, and the threshold is NVIDIA's.
    traits = Traits(
        listen=3.0, clear_range=20.0, half_clear=0.0, gains_from_stem=False,
        match_weights=None, stranger_cosine=0.08, publishers_threshold=0.4,
    )  # fmt: skip

    def __init__(self, device: str = "cpu") -> None:
        folder = prepare()
        self.version = folder.name.rsplit("-", 1)[0]  # with the revision, without the build
        self._network = Network(folder / "titanet.onnx")  # on the CPU, since it takes one piece at a time

    def embed(self, samples: Floats) -> Floats:
        samples = np.resize(levelled(samples, -23), max(len(samples), MIN_SAMPLES))
        return unit(self._network.run(samples=samples)[0][0])

    def embed_pieces(self, pieces: Floats, batch: int) -> Floats:
        return np.stack([self.embed(samples) for samples in pieces])

    def for_matching(self, embedding: Floats) -> Floats:
        return embedding
