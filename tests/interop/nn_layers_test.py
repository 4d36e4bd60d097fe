"""Each layer against Keras: its result, gradients, weights and their initial values.

TFOPS_THOROUGH=1 adds the engine's optimizer and its other set of kernels, and builds and runs the
written C.
"""

import io
import os
import subprocess

import numpy as np
import pytest
import tensorflow as tf
from nn_cases import cases
from training.workload import write_checkpoint

thorough = pytest.mark.skipif(not os.environ.get("TFOPS_THOROUGH"), reason="takes a minute")


def run_in_keras(name, shape, training, layer, function, given, expected):
    random = np.random.default_rng(list(name.encode()))
    x = random.standard_normal((3, *shape), np.float32)
    if len(shape) == 2:
        x[1, :, 0] -= 4  # masks hide all of this example
    x = tf.constant(x)
    dy = random.standard_normal(function(x, False).shape, np.float32)
    given |= {f"{name}/x": x, f"{name}/dy": dy}
    for weight in layer.weights:
        expected[f"initial {name}/{weight.path}"] = weight.numpy()
        value = random.uniform(-0.7, 0.7, weight.shape) + ("variance" in weight.path)
        given[f"{name}/{weight.path}"] = weight.assign(value).numpy()
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x, training)
    sources = {name: x} | {f"{name}/{w.path}": w.value for w in layer.trainable_weights}
    gradients = tape.gradient(y, sources, tf.constant(dy), unconnected_gradients="zero")
    expected[f"y {name}"] = y.numpy()
    expected |= {f"gradient {k}": tf.convert_to_tensor(g).numpy() for k, g in gradients.items()}
    expected |= {f"after {name}/{w.path}": w.numpy() for w in layer.weights}


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    """The checkpoint for the driver, what Keras gives, and the cases that do not train."""
    given, expected, inferring = {}, {}, set()
    for name, (shape, training, (layer, function)) in cases().items():
        run_in_keras(name, shape, training, layer, function, given, expected)
        inferring |= set() if training else {f"y {name}"}
    prefix = tmp_path_factory.mktemp("layers") / "given"
    write_checkpoint(prefix, given)
    return prefix, expected, inferring


def drive(build, *arguments, **environment):
    command = [build / "tests/layers/driver", *arguments]
    done = subprocess.run(command, capture_output=True, timeout=600, env=os.environ | environment)
    assert done.returncode == 0, done.stderr.decode()
    stream, results = io.BytesIO(done.stdout), {}
    while key := stream.readline().decode().strip():
        results[key] = np.load(stream)
    return results


def is_close(ours, theirs):
    return np.allclose(ours, theirs, rtol=1e-4, atol=2e-5 * max(1, np.abs(theirs).max()))


def is_drawn_alike(ours, theirs):
    if len(np.unique(theirs)) <= 2:
        return np.array_equal(ours, theirs)
    return abs(np.log(ours.std() / theirs.std())) < 3 / np.sqrt(ours.size)


def compare(results, expected, keys):
    assert set(results) == keys
    wrong = [
        key
        for key, ours in results.items()
        if ours.shape != expected[key].shape
        or not (is_drawn_alike if key.startswith("initial") else is_close)(ours, expected[key])
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("mode", ["eager", "graph", "body"])
def test_layers_equal_keras(build, oracle, mode):
    prefix, expected, _ = oracle
    keys = {key for key in expected if mode == "eager" or not key.startswith("initial")}
    compare(drive(build, mode, prefix), expected, keys)


@thorough
@pytest.mark.parametrize("onednn", "01")
def test_layers_equal_keras_on_either_set_of_kernels(build, oracle, onednn):
    prefix, expected, _ = oracle
    keys = {key for key in expected if not key.startswith("initial")}
    compare(drive(build, "graph", prefix, TF_ENABLE_ONEDNN_OPTS=onednn), expected, keys)


def test_layers_compile(build, run, oracle, tmp_path):
    prefix, expected, inferring = oracle
    compare(drive(build, "compile", prefix, tmp_path / "model"), expected, inferring)
    if os.environ.get("TFOPS_THOROUGH"):
        run("bin/tfops", "compile", "model", "--check", cwd=tmp_path)
