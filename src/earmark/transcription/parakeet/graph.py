"""Parakeet TDT: a FastConformer (Rekesh et al., 2023) and a token-and-duration transducer (Xu et al., 2023).

It is built as three graphs, since each runs on a different unit of work:

    front     one window's samples [n] -> frames [n / 1280, width]; for a GPU, a batch of padded windows
    encoder   the frames of several windows, end to end -> encoded [frames, 640]
    step      for each of several hypotheses, its last token, state and encoded frame -> what comes next
"""

from collections.abc import Iterator, Mapping
from itertools import count, takewhile
from pathlib import Path

import numpy as np
import onnx_ir as ir
from safetensors import safe_open

from earmark.models.graph import Array, Graph, Value, batch_norm_affine, nemo_features, within
from earmark.models.integer_lstm import LIMIT

HOP = 160  # samples from one spectrum to the next; eight spectra make a frame
MOST_FRAMES = 376  # of one window, 30 s; relative positions are projected ahead of time, up to this distance
DURATIONS = 5  # a token lasts from 0 to 4 frames
ORT = "com.microsoft"
SILU_LEAST, SILU_ZERO = -0.2785, 20  # SiLU's least value, and how many of a byte's steps lie below zero


def build(checkpoint: Path, folder: Path, *, integer: bool) -> None:
    """Writes the three graphs into `folder`. Their large matrices are int8 with `integer`, and else float16."""
    for name, define in (("front", _front), ("encoder", _encoder), ("step", _step)):
        with (folder / f"{name}.weights").open("wb") as file:
            g = Graph(file)
            define(g, _Layers(g, checkpoint, integer))
        g.save(folder / f"{name}.onnx")


class _Layers(Mapping[str, Array]):
    """The checkpoint's tensors, and the kinds of layer that the graphs share."""

    def __init__(self, g: Graph, checkpoint: Path, integer: bool) -> None:
        self._g, self._checkpoint, self.integer = g, checkpoint, integer
        with safe_open(checkpoint, "numpy") as file:
            self._names: list[str] = file.keys()

    def __getitem__(self, name: str) -> Array:
        """Opens the file afresh, so that what has been read of its 2.5 GB does not stay in memory."""
        with safe_open(self._checkpoint, "numpy") as file:
            tensor: Array = file.get_tensor(name)
            return tensor

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def numbered(self, pattern: str) -> Iterator[int]:
        """0, 1, 2 and so on, for as long as the checkpoint has a tensor named `pattern.format(number)`."""
        return takewhile(lambda number: pattern.format(number) in self._names, count())

    def norm(self, x: Value, name: str) -> Value:
        return self._g.LayerNormalization(x, self[f"{name}.weight"], self[f"{name}.bias"])

    def linear(self, x: Value, matrix: Array, bias: Array | None = None) -> Value:
        """[rows, inputs] -> [rows, outputs], for a `matrix` [outputs, inputs]."""
        matrix = matrix.reshape(len(matrix), -1)
        if self.integer:
            return self._g.DynamicQuantizeMatMul(x, *_rounded(matrix), None, bias, domain=ORT)
        halves = (None if each is None else each.astype(np.float16) for each in (matrix, bias))
        product = self._g.Gemm(self._g.Cast(x, to=ir.DataType.FLOAT16), *halves, transB=1)
        return self._g.Cast(product, to=ir.DataType.FLOAT)  # sums and softmaxes need the range

    def silu_then_linear(self, x: Value, matrix: Array) -> Value:
        """SiLU's few large values would make one scale for all rows too coarse, so each row gets its own."""
        g, x = self._g, self._g.QuickGelu(x, alpha=1.0, domain=ORT)
        if not self.integer:
            return self.linear(x, matrix)
        zero = np.uint8(SILU_ZERO)
        steps = g.Max(g.Div(g.ReduceMax(x, [1], keepdims=0), 255.0 - SILU_ZERO), -SILU_LEAST / SILU_ZERO)
        rounded = g.QuantizeLinear(x, steps, g.Expand(zero, g.Shape(steps)), axis=0)
        whole, scale = _rounded(matrix.reshape(len(matrix), -1))
        return g.Mul(g.MatMulIntegerToFloat(rounded, whole, 1.0, scale, zero, domain=ORT), g.Unsqueeze(steps, [1]))


def _rounded(matrix: Array) -> tuple[Array, Array]:
    """[outputs, inputs] -> int8 [inputs, outputs], and a scale for each output."""
    scale = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12) / np.float32(LIMIT)
    whole = np.empty(matrix.shape[::-1], np.int8)
    for first in range(0, len(matrix), 64):  # so few rows are rounded and turned within the processor's cache
        rows = slice(first, first + 64)
        whole[:, rows] = np.rint(matrix[rows] / scale[rows, None]).astype(np.int8).T
    return whole, scale


