"""Models in every form, and with the oddities of old and foreign ones, with Python's results.

Each function under @maker writes models into a folder, and yields a Case for each way to load one.
"""

import shutil
from dataclasses import dataclass, field

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf import saved_model_pb2
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1
X = np.float32([[1, -2, 3], [0.5, 4, -1]])
WORDS = np.array(["blue", "pink", "red"])
MAKERS = {}


@dataclass
class Case:
    """`calls` are (signature, inputs, expected outputs). `report` is a part of the driver's."""

    path: object
    calls: list = field(default_factory=list)
    options: dict = field(default_factory=dict)
    report: dict = field(default_factory=dict)
    error: str | None = None
    also_frozen: bool = False


def maker(function):
    MAKERS[function.__name__] = function
    return function


def weights(name, shape, **options):
    seed = sum(name.encode())
    return v1.get_variable(
        name, shape, initializer=v1.random_normal_initializer(seed=seed), **options
    )


def network(use_resource=False, **options):
    x = v1.placeholder(tf.float32, [None, 3], name="x")
    w = weights("w", [3, 5], use_resource=use_resource, **options)
    hidden = tf.nn.relu(x @ tf.convert_to_tensor(w), name="hidden")
    v = weights("v", [5, 2], use_resource=use_resource)
    return x, hidden, tf.add(hidden @ v, 1.0, name="y")


def started():
    session = v1.Session()
    session.run(v1.global_variables_initializer())
    return session


def signature(inputs, outputs):
    return v1.saved_model.predict_signature_def(inputs, outputs)


def export(session, path, signatures, tags=("serve",), **options):
    builder = v1.saved_model.Builder(str(path))
    builder.add_meta_graph_and_variables(session, list(tags), signatures, **options)
    builder.save()
    return path


def edited(source, path, edit):
    shutil.copytree(source, path)
    model = saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
    edit(model.meta_graphs[0], model)
    (path / "saved_model.pb").write_bytes(model.SerializeToString())
    return path


def as_windows_text(message, path):
    text = "\ufeff# A comment {\n" + text_format.MessageToString(message)
    path.write_bytes(text.replace("\n", "\r\n").encode())
    return path


def files_of(folder):
    paths = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): str(path) for path in paths}


@maker
def frozen_graphs(folder):
    with tf.Graph().as_default() as graph:
        x, hidden, y = network()
        session = started()
        inner, result = session.run([hidden, y], {x: X})
        frozen = v1.graph_util.convert_variables_to_constants(session, graph.as_graph_def(), ["y"])
    path = folder / "frozen.pb"
    path.write_bytes(frozen.SerializeToString())
    calls = [(None, {"x": X}, {"y": result})]
    yield Case(path, calls, report={"inputs": ["x"], "outputs": ["y"]}, also_frozen=True)
    yield Case(folder, calls)
    yield Case(path, calls, {"files": {}})
    yield Case(
        path,
        [(None, {"x:0": X}, {"hidden:0": inner})],
        {"inputs": ["x:0"], "outputs": ["hidden:0"]},
        also_frozen=True,
    )
    yield Case(
        path,
        [(None, {"hidden": inner}, {"y": result})],
        {"inputs": ["hidden"]},
        {"inputs": ["hidden"]},
        also_frozen=True,
    )
    yield Case(path, options={"outputs": ["Hidden"]}, error="like it are: hidden")
    yield Case(path, options={"outputs": ["y:1"]}, error="no output 'y:1'")

    (folder / "more").mkdir()
    yield Case(as_windows_text(frozen, folder / "more" / "frozen.pbtxt"), calls)
    frozen.versions.producer = 9
    for node in frozen.node:
        node.device = "/job:worker/replica:0/task:3/gpu:1"
        node.attr["_class"].list.s[:] = [b"loc:@pruned"]
        if node.op == "MatMul":
            del node.attr["transpose_a"]
            node.attr["since_removed"].b = True
    (folder / "more" / "old.pb").write_bytes(frozen.SerializeToString())
    yield Case(folder / "more" / "old.pb", calls, also_frozen=True)


