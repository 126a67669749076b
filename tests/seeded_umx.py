"""Stand-in weights for umxhq, in the layout of the publisher's file, which cannot be downloaded everywhere."""

import io
import pickle
import sys
import types
import zipfile
from collections import OrderedDict
from unittest import mock

import numpy as np

FILE_NAME = "vocals-b62c91ce.pth"


def weights():
    """The mask stays near 0.7 and moves with the input, so that speech survives it."""
    random, state = np.random.default_rng(5), OrderedDict()

    def add(name, shape, centre, spread):
        state[name] = (centre + spread * (2 * random.random(shape) - 1)).astype(np.float32)

    add("input_mean", 1487, -0.3, 0.2)
    add("input_scale", 1487, 0.5, 0.3)
    add("output_scale", 2049, 0.3, 0.1)
    add("output_mean", 2049, 0.7, 0.1)
    for layer, shape in ((1, (512, 2974)), (2, (512, 1024)), (3, (4098, 512))):
        add(f"fc{layer}.weight", shape, 0, 2 / shape[1] ** 0.5)
        for name, centre in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1)):
            add(f"bn{layer}.{name}", shape[0], centre, 0.5)
        state[f"bn{layer}.num_batches_tracked"] = np.array(1000)
    for suffix in (f"l{layer}{way}" for layer in range(3) for way in ("", "_reverse")):
        for name, shape in (
            ("weight_ih", (1024, 512)),
            ("weight_hh", (1024, 256)),
            ("bias_ih", 1024),
            ("bias_hh", 1024),
        ):
            add(f"lstm.{name}_{suffix}", shape, 0, 0.1)
    return state | {"sample_rate": np.array(44100, np.float32), "stft.window": np.hanning(4096).astype(np.float32)}


def song():
    """[2, n] at 44.1 kHz: gliding tones in noise, different on each side."""
    seconds = np.arange(50_000) / 44100
    tones = [
        sum(np.sin(2 * np.pi * k * pitch * seconds * (1 + seconds / 9)) / k for k in range(1, 9))
        for pitch in (220, 330)
    ]
    return (0.1 * np.array(tones) + 0.05 * (np.random.default_rng(6).random((2, len(seconds))) - 0.5)).astype(
        np.float32
    )


def save(state, path, layout):
    """As `torch.save` writes the layout "zip" or "legacy". scripts/record_umx.py has PyTorch load both."""
    torch, utils = types.ModuleType("torch"), types.ModuleType("torch._utils")
    for module, name in ((torch, "FloatStorage"), (torch, "LongStorage"), (utils, "_rebuild_tensor_v2")):
        setattr(module, name, type(name, (), {"__module__": module.__name__}))
    keys = {id(array): str(number) for number, array in enumerate(state.values())}

    class Pickler(pickle.Pickler):
        def reducer_override(self, array):
            if not isinstance(array, np.ndarray):
                return NotImplemented
            strides = tuple(stride // array.itemsize for stride in array.strides)
            return utils._rebuild_tensor_v2, (slice(array), 0, array.shape, strides, False, OrderedDict())

        def persistent_id(self, marked):
            if isinstance(marked, slice):
                kind = torch.FloatStorage if marked.stop.dtype == np.float32 else torch.LongStorage
                return ("storage", kind, keys[id(marked.stop)], "cpu", marked.stop.size, *[None] * (layout == "legacy"))
            return None

    with mock.patch.dict(sys.modules, {"torch": torch, "torch._utils": utils}):
        Pickler(content := io.BytesIO(), 2).dump(state)
    if layout == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("archive/data.pkl", content.getvalue())
            archive.writestr("archive/version", "3\n")
            for array in state.values():
                archive.writestr(f"archive/data/{keys[id(array)]}", array.tobytes())
        return
    header = b"".join(pickle.dumps(part, 2) for part in (0x1950A86A20F9469CFC6C, 1001, {"little_endian": True}))
    storages = b"".join(array.size.to_bytes(8, "little") + array.tobytes() for array in state.values())
    path.write_bytes(header + content.getvalue() + pickle.dumps(list(keys.values()), 2) + storages)
