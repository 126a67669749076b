"""A thin layer over onnx-ir, so that a network's definition reads like its paper."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx_ir as ir
from numpy.typing import NDArray

from earmark.audio.mel import slaney_filters
from earmark.models.checkpoint import Weights
from earmark.models.integer_lstm import LIMIT

Value = ir.Value
Array = NDArray[Any]

_PAGE = 1 << 16  # bytes; every system can map a file from a multiple of this


class Graph:
    """`graph.Relu(x)` adds that ONNX operator. Operands that are not values become constants."""

    def __init__(self, weights_file: BinaryIO | None = None) -> None:
        """With a `weights_file`, which must lie beside the saved graph, large constants go there and not to memory."""
        self._weights_file = weights_file
        self._graph = ir.Graph([], [], nodes=[], opset_imports={"": 18}, name="earmark")
        self._tape = ir.tape.Tape(self._graph)
        self._numbers = count()

    def input(self, name: str, shape: Sequence[int | str], dtype: ir.DataType = ir.DataType.FLOAT) -> Value:
        value = ir.val(name, dtype, shape)
        self._graph.inputs.append(value)
        return value

    def output(self, name: str, value: Value, shape: Sequence[int | str]) -> None:
        value.name, value.dtype, value.shape = name, ir.DataType.FLOAT, ir.Shape(shape)
        self._graph.outputs.append(value)

    def named(self, name: str, value: Value) -> Value:
        """Marks a boundary within the network, so that a test can compare it with the original's."""
        value.name = name
        return value

    def __getattr__(self, operator: str) -> Callable[..., Value]:
        return lambda *operands, **attributes: self.many(operator, 1, *operands, **attributes)[0]

    def many(self, operator: str, outputs: int, *operands: Any, domain: str = "", **attributes: Any) -> Sequence[Value]:
        """Adds an operator that has several outputs. ONNX Runtime's own operators need their `domain`."""
        self._graph.opset_imports.setdefault(domain, 1)
        inputs = [self._value(operand) for operand in operands]
        return self._tape.op_multi_out(operator, inputs, attributes, num_outputs=outputs, domain=domain)

    def contrib(self, operator: str, *operands: Any, **attributes: Any) -> Value:
        """Adds one of ONNX Runtime's own operators that has one output."""
        return self.many(operator, 1, *operands, domain="com.microsoft", **attributes)[0]

    def save(self, path: Path) -> None:
        ir.save(ir.Model(self._graph, ir_version=9), path, format="protobuf")

    def _value(self, operand: Any) -> Value | None:
        if operand is None or isinstance(operand, Value):
            return operand
        array = np.asarray(operand)
        if array.dtype.kind in "fi" and array.dtype not in (np.int8, np.int32, np.float16):
            array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        array = np.require(array, requirements="C")
        name = f"constant_{next(self._numbers)}"
        tensor = ir.tensor(array, name=name)
        if (file := self._weights_file) and array.nbytes >= _PAGE:
            offset = file.seek(-(-file.tell() // _PAGE) * _PAGE)
            file.write(np.ascontiguousarray(array).data)
            place = Path(file.name).name, offset, array.nbytes
            tensor = ir.ExternalTensor(*place, tensor.dtype, shape=ir.Shape(array.shape), name=name)
        return self._tape.initializer(tensor, name)


def read_initializers(path: Path) -> Weights:
    """The weights inside an ONNX file, those of its branches included."""
    values = [value for graph in ir.load(path).graphs() for value in graph.initializers.values()]
    return {value.name: value.const_value.numpy() for value in values if value.name and value.const_value}


def batch_norm_affine(weights: Mapping[str, Array], name: str, epsilon: float = 1e-5) -> tuple[Array, Array]:
    """The scale and shift that a trained batch norm comes to."""
    scale = weights.get(f"{name}.weight", 1.0) / np.sqrt(weights[f"{name}.running_var"] + epsilon)
    return scale, weights.get(f"{name}.bias", 0.0) - weights[f"{name}.running_mean"] * scale


def integer_weights(weights: Array) -> tuple[Array, Array]:
    """Returns the weights rounded to int8, and the scale of each row."""
    scale = np.maximum(np.abs(weights).reshape(len(weights), -1).max(axis=1), 1e-12) / np.float32(LIMIT)
    return np.round(weights.T / scale).T.astype(np.int8), scale


def lstm_operands(weights: Weights, pattern: str) -> tuple[Array, Array, Array]:
    """ONNX's W, R and B for a one-way PyTorch LSTM whose tensors are named `pattern.format("weight_ih")`."""

    def gates(name: str) -> Array:  # PyTorch orders the gates i, f, g, o; ONNX i, o, f, g
        i, f, g, o = np.split(weights[pattern.format(name)], 4)
        return np.concatenate([i, o, f, g])[None]

    return gates("weight_ih"), gates("weight_hh"), np.hstack([gates("bias_ih"), gates("bias_hh")])


def dft_basis(window: Array, size: int) -> Array:
    """[2 * bins, len(window)]: the real rows, then the imaginary rows, of a windowed DFT of `size` points."""
    spectrum = np.fft.rfft(np.diag(window), size, axis=0)
    return np.concatenate([spectrum.real, spectrum.imag])


def mel_power(g: Graph, samples: Value, basis: Array, hop: int, filters: Array) -> Value:
    """[samples] or [batch, samples] -> [batch, mels, frames], from a `dft_basis` and `filters` [mels, bins]."""
    signals = g.Reshape(samples, g.Concat([-1, 1], g.Shape(samples, start=-1), axis=0))
    spectrum = g.Conv(signals, basis[:, None], strides=[hop])
    real, imaginary = g.many("Split", 2, g.Mul(spectrum, spectrum), axis=1, num_outputs=2)
    return g.MatMul(filters, g.Add(real, imaginary))


def within(g: Graph, counts: Value, x: Value, axis: int) -> Value:
    """Returns `x` [batch, ...] with zeros from each row's count on, along `axis`, which counts from the end."""
    size = g.Gather(g.Shape(x), axis)
    real = g.Cast(g.Less(g.Range(0, size, 1), g.Unsqueeze(counts, [1])), to=1)
    return g.Mul(x, g.Unsqueeze(real, {-1: [1], -2: [1, 3]}[axis]))


def nemo_features(g: Graph, samples: Value, mels: int, counts: Value | None = None) -> Value:
    """[n] or [batch, 1, n] -> [batch, mels, frames]: the log-mel input of NVIDIA's NeMo models, each band standardised.

    If the rows are padded, `counts` gives their true lengths, and each comes out as it would alone, padded with zeros.
    """

    def real(x: Value, step: int) -> Value:
        return x if counts is None else within(g, g.Div(counts, step), x, -1)

    frame, hop, fft = 400, 160, 512
    emphasised = real(g.Sub(samples, g.Mul(g.Pad(samples, [1, -1], None, [-1]), 0.97)), 1)
    padded = g.Pad(emphasised, [frame // 2, frame // 2 - hop], None, [-1])  # n // hop centred frames
    power = mel_power(g, padded, dft_basis(np.hanning(frame), fft), hop, slaney_filters(fft, mels))
    logs = real(g.Log(g.Add(power, 2.0**-24)), hop)
    frames = g.Cast(g.Shape(logs, start=2) if counts is None else g.Unsqueeze(g.Div(counts, hop), [1, 2]), to=1)
    centred = real(g.Sub(logs, g.Div(g.ReduceSum(logs, [2]), frames)), hop)
    deviation = g.Sqrt(g.Div(g.ReduceSumSquare(centred, [2]), g.Sub(frames, 1.0)))
    return g.Div(centred, g.Add(deviation, 1e-5))
