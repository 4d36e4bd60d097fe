"""What a Python session gives for a model of any form, on inputs that are made up for it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2

v1 = tf.compat.v1
BATCH = 3
CHANGING = ("Assign", "Apply", "ResourceApply", "Save", "Restore", "Random", "Truncated")


@dataclass
class Call:
    """The options that choose a call, its inputs, and Python's results."""

    options: list
    inputs: dict
    outputs: dict


def find_models(folder):
    """Every model under a folder. One of several versions comes with the folder of versions."""
    found = []
    for file in sorted(Path(folder).rglob("*")):
        if file.name in ("saved_model.pb", "saved_model.pbtxt"):
            found.append(file.parent)
        elif file.suffix in (".pb", ".pbtxt", ".meta") and not is_part_of_a_model(file):
            found.append(file)
    return found + sorted({path.parent for path in found if path.is_dir() and path.name.isdigit()})


def is_part_of_a_model(file):
    return any(any(folder.glob("saved_model.pb*")) for folder in file.parents[:2])


def read_message(path, message):
    if path.suffix == ".pbtxt":
        return text_format.Parse(path.read_text(), message)
    message.ParseFromString(path.read_bytes())
    return message


def make_example(graph_def, random):
    """An Example with a value for each dense feature that the graph parses."""
    example = tf.train.Example()
    for nodes in [graph_def.node, *(f.node_def for f in graph_def.library.function)]:
        by_name = {node.name: node for node in nodes}
        for node in nodes:
            if node.op not in ("ParseExample", "ParseExampleV2"):
                continue
            dtypes, shapes = node.attr["Tdense"].list.type, node.attr["dense_shapes"].list.shape
            first = 2 + node.attr["Nsparse"].i if node.op == "ParseExample" else 3
            names = node.input[first : first + (len(dtypes) if node.op == "ParseExample" else 1)]
            constants = [by_name[name.split(":")[0]].attr["value"].tensor for name in names]
            keys = [key for constant in constants for key in tf.make_ndarray(constant).flat]
            for key, dtype, shape in zip(keys, dtypes, shapes, strict=True):
                count = abs(int(np.prod([dim.size for dim in shape.dim])))
                feature = example.features.feature[key.decode()]
                if dtype == tf.float32:
                    feature.float_list.value[:] = random.random(count)
                elif dtype == tf.int64:
                    feature.int64_list.value[:] = [1] * count
                else:
                    feature.bytes_list.value[:] = [b"word"] * count
    # NumPy would drop a NUL at the end, so a field that parsers skip comes last.
    return example.SerializeToString() + b"\x78\x01" if example.features.feature else b"word"


def choose_shape(tensor, fallback):
    """An input of unknown rank gets the shape that it is reshaped to, or else `fallback`."""
    if tensor.shape.rank is not None:
        return [BATCH if size is None else size for size in tensor.shape]
    reshaped = [op.outputs[0] for op in tensor.consumers() if op.type == "Reshape"]
    return choose_shape(reshaped[0], fallback) if reshaped else fallback


def make_input(tensor, fallback, random):
    shape = choose_shape(tensor, fallback)
    if tensor.dtype == tf.string:
        return np.full(shape, make_example(tensor.graph.as_graph_def(), random))
    values = random.random(shape) if tensor.dtype.is_floating else random.integers(0, 2, shape)
    return np.asarray(values).astype(tensor.dtype.as_numpy_dtype)


def call(session, options, inputs, outputs, fallback=(BATCH,)):
    """`inputs` and `outputs` give the name of the tensor for each key."""
    random = np.random.default_rng(0)
    tensors = {name: session.graph.get_tensor_by_name(name) for name in sorted(inputs.values())}
    feeds = {name: make_input(tensor, fallback, random) for name, tensor in tensors.items()}
    # A network with dropout gives one result only if it keeps every unit.
    feeds |= {name: np.ones_like(value) for name, value in feeds.items() if "keep_prob" in name}
    try:
        results = session.run(outputs, feeds)
    except tf.errors.InvalidArgumentError:
        if not fallback:
            raise
        return call(session, options, inputs, outputs, fallback=())
    return Call(options, {key: feeds[name] for key, name in inputs.items()}, results)


