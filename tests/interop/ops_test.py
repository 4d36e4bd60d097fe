"""Each builder makes the node that tf.raw_ops makes from the same arguments."""

import inspect
import json
from pathlib import Path

import pytest
import tensorflow as tf

MANIFEST = Path(__file__).parents[2] / "ops" / "manifest.jsonl"
ENTRIES = {entry["op"]: entry for entry in map(json.loads, MANIFEST.read_text().splitlines())}
DTYPES = {"float": tf.float32}


@pytest.fixture(scope="module")
def cases(run):
    lines = run("tests/ops/every_builder_driver").stdout.splitlines()
    return [
        (json.loads(case), tf.compat.v1.GraphDef.FromString(bytes.fromhex(graph)))
        for case, graph in (line.split("\t") for line in lines)
    ]


def python_value(kind, value, graph_def):
    if kind.startswith("list("):
        return [python_value(kind[5:-1], item, graph_def) for item in value]
    if kind == "type":
        return DTYPES.get(value) or tf.as_dtype(value)
    if kind == "shape":
        return tf.TensorShape(value and [None if size < 0 else size for size in value])
    if kind == "tensor":
        return tf.make_tensor_proto(value, tf.int32)
    if kind == "func":
        names = (function.signature.name for function in graph_def.library.function)
        return next(name for name in names if name.startswith(value + "_"))
    return value


def import_inputs(graph_def):
    """Imports what was built before the op and its guard; that ends with the op "before"."""
    count = [node.name for node in graph_def.node].index("before") + 1
    inputs = tf.compat.v1.GraphDef(node=graph_def.node[:count], versions=graph_def.versions)
    tf.import_graph_def(inputs, name="")


def python_node(case, graph_def):
    entry = ENTRIES[case["op"]]
    function = getattr(tf.raw_ops, case["op"])
    parameters = inspect.signature(function).parameters
    with tf.Graph().as_default() as graph:
        import_inputs(graph_def)
        given = {}
        for arg in entry["inputs"]:
            values = [graph.get_tensor_by_name(name + ":0") for name in case["inputs"][arg["name"]]]
            is_list = "number_attr" in arg or "type_list_attr" in arg
            given[arg["name"]] = values if is_list else values[0]
        keys = ("type_attr", "number_attr", "type_list_attr")
        inferred = {arg.get(key) for arg in entry["inputs"] for key in keys}
        for attr in entry["attrs"]:
            name = attr["name"]
            if name in case["attrs"] and name not in inferred:
                given[name] = python_value(attr["type"], case["attrs"][name], graph_def)
        # Python adds an underscore to its keywords.
        given = {name if name in parameters else name + "_": item for name, item in given.items()}
        with tf.control_dependencies([graph.get_operation_by_name("before")] if case["full"] else []):
            function(**given, name="subject" if case["full"] else None)
        return graph.get_operations()[-1].node_def


def essence(node):
    """A node without what guards add, and without the colocation that Python adds for refs."""
    attrs = {
        name: tf.make_ndarray(value.tensor).tolist() if value.HasField("tensor") else value
        for name, value in node.attr.items()
        if name != "_class"
    }
    inputs = [name for name in node.input if not name.startswith("^") or name == "^before"]
    return node.op, node.name, inputs, attrs


@pytest.mark.parametrize("full", [False, True], ids=["defaults", "attrs set"])
def test_nodes_equal_those_of_raw_ops(cases, full):
    compared = []
    different = {}
    for case, graph_def in cases:
        if case["full"] != full or not hasattr(tf.raw_ops, case["op"]):
            continue
        ours = essence(next(node for node in graph_def.node if node.name == case["name"]))
        theirs = essence(python_node(case, graph_def))
        compared.append(case["op"])
        if ours != theirs:
            different[case["op"]] = (ours, theirs)
    assert not different
    current = {op for op, entry in ENTRIES.items() if "deprecated" not in entry}
    assert set(compared) == {op for op in current if hasattr(tf.raw_ops, op)}
    print(len(compared), "ops compared")


def test_the_manifest_has_every_raw_op():
    assert {name for name in dir(tf.raw_ops) if not name.startswith("_")} <= set(ENTRIES)
