"""The functions and custom gradients that Python saves on a model's objects."""

import collections
import contextlib
import shutil
import subprocess

import keras
import numpy as np
import pytest
import tensorflow as tf

X = np.float32([0.3, -1.6, 2.0])
VECTOR = tf.TensorSpec([None], tf.float32)
RAGGED = tf.RaggedTensorSpec([None, None])
Pair = collections.namedtuple("Pair", "second first")


class Driver:
    """A model in a process of tests/model/functions_driver."""

    def __init__(self, process, folder):
        self.process, self.folder = process, folder

    def ask(self, job, name="", inputs=None, outputs=(), folder=None):
        inputs = inputs or {}
        for key, array in inputs.items():
            np.save(self.folder / f"{key}.npy", array)
        fields = [job, name, str(folder or self.folder), " ".join(inputs), " ".join(outputs)]
        print(*fields, sep="\t", file=self.process.stdin, flush=True)
        return self.process.stdout.readline().rstrip("\n")

    def do(self, *args, **options):
        assert self.ask(*args, **options) == "ok"

    def result(self, key):
        return np.load(self.folder / f"out.{key}.npy")

    def check(self, name, inputs, expected, job="call"):
        if not isinstance(expected, dict):
            expected = {"output_0": expected}
        self.do(job, name, inputs, expected)
        for key, value in expected.items():
            assert_close(self.result(key), value)


def assert_close(actual, expected):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


@pytest.fixture
def start(build, tmp_path):
    """Gives a Driver for a model."""
    with contextlib.ExitStack() as stack:
        processes = []

        def start_driver(*args):
            command = [build / "tests/model/functions_driver", *args]
            pipe = subprocess.PIPE
            process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True)
            processes.append(stack.enter_context(process))
            return Driver(process, tmp_path)

        yield start_driver
    assert not any(process.returncode for process in processes)


class Masked(tf.experimental.ExtensionType):
    __name__ = "tests.Masked"
    values: tf.Tensor
    mask: tf.Tensor


class Encoder(tf.Module):
    def __init__(self, scale):
        self.rows = tf.Variable(scale * np.arange(6, dtype="f").reshape(3, 2))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)])
    def embed(self, ids):
        return tf.gather(self.rows, ids)


class Objects(tf.Module):
    """It has no signature, and all of its variables have one name."""

    def __init__(self, words):
        self.encoder, self.others = Encoder(1), {"a/b.c": Encoder(10)}
        self.weight, self.count = tf.Variable(2.0), tf.Variable(0)
        self.offsets = tf.constant(np.arange(300, dtype="f"))
        self.words = tf.saved_model.Asset(str(words))
        index = tf.lookup.TextFileIndex
        lines = tf.lookup.TextFileInitializer(
            self.words, tf.string, index.WHOLE_LINE, tf.int64, index.LINE_NUMBER
        )
        self.fixed = tf.lookup.StaticHashTable(lines, -1)
        self.mutable = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, -1)
        self.mutable.insert(["b"], [70])
        for training in (True, False):
            self.__call__.get_concrete_function(VECTOR, training)
        self.__call__.get_concrete_function(VECTOR, mask=VECTOR)
        for spec in (VECTOR, tf.TensorSpec([None], tf.int32), tf.TensorSpec([None, 3])):
            self.double.get_concrete_function(spec)
        for mode, rate in (("fast, loose", 2.0), ("slow", 0.5)):
            self.scale.get_concrete_function(VECTOR, mode=mode, rate=rate)
        nest = {"z": VECTOR, "a": [VECTOR, Pair(VECTOR, VECTOR)]}
        self.nested.get_concrete_function(nest, VECTOR, b=VECTOR, a=VECTOR)
        self.single = tf.function(lambda x: -x).get_concrete_function(VECTOR)
        self.takes_variable.get_concrete_function(self.weight)

    @tf.function
    def __call__(self, x, training=False, mask=None):
        y = x * self.weight + self.offsets[7] + (100 if training else 0)
        return y if mask is None else y * mask

    @tf.function
    def double(self, x):
        return x + x + len(x.shape)

    @tf.function
    def scale(self, x, *, mode, rate=0.5):
        return x * rate + len(mode)

    @tf.function
    def nested(self, tree, *more, **named):
        first, pair = tree["a"]
        return (first - 2 * tree["z"], None, {"y": pair.first / pair.second, "x": more[0]},
                named["a"] - named["b"])  # fmt: skip

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def look_up(self, word):
        size = tf.strings.length(tf.io.read_file(self.words))
        return {"fixed": self.fixed[word], "mutable": self.mutable[word], "size": size}

    @tf.function(input_signature=[tf.SparseTensorSpec([None, 3]), RAGGED])
    def composite(self, sparse, ragged):
        return tf.sparse.to_dense(sparse), ragged * 2

    @tf.function(input_signature=[Masked.Spec(VECTOR, tf.TensorSpec([None], tf.bool))])
    def masked(self, x):
        return tf.boolean_mask(x.values, x.mask)

    @tf.function(input_signature=[])
    def step(self):
        return self.count.assign_add(1)

    @tf.function(input_signature=[tf.TensorSpec([], tf.int32)])
    def reset(self, value):
        self.count.assign(value)

    @tf.function
    def takes_variable(self, variable):
        return variable * 2

    @tf.function
    def untraced(self, x):
        return x


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("objects")
    (folder / "words.txt").write_text("a\nb\nc\n")
    source = Objects(folder / "words.txt")
    tf.saved_model.save(source, folder / "model", signatures={})
    return source, folder / "model"


