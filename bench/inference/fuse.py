"""Rewrites what tf2onnx makes of a Keras transformer into ONNX Runtime's fused ops.

tf2onnx cannot convert Erfc, and ONNX Runtime's transformer optimizer knows none of the forms that
Keras now gives GELU, layer norm and attention. Each rule here looks at one node, and returns what
computes the same output. The benchmark checks the result against TensorFlow.
"""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
from onnx import helper, numpy_helper
from onnxruntime.transformers.onnx_model import OnnxModel

LAYOUT_OPS = {"Reshape", "Transpose", "Squeeze", "Unsqueeze"}
NUMBERS = itertools.count()


class Graph:
    def __init__(self, model: Any) -> None:
        self.model = model
        self.makers = {output: node for node in model.graph.node for output in node.output}
        self.constants = {tensor.name: tensor for tensor in model.graph.initializer}

    def maker(self, value: str, op: str, skipping: set[str] | None = None) -> Any:
        """The node that makes `value`, if it is an `op`."""
        node = self.makers.get(value)
        while node and skipping and node.op_type in skipping:
            node = self.makers.get(node.input[0])
        return node if node and node.op_type == op else None

    def find(self, node: Any, *ops: str) -> Any:
        """Follows any input to each of `ops` in turn."""
        if not ops:
            return node
        parents = filter(None, (self.maker(value, ops[0]) for value in node.input))
        return next(filter(None, (self.find(parent, *ops[1:]) for parent in parents)), None)

    def constant(self, node: Any) -> Any:
        name = next(value for value in node.input if value in self.constants)
        return numpy_helper.to_array(self.constants[name])

    def variable(self, node: Any) -> str:
        return str(next(value for value in node.input if value not in self.constants))

    def add(self, array: Any) -> str:
        tensor = numpy_helper.from_array(array, f"fused_{next(NUMBERS)}")
        self.model.graph.initializer.append(tensor)
        self.constants[tensor.name] = tensor
        return str(tensor.name)


Rule = Callable[[Graph, Any], Any]


def product(graph: Graph, node: Any) -> Any:
    """tensordot flattens the leading sizes and restores them, which MatMul does not need."""
    inner = node.op_type == "Reshape" and graph.maker(node.input[0], "MatMul")
    if not inner or inner.input[1] not in graph.constants or not graph.find(node, "Cast"):
        return None
    flat = graph.maker(inner.input[0], "Reshape")
    return helper.make_node("MatMul", [flat.input[0], inner.input[1]], node.output)


def gelu(graph: Graph, node: Any) -> Any:
    negation = node.op_type == "Mul" and graph.find(node, "Erfc", "Mul", "Neg")
    return negation and helper.make_node(
        "Gelu", negation.input, node.output, domain="com.microsoft"
    )


def layer_norm(graph: Graph, node: Any) -> Any:
    """x * scale + (beta - mean * scale), where scale is gamma over the deviation."""
    scale = node.op_type == "Add" and graph.find(node, "Mul", "Mul")
    stable = scale and graph.find(scale, "Reciprocal", "Sqrt", "Add")
    offset = stable and graph.makers.get(node.input[1])
    if not offset:
        return None
    x = graph.find(stable, "ReduceMean", "Mul", "Sub").input[0]
    weights = [graph.add(graph.constant(part).ravel()) for part in [scale, offset]]
    epsilon = graph.constant(stable).item()
    return helper.make_node("LayerNormalization", [x, *weights], node.output, epsilon=epsilon)


def attention(graph: Graph, node: Any) -> Any:
    """From the three projections to the reshape that joins the heads."""
    joins = node.op_type == "Reshape" and graph.maker(node.input[0], "Transpose")
    mixed = joins and graph.maker(node.input[0], "MatMul", LAYOUT_OPS)
    softmax = mixed and graph.maker(mixed.input[0], "Softmax", LAYOUT_OPS)
    if not softmax:
        return None
    masked = graph.find(softmax, "Add")
    scaled = graph.maker((masked or softmax).input[0], "Mul")
    scores = graph.maker(graph.variable(scaled), "MatMul", LAYOUT_OPS)
    sums = [graph.maker(value, "Add", LAYOUT_OPS) for value in [*scores.input, mixed.input[1]]]
    products = [graph.maker(graph.variable(part), "MatMul", LAYOUT_OPS) for part in sums]
    kernel = np.hstack([graph.constant(part) for part in products])
    bias = np.hstack([graph.constant(part).ravel() for part in sums])
    inputs = [products[0].input[0], graph.add(kernel), graph.add(bias)]
    inputs += ["attention_mask"] if masked else []
    heads = round(len(kernel) * graph.constant(scaled).item() ** 2)
    return helper.make_node(
        "Attention", inputs, node.output, domain="com.microsoft", num_heads=heads
    )


def apply(model: Any, *rules: Rule) -> None:
    for rule in rules:
        graph = Graph(model)
        for node, fused in [(node, rule(graph, node)) for node in model.graph.node]:
            if fused:
                fused.name = node.name
                node.CopyFrom(fused)
    if all(opset.domain != "com.microsoft" for opset in model.opset_import):
        model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    OnnxModel(model).prune_graph()
