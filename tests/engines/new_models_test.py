"""What TensorFlow 2.21 and current Keras write loads, freezes and compiles on each engine."""

import base64
import json
from functools import partial

import keras
import layer_models
import lowered
import numpy as np
import op_models
import pytest
import tensorflow as tf
from inference import models
from inference.cases import load_case, samples
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:keras")
TOLERANCE = 1e-4


def write_network(build, scale, path):
    keras.utils.set_random_seed(1)
    models.write(build(), path, scale)


MOBILENET = partial(models.classifier, keras.applications.MobileNetV3Small, 65)
WRITERS = {
    name: partial(module.write, name)
    for module in [layer_models, op_models]
    for name in module.MODELS
    if name != "layers_v1_loop"
} | {
    "transformer": partial(write_network, models.transformer, 1),
    "mobilenet_v3": partial(write_network, MOBILENET, 100),
}


@pytest.fixture(params=WRITERS)
def model(request, written):
    return written(request.param, WRITERS[request.param])


def test_the_engine_equals_python(run, model, tmp_path):
    inputs, expected = load_case(model)
    options = [f"--input={key}={model}/case/in_{key}.npy" for key in inputs]
    run("bin/tfops", "run", model, *options, "--output-dir", tmp_path)
    actual = {key: np.load(tmp_path / f"{key}.npy") for key in expected}
    lowered.assert_equal(actual, expected, TOLERANCE)


def test_frozen_equals_python(run, model, tmp_path):
    lowered.assert_frozen_equals_python(run, model, tmp_path, TOLERANCE)
    assert not lowered.ops_on_engine(run, model)


def test_compiled_equals_python(run, model, tmp_path):
    flags = ["-O0", "-DNET_INSTRUCTIONS_PORTABLE"]
    lowered.assert_compiled_equals_python(run, model, tmp_path, TOLERANCE, flags)


def save_function(function, spec, path):
    tf.saved_model.save(tf.Module(), path, tf.function(function).get_concrete_function(spec))


def write_graph_with_defaults(path):
    """A frozen GraphDef spells out every attr, where a SavedModel leaves the defaults out."""
    keras.utils.set_random_seed(1)
    model = keras.Sequential([keras.Input((5, 3)), keras.layers.GRU(4)])
    function = tf.function(model).get_concrete_function(tf.TensorSpec((None, 5, 3), name="x"))
    graph = convert_variables_to_constants_v2(function, lower_control_flow=False).graph
    nodes = [node for body in graph.as_graph_def().library.function for node in body.node_def]
    assert any("Tshape" in node.attr for node in nodes if node.op == "TensorListGetItem")
    path.mkdir()
    (path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    np.save(path / "x.npy", samples((5, 3)))
    np.save(path / "y.npy", model(samples((5, 3))))


@pytest.mark.parametrize("mode", [[], ["--frozen"]], ids=["engine", "frozen"])
def test_a_newer_attr_at_its_default_does_no_harm(run, written, mode, tmp_path):
    path = written("defaults", write_graph_with_defaults)
    options = [f"--input=x={path}/x.npy", "--output-dir", tmp_path, *mode]
    run("bin/tfops", "run", path / "graph.pb", *options)
    (result,) = tmp_path.glob("*.npy")
    lowered.assert_equal({"y": np.load(result)}, {"y": np.load(path / "y.npy")}, TOLERANCE)


# A lossless WebP file of one pixel.
WEBP = base64.b64decode("UklGRhoAAABXRUJQVlA4TA0AAAAvAAAAEAcQERGIiP4HAA==")


def decode_webp(x):
    return {"y": tf.raw_ops.DecodeWebP(contents=tf.io.decode_base64(x), channels=4)}


@pytest.mark.parametrize("mode", [[], ["--frozen"]], ids=["engine", "frozen"])
def test_a_newer_op_runs_or_asks_for_its_engine(run, written, version, is_newest, mode):
    path = written("webp", partial(save_function, decode_webp, tf.TensorSpec((), tf.string, "x")))
    text = base64.urlsafe_b64encode(WEBP).decode()
    done = run("bin/tfops", "run", path, f'--input=x="{text}"', "--json", *mode, check=is_newest)
    if is_newest:
        values = json.loads(done.stdout)["outputs"]["y"]["values"]
        assert values == decode_webp(text)["y"].numpy().tolist()
    else:
        assert f"TensorFlow {version} has no op 'DecodeWebP'" in done.stderr
        assert "a newer engine, such as TensorFlow 2.21" in done.stderr


@pytest.mark.parametrize("mode", [[], ["--frozen"]], ids=["engine", "frozen"])
def test_a_dtype_that_tfops_lacks_is_refused(run, written, version, mode):
    def narrow(x):
        return {"y": tf.constant([1, 2], tf.dtypes.experimental.float8_e4m3fnuz), "z": x}

    path = written("dtype", partial(save_function, narrow, tf.TensorSpec((2,), name="x")))
    done = run("bin/tfops", "run", path, "--input=x=[1, 2]", *mode, check=False)
    assert done.returncode == 1
    if version.startswith("2.18."):  # which lacks the dtype too
        assert "invalid DataType enum: 26" in done.stderr
    else:
        assert "dtype 26, which tfops has no tensors of" in done.stderr
