"""Python's models that echo an input, and its files under paths that look like patterns."""

import lowered
import numpy as np
import pytest
import tensorflow as tf

X = np.array([[1, 2], [3, 4]], np.float32)
KEY = np.array([7, 8], np.int32)


def write_graph_model(path):
    """Its signature names one tensor as both an input and an output."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        x, key = v1.placeholder(tf.float32, [None, 2]), v1.placeholder(tf.int32, [None])
        y = x * tf.Variable(3.0)
        session.run(v1.global_variables_initializer())
        inputs = {"x": x, "key": key}
        v1.saved_model.simple_save(session, path, inputs, {"y": y, **inputs})


def write_function_model(path):
    module = tf.Module()
    module.w = tf.Variable(3.0)
    specs = [tf.TensorSpec([None, 2], tf.float32), tf.TensorSpec([None], tf.int32)]
    serve = tf.function(lambda x, key: {"y": x * module.w, "key": key, "x": x}, specs)
    tf.saved_model.save(module, path, signatures=serve)


@pytest.fixture(scope="module", params=[write_graph_model, write_function_model])
def model(request, tmp_path_factory):
    plain = tmp_path_factory.mktemp("echo") / "model"
    request.param(str(plain))
    (plain / "case").mkdir()
    for name, array in dict(in_x=X, in_key=KEY, out_y=3 * X, out_key=KEY, out_x=X).items():
        np.save(plain / f"case/{name}.npy", array)
    return plain.rename(plain.with_name("layers[8,4]*\\"))


def test_the_engine_echoes(run, model, tmp_path):
    inputs = [f"--input={key}={model}/case/in_{key}.npy" for key in ["x", "key"]]
    run("bin/tfops", "run", model, *inputs, "--output-dir", tmp_path)
    for key, expected in dict(y=3 * X, key=KEY, x=X).items():
        np.testing.assert_array_equal(np.load(tmp_path / f"{key}.npy"), expected)


def test_a_frozen_model_echoes(run, model, tmp_path):
    lowered.assert_frozen_equals_python(run, model, tmp_path, 0)


def test_a_compiled_model_echoes(run, model, tmp_path):
    lowered.assert_compiled_equals_python(run, model, tmp_path, 0, ["-DNET_INSTRUCTIONS_PORTABLE"])
