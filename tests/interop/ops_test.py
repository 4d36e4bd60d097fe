"""Each builder makes the node that tf.raw_ops makes from the same arguments."""

import inspect
import json
from pathlib import Path

import pytest
import tensorflow as tf

MANIFEST = Path(__file__).parents[2] / "ops" / "manifest.jsonl"
ENTRIES = {entry["op"]: entry for entry in map(json.loads, MANIFEST.read_text().splitlines())}
DTYPES = {"float": tf.float32}

# Python's wrappers of two ops replace the registry's default, which the builders keep.
REGISTRY_DEFAULTS = {"SdcaOptimizer": {"adaptative": False}, "SdcaOptimizerV2": {"adaptive": False}}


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


def passed_attrs(entry):
    keys = ("type_attr", "number_attr", "type_list_attr")
    inferred = {arg.get(key) for arg in entry["inputs"] for key in keys}
    return [attr for attr in entry["attrs"] if attr["name"] not in inferred]


def renamed(entry, function):
    """Python's names for the few arguments that it does not call as the registry does."""
    ours = [arg["name"] for arg in entry["inputs"] + passed_attrs(entry) if "added" not in arg]
    theirs = [name for name in inspect.signature(function).parameters if name != "name"]
    only_ours = [name for name in ours if name not in theirs]
    known = {attr["name"] for attr in entry["attrs"]}.union(ours)
    return dict(zip(only_ours, [name for name in theirs if name not in known], strict=True))


def python_node(case, graph_def):
    entry = ENTRIES[case["op"]]
    function = getattr(tf.raw_ops, case["op"])
    with tf.Graph().as_default() as graph:
        import_inputs(graph_def)
        given = dict(REGISTRY_DEFAULTS.get(case["op"], {}))
        for arg in entry["inputs"]:
            values = [graph.get_tensor_by_name(name + ":0") for name in case["inputs"][arg["name"]]]
            is_list = "number_attr" in arg or "type_list_attr" in arg
            given[arg["name"]] = values if is_list else values[0]
        for attr in passed_attrs(entry):
            if (name := attr["name"]) in case["attrs"]:
                given[name] = python_value(attr["type"], case["attrs"][name], graph_def)
        names = renamed(entry, function)
        given = {names.get(name, name): value for name, value in given.items()}
        with tf.control_dependencies([graph.as_graph_element("before")] if case["full"] else []):
            function(**given, name="subject" if case["full"] else None)
        return graph.get_operations()[-1].node_def


def essence(node):
    """A node without what guards add, the name that keeps an unnamed resource apart from others,
    and the colocation that Python adds for refs."""
    attrs = {
        name: tf.make_ndarray(value.tensor).tolist() if value.HasField("tensor") else value
        for name, value in node.attr.items()
        if name != "_class"
    }
    if "shared_name" in attrs and attrs["shared_name"].s == f"tfops.unnamed/{node.name}".encode():
        attrs["shared_name"] = tf.compat.v1.AttrValue(s=b"")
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
        try:
            theirs = essence(python_node(case, graph_def))
        except (TypeError, ValueError) as error:
            theirs = error
        compared.append(case["op"])
        if ours != theirs:
            different[case["op"]] = (ours, theirs)
    assert not different, "\n".join(f"{ours}\n{theirs}" for ours, theirs in different.values())
    current = {op for op, entry in ENTRIES.items() if "deprecated" not in entry}
    assert set(compared) == {op for op in current if hasattr(tf.raw_ops, op)}
    print(len(compared), "ops compared")


def test_the_manifest_has_every_raw_op():
    assert {name for name in dir(tf.raw_ops) if not name.startswith("_")} <= set(ENTRIES)
