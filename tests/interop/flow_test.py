"""Gradients through control flow: our own loops, Python's graphs, and Keras's exports."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from tensorflow.python.framework.function import Defun

DRIVER = "tests/flow/driver"


def lstm_loss(table, kernel, bias, dense, text):
    """The loss of predicting each next token of text[time, batch]."""
    steps = text.shape[0] - 1

    def step(time, h, c, states):
        both = tf.concat([tf.gather(table, text[time]), h], 1)
        i, f, g, o = tf.split(both @ kernel + bias, 4, 1)
        c = tf.sigmoid(f) * c + tf.sigmoid(i) * tf.tanh(g)
        h = tf.sigmoid(o) * tf.tanh(c)
        return time + 1, h, c, states.write(time, h)

    zeros = tf.zeros([text.shape[1], dense.shape[0]])
    initial = (0, zeros, zeros, tf.TensorArray(tf.float32, steps))
    states = tf.while_loop(lambda time, *_: time < steps, step, initial)[3]
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(text[1:], states.stack() @ dense)
    return tf.reduce_mean(losses)


@pytest.fixture(scope="module")
def lstm_losses(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lstm")
    random = np.random.default_rng(2)
    shapes = {"table": (11, 5), "kernel": (13, 32), "bias": (32,), "dense": (8, 11)}
    weights = [tf.Variable(random.normal(0, 0.5, shape).astype("f")) for shape in shapes.values()]
    texts = (random.integers(0, 11, (20, 1, 4)) + 3 * np.arange(8)[:, None]) % 11
    for name, value in zip([*shapes, "texts"], [*weights, tf.constant(texts)], strict=True):
        np.save(folder / name, value.numpy())
    optimizer = keras.optimizers.Adagrad(0.5, global_clipnorm=1.0)

    @tf.function
    def train(text):
        loss = lstm_loss(*weights, text)
        optimizer.apply([tf.convert_to_tensor(g) for g in tf.gradients(loss, weights)], weights)
        return loss

    return folder, [float(train(text)) for text in texts]


@pytest.mark.parametrize("mode", ["graph", "eager"])
def test_an_lstm_in_a_while_loop_follows_pythons_losses(run, lstm_losses, mode):
    folder, losses = lstm_losses
    assert losses[-1] < 0.7 * losses[0]
    ours = np.array(run(DRIVER, "lstm", folder, mode).stdout.split(), float)
    np.testing.assert_allclose(ours, losses, rtol=1e-4)


@tf.function
def wave(a, b):
    return tf.sin(a * b)


def branches(x):
    def pick():
        options = [lambda: tf.exp(x), lambda: wave(x, x[0]), lambda: x]
        return tf.switch_case(tf.cast(x[0, 0] > 0, tf.int32), options)

    return tf.cond(tf.reduce_sum(x) > 0, pick, lambda: -x)


def nested_loops(x):
    def outer(i, y):
        inner = tf.while_loop(lambda k, _: k <= i, lambda k, z: (k + 1, wave(z, x[k])), (0, y))[1]
        return i + 1, tf.cond(i == 1, lambda: inner * inner, lambda: tf.cos(inner))

    return tf.while_loop(lambda i, _: i < 3, outer, (0, x))[1]


def scans(x):
    return tf.map_fn(tf.sin, tf.scan(wave, x))


@tf.function
def call_with_loop(x):
    return scans(branches(x))


def call_by_name(x):
    """Old graphs have nodes whose type is the name of a function."""
    if tf.executing_eagerly():
        return tf.sin(tf.exp(x) * x)
    inner = Defun(tf.float64, func_name="inner")(lambda a: (tf.exp(a), a))
    return Defun(tf.float64, func_name="outer")(lambda a: tf.sin(tf.multiply(*inner(a))))(x)


@pytest.mark.parametrize("program", [branches, nested_loops, scans, call_with_loop, call_by_name])
def test_imported_control_flow_has_pythons_derivatives(run, tmp_path, program):
    point = np.random.default_rng(3).uniform(0.3, 1.2, (3, 2))

    @tf.function(autograph=False)
    def forward():
        x = tf.compat.v1.placeholder_with_default(point, [3, 2], name="x")
        return tf.identity(program(x), name="y")

    graph = forward.get_concrete_function().graph
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def(add_shapes=True).SerializeToString())
    x = tf.constant(point)
    tf.config.run_functions_eagerly(True)
    try:
        with tf.GradientTape() as outer:
            outer.watch(x)
            with tf.GradientTape() as inner:
                inner.watch(x)
                y = program(x)
            first = tf.convert_to_tensor(inner.gradient(y, x))
            bent = tf.sin(first)
        second = tf.convert_to_tensor(outer.gradient(bent, x))
    finally:
        tf.config.run_functions_eagerly(False)
    for session in ("fresh", "living"):
        run(DRIVER, "graph", tmp_path, session)
        np.testing.assert_allclose(np.load(tmp_path / "first.npy"), first, rtol=1e-9)
        np.testing.assert_allclose(np.load(tmp_path / "second.npy"), second, rtol=1e-9)


def test_keras_recurrent_layers_have_pythons_gradients(run, tmp_path):
    keras.utils.set_random_seed(5)
    model = keras.Sequential(
        [
            keras.Input((None,), dtype="int32"),
            layers.Embedding(9, 4, mask_zero=True),
            layers.Bidirectional(layers.LSTM(3, return_sequences=True)),
            layers.GRU(3),
            layers.Dense(2, "silu"),
        ]
    )
    x = np.array([[3, 1, 8, 3, 0], [2, 7, 0, 0, 0]], "int32")
    np.save(tmp_path / "x", x)
    with tf.GradientTape() as tape:
        y = tf.sin(model(x))
    gradients = tape.gradient(y, model.trainable_weights)
    model.export(tmp_path / "model", verbose=False)
    for way in ("loaded", "applied"):
        run(DRIVER, "model", tmp_path, way)
        ours = [
            [np.load(tmp_path / f"{kind}{i}.npy") for kind in ("value", "gradient")]
            for i in range(len(gradients))
        ]
        for weight, gradient in zip(model.trainable_weights, gradients, strict=True):
            expected = tf.convert_to_tensor(gradient).numpy()
            matches = [g for value, g in ours if np.array_equal(value, weight.numpy())]
            assert any(np.allclose(g, expected, 1e-3, 1e-7) for g in matches), weight.path
