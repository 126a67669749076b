"""Reads PyTorch checkpoints, zip, legacy or in a .nemo file, without PyTorch and without running any code."""

import io
import pickle
import tarfile
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from earmark.errors import ModelUnavailableError

Weights = dict[str, NDArray[Any]]

_DTYPES = {
    "BFloat16Storage": ml_dtypes.bfloat16,  # importing it also teaches safetensors the type
    "HalfStorage": "<f2",
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "BoolStorage": "?",
    "ByteStorage": "u1",
    "CharStorage": "i1",
    "ShortStorage": "<i2",
    "IntStorage": "<i4",
    "LongStorage": "<i8",
}


@dataclass(frozen=True)
class _Tensor:
    """A view of a storage; offset and strides count elements."""

    key: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def array(self, storage: NDArray[Any]) -> NDArray[Any]:
        size = storage.itemsize  # unlike as_strided, ndarray() checks that the view fits its buffer
        strides = [stride * size for stride in self.strides]
        return np.ndarray(self.shape, storage.dtype, storage, self.offset * size, strides)


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: IO[bytes]) -> None:
        super().__init__(stream)
        self.dtypes: dict[str, np.dtype[Any]] = {}

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        if (module, name) == ("torch._utils", "_rebuild_tensor_v2"):
            return lambda key, offset, shape, strides, *_: _Tensor(key, offset, shape, strides)
        if module == "torch" and name in _DTYPES:
            return _DTYPES[name]
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not a tensor class")

    def persistent_load(self, pid: Any) -> str:
        _, dtype, key, *_ = pid
        self.dtypes[key] = np.dtype(dtype)
        return str(key)


def read_checkpoint(path: Path, *, under: str | None = None) -> Weights:
    """The tensors of a state dict, which is the file's top level or its entry `under`."""
    if path.suffix == ".safetensors":
        return _read_safetensors(path)
    try:
        stream = io.BytesIO(_weights_in_nemo(path) if path.suffix == ".nemo" else path.read_bytes())
        content, storages = _read_zip(stream) if stream.getvalue().startswith(b"PK") else _read_legacy(stream)
        state = content[under] if under else content
        return {name: t.array(storages[t.key]) for name, t in state.items() if isinstance(t, _Tensor)}
    except Exception as error:  # damaged pickles raise nearly anything
        raise ModelUnavailableError(f"cannot read the checkpoint {path}: {error}") from error


def _read_safetensors(path: Path) -> Weights:
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        return load_file(path)
    except SafetensorError as error:
        raise ModelUnavailableError(f"cannot read the checkpoint {path}: {error}") from error


def _weights_in_nemo(path: Path) -> bytes:
    with tarfile.open(path) as archive:
        members = {Path(member.name).name: member for member in archive if member.isfile()}
        weights = archive.extractfile(members["model_weights.ckpt"])
        assert weights
        return weights.read()


def _read_zip(stream: IO[bytes]) -> tuple[Any, Weights]:
    with zipfile.ZipFile(stream) as archive:
        root = archive.namelist()[0].split("/")[0]
        unpickler = _Unpickler(archive.open(f"{root}/data.pkl"))
        content = unpickler.load()
        dtypes = unpickler.dtypes
        return content, {key: np.frombuffer(archive.read(f"{root}/data/{key}"), dtypes[key]) for key in dtypes}


def _read_legacy(stream: IO[bytes]) -> tuple[Any, Weights]:
    for _ in ("magic number", "version", "system"):
        _Unpickler(stream).load()
    unpickler = _Unpickler(stream)
    content = unpickler.load()
    storages = {}
    for key in _Unpickler(stream).load():
        count, dtype = int.from_bytes(stream.read(8), "little"), unpickler.dtypes[key]
        storages[key] = np.frombuffer(stream.read(count * dtype.itemsize), dtype, count)
    return content, storages
