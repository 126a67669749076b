"""GE2E (Wan et al., 2018) as Resemblyzer trained it: samples [n], windows [w, frames] -> embeddings [w, 256]."""

from pathlib import Path

import numpy as np
import onnx_ir as ir

from earmark.audio.mel import slaney_filters
from earmark.models.checkpoint import read_checkpoint
from earmark.models.graph import Graph, dft_basis, lstm_operands, mel_power

FRAME, HOP, MELS, HIDDEN = 400, 160, 40, 256


def build(checkpoint: Path, target: Path) -> None:
    weights = read_checkpoint(checkpoint, under="model_state")
    g = Graph()
    samples = g.Pad(g.input("samples", ["samples"]), [FRAME // 2, FRAME // 2])
    windows = g.input("windows", ["windows", "frames"], ir.DataType.INT64)  # each window's frame numbers
    filters = slaney_filters(FRAME, MELS)
    mels = mel_power(g, samples, dft_basis(np.hanning(FRAME + 1)[:-1], FRAME), HOP, filters)  # not in logs
    x = g.Gather(g.Transpose(g.Squeeze(mels, [0])), g.Transpose(windows))  # [frames, windows, mels]
    for layer in range(3):
        y, last = g.many("LSTM", 2, x, *lstm_operands(weights, f"lstm.{{}}_l{layer}"), hidden_size=HIDDEN)
        if layer < 2:
            x = g.Squeeze(y, [1])
    embeddings = g.Relu(g.Gemm(g.Squeeze(last, [0]), weights["linear.weight"].T, weights["linear.bias"]))
    g.output("embeddings", embeddings, ["windows", HIDDEN])
    g.save(target)
