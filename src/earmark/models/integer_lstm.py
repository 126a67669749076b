"""Gives an ONNX network integer LSTMs, which take half the time."""

from pathlib import Path

import numpy as np
import onnx_ir as ir

LIMIT = 63  # seven bits: with eight, sums overflow on processors without VNNI


def quantise(published: Path, target: Path) -> None:
    model = ir.load(published)
    graph = model.graph

    def constant(name: str, array: np.ndarray) -> ir.Value:
        value = ir.val(name, const_value=ir.tensor(np.ascontiguousarray(array)))
        graph.register_initializer(value)
        return value

    for node in [node for node in graph if node.op_type == "LSTM"]:
        operands, scaling = [*node.inputs, *[None] * (8 - len(node.inputs))], []
        for place in (1, 2):  # W and R, [directions, gates, inputs], with a scale for each gate
            old = operands[place]
            assert old and old.const_value
            weights = old.const_value.numpy().transpose(0, 2, 1)
            scale = np.abs(weights).max(axis=1) / np.float32(LIMIT)
            operands[place] = constant(f"{old.name}_int8", np.round(weights / scale[:, None]).astype(np.int8))
            scaling += [
                constant(f"{old.name}_scale", scale),
                constant(f"{old.name}_zero", np.zeros(scale.shape, np.int8)),
            ]
            del graph.initializers[str(old.name)]
        new = ir.node("DynamicQuantizeLSTM", operands + scaling, node.attributes, domain="com.microsoft", num_outputs=3)
        ir.convenience.replace_nodes_and_values(graph, node, [node], [new], node.outputs, new.outputs)
    graph.opset_imports["com.microsoft"] = 1
    ir.save(model, target)