@maker
def checkpoints(folder):
    for name, use_resource, version in [
        ("ref", False, 2),
        ("resource", True, 2),
        ("old", False, 1),
    ]:
        here = folder / name
        here.mkdir()
        with tf.Graph().as_default() as graph:
            partitioner = v1.fixed_size_partitioner(2, axis=1) if version == 2 else None
            x, _, y = network(use_resource, partitioner=partitioner)
            label = v1.placeholder(tf.float32, [None, 2], name="label")
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(label, y))
            step = v1.train.AdamOptimizer(0.1).minimize(loss)
            v1.metrics.mean(y - label)
            bare = graph.as_graph_def()
            session = started()
            saver = v1.train.Saver(write_version=version, sharded=use_resource)
            results = []
            for number in (9, 10):
                session.run(step, {x: X, label: np.eye(2)})
                saver.save(session, str(here / "model.ckpt"), number)
                results.append([(None, {"x": X}, {"y": session.run(y, {x: X})})])
            meta = saver.export_meta_graph()
        moved = here.rename(folder / f"{name}_moved")
        early, late = results
        guess = {"inputs": ["x"], "outputs": ["y"]}
        yield Case(moved, late, report=guess, also_frozen=True)
        yield Case(moved / "model.ckpt-9", early)
        yield Case(moved / "model.ckpt-9.meta", early, {"save": str(folder / f"{name}_saved")})
        yield Case(folder / f"{name}_saved", early)
        yield Case(moved / "model.ckpt-9.meta", late, {"checkpoint": str(moved)})
        (folder / f"{name}.pb").write_bytes(bare.SerializeToString())
        yield Case(folder / f"{name}.pb", early, {"checkpoint": str(moved / "model.ckpt-9")})
        yield Case(folder / f"{name}.pb", error="the graph is not frozen")
        if version == 2:
            files = {k: v for k, v in files_of(moved).items() if "ckpt-9" in k}
            yield Case(moved / "model.ckpt-9.meta", early, {"files": files})
    yield Case(as_windows_text(meta, moved / "text.meta"), late)


@maker
def tables(folder):
    (folder / "words.txt").write_text("red\ngreen\nblue\n")
    with tf.Graph().as_default() as graph:
        words = v1.placeholder(tf.string, [None], name="words")
        initializer = tf.lookup.TextFileInitializer(
            str(folder / "words.txt"), tf.string, -2, tf.int64, -1
        )
        offset = v1.Variable(np.int64(10), collections=[v1.GraphKeys.LOCAL_VARIABLES])
        ids = tf.add(tf.lookup.StaticHashTable(initializer, -1).lookup(words), offset, name="ids")
        assets = graph.get_collection(v1.GraphKeys.ASSET_FILEPATHS)
        init = tf.group(v1.tables_initializer(), offset.initializer)
        session = v1.Session()
        session.run(init)
        calls = [(None, {"words": WORDS}, {"ids": session.run(ids, {words: WORDS})})]
        signatures = {"serving_default": signature({"words": words}, {"ids": ids})}
        export(session, folder / "no_init_op", signatures, assets_collection=assets)
        tf.lookup.StaticHashTable(
            tf.lookup.TextFileInitializer("gone.txt", tf.string, -2, tf.int64, -1), -1
        )
        v1.train.export_meta_graph(str(folder / "graph.meta"))
        path = export(
            session, folder / "main_op", signatures, assets_collection=assets, main_op=init
        )

    def make_legacy(graph, _):
        graph.collection_def["legacy_init_op"].CopyFrom(graph.collection_def["saved_model_main_op"])
        del graph.collection_def["saved_model_main_op"]

    yield Case(folder / "no_init_op", calls)
    yield Case(folder / "graph.meta", calls, {"outputs": ["ids"]})
    yield Case(edited(path, folder / "legacy", make_legacy), calls)
    yield Case(path / "saved_model.pb", calls, {"files": files_of(path)})
    yield Case(path / "saved_model.pb", options={"files": {}}, error="assets/words.txt is missing")
    text = edited(
        path, folder / "text", lambda _, m: as_windows_text(m, folder / "text/saved_model.pbtxt")
    )
    (text / "saved_model.pb").unlink()
    yield Case(text, calls)

    with tf.Graph().as_default() as graph:
        words = v1.placeholder(tf.string, [None], name="words")
        pairs = tf.lookup.KeyValueTensorInitializer(["red", "blue"], np.int64([10, 12]))
        tf.identity(tf.lookup.StaticHashTable(pairs, 9).lookup(words), name="ids")
    (folder / "table.pb").write_bytes(graph.as_graph_def().SerializeToString())
    yield Case(folder / "table.pb", calls, also_frozen=True)