def _front(g: Graph, w: _Layers) -> None:
    def conv(x: Value, number: int, **attributes: object) -> Value:
        return g.Conv(x, w[f"{name}.layers.{number}.weight"], w[f"{name}.layers.{number}.bias"], **attributes)

    name = "encoder.subsampling"
    matrix, channels = w[f"{name}.linear.weight"], len(w[f"{name}.layers.0.bias"])
    samples = g.input("samples", ["samples"] if w.integer else ["windows", 1, "samples"])
    counts = None if w.integer else g.input("counts", ["windows"], ir.DataType.INT64)
    x = g.Transpose(nemo_features(g, samples, 8 * matrix.shape[1] // channels, counts), perm=[0, 2, 1])
    x = g.Unsqueeze(x, [1])  # [windows, channels, frames, mels]
    counts = None if counts is None else g.Div(counts, HOP)
    for number in (0, 2, 5):  # each halves the frames, and the later two are separable
        if counts is not None:  # what lies past a window's end must be zero, as its padding would be
            x, counts = within(g, counts, x, -2), g.Div(g.Add(counts, 1), 2)
        x = conv(x, number, strides=[2, 2], pads=[1, 1, 1, 1], group=channels if number else 1)
        x = g.Relu(conv(x, number + 1) if number else x)
    x = g.Reshape(g.Transpose(x, perm=[0, 2, 1, 3]), [-1, matrix.shape[1]])
    if counts is not None:  # only the real frames, end to end
        steps = g.Range(0, g.Div(g.Gather(g.Shape(x), 0), g.Gather(g.Shape(counts), 0)), 1)
        x = g.Compress(x, g.Reshape(g.Less(steps, g.Unsqueeze(counts, [1])), [-1]), axis=0)
    g.output("frames", g.Gemm(x, matrix, w[f"{name}.linear.bias"], transB=1), ["frames", len(matrix)])


class _Windows:
    """Where each window's frames lie among those of a batch.

    The linear layers, which are most of the work, see only real frames, end to end. Attention and convolution
    must keep the windows apart, so they gather the frames into a padded grid [windows, longest] and back again.
    """

    def __init__(self, g: Graph, lengths: Value, heads: int) -> None:
        longest = g.ReduceMax(lengths)
        steps = g.Range(0, g.Squeeze(longest), 1)
        real = g.Less(steps, g.Unsqueeze(lengths, [1]))
        firsts = g.Unsqueeze(g.CumSum(lengths, 0, exclusive=1), [1])
        self.longest, self.heads = longest, heads
        self.rows = g.Where(real, g.Add(firsts, steps), 0)  # the frame at each place of the grid
        self.places = g.Squeeze(g.NonZero(g.Reshape(real, [-1])), [0])  # the place of each frame
        self.zero_padding = g.Unsqueeze(g.Cast(real, to=1), [2])
        self.ignore_padding = g.Unsqueeze(g.Where(real, 0.0, -1e9), [1, 2])
        # The same moves for rows of one head each, which saves splitting and transposing them.
        head_rows = g.Mul(g.Unsqueeze(self.rows, [1]), 3 * heads)
        self.of_heads = [g.Add(head_rows, part[:, None]) for part in np.split(np.arange(3 * heads), 3)]
        skipped = g.Mul(g.Mul(g.Div(self.places, longest), longest), heads - 1)
        self.head_places = g.Add(g.Unsqueeze(g.Add(self.places, skipped), [1]), g.Mul(longest, np.arange(heads)))


def _encoder(g: Graph, w: _Layers) -> None:
    heads, size = w["encoder.layers.0.self_attn.bias_u"].shape
    width = heads * size
    x = g.input("frames", ["frames", width])
    windows = _Windows(g, g.input("lengths", ["windows"], ir.DataType.INT64), heads)
    angles = np.arange(MOST_FRAMES, -MOST_FRAMES, -1)[:, None] * 10000.0 ** (-np.arange(0, width, 2) / width)
    positions = np.stack([np.sin(angles), np.cos(angles)], axis=-1).reshape(-1, width).astype(np.float32)
    for number in w.numbered("encoder.layers.{}.norm_out.weight"):
        name = f"encoder.layers.{number}"
        x = g.Add(x, _half_feed_forward(w, w.norm(x, f"{name}.norm_feed_forward1"), f"{name}.feed_forward1"))
        x = g.Add(x, _attention(g, w, w.norm(x, f"{name}.norm_self_att"), f"{name}.self_attn", windows, positions))
        x = g.Add(x, _convolution(g, w, w.norm(x, f"{name}.norm_conv"), f"{name}.conv", windows))
        x = g.Add(x, _half_feed_forward(w, w.norm(x, f"{name}.norm_feed_forward2"), f"{name}.feed_forward2"))
        x = w.norm(x, f"{name}.norm_out")
    bias = w["encoder_projector.bias"]
    g.output("encoded", g.Gemm(x, w["encoder_projector.weight"], bias, transB=1), ["frames", len(bias)])


def _half_feed_forward(w: _Layers, x: Value, name: str) -> Value:
    return w.silu_then_linear(w.linear(x, w[f"{name}.linear1.weight"]), w[f"{name}.linear2.weight"] / 2)


def _attention(g: Graph, w: _Layers, x: Value, name: str, windows: _Windows, positions: Array) -> Value:
    heads, longest = windows.heads, windows.longest
    size = positions.shape[1] // heads
    scale = size**-0.5  # it is folded into the queries
    stacked = np.concatenate([w[f"{name}.q_proj.weight"] * scale, *(w[f"{name}.{p}_proj.weight"] for p in "kv")])
    of_content, of_place = w[f"{name}.bias_u"] * scale, w[f"{name}.bias_v"] * scale
    projected = g.Reshape(w.linear(x, stacked), [-1, size])
    queries, keys, values = (g.Gather(projected, rows) for rows in windows.of_heads)  # [windows, heads, longest, size]
    by_content = g.MatMul(g.Add(queries, of_content[:, None]), g.Transpose(keys, perm=[0, 1, 3, 2]))

    table = (w[f"{name}.relative_k_proj.weight"] @ positions.T).reshape(heads, size, -1)
    distances = g.Slice(table, g.Sub(MOST_FRAMES, longest), g.Add(MOST_FRAMES, longest), [2])
    by_distance = g.MatMul(g.Add(queries, of_place[:, None]), distances)  # each query against 2 * longest distances
    # Read in rows that are one shorter, each row starts one distance earlier, which lines distances up with keys.
    shifted = g.Slice(g.Reshape(by_distance, [0, 0, -1]), longest, [np.iinfo(np.int64).max], [2])
    by_place = g.Slice(g.Reshape(shifted, g.Concat([0, 0], longest, [-1], axis=0)), [0], longest, [3])

    attended = g.MatMul(g.Softmax(g.Add(g.Add(by_content, by_place), windows.ignore_padding)), values)
    joined = g.Reshape(g.Gather(g.Reshape(attended, [-1, size]), windows.head_places), [0, -1])
    return w.linear(joined, w[f"{name}.o_proj.weight"])


def _convolution(g: Graph, w: _Layers, x: Value, name: str, windows: _Windows) -> Value:
    signal, gate = (w.linear(x, half) for half in np.split(w[f"{name}.pointwise_conv1.weight"], 2))
    grid = g.Mul(g.Gather(g.Mul(signal, g.Sigmoid(gate)), windows.rows), windows.zero_padding)
    scale, shift = batch_norm_affine(w, f"{name}.norm")
    kernel = w[f"{name}.depthwise_conv.weight"] * scale[:, None, None]
    # In two dimensions, because ONNX Runtime then has a fast depthwise kernel, which also absorbs the transposes.
    x = g.Transpose(g.Unsqueeze(grid, [1]), perm=[0, 3, 1, 2])
    x = g.Conv(x, kernel[:, None], shift, group=len(kernel), pads=[0, kernel.shape[2] // 2] * 2)
    x = g.Gather(g.Reshape(g.Transpose(x, perm=[0, 2, 3, 1]), [-1, len(kernel)]), windows.places)
    return w.silu_then_linear(x, w[f"{name}.pointwise_conv2.weight"])


def _step(g: Graph, w: _Layers) -> None:
    embeddings, layers = w["decoder.embedding.weight"], list(w.numbered("decoder.lstm.weight_ih_l{}"))
    tokens, width = embeddings.shape
    state_shape: list[int | str] = ["hypotheses", 2 * len(layers) * width]  # each layer's hidden values, then its cells
    x = g.Gather(embeddings, g.input("token", ["hypotheses"], ir.DataType.INT64))
    before = g.many("Split", 2 * len(layers), g.input("state", state_shape), axis=1, num_outputs=2 * len(layers))
    after = []
    for n in layers:
        parts = (("ih", x), ("hh", before[2 * n]))
        gates = g.Add(
            *(w.linear(v, w[f"decoder.lstm.weight_{p}_l{n}"], w[f"decoder.lstm.bias_{p}_l{n}"]) for p, v in parts)
        )
        enter, keep, new, leave = g.many("Split", 4, gates, axis=1, num_outputs=4)
        cells = g.Add(g.Mul(g.Sigmoid(keep), before[2 * n + 1]), g.Mul(g.Sigmoid(enter), g.Tanh(new)))
        x = g.Mul(g.Sigmoid(leave), g.Tanh(cells))
        after += [x, cells]
    predicted = w.linear(x, w["decoder.decoder_projector.weight"], w["decoder.decoder_projector.bias"])
    joint = g.Relu(g.Add(predicted, g.input("frame", ["hypotheses", width])))
    logits = w.linear(joint, w["joint.head.weight"], w["joint.head.bias"])
    of_tokens, of_durations = g.many("Split", 2, logits, [tokens, DURATIONS], axis=1)
    g.output("tokens", g.LogSoftmax(of_tokens), ["hypotheses", tokens])
    g.output("durations", g.LogSoftmax(of_durations), ["hypotheses", DURATIONS])
    g.output("next_state", g.Concat(*after, axis=1), state_shape)