def test_each_trace_is_listed(start, objects):
    assert start(objects[1]).ask("list").split("; ") == [
        "__call__(training=False): mask x -> output_0",
        "__call__(training=False,mask=None): x -> output_0",
        "__call__(training=True,mask=None): x -> output_0",
        "composite: ragged.0 ragged.1 sparse.dense_shape sparse.indices sparse.values"
        " -> output_0 output_1.0 output_1.1",
        "double#1: x -> output_0",
        "double#2: x -> output_0",
        "double#3: x -> output_0",
        "encoder.embed: ids -> output_0",
        "look_up: word -> fixed mutable size",
        "masked: x.0 x.1 -> output_0",
        "nested: a b more.0 tree.a.0 tree.a.1.first tree.a.1.second tree.z"
        " -> output_0 output_2.x output_2.y output_3",
        "others.a/b.c.embed: ids -> output_0",
        "reset: value ->",
        "scale(mode=fast, loose,rate=2.0): x -> output_0",
        "scale(mode=slow,rate=0.5): x -> output_0",
        "single: x -> output_0",
        "step: -> output_0",
        "ok",
    ]


@pytest.mark.parametrize("way", ["call", "apply", "frozen"])
def test_functions_give_pythons_results(start, objects, way):
    source, path = objects
    driver = start(path, *["frozen"] * (way == "frozen"))

    def check(*args):
        driver.check(*args, job="apply" if way == "apply" else "call")

    ids = np.int32([2, 0])
    driver.check("encoder.embed", {"ids": ids}, source.encoder.embed(ids), "call at once")
    check("others.a/b.c.embed", {"ids": ids}, source.others["a/b.c"].embed(ids))
    check("__call__", {"x": X}, X * 2 + 7)
    check("__call__()", {"x": X, "mask": X}, (X * 2 + 7) * X)
    check("__call__( training = true )", {"x": X}, X * 2 + 107)
    for x in (X, ids, X[None]):
        check("double", {"x": x}, x + x + x.ndim)
    check("scale(rate=2.0, mode='fast, loose')", {"x": X}, X * 2 + 11)
    check("scale(mode=slow)", {"x": X}, X / 2 + 4)
    check("single", {"x": X}, -X)
    keys = ["tree.z", "tree.a.0", "tree.a.1.second", "tree.a.1.first", "more.0", "a", "b"]
    values = [X + i * i for i in range(len(keys))]
    tree = {"z": values[0], "a": [values[1], Pair(*values[2:4])]}
    first, _, inner, last = source.nested(tree, values[4], a=values[5], b=values[6])
    expected = {"output_0": first, "output_2.x": inner["x"], "output_2.y": inner["y"]}
    check("nested", dict(zip(keys, values, strict=True)), expected | {"output_3": last})
    words = {"word": np.array(["b", "z"])}
    check("look_up", words, {"fixed": [1, -1], "mutable": [70, -1], "size": 6})
    check("masked", {"x.0": X, "x.1": X > 0}, X[X > 0])
    parts = {"sparse.indices": [[0, 2]], "sparse.values": X[:1], "sparse.dense_shape": [1, 3]}
    parts |= {"ragged.0": X, "ragged.1": [0, 1, 3]}
    check("composite", parts, {"output_0": [[0, 0, 0.3]], "output_1.0": X * 2})


