"""ONNX Runtime. Each network call uses one core, and `Workers` runs many calls at once.

On a GPU, cuDNN plans every convolution anew whenever its input's shape changes, which takes far longer than running
it. So a network there is given large batches, filled up to one shape.
"""

import math
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from earmark.arrays import Floats
from earmark.errors import ModelError, ModelUnavailableError

_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_OPTIONS = {"cpu": {}, "cuda": {"cudnn_conv_algo_search": "HEURISTIC"}}  # by default it times every algorithm
_NOT_FINITE = "it gave a value that is not a finite number"


def check_device(device: str) -> None:
    if _PROVIDERS[device] not in onnxruntime.get_available_providers():
        raise ModelUnavailableError(
            "this ONNX Runtime has no CUDA support. Replace the package onnxruntime with onnxruntime-gpu, "
            "or use `--device cpu`."
        )
    if device == "cuda":
        _load_cuda()


@cache
def _load_cuda() -> None:
    """Loads the CUDA and cuDNN libraries that pip installed, which the system's loader does not find."""
    with redirect_stdout(sys.stderr):  # it prints its complaints, and standard output may be a transcript
        onnxruntime.preload_dlls()


class Network:
    """A loaded graph. Any number of threads may run it at once."""

    def __init__(self, path: Path, device: str = "cpu", *, few_shapes: bool = False) -> None:
        check_device(device)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = few_shapes  # it keeps a plan for each input length ever seen
        options.log_severity_level = 4  # failures are raised, not printed
        self.name = path.stem
        try:
            session = onnxruntime.InferenceSession(path, options, [_PROVIDERS[device]], [_OPTIONS[device]])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ModelUnavailableError(f"cannot load {path}; delete it and run again ({error})") from error
        if _PROVIDERS[device] not in session.get_providers():  # it falls back to the CPU by itself
            raise ModelUnavailableError("ONNX Runtime found no GPU, or no CUDA and cuDNN libraries for it")
        session.disable_fallback()
        self.shapes = {tensor.name: tensor.shape for tensor in session.get_inputs()}
        self._session, self._path, self._device = session, path, device
        self._copies: dict[tuple[int, ...], Network] = {}
        self._turn = threading.Lock() if device == "cuda" else nullcontext()  # each call there needs much memory
        self._outputs = [tensor.name for tensor in session.get_outputs()]

    def run(self, **inputs: NDArray[Any]) -> list[Floats]:
        """The outputs, the first of which is certain to be finite."""
        try:
            with self._turn:
                outputs: list[Floats] = self._session.run(self._outputs, inputs)
        except Exception as error:
            raise self._failure(error) from error
        if not math.isfinite(outputs[0].sum()):
            raise self._failure(_NOT_FINITE)
        return outputs

    def run_batch(self, rows: Floats, size: int) -> Floats:
        """Runs a network of one input on up to `size` rows. A GPU gets full batches, and a copy for each shape."""
        (name,) = self.shapes
        if self._device == "cpu":
            return self.run(**{name: rows})[0]
        shape = (size, *rows.shape[1:])
        with self._turn:
            if shape not in self._copies:
                self._copies[shape] = Network(self._path, self._device) if self._copies else self
        return self._copies[shape].run(**{name: np.resize(rows, shape)})[0][: len(rows)]

    def bind(self, inputs: dict[str, Floats], outputs: list[Floats]) -> Callable[[], float]:
        """A call that runs on these very arrays, which saves microseconds, and returns the first output value."""
        binding = self._session.io_binding()
        for name, array in inputs.items():
            binding.bind_input(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)
        for name, array in zip(self._outputs, outputs, strict=True):
            binding.bind_output(name, "cpu", 0, np.float32, array.shape, array.ctypes.data)

        def run(_alive: object = inputs) -> float:  # ONNX Runtime holds only the arrays' addresses
            try:
                self._session.run_with_iobinding(binding)
            except Exception as error:
                raise self._failure(error) from error
            value = outputs[0].item(0)
            if not math.isfinite(value):
                raise self._failure(_NOT_FINITE)
            return value

        return run

    def _failure(self, cause: object) -> ModelError:
        return ModelError(f"the model {self.name} failed: {cause}")
