"""Open-Unmix (Stöter et al., 2019): magnitude [frames, channels, 1487] -> mask [frames, channels, 2049]."""

from pathlib import Path

import numpy as np

from earmark.models.checkpoint import Weights
from earmark.models.graph import Array, Graph, batch_norm_affine, lstm_operands


def build(weights: Weights, folder: Path) -> None:
    for channels in (1, 2):
        _network(weights, channels).save(folder / f"umxhq-{channels}.onnx")


def _network(weights: Weights, channels: int) -> Graph:
    def dense(layer: int) -> tuple[Array, Array]:
        """[inputs, outputs] and [outputs], with the batch norm folded in."""
        scale, shift = batch_norm_affine(weights, f"bn{layer}")
        return weights[f"fc{layer}.weight"].T * scale, shift

    heard, bins, hidden = len(weights["input_mean"]), len(weights["output_mean"]), len(weights["bn1.weight"])
    g = Graph()
    x = g.Flatten(g.Add(g.input("magnitude", ["frames", channels, heard]), weights["input_mean"]))
    matrix, bias = dense(1)
    by_channel = matrix.reshape(2, heard, hidden) * weights["input_scale"][:, None]
    # Two identical channels need only the sum of their weights.
    matrix = by_channel.reshape(-1, hidden) if channels == 2 else by_channel.sum(axis=0)
    first = g.named("first_layer", g.Tanh(g.Gemm(x, matrix, bias)))
    x = g.Unsqueeze(first, [1])
    for layer in range(3):
        ways = [lstm_operands(weights, f"lstm.{{}}_l{layer}{way}") for way in ("", "_reverse")]
        operands = (np.concatenate(pair) for pair in zip(*ways, strict=True))
        x = g.Reshape(g.LSTM(x, *operands, hidden_size=hidden // 2, direction="bidirectional"), [-1, 1, hidden])
    x = g.Concat(first, g.named("lstm", g.Flatten(x)), axis=1)
    x = g.named("second_layer", g.Relu(g.Gemm(x, *dense(2))))
    (matrix, bias), scale = dense(3), np.tile(weights["output_scale"], 2)
    mask = g.Reshape(
        g.Relu(g.Gemm(x, matrix * scale, bias * scale + np.tile(weights["output_mean"], 2))), [-1, 2, bins]
    )
    g.output("mask", mask if channels == 2 else g.ReduceMean(mask, [1]), ["frames", channels, bins])
    return g
