"""CAM++ in 8-bit integers, for telling a recording's voices apart on a CPU: samples [batch, n] -> [batch, 192].

Activations stay integers from the filterbank to the pooling, laid out as [batch, bands, frames, channels]. Each channel
has a step of its own, which costs nothing, since it folds into the weights on either side. The steps follow from the
largest values that `training/measure_ranges.py` saw in the float network.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from earmark.embedding import campplus_graph
from earmark.embedding.campplus_graph import BLOCKS, Layers, filterbank, folded
from earmark.models.cache import BUNDLED
from earmark.models.checkpoint import Weights
from earmark.models.graph import Array, Graph, Value, batch_norm_affine, integer_weights

RANGES = BUNDLED / "campplus-ranges.npz"
UNSIGNED, SIGNED = np.uint8(0), np.uint8(128)  # the integer that stands for zero, with and without a ReLU
MEAN_STEP = 0.25  # a channel's mean over time is much smaller than its largest value


@dataclass(frozen=True)
class _Integers:
    """A tensor whose real values are (value - zero) * step."""

    value: Value
    step: Array  # [channels]
    zero: np.uint8


def build(weights: Weights, folder: Path) -> None:
    """Writes the float network, and the integer one beside it."""
    campplus_graph.build(weights, folder)
    g = Graph()
    layers = _IntegerLayers(g, weights)
    x = layers.front(g.Unsqueeze(filterbank(g, g.input("samples", ["batch", "samples"])), [3]))
    for block, (depth, dilation) in enumerate(BLOCKS, 1):
        for layer in range(1, depth + 1):
            new = layers.dense(x, f"xvector.block{block}.tdnnd{layer}", dilation)
            x = _Integers(g.Concat(x.value, new.value, axis=3), np.concatenate([x.step, new.step]), SIGNED)
        transit = f"xvector.transit{block}"
        x = layers.norm_relu_conv(x, f"{transit}.nonlinear.batchnorm", f"{transit}.linear", "", SIGNED)
    real = g.Mul(g.DequantizeLinear(x.value, 1.0, x.zero), x.step)
    g.output("embedding", Layers(g, weights).pooled(g.Transpose(real, perm=[0, 3, 1, 2])), ["batch", 192])
    g.save(folder / "campplus-int8.onnx")


class _IntegerLayers:
    def __init__(self, g: Graph, weights: Weights) -> None:
        self.g, self.weights = g, weights
        with np.load(RANGES) as stored:
            self.ranges = {name: values.astype(np.float32) for name, values in stored.items()}

    def front(self, features: Value) -> _Integers:
        g, step = self.g, self.ranges["features"] / 127
        x = _Integers(g.QuantizeLinear(features, step[0], SIGNED), step, SIGNED)
        x = self.conv(x, "head.conv1", "head.bn1", UNSIGNED)
        for stage in ("head.layer1", "head.layer2"):
            for name, stride in ((f"{stage}.0", (2, 1)), (f"{stage}.1", (1, 1))):
                y = self.conv(x, f"{name}.conv1", f"{name}.bn1", UNSIGNED, stride=stride)
                y = self.conv(y, f"{name}.conv2", f"{name}.bn2", SIGNED)
                if stride != (1, 1):
                    x = self.conv(x, f"{name}.shortcut.0", f"{name}.shortcut.1", SIGNED, stride=stride)
                step = self.ranges[name] / 255
                terms = (operand for term in (x, y) for operand in (term.value, term.step[0], term.zero))
                x = _Integers(g.contrib("QLinearAdd", *terms, step[0], UNSIGNED), step, UNSIGNED)
        x = self.conv(x, "head.conv2", "head.bn2", UNSIGNED, stride=(2, 1))
        rows = g.Reshape(g.Transpose(x.value, perm=[0, 2, 3, 1]), [0, 1, -1, 320])  # channels, then their 10 bands
        x = _Integers(rows, np.repeat(x.step, 10), UNSIGNED)
        name = "xvector.tdnn"
        x = self.conv(x, f"{name}.linear", f"{name}.nonlinear.batchnorm", SIGNED, stride=(1, 2))
        return _Integers(g.Max(x.value, SIGNED), x.step, SIGNED)

    def dense(self, x: _Integers, name: str, dilation: int) -> _Integers:
        """The mask has the whole input for context. The float network's differs only beyond two seconds."""
        g, cam, weights = self.g, f"{name}.cam_layer", self.weights
        norms = f"{name}.nonlinear1.batchnorm", f"{name}.nonlinear2.batchnorm"
        x = self.norm_relu_conv(x, norms[0], f"{name}.linear1", norms[1], UNSIGNED)
        mean = g.contrib("QLinearGlobalAveragePool", x.value, 1.0, x.zero, MEAN_STEP * 2, x.zero, channels_last=1)
        mean = g.Flatten(g.Cast(mean, to=1))
        first = weights[f"{cam}.linear1.weight"][:, :, 0] * (4 * MEAN_STEP * x.step)
        hidden = g.Relu(g.Gemm(mean, first, weights[f"{cam}.linear1.bias"], transB=1))
        mask = g.Sigmoid(
            g.Gemm(hidden, weights[f"{cam}.linear2.weight"][:, :, 0], weights[f"{cam}.linear2.bias"], transB=1)
        )
        local, step = self.conv(x, f"{cam}.linear_local", "", SIGNED, dilation=dilation), self.ranges[name] / 127
        mask = g.Mul(mask, (local.step / step)[None, None, None])  # [1, 1, batch, channels]
        masked = g.Mul(g.DequantizeLinear(local.value, 1.0, SIGNED), g.Reshape(mask, [-1, 1, 1, len(step)]))
        return _Integers(g.QuantizeLinear(masked, 1.0, SIGNED), step, SIGNED)

    def norm_relu_conv(self, x: _Integers, norm: str, name: str, then: str, zero: np.uint8) -> _Integers:
        """A batch norm and a ReLU cut each channel off at some value. The rest folds into the convolution."""
        scale, shift = batch_norm_affine(self.weights, norm)
        cut = np.clip(np.round(-shift / scale / x.step) + x.zero, 0, 255).astype(np.uint8)
        value = self.g.Max(x.value, np.where(scale > 0, cut, 0))
        if (scale < 0).any():
            value = self.g.Min(value, np.where(scale < 0, cut, 255))
        at_cut = (cut.astype(np.float32) - x.zero) * x.step * scale + shift  # zero, but for rounding
        shift = shift - np.where(cut % 255 > 0, at_cut / 2, np.minimum(at_cut, 0))
        return self.conv(_Integers(value, x.step * scale, x.zero), name, then, zero, shift=shift)

    def conv(
        self, x: _Integers, name: str, norm: str, zero: np.uint8, *,
        stride: tuple[int, int] = (1, 1), dilation: int = 1, shift: Array | float = 0.0,
    ) -> _Integers:  # fmt: skip
        """`shift` is added to the input. An unsigned output has been through a ReLU, as it cannot fall below zero."""
        kernel, bias = folded(self.weights, name, norm)
        step, mean = self.ranges[name] / (127 if zero else 255), self.ranges[f"{name}.mean"]
        rounded, scale = integer_weights(kernel * x.step[:, None, None])
        # The bias makes up for the shift, and for what rounding the weights does to the output's mean.
        bias = bias + kernel.sum(axis=(2, 3)) @ mean - scale * (rounded.sum(axis=(2, 3)) @ ((mean - shift) / x.step))
        value = self.g.contrib(
            "QLinearConv", x.value, 1.0, x.zero, rounded, scale / step, np.int8(0), 1.0, zero,
            np.round(bias / scale).astype(np.int32), channels_last=1, strides=stride, dilations=[1, dilation],
            pads=[kernel.shape[2] // 2, kernel.shape[3] // 2 * dilation] * 2,
        )  # fmt: skip
        return _Integers(value, step, zero)
