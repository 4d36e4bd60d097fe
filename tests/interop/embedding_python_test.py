"""The plug-in inside Python, and the typed layer's checkpoints and models read from Python."""

import subprocess
import sys
from pathlib import Path

import embedding_oracle as oracle
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.tpu.optimization_parameters_pb2 import OptimizationParameters

HERE = Path(__file__).parent
IDS = [[3, 7, 3], [], [11], [0, 7, 5, 2], []]
WEIGHTS = [[0.5, 2, 1], [], [3], [1, 0.25, 1.5, 2], []]

# What tests/embedding/layer_driver.c asks for.
RATE = 0.2 * 0.5
COMMON = """weight_decay_factor: 0.2 multiply_weight_decay_factor_by_learning_rate: true
    gradient_clipping_limits { lower { value: -0.6 } upper { value: 0.6 } }
    clipping_limits { lower { value: -0.5 } upper { value: 0.5 } }"""
RULES = {
    "sgd": "stochastic_gradient_descent {}",
    "momentum": "momentum { momentum: 0.7 use_nesterov: true }",
    "adagrad": "adagrad {}",
    "adagrad_momentum": """adagrad_momentum {
        momentum: 0.7 use_nesterov: true exponent: 2 beta2: 1 epsilon: 0.01 }""",
    "proximal_adagrad": "proximal_adagrad { l1: 0.02 l2: 0.03 }",
    "adadelta": "adadelta { rho: 0.95 epsilon: 0.01 }",
    "rms_prop": "rms_prop { rho: 0.85 momentum: 0.7 epsilon: 0.01 }",
    "centered_rms_prop": "centered_rms_prop { rho: 0.85 momentum: 0.7 epsilon: 0.01 }",
    "adam": "adam { beta1: 0.8 beta2: 0.95 epsilon: 0.01 }",
    "ftrl": "ftrl { lr_power: -0.4 l1: 0.02 l2: 0.03 }",
}


def test_the_plug_in_runs_in_python(build):
    """In a process of its own, so that the other tests show what runs without it."""
    library = build / "lib/libtfops_embedding.so"
    if b"libasan" in library.read_bytes():
        pytest.skip("Python cannot load a library that was built for AddressSanitizer")
    subprocess.run([sys.executable, HERE / "embedding_guest.py", library], check=True, timeout=600)


def sparse_inputs(ids, weights):
    return {
        "indices": np.array([(row, p) for row, items in enumerate(ids) for p in range(len(items))]),
        "ids": np.array(sum(ids, [])),
        "shape": np.array([len(ids), max(map(len, ids))]),
        "weights": np.array(sum(weights, []), np.float32),
    }


def expected_results(name, table, ids, weights):
    index = list(RULES).index(name)
    combiner = ["sum", "mean", "sqrtn"][index % 3]
    results = {name: oracle.look_up(table, ids, weights if index % 2 else None, combiner, 0)}
    if index == 0:
        results["sequence"] = oracle.look_up(table, ids, None, combiner, 2)
    return results


@pytest.fixture(scope="module")
def trained(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("layer")
    for name, value in sparse_inputs(IDS, WEIGHTS).items():
        np.save(folder / f"{name}.npy", value)
    run("tests/embedding/layer_driver", folder)
    return folder


@pytest.mark.parametrize("name", RULES)
def test_the_layer_follows_each_optimizer(trained, name):
    parameters = text_format.Parse(COMMON + RULES[name], OptimizationParameters())
    slots = oracle.OPTIMIZERS[parameters.WhichOneof("parameters")][1]
    keys = [name, *(f"{name}/{slot}" for slot in slots)]
    planes = [tf.train.load_variable(str(trained / "before"), key) for key in keys]
    for slot, plane in zip(slots, planes[1:], strict=True):
        assert (
            plane == np.float32(0.3 if slot == "accumulators" and name != "adadelta" else 0)
        ).all()
    for _ in range(3):
        table = tf.Variable(planes[0])
        with tf.GradientTape() as tape:
            loss = [
                result**2 / 2 for result in expected_results(name, table, IDS, WEIGHTS).values()
            ]
        (gradient,) = oracle.dense_gradients(tape, loss, [table])
        oracle.update(parameters, planes, RATE, set(sum(IDS, [])), gradient)
    for key, plane in zip(keys, planes, strict=True):
        np.testing.assert_allclose(
            tf.train.load_variable(str(trained / "after"), key), plane, atol=1e-5, equal_nan=False
        )


def test_an_exported_model_is_served_with_stock_ops_at_any_batch_size(trained):
    assert b"TPU" not in (trained / "model/saved_model.pb").read_bytes()
    model = tf.saved_model.load(str(trained / "model"))
    ids, weights = IDS * 3, WEIGHTS * 3
    inputs = {key: tf.constant(value) for key, value in sparse_inputs(ids, weights).items()}
    served = model.signatures["serving_default"](**inputs)
    first = tf.train.load_variable(str(trained / "after"), "sgd")
    np.testing.assert_array_equal(served["table"], first)
    for name in RULES:
        table = tf.Variable(tf.train.load_variable(str(trained / "after"), name))
        for key, expected in expected_results(name, table, ids, weights).items():
            np.testing.assert_allclose(served[key], expected, atol=1e-6, equal_nan=False)