def new_session():
    return v1.Session(graph=tf.Graph(), config=v1.ConfigProto(allow_soft_placement=True))


def signature_calls(folder):
    """Each signature runs in a session of its own, as it may change the variables."""
    saved = read_message(next(folder.glob("saved_model.pb*")), saved_model_pb2.SavedModel())
    for graph in saved.meta_graphs:
        tags = list(graph.meta_info_def.tags)
        for key, signature in sorted(graph.signature_def.items()):
            if key.startswith("__saved_model"):
                continue
            with new_session() as session:
                v1.saved_model.load(session, tags, str(folder))
                inputs = {name: info.name for name, info in signature.inputs.items()}
                outputs = {name: info.name for name, info in signature.outputs.items()}
                options = [f"--signature={key}", *(f"--tag={tag}" for tag in tags)]
                yield call(session, options, inputs, outputs)


def graph_calls(path):
    """Fetches the last floating tensors that the placeholders lead to without a change of state."""
    with new_session() as session:
        if path.suffix == ".meta":
            saver = v1.train.import_meta_graph(str(path), clear_devices=True)
            saver.restore(session, str(path.with_suffix("")))
        else:
            tf.import_graph_def(read_message(path, v1.GraphDef()), name="")
        ops = session.graph.get_operations()
        placeholders = [op for op in ops if op.type == "Placeholder"]
        reached, waiting = set(placeholders), list(placeholders)
        while waiting:
            readers = {op for tensor in waiting.pop().outputs for op in tensor.consumers()}
            fresh = {op for op in readers - reached if not op.type.startswith(CHANGING)}
            reached |= fresh
            waiting += fresh
        ends = [op for op in ops if op in reached and op.outputs and op not in placeholders]
        ends = [op for op in ends if not any(reached & set(t.consumers()) for t in op.outputs)]
        outputs = {op.name: op.outputs[0].name for op in ends if op.outputs[0].dtype.is_floating}
        inputs = {op.outputs[0].name: op.outputs[0].name for op in placeholders}
        yield call(session, [f"--output={name}" for name in outputs], inputs, outputs)


def python_calls(path):
    if not path.is_dir():
        return list(graph_calls(path))
    if not any(path.glob("saved_model.pb*")):
        path = max((p for p in path.iterdir() if p.name.isdigit()), key=lambda p: int(p.name))
    return list(signature_calls(path))


def assert_command_agrees(run, path, expected, folder, *options):
    """Makes the call with `tfops run`, in `folder`."""
    inputs = []
    for i, (key, value) in enumerate(expected.inputs.items()):
        np.save(folder / f"in{i}.npy", value)
        inputs.append(f"--input={key}=in{i}.npy")
    options = [*expected.options, *inputs, *options, "--output-dir=out", "--json"]
    outputs = json.loads(run("bin/tfops", "run", path, *options, cwd=folder).stdout)["outputs"]
    assert outputs.keys() == expected.outputs.keys()
    for key, value in expected.outputs.items():
        assert_same(np.load(folder / outputs[key]["file"]), value, f"{key} of {options}")


def assert_same(actual, expected, name):
    expected = np.asarray(expected, dtype=object if isinstance(expected, bytes) else None)
    assert actual.shape == expected.shape, name
    if expected.dtype == object:
        texts = np.char.encode(actual) if actual.dtype.kind == "U" else actual
        assert texts.tolist() == expected.tolist(), name
        return
    assert actual.dtype == expected.dtype, name
    if expected.dtype.kind in "fc":
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, err_msg=name)
    else:
        np.testing.assert_array_equal(actual, expected, name)
