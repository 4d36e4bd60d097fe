"""The Python TensorFlow contenders, which speak as worker.h says: peers.py WORK FOLDER.

The work "export" instead writes the models and options that the other contenders read.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

WIDTH = 4
BATCH = 64
Run = Callable[[int], tuple[float, float]]


def ramp(*shape: int) -> Any:
    return (np.arange(np.prod(shape)) % 17 / 17).astype(np.float32).reshape(shape)


def repeated(once: Callable[[], Any]) -> Run:
    def run(count: int) -> tuple[float, float]:
        start = time.perf_counter()
        for _ in range(count):
            result = once()
        seconds = time.perf_counter() - start
        values: Any = np.ravel(result).astype(np.float64)
        return seconds, float(values @ (np.arange(values.size) % 7 + 1))

    return run


def build(count: int) -> tuple[float, float]:
    start = time.perf_counter()
    with tf.Graph().as_default() as graph:
        x = y = tf.raw_ops.Placeholder(dtype=tf.float32, shape=[WIDTH])
        for _ in range(count):
            y = tf.raw_ops.AddV2(x=y, y=x)
    return time.perf_counter() - start, len(graph.get_operations())


def two_ops(x: Any) -> Any:
    return tf.tanh(x + x)


def call_function() -> Run:
    function, x = tf.function(two_ops), tf.constant(ramp(WIDTH))
    return repeated(lambda: function(x))


def call_session() -> Run:
    with tf.Graph().as_default():
        x = tf.compat.v1.placeholder(tf.float32, [WIDTH])
        y, session, feed = two_ops(x), tf.compat.v1.Session(), {x: ramp(WIDTH)}
    return repeated(lambda: session.run(y, feed))


def eager(add: Callable[..., Any]) -> Run:
    x = tf.constant(ramp(WIDTH))
    return repeated(lambda: add(x=x, y=x))


def signature(path: Path, *shape: int) -> Run:
    model, x = tf.saved_model.load(str(path)), tf.constant(ramp(*shape))
    serve = model.signatures["serving_default"]
    # The default keeps the model, which owns the variables, alive.
    return repeated(lambda _=model: serve(x=x)["output_0"])  # type: ignore[misc]


def weights(*shape: int) -> Any:
    values = 0.05 * np.sin(np.arange(np.prod(shape), dtype=np.float64) ** 2)
    return tf.Variable(values.astype(np.float32).reshape(shape))


def layer(x: Any, kernel: Any, bias: Any) -> Any:
    if len(kernel.shape) == 2:
        return tf.nn.bias_add(tf.reshape(x, [BATCH, -1]) @ kernel, bias)
    y = tf.nn.relu(tf.nn.bias_add(tf.nn.conv2d(x, kernel, 1, "SAME"), bias))
    return tf.nn.max_pool2d(y, 2, 2, "VALID")


def train(*kernels: tuple[int, ...]) -> Run:
    layers = [(weights(*shape), weights(shape[-1])) for shape in kernels]
    variables = [variable for pair in layers for variable in pair]

    def step(x: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            for pair in layers:
                x = layer(x, *pair)
                if len(x.shape) == 2 and pair is not layers[-1]:
                    x = tf.nn.relu(x)
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, x))
        for variable, gradient in zip(variables, tape.gradient(loss, variables), strict=True):
            tf.raw_ops.ResourceApplyGradientDescent(var=variable.handle, alpha=1e-4, delta=gradient)
        return loss

    function = tf.function(step, autograph=False)
    images, labels = tf.constant(ramp(BATCH, 28, 28, 1)), tf.range(BATCH) % 10
    return repeated(lambda: function(images, labels))


def export(folder: Path) -> None:
    keras = tf.keras
    keras.utils.set_random_seed(1)
    small = keras.Sequential(
        [
            keras.Input([64], name="x"),
            keras.layers.Dense(128, "relu"),
            keras.layers.Dense(64, "relu"),
            keras.layers.Dense(10, "softmax"),
        ]
    )
    small.export(folder / "small", verbose=False)
    np.savez(folder / "small.npz", *small.get_weights())
    x = keras.Input([224, 224, 3], name="x")
    large = keras.applications.ResNet50(weights=None, input_tensor=x, classifier_activation=None)
    large.export(folder / "large", verbose=False)

    tuned = tf.compat.v1.ConfigProto(inter_op_parallelism_threads=-1)
    tuned.experimental.executor_type = "SINGLE_THREADED_EXECUTOR"
    (folder / "tuned.pb").write_bytes(tuned.SerializeToString())


def main(work: str, folder: Path) -> None:
    if work == "export":
        export(folder)
        return
    works: dict[str, Callable[[], Run]] = {
        "build": lambda: build,
        "call_2": call_function,
        "call_2_session": call_session,
        "eager": lambda: eager(tf.add),
        "eager_raw": lambda: eager(tf.raw_ops.AddV2),
        "small": lambda: signature(folder / "small", 1, 64),
        "large": lambda: signature(folder / "large", 4, 224, 224, 3),
        "train_mlp": lambda: train((784, 256), (256, 128), (128, 10)),
        "train_convnet": lambda: train((3, 3, 1, 16), (3, 3, 16, 32), (1568, 10)),
    }
    run = works[work]()
    for line in sys.stdin:
        print(*run(int(line)), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