def test_state_is_shared_between_functions_and_saved(start, objects, tmp_path):
    driver = start(objects[1])
    driver.check("step", {}, 1)
    driver.do("call", "reset", {"value": np.int32(40)})
    driver.check("step", {}, 41)
    driver.check("__call__", {"x": X}, X * 2 + 107, "apply training")
    driver.do("descend", "__call__", {"x": X}, ["output_0"])
    tuned = X * (2 - X.sum() / 8) + 7
    driver.check("__call__", {"x": X}, tuned)
    driver.do("save", folder=tmp_path / "saved")
    again = tf.saved_model.load(tmp_path / "saved")
    assert_close(again(X).numpy(), tuned)
    assert again.step() == 42
    driver.do("export", "look_up", folder=tmp_path / "exported")
    found = tf.saved_model.load(tmp_path / "exported").signatures["serving_default"](word=["b"])
    assert (found["fixed"], found["mutable"], found["size"]) == (1, 70, 6)


def test_functions_work_after_python_has_saved_them_again(start, objects, tmp_path):
    wrapper = tf.Module()
    wrapper.inner = tf.saved_model.load(objects[1])
    tf.saved_model.save(wrapper, tmp_path / "model", signatures={})
    driver = start(tmp_path / "model")
    found = {"fixed": [1, -1], "mutable": [70, -1], "size": 6}
    driver.check("inner.look_up", {"word": np.array(["b", "z"])}, found)
    driver.check("inner.__call__(training=True)", {"x": X}, X * 2 + 107)


def test_a_function_keeps_its_assets_when_the_folder_goes(start, objects, tmp_path):
    driver = start(shutil.copytree(objects[1], tmp_path / "model"))
    driver.check("single", {"x": X}, -X)
    shutil.rmtree(tmp_path / "model")
    driver.check("look_up", {"word": np.array(["c"])}, {"fixed": [2], "size": 6})


def test_a_wrong_name_or_input_says_what_there_is(start, objects):
    driver = start(objects[1], "frozen")
    cases = {
        "encoder": "its saved functions are: __call__(training=False), ",
        "encoder.embed.x": "its saved functions are",
        "__call__(training=2)": "__call__(training=True,mask=None) takes x: float[?]",
        "__call__(training=True": "was not traced with those arguments",
        "__call__(training=True,)": "was not traced with those arguments",
        "__call__(training=True)x": "was not traced with those arguments",
        "scale": "was not traced with those arguments",
        "double#4": "was not traced with those arguments",
        "double": "no trace of 'double' takes those inputs",
        "single": "input 'x' is double[3], but must be float[?]",
        "untraced": "was saved with no trace",
        "takes_variable": "takes or returns VariableSpec",
        "step": "writes to the variable",
    }
    for name, message in cases.items():
        assert message in driver.ask("call", name, {"x": np.float64(X)}, ["output_0"]), name
    assert "has several traces" in driver.ask("plan", "double")
    driver.check("single", {"x": X}, -X)


