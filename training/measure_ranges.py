"""Measures how large each activation of the float CAM++ gets, which sets the steps of the integer network.

    python training/measure_ranges.py CONVERSATIONS

CONVERSATIONS is a folder made by `benchmarks/mix_shows.py --half fit`.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import onnx_ir as ir
import onnxruntime

from earmark.arrays import levelled
from earmark.audio.source import load_mono
from earmark.embedding import campplus
from earmark.embedding.campplus_integer_graph import RANGES

HEADROOM = 1.1  # other voices reach further in some channels, and clipping does more harm than coarser steps


def main(folder: Path) -> None:
    model = ir.load(campplus.prepare() / "campplus.onnx")
    named = [node for node in model.graph if node.outputs[0].name.startswith(("features", "head.", "xvector."))]
    outputs = {node.outputs[0].name: node.outputs[0] for node in named}
    inputs = {node.outputs[0].name: node.inputs[0] for node in named if node.op_type == "Conv"}
    watched = list({*outputs.values(), *inputs.values()})
    model.graph.outputs[:] = watched
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(ir.to_proto(model).SerializeToString(), options)
    random, seen = np.random.default_rng(0), defaultdict(list)
    for file in sorted(folder.glob("shows/*/*.wav")):
        samples = load_mono(file, start=9, end=30)
        for length in (random.integers(8000, 16000), 32000) if len(samples) > 32000 else ():
            excerpt = levelled(samples[random.integers(len(samples) - length) :][:length], -23)
            for value, x in zip(watched, session.run(None, {"samples": excerpt[None]}), strict=True):
                seen[value].append([x.max(axis=(0, 2, 3)), -x.min(axis=(0, 2, 3)), x.mean(axis=(0, 2, 3))])
    ranges = {f"{name}.mean": np.mean(seen[value], axis=0)[2] for name, value in inputs.items()}
    for name, value in outputs.items():
        highest, lowest, _ = np.max(seen[value], axis=0)
        rectified = name.endswith(("conv1", "head.conv2", "linear1", "tdnn.linear"))  # a ReLU follows
        largest = highest if rectified else np.maximum(highest, lowest)
        summed = name.startswith("head.") and not rectified  # the terms of a sum have one step for all channels
        ranges[name] = HEADROOM * np.maximum(largest, largest.max() if summed else 0.05 * largest.mean())
    needed = (name for name in ranges if not re.search(r"cam_layer\.linear[12]|dense", name))  # these stay float
    np.savez_compressed(RANGES, **{name: ranges[name].astype(np.float16) for name in needed})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
