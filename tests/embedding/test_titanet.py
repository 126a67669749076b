import numpy as np
import pytest
from helpers import ROOT, snr, with_outputs

from earmark.embedding import titanet

RECORDED = np.load(ROOT / "tests/references/titanet.npz")


@pytest.mark.parametrize("length", [16050, 25600, 96000])
def test_every_boundary_matches_nemo(length, seeded_models, clip, tmp_path):
    network = with_outputs(titanet.prepare() / "titanet.onnx", ["features", "encoded"], tmp_path)
    embedding, features, encoded = network.run(samples=clip[:length])
    assert snr(embedding[0], RECORDED[f"embedding_{length}"]) > 70
    if length == 16050:
        assert snr(features[0, :, 0], RECORDED["features"]) > 80
        assert snr(encoded[0, :, 0], RECORDED["encoded"]) > 70