@maker
def odd_signatures(folder):
    (folder / "unread.txt").write_text("nothing reads this")
    with tf.Graph().as_default():
        x, hidden, y = network(partitioner=v1.fixed_size_partitioner(3))
        unused = v1.placeholder(tf.int32, [], name="unused")
        asset = tf.constant(str(folder / "unread.txt"))
        count = v1.Variable(0.0, use_resource=False, name="count")
        bump = tf.group(v1.assign_add(count, tf.reduce_sum(x)), name="bump")
        session = started()
        inner, result = session.run([hidden, y], {x: X})
        signatures = {
            "serving_default": signature({"x": x, "unused": unused}, {"y": y}),
            "twice": signature({"a": x, "b": x}, {"p": y, "q": y}),
            "bump": signature({"x": x}, {"sum": v1.assign_add(count, tf.reduce_sum(x))}),
            "count": signature({"unused": unused}, {"count": count.read_value()}),
        }
        path = export(
            session,
            folder / "model",
            signatures,
            assets_collection=[asset],
            strip_default_attrs=True,
        )
    (path / "assets" / "unread.txt").unlink()
    plain = [(None, {"x": X}, {"y": result})]
    counted = [("bump", {"x": X}, {}), ("count", {}, {"count": X.sum()})]
    twice = [
        ("twice", {"b": 0 * X, "a": X}, {"p": result, "q": result}),
        ("twice", {"b": X}, {"q": result}),
    ]
    yield Case(path, plain + twice + counted, also_frozen=True)
    yield Case(path, [(None, {"unused": np.int32(1)}, {"y": result})], error="input 'x' is missing")
    yield Case(
        path, [(None, {"x": X}, {"y": result, "hidden": inner})], {"outputs": ["y", "hidden"]}
    )
    yield Case(path, options={"save": str(folder / "again")})
    yield Case(folder / "again", plain)

    def write_by_hand(graph, _):
        usual = graph.signature_def["serving_default"]
        usual.inputs["x"].name = "x"
        usual.inputs["x"].tensor_shape.dim[0].size = 1
        usual.inputs["pruned"].name = "pruned:0"
        usual.outputs["y"].ClearField("tensor_shape")
        usual.outputs["y"].dtype = tf.int32.as_datatype_enum
        graph.signature_def["lost"].outputs["z"].name = "lost:0"
        graph.signature_def["empty"].method_name = ""
        graph.signature_def["bump"].outputs["sum"].name = bump.name
        graph.signature_def["count"].outputs["count"].name = "count:0"

    path = edited(path, folder / "by_hand", write_by_hand)
    yield Case(path, plain + counted, also_frozen=True)
    yield Case(path, [("lost", {}, {})], error="lost names no output or op that the graph has")
    yield Case(path, [("lost", {}, {"z": X})], error="'z' stands for 'lost:0', but the graph")
    yield Case(path, [(None, {"x": X, "pruned": X}, {"y": X})], error="stands for 'pruned:0'")

    def make_hub_module(graph, model):
        graph.ClearField("saver_def")
        kept = v1.graph_util.extract_sub_graph(graph.graph_def, ["y", "unused"])
        graph.graph_def.CopyFrom(kept)
        graph.signature_def["default"].CopyFrom(graph.signature_def.pop("serving_default"))
        graph.meta_info_def.tags[:] = ["train"]
        model.meta_graphs.add().CopyFrom(graph)
        model.meta_graphs[1].meta_info_def.tags[:] = []

    yield Case(edited(path, folder / "hub", make_hub_module), plain, also_frozen=True)


@maker
def dataflow(folder):
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            x = v1.placeholder(tf.float32, [None, 3], name="x")
            training = v1.placeholder_with_default(False, [], name="training")
            twice = tf.function(lambda value: tf.add(value, 1.0, name="inner") * 2)
            chosen = tf.cond(training, lambda: -x, lambda: twice(x))
            _, y = tf.while_loop(lambda i, _: i < 3, lambda i, v: (i + 1, twice(v)), (0, chosen))
            y = tf.identity(y, name="y")
            session = v1.Session()
            calls = [
                (None, {"x": X}, {"y": session.run(y, {x: X})}),
                (
                    None,
                    {"x": X, "training": np.True_},
                    {"y": session.run(y, {x: X, training: True})},
                ),
            ]
    finally:
        v1.enable_control_flow_v2()
    path = folder / "loop.pb"
    path.write_bytes(graph.as_graph_def().SerializeToString())
    yield Case(
        path, calls, report={"inputs": ["training", "x"], "outputs": ["y"]}, also_frozen=True
    )
    yield Case(path, calls, {"inline_calls": True})


