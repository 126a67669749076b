"""pyannote segmentation 3.0 (Plaquet and Bredin, 2023): samples [windows, 160000] -> classes [windows, 589, 7].

The network is built again from the published weights, since ONNX Runtime's 2-D convolutions are much faster than the
1-D ones of the published file.
"""

from pathlib import Path

import numpy as np

from earmark.models.checkpoint import Weights
from earmark.models.graph import Graph, Value, integer_weights, read_initializers

HIDDEN = 128
# The published file has lost these tensors' names. Each LSTM's B, W and R have successive numbers.
SINC_FILTERS = "/sincnet/conv1d.0/Concat_2_output_0"
LSTMS = (783, 826, 869, 912)
LINEAR = {"linear.0": "onnx::MatMul_915", "linear.1": "onnx::MatMul_916", "classifier": "onnx::MatMul_917"}


def build(published: Path, folder: Path) -> None:
    weights = read_initializers(published)
    _graph(weights, integer=False).save(folder / "segmentation.onnx")
    _graph(weights, integer=True).save(folder / "segmentation-int8.onnx")


def _graph(weights: Weights, *, integer: bool) -> Graph:
    """With `integer`, the LSTMs multiply 8-bit integers, which takes a CPU half the time."""
    g = Graph()
    x = g.Unsqueeze(g.input("samples", ["windows", 160000]), [1, 2])
    x = g.Transpose(g.Squeeze(_sincnet(g, weights, x), [2]), perm=[2, 0, 1])  # [frames, windows, channels]
    for number in LSTMS:
        x = g.Reshape(g.Transpose(_lstm(g, weights, number, x, integer), perm=[0, 2, 1, 3]), [0, 0, -1])
    for name, matrix in LINEAR.items():
        x = g.Add(g.MatMul(x, weights[matrix]), weights[f"{name}.bias"])
        x = g.Softmax(x) if name == "classifier" else g.LeakyRelu(x)
    g.output("classes", g.Transpose(x, perm=[1, 0, 2]), ["windows", 589, 7])
    return g


def _sincnet(g: Graph, weights: Weights, x: Value) -> Value:
    def normalised(x: Value, name: str) -> Value:
        return g.InstanceNormalization(x, weights[f"sincnet.{name}.weight"], weights[f"sincnet.{name}.bias"])

    x = g.Abs(g.Conv(normalised(x, "wav_norm1d"), weights[SINC_FILTERS][:, :, None], strides=[1, 10]))
    for layer in range(3):
        if layer:
            name = f"sincnet.conv1d.{layer}"
            x = g.Conv(x, weights[f"{name}.weight"][:, :, None], weights[f"{name}.bias"])
        x = g.LeakyRelu(normalised(g.MaxPool(x, kernel_shape=[1, 3], strides=[1, 3]), f"norm1d.{layer}"))
    return x


def _lstm(g: Graph, weights: Weights, number: int, x: Value, integer: bool) -> Value:
    bias, *matrices = (weights[f"onnx::LSTM_{number + offset}"] for offset in range(3))
    if not integer:
        return g.LSTM(x, *matrices, bias, direction="bidirectional", hidden_size=HIDDEN)
    rounded, scaling = [], []
    for matrix in matrices:  # [directions, gates, inputs], with a scale for each gate
        values, scale = integer_weights(matrix.reshape(-1, matrix.shape[2]))
        rounded.append(values.reshape(matrix.shape).transpose(0, 2, 1))
        scaling += [scale.reshape(2, -1), np.zeros((2, 4 * HIDDEN), np.int8)]
    operands = x, *rounded, bias, None, None, None, None, *scaling
    return g.contrib("DynamicQuantizeLSTM", *operands, direction="bidirectional", hidden_size=HIDDEN)
