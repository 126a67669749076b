import numpy as np
import pytest

from earmark.arrays import unit
from earmark.embedding.campplus import CamPlusPlus
from earmark.embedding.ge2e import Ge2e


@pytest.fixture
def embedders(campplus_checkpoint):
    return {"campplus": CamPlusPlus().embed, "ge2e": Ge2e().published_embedding}


@pytest.mark.parametrize("name", ["campplus", "ge2e"])
def test_embeddings_match_the_reference(name, embedders, references, clip):
    for length, expected in zip(references["lengths"], references[name], strict=True):
        assert embedders[name](clip[:length]) @ unit(expected) > 0.9999


@pytest.mark.parametrize("name", ["campplus", "ge2e"])
def test_gain_and_offset_change_nothing(name, embedders, clip):
    assert embedders[name](clip) @ embedders[name](clip / 100 + np.float32(0.2)) > 0.9999


def test_the_integer_network_is_close_to_the_float_one_whatever_its_batch(campplus_checkpoint, clip):
    model, pieces = CamPlusPlus(), clip[:96000].reshape(3, -1)
    together = model.embed_pieces(pieces, 3)
    for samples, vector in zip(pieces, together, strict=True):
        assert vector @ model.embed(samples) > 0.96
        assert vector @ model.embed_pieces(samples[None], 3)[0] > 0.9999
