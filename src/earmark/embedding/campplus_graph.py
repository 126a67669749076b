"""CAM++ (Wang et al., 2023) with its Kaldi front end: samples [batch, n] -> embedding [batch, 192]."""

from pathlib import Path

import numpy as np

from earmark.models.checkpoint import Weights
from earmark.models.graph import Array, Graph, Value, batch_norm_affine, dft_basis, mel_power

FRAME, HOP, FFT, MELS = 400, 160, 512, 80
BLOCKS = ((12, 1), (24, 2), (16, 2))  # dense layers, dilation
CONTEXT = 100  # frames that share one context mask


def build(weights: Weights, folder: Path) -> None:
    g = Graph()
    layers = Layers(g, weights)
    features = g.named("features", g.Unsqueeze(filterbank(g, g.input("samples", ["batch", "samples"])), [1]))
    x = g.Relu(
        layers.conv(layers.front(features), "xvector.tdnn.linear", "xvector.tdnn.nonlinear.batchnorm", stride=(1, 2))
    )
    pool, spread = _context_matrices(g, g.Cast(g.Shape(x, start=3), to=1))
    for block, (depth, dilation) in enumerate(BLOCKS, 1):
        for layer in range(1, depth + 1):
            new = layers.dense(x, f"xvector.block{block}.tdnnd{layer}", dilation, pool, spread)
            x = g.Concat(x, new, axis=1)
        transit = f"xvector.transit{block}"
        x = layers.conv(layers.norm_relu(x, f"{transit}.nonlinear.batchnorm"), f"{transit}.linear")
    g.output("embedding", layers.pooled(x), ["batch", 192])
    g.save(folder / "campplus.onnx")


def folded(weights: Weights, name: str, norm: str) -> tuple[Array, Array]:
    """A convolution's 2-D kernel and its bias, with the batch norm that follows it, if any, folded in."""
    kernel = weights[f"{name}.weight"]
    kernel = kernel if kernel.ndim == 4 else kernel[:, :, None]
    if not norm:
        return kernel, weights.get(f"{name}.bias", np.zeros(len(kernel), np.float32))
    scale, bias = batch_norm_affine(weights, norm)
    return kernel * scale[:, None, None, None], bias


def filterbank(g: Graph, samples: Value) -> Value:
    """[batch, n] -> [batch, mels, frames]. DC removal, pre-emphasis, window and DFT are all linear: one matrix."""
    emphasis = np.eye(FRAME) - 0.97 * np.eye(FRAME, k=-1)
    emphasis[0, 0] = 1 - 0.97
    basis = dft_basis(np.hanning(FRAME) ** 0.85, FFT) @ emphasis @ (np.eye(FRAME) - 1 / FRAME)
    bins = np.log1p(np.fft.rfftfreq(FFT, 1 / 16000) / 700)
    edges = np.linspace(np.log1p(20 / 700), np.log1p(8000 / 700), MELS + 2)
    filters = np.array([np.interp(bins, edges[mel : mel + 3], [0, 1, 0]) for mel in range(MELS)])
    logs = g.Log(g.Max(mel_power(g, samples, basis, HOP, filters), np.finfo(np.float32).eps))
    return g.Sub(logs, g.ReduceMean(logs, [2]))


def _context_matrices(g: Graph, frames: Value) -> tuple[Value, Value]:
    """`pool` [frames, stretches] gives each stretch's mean plus the whole mean; `spread` goes back to frames.

    The mask is the same within a stretch, so it is computed once a stretch rather than once a frame.
    """
    stretch = g.Floor(g.Div(g.Range(0.0, g.Squeeze(frames), 1.0), float(CONTEXT)))
    stretches = g.Range(0.0, g.Ceil(g.Div(g.Squeeze(frames), float(CONTEXT))), 1.0)
    member = g.Cast(g.Equal(g.Unsqueeze(stretch, [1]), stretches), to=1)
    return g.Add(g.Div(member, g.ReduceSum(member, [0])), g.Reciprocal(frames)), g.Transpose(member)


class Layers:
    """Every tensor is [batch, channels, bands, frames]: ONNX Runtime's fastest convolutions are its 2-D ones."""

    def __init__(self, g: Graph, weights: Weights) -> None:
        self.g, self.weights = g, weights

    def front(self, x: Value) -> Value:
        g = self.g
        x = g.Relu(self.conv(x, "head.conv1", "head.bn1"))
        for stage in ("head.layer1", "head.layer2"):
            for name, stride in ((f"{stage}.0", (2, 1)), (f"{stage}.1", (1, 1))):
                y = g.Relu(self.conv(x, f"{name}.conv1", f"{name}.bn1", stride=stride))
                if stride != (1, 1):
                    x = self.conv(x, f"{name}.shortcut.0", f"{name}.shortcut.1", stride=stride)
                x = g.named(name, g.Relu(g.Add(self.conv(y, f"{name}.conv2", f"{name}.bn2"), x)))
        x = g.Relu(self.conv(x, "head.conv2", "head.bn2", stride=(2, 1)))
        return g.Reshape(x, [0, 32 * MELS // 8, 1, -1])

    def dense(self, x: Value, name: str, dilation: int, pool: Value, spread: Value) -> Value:
        g, cam = self.g, f"{name}.cam_layer"
        x = self.norm_relu(x, f"{name}.nonlinear1.batchnorm")
        x = g.Relu(self.conv(x, f"{name}.linear1", f"{name}.nonlinear2.batchnorm"))
        context = g.Unsqueeze(g.MatMul(g.Squeeze(x, [2]), pool), [2])
        mask = g.Sigmoid(self.conv(g.Relu(self.conv(context, f"{cam}.linear1")), f"{cam}.linear2"))
        return g.named(name, g.Mul(self.conv(x, f"{cam}.linear_local", dilation=dilation), g.MatMul(mask, spread)))

    def pooled(self, x: Value) -> Value:
        """The embedding [batch, 192], from the mean and deviation over time of the last block's output."""
        g = self.g
        x = self.norm_relu(x, "xvector.out_nonlinear.batchnorm")
        mean, frames = g.ReduceMean(x, [3]), g.Cast(g.Shape(x, start=3), to=1)
        deviation = g.Sqrt(g.Div(g.ReduceSumSquare(g.Sub(x, mean), [3]), g.Sub(frames, 1.0)))
        # The publisher's network ends at this norm. Some ports add a ReLU, which discards half of the embedding.
        statistics = g.Concat(mean, deviation, axis=1)
        return g.Flatten(self.conv(statistics, "xvector.dense.linear", "xvector.dense.nonlinear.batchnorm"))

    def conv(
        self, x: Value, name: str, norm: str = "", *, stride: tuple[int, int] = (1, 1), dilation: int = 1
    ) -> Value:
        """A length-keeping convolution, with the batch norm that follows it folded in."""
        kernel, bias = folded(self.weights, name, norm)
        pads = [kernel.shape[2] // 2, kernel.shape[3] // 2 * dilation] * 2
        return self.g.named(name, self.g.Conv(x, kernel, bias, strides=stride, dilations=[1, dilation], pads=pads))

    def norm_relu(self, x: Value, norm: str) -> Value:
        scale, shift = batch_norm_affine(self.weights, norm)
        return self.g.Relu(self.g.Conv(x, scale[:, None, None, None], shift, group=len(scale)))