def normalized_model():
    keras.utils.set_random_seed(3)
    layers = [keras.layers.Dense(4, "silu"), keras.layers.BatchNormalization()]
    return keras.Sequential([keras.Input((3,)), *layers, keras.layers.Dense(2)])


@pytest.mark.parametrize("way", ["tf.saved_model.save", "ExportArchive"])
def test_a_keras_model_is_called_tuned_and_saved(start, tmp_path, way):
    model, path, x = normalized_model(), tmp_path / "model", np.float32([X, X**2])
    spec = tf.TensorSpec([None, 3], name="inputs")
    if way == "ExportArchive":
        archive = keras.export.ExportArchive()
        archive.track(model)
        archive.add_endpoint("serve", lambda inputs: model(inputs), [spec])
        archive.add_endpoint("learn", lambda inputs: model(inputs, training=True), [spec])
        archive.write_out(path, verbose=False)
    else:
        holder = tf.Module()
        holder.model = model
        holder.serve = tf.function(lambda inputs: model(inputs), input_signature=[spec])
        holder.learn = tf.function(lambda inputs: model(inputs, training=True), [spec])
        tf.saved_model.save(holder, path, signatures=holder.serve)
    frozen = start(path, "frozen")
    frozen.check("serve", {"inputs": x}, model(x))
    frozen.do("plan", "serve")
    assert "kernel" not in (tmp_path / "plan.txt").read_text().partition("on the engine")[2]

    driver = start(path)
    driver.do("compile", "serve")
    assert "output_0" in (tmp_path / "compiled.h").read_text()
    driver.do("descend", "learn", {"inputs": x}, ["output_0"])
    with tf.GradientTape() as tape:
        loss = tf.reduce_sum(model(x, training=True))
    keras.optimizers.SGD(0.125).apply(tape.gradient(loss, model.trainable_weights),
                                      model.trainable_weights)  # fmt: skip
    driver.check("serving_default", {"inputs": x}, model(x))
    driver.do("save", folder=tmp_path / "tuned")
    again = tf.saved_model.load(tmp_path / "tuned")
    assert_close(again.serve(x).numpy(), model(x))
    start(tmp_path / "tuned").check("serve", {"inputs": x}, model(x))


def test_keras_weights_that_no_signature_reads_are_found(start, tmp_path):
    holder, x = tf.Module(), np.float32([X])
    holder.model = normalized_model()
    holder.serve = tf.function(lambda x: holder.model(x), [tf.TensorSpec([None, 3])])
    tf.saved_model.save(holder, tmp_path / "model", signatures={})
    start(tmp_path / "model").check("serve", {"x": x}, holder.model(x))


@tf.custom_gradient
def rounded(x):
    return tf.round(x), lambda dy: dy


@tf.custom_gradient
def odd_exp(x):
    y = tf.exp(x)
    return y, lambda dy: dy * y * x * x


class Gradients(tf.Module):
    """No gradient here is the one that its ops would have."""

    def __init__(self):
        self.weight, self.reversal = tf.Variable(2.0), tf.Variable(-0.5, trainable=False)
        inner = tf.function(odd_exp)
        cases = {
            "plain": lambda x: 3 * rounded(x),
            "captures": lambda x: odd_exp(x) * odd_exp(x / 2),
            "nested": lambda x: inner(x) + inner(x / 3),
            "branch": lambda x: tf.cond(x[0] > 0, lambda: odd_exp(x), lambda: x),
            "loop": self.looped,
            "variables": self.weighted,
            "objects": self.reversed,
            "several": lambda x: self.several(x, x * x)[1],
            "rows": self.gathered,
        }
        self.functions = {name: tf.function(f, [VECTOR]) for name, f in cases.items()}

    def looped(self, x):
        scale = x / 4

        def body(i, total):
            return i + 1, tf.sin(odd_exp(total) / 9) + odd_exp(scale)

        return tf.while_loop(lambda i, _: i < 2, body, (0, scale))[1]

    @tf.custom_gradient
    def weighted(self, x):
        return x * self.weight, lambda dy, variables: (dy * 5, [tf.reduce_sum(dy * x * x)])

    @tf.custom_gradient
    def reversed(self, x):
        return tf.identity(x), lambda dy: dy * self.reversal + self.weight

    @tf.custom_gradient
    def several(self, a, b):
        return (a + b, a * b), lambda first, second: (first + 2 * second, None)

    @tf.custom_gradient
    def gathered(self, x):
        return x[:2], lambda dy: tf.IndexedSlices(dy * 3, tf.constant([2, 2]), tf.shape(x))


