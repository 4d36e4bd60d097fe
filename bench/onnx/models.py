"""Writes the ONNX twins of the benchmark's graphs into a folder: models.py FOLDER."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper


def save(path: Path, nodes: list[Any], shapes: list[list[int]], weights: list[Any]) -> None:
    nodes[-1].output[0] = "y"
    x, y = (
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)
        for name, shape in zip("xy", shapes, strict=True)
    )
    graph = helper.make_graph(nodes, path.stem, [x], [y], weights)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)


def write_chain(folder: Path) -> None:
    nodes, last = [], "x"
    for i in range(100):
        nodes.append(helper.make_node("Add", [last, "x"], [f"sum{i}"]))
        nodes.append(helper.make_node("Tanh", [f"sum{i}"], [last := f"tanh{i}"]))
    save(folder / "chain.onnx", nodes, [[4], [4]], [])


def write_small(folder: Path) -> None:
    arrays = np.load(folder / "small.npz")
    nodes, last = [], "x"
    for i, activation in enumerate(["Relu", "Relu", "Softmax"]):
        nodes.append(
            helper.make_node("Gemm", [last, f"arr_{2 * i}", f"arr_{2 * i + 1}"], [f"z{i}"])
        )
        nodes.append(helper.make_node(activation, [f"z{i}"], [last := f"a{i}"]))
    weights = [numpy_helper.from_array(arrays[name], name) for name in arrays]
    save(folder / "small.onnx", nodes, [[1, 64], [1, 10]], weights)


if __name__ == "__main__":
    write_chain(Path(sys.argv[1]))
    write_small(Path(sys.argv[1]))
