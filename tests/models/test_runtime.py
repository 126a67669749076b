import onnxruntime
import pytest

import earmark


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is here")
def test_cuda_says_what_is_missing():
    with pytest.raises(earmark.ModelUnavailableError, match="onnxruntime-gpu"):
        earmark.Pipeline(device="cuda")
