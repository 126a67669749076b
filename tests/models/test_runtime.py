from collections import defaultdict

import onnxruntime
import pytest
from helpers import INTERVIEW, VOICES, times

import earmark
from earmark.diarization import listening, segmentation
from earmark.models import runtime


@pytest.mark.skipif("CUDAExecutionProvider" in onnxruntime.get_available_providers(), reason="CUDA is here")
def test_cuda_says_what_is_missing():
    with pytest.raises(earmark.ModelUnavailableError, match="onnxruntime-gpu"):
        earmark.Pipeline(device="cuda")


@pytest.fixture
def gpu_on_the_cpu(monkeypatch):
    """Runs a GPU's graphs and batches with the CPU's kernels. Gives the shapes that each loaded network was given."""
    monkeypatch.setitem(runtime._PROVIDERS, "cuda", "CPUExecutionProvider")
    monkeypatch.setitem(runtime._OPTIONS, "cuda", {})
    monkeypatch.setattr(runtime, "_load_cuda", lambda: None)
    shapes, run = defaultdict(set), runtime.Network.run

    def noted(network, **inputs):
        if network._device == "cuda" and "samples" in inputs:
            shapes[network].add(inputs["samples"].shape)
        return run(network, **inputs)

    monkeypatch.setattr(runtime.Network, "run", noted)
    return shapes


def test_a_gpus_batches_keep_one_shape_and_give_the_cpus_turns(gpu_on_the_cpu, standard, monkeypatch):
    monkeypatch.setitem(segmentation.BATCH, "cuda", 3)  # of the five windows, so that the last batch is filled up
    monkeypatch.setitem(listening.BATCH_SECONDS, "cuda", 8.0)
    ours, theirs = (each.diarize(INTERVIEW, voices=VOICES) for each in (earmark.Pipeline(device="cuda"), standard))
    assert len(gpu_on_the_cpu) > 2 and all(len(shapes) == 1 for shapes in gpu_on_the_cpu.values())
    assert [speaker.name for speaker in ours.speakers] == ["Cori", "John"]
    assert [turn.speaker for turn in ours.turns] == [turn.speaker for turn in theirs.turns]
    assert times(ours.turns) == pytest.approx(times(theirs.turns), abs=0.1)