@maker
def recurrent(folder):
    """The input reaches the result only by way of a loop's next pass."""

    def network(x, w):
        return tf.scan(lambda h, row: tf.tanh(h @ w + row), x[:, None], tf.zeros([1, 3]))[-1]

    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default():
            x = v1.placeholder(tf.float32, [None, 3], name="x")
            y = tf.sigmoid(network(x, weights("w", [3, 3])), name="y")
            labels = v1.placeholder(tf.float32, [1, 3], name="labels")
            v1.train.GradientDescentOptimizer(0.1).minimize(v1.losses.log_loss(labels, y))
            tf.reduce_min(x)  # as dynamic_rnn leaves one of the lengths
            v1.py_func(print, [y], [tf.float32])
            session = started()
            calls = [(None, {"x": X}, {"y": session.run(y, {x: X})})]
            v1.train.Saver().save(session, str(folder / "model"))
    finally:
        v1.enable_control_flow_v2()
    yield Case(folder, calls, report={"inputs": ["x"], "outputs": ["y"]})

    traced = tf.function(lambda x: network(x, tf.eye(3)))
    concrete = traced.get_concrete_function(tf.TensorSpec([None, 3]))
    frozen = convert_variables_to_constants_v2(concrete)
    path = folder / "lowered.pb"
    path.write_bytes(frozen.graph.as_graph_def().SerializeToString())
    calls = [(None, {"x": X}, {"Identity": traced(X).numpy()})]
    yield Case(path, calls, report={"inputs": ["x"], "outputs": ["Identity"]})


class Nested(tf.Module):
    def __init__(self):
        self.w = tf.Variable(np.arange(6, dtype=np.float32).reshape(3, 2), name="w")
        self.count = tf.Variable(0.0, trainable=False, name="count")

    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x")])
    def encode(self, x):
        with tf.name_scope("encoder"):
            _, second = tf.split(tf.nn.relu(x @ self.w, name="relu"), 2, axis=1, name="halves")
            return tf.tanh(second / 20, name="code")

    @tf.function(input_signature=[tf.TensorSpec([None, 3], name="x")])
    def serve(self, x):
        code = self.encode(x)
        return {"y": tf.multiply(code, 3.0, name="scaled")}

    @tf.function(input_signature=[tf.TensorSpec([], name="x")])
    def branch(self, x):
        self.count.assign_add(1)
        return {"y": tf.cond(x > 0, lambda: tf.exp(x, name="hidden"), lambda: x)}

    @tf.function(input_signature=[])
    def bump(self):
        self.count.assign_add(10)
        return {}

    @tf.function(input_signature=[])
    def read(self):
        return {"count": self.count}


@maker
def functions(folder):
    module = Nested()
    names = {
        "serving_default": "serve",
        "also": "serve",
        "branch": "branch",
        "bump": "bump",
        "read": "read",
    }
    tf.saved_model.save(module, folder, {key: getattr(module, name) for key, name in names.items()})
    relu = tf.nn.relu(X @ module.w).numpy()
    y = module.serve(X)["y"].numpy()
    expected = {"y": y, "encoder/relu": relu, "halves:1": relu[:, 1:], "w": module.w.numpy()}
    yield Case(
        folder,
        [(None, {"x": X}, expected)],
        {"outputs": list(expected)},
        {"variables": 2},
        also_frozen=True,
    )
    yield Case(
        folder, [(None, {"x": X}, {"scaled": y})], {"outputs": ["scaled"], "signature": "also"}
    )
    yield Case(
        folder,
        [(None, {"encoder/relu": relu}, {"y": y})],
        {"inputs": ["encoder/relu"]},
        {"inputs": ["encoder/relu"]},
        also_frozen=True,
    )
    yield Case(
        folder, options={"outputs": ["cond/hidden"], "signature": "branch"}, error="lies within"
    )
    yield Case(folder, options={"outputs": ["Identity"]}, error="may be any of several")
    code = {"output_0": module.encode(X).numpy(), "encoder/relu": relu}
    yield Case(
        folder,
        [(None, {"x": X}, code)],
        {"signature": "encode", "outputs": list(code)},
        also_frozen=True,
    )
    one = np.float32(1)
    effects = [
        ("bump", {}, {}),
        ("branch", {"x": one}, {}),
        ("branch", {"x": one}, {"y": np.exp(one)}),
        ("read", {}, {"count": np.float32(12)}),
    ]
    yield Case(folder, effects, also_frozen=True)
    yield Case(folder, effects, {"inline_calls": True}, also_frozen=True)