def gradient_of(function, x):
    def slope(x):
        return tf.convert_to_tensor(tf.gradients(function.python_function(x), x)[0])

    return tf.function(slope, autograph=False)(x)


def test_saved_custom_gradients_are_used(start, tmp_path):
    source, x = Gradients(), tf.constant(X)
    tf.saved_model.save(source, tmp_path / "model", signatures=source.functions["plain"])
    driver = start(tmp_path / "model")
    for name, function in source.functions.items():
        expected = gradient_of(function, x)
        for job in ("gradient", "late gradient"):
            driver.do(job, f"functions.{name}", {"x": X}, ["output_0"])
            assert_close(driver.result("dx"), expected)
    driver.do("gradient", "serving_default", {"x": X}, ["output_0"])
    assert_close(driver.result("dx"), [3, 3, 3])
    driver.do("descend", "functions.variables", {"x": X}, ["output_0"])
    driver.check("functions.variables", {"x": X}, X * (2 - (X * X).sum() / 8))


def test_the_gradient_of_a_saved_gradient_is_that_of_its_ops(start, tmp_path):
    source = tf.Module()
    source.g = tf.function(lambda x: tf.nn.silu(x), [VECTOR])
    tf.saved_model.save(source, tmp_path / "model")
    driver = start(tmp_path / "model")
    driver.do("second gradient", "g", {"x": X}, ["output_0"])
    p = 1 / (1 + np.exp(-X))
    assert_close(driver.result("dx"), p * (1 - p) * (2 + X * (1 - 2 * p)))


def test_a_custom_gradient_that_was_not_saved_is_an_error(start, tmp_path):
    source = tf.Module()
    source.f = tf.function(lambda x: odd_exp(x), [VECTOR])
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(source, tmp_path / "model", options=options)
    driver = start(tmp_path / "model")
    job = ("gradient", "f", {"x": X}, ["output_0"])
    assert "was not saved" in driver.ask(*job)
    driver.do("ignore custom gradients")
    driver.do(*job)
    assert_close(driver.result("dx"), np.exp(X))


def test_the_custom_gradients_of_tensorflow_1(start, tmp_path):
    from tensorflow.python.framework.function import Defun

    v1 = tf.compat.v1
    with tf.Graph().as_default() as graph, v1.Session() as session:
        slope = Defun(tf.float32, tf.float32, func_name="slope")(lambda x, dy: dy * x * 7)
        square = Defun(tf.float32, func_name="square", grad_func=slope)(lambda x: x * x)
        x = v1.placeholder(tf.float32, [None])
        outputs = {"function": square(x), "custom": rounded(x)}
        outputs["nested"] = Defun(tf.float32, func_name="outer")(lambda x: square(x) * 2)(x)
        with graph.gradient_override_map({"Round": "Identity"}):
            outputs["override"] = tf.round(x) * 3
        v1.saved_model.simple_save(session, str(tmp_path / "model"), {"x": x}, outputs)
    first = start(tmp_path / "model")
    first.do("export", "serving_default", folder=tmp_path / "exported")
    for driver in (first, start(tmp_path / "exported")):
        for key, expected in {"function": X * 7, "nested": X * 14, "override": [3, 3, 3]}.items():
            driver.do("gradient", "serving_default", {"x": X}, [key])
            assert_close(driver.result("dx"), expected)
        assert "was not saved" in driver.ask("gradient", "serving_default", {"x": X}, ["custom"])
