import numpy as np

from earmark.diarization import segmentation
from earmark.models.runtime import Network


def test_integer_lstms_agree_with_the_float_network(interview):
    windows = interview[:640000].reshape(4, -1)
    published, integer = (
        Network(segmentation.prepare() / name).run(samples=windows)[0].argmax(axis=2)
        for name in ("segmentation.onnx", "segmentation-int8.onnx")
    )
    assert len(np.unique(published)) > 2
    assert np.mean(published == integer) > 0.99
