"""TitaNet (Koluguri et al., 2022) with NeMo's front end: samples [n] -> embedding [1, 192].

Every tensor is [1, channels, 1, frames]. One clip runs at a time, so nothing is padded or masked.
"""

from pathlib import Path

import numpy as np

from earmark.models.checkpoint import Weights
from earmark.models.graph import Array, Graph, Value, batch_norm_affine, nemo_features

MELS = 80
REPEATS = (1, 3, 3, 3, 1)


def build(weights: Weights, folder: Path) -> None:
    g = Graph()
    x = g.named("features", g.Unsqueeze(nemo_features(g, g.input("samples", ["samples"]), MELS), [2]))
    for block, repeats in enumerate(REPEATS):
        x = _block(g, weights, x, f"encoder.encoder.{block}", repeats)
    pooled = _attentive_statistics(g, weights, g.named("encoded", x))
    scale, shift = batch_norm_affine(weights, "decoder.emb_layers.0.0")
    matrix, bias = weights["decoder.emb_layers.0.1.weight"][:, :, 0], weights["decoder.emb_layers.0.1.bias"]
    g.output("embedding", g.Gemm(g.Flatten(pooled), (matrix * scale).T, bias + matrix @ shift), [1, len(bias)])
    g.save(folder / "titanet.onnx")


def _block(g: Graph, weights: Weights, given: Value, name: str, repeats: int) -> Value:
    def pointwise(x: Value, conv: str, norm: str) -> Value:
        scale, shift = batch_norm_affine(weights, norm, epsilon=1e-3)
        return g.Conv(x, _kernel(weights[f"{conv}.conv.weight"] * scale[:, None, None]), shift)

    x = given
    for first in range(0, 5 * repeats, 5):  # NeMo numbers five layers a repeat
        kernel = weights[f"{name}.mconv.{first}.conv.weight"]
        x = g.Conv(g.Relu(x) if first else x, _kernel(kernel), group=len(kernel), pads=[0, kernel.shape[2] // 2] * 2)
        x = pointwise(x, f"{name}.mconv.{first + 1}", f"{name}.mconv.{first + 2}")
    squeeze, excite = (_kernel(weights[f"{name}.mconv.{5 * repeats - 2}.fc.{n}.weight"]) for n in (0, 2))
    x = g.Mul(x, g.Sigmoid(g.Conv(g.Relu(g.Conv(g.GlobalAveragePool(x), squeeze)), excite)))
    return g.Relu(g.Add(x, pointwise(given, f"{name}.res.0.0", f"{name}.res.0.1")) if repeats > 1 else x)


def _attentive_statistics(g: Graph, weights: Weights, x: Value) -> Value:
    def statistics(attention: Value) -> Value:
        mean = g.ReduceSum(g.Mul(x, attention), [3])
        centred = g.Sub(x, mean)
        variance = g.ReduceSum(g.Mul(g.Mul(centred, centred), attention), [3])
        return g.Concat(mean, g.Sqrt(g.Max(variance, 1e-10)), axis=1)

    name = "decoder._pooling.attention_layer"
    kernel = _kernel(weights[f"{name}.0.conv_layer.weight"])
    # Two thirds of this layer's input are the same in every frame, so they are multiplied once.
    of_frames, of_whole = np.split(kernel, [kernel.shape[1] // 3], axis=1)
    whole = statistics(g.Reciprocal(g.Cast(g.Shape(x, start=3), to=1)))
    hidden = g.Relu(g.Add(g.Conv(x, of_frames), g.Conv(whole, of_whole, weights[f"{name}.0.conv_layer.bias"])))
    scale, shift = batch_norm_affine(weights, f"{name}.0.bn")
    hidden = g.Tanh(g.Add(g.Mul(hidden, scale[:, None, None]), shift[:, None, None]))
    return statistics(g.Softmax(g.Conv(hidden, _kernel(weights[f"{name}.2.weight"]), weights[f"{name}.2.bias"])))


def _kernel(weight: Array) -> Array:
    return weight.reshape(len(weight), weight.shape[1], 1, -1)
