"""SavedModels between Python and tfops, both ways."""

import functools
import json
import shutil
import subprocess
import time
from pathlib import Path

import keras
import model_zoo as zoo
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

STORED = Path(__file__).parents[1] / "stored/model-v1"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Gives the path and the cases of a model of the zoo, which is written once."""
    folder = tmp_path_factory.mktemp("zoo")
    keras.utils.set_random_seed(6)
    return functools.cache(lambda name: (folder / name, zoo.MODELS[name](folder / name)))


def write_arrays(folder, arrays):
    folder.mkdir(exist_ok=True)
    for key, array in arrays.items():
        np.save(folder / f"{key}.npy", array)
    return folder


def assert_same(actual, expected):
    expected = np.asarray(expected)
    assert actual.shape == expected.shape
    if expected.dtype.kind in "OS":
        np.testing.assert_array_equal(actual, np.char.decode(expected.astype(bytes)))
    else:
        assert actual.dtype == expected.dtype
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-6)


def assert_c_gives(run, folder, path, cases):
    (folder / "dense").mkdir(exist_ok=True)  # for the key "dense/y"
    for signature, (inputs, outputs) in cases.items():
        run("tests/model/call_driver", path, signature, write_arrays(folder / "in", inputs), folder)
        for key, expected in outputs.items():
            assert_same(np.load(folder / f"{key}.npy"), expected)


@pytest.mark.parametrize("name", zoo.MODELS)
def test_c_gives_pythons_outputs(run, saved, tmp_path, name):
    assert_c_gives(run, tmp_path, *saved(name))


@pytest.mark.parametrize("name", zoo.MODELS)
def test_the_command_gives_pythons_outputs(run, saved, tmp_path, name):
    path, cases = saved(name)
    for signature, (inputs, outputs) in cases.items():
        write_arrays(tmp_path, inputs)
        given = [f"--input={key}={tmp_path}/{key}.npy" for key in inputs]
        out = tmp_path / signature
        done = run("bin/tfops", "run", path, "--signature", signature, *given, "--output-dir", out)
        assert len(done.stdout.splitlines()) == len(outputs) == len(list(out.iterdir()))
        for key, expected in outputs.items():
            assert_same(np.load(out / f"{key.replace('/', '%2F')}.npy"), expected)


@pytest.mark.parametrize("name", ["lstm", "text", "module", "first_style"])
def test_a_loaded_model_is_exported_whole(run, saved, tmp_path, name):
    path, cases = saved(name)
    again = shutil.copytree(path, tmp_path / "again")
    run("tests/model/export_driver", "again", again)
    assert_c_gives(run, tmp_path, again, cases)
    loaded = tf.saved_model.load(again)
    for signature, (inputs, outputs) in cases.items():
        given = {key.replace(".", "_"): tf.constant(value) for key, value in inputs.items()}
        for key, actual in loaded.signatures[signature](**given).items():
            if actual.dtype == tf.string:
                assert actual.numpy() == outputs[key]
            else:
                assert_same(actual.numpy(), outputs[key])


def test_composite_outputs_come_in_parts_and_defaults_apply(run, tmp_path):
    (tmp_path / "words.txt").write_text("one\n")
    source = zoo.Module(str(tmp_path / "words.txt"))
    tf.saved_model.save(source, tmp_path / "model", source.composite)
    given = ["--input=m=[[1, 0]]", "--input=m_1=[3]", "--input=m_2=[2, 3]"]
    outputs = json.loads(run("bin/tfops", "run", tmp_path / "model", *given, "--json").stdout)
    assert {key: output["values"] for key, output in outputs["outputs"].items()} == {
        "ragged.0": [6],
        "ragged.1": [0, 0, 1],
        "sparse.dense_shape": [2, 3],
        "sparse.indices": [[1, 0]],
        "sparse.values": [6],
    }


@pytest.mark.parametrize("place", ["graph", "function"])
def test_a_missing_op_is_named(run, saved, tmp_path, place):
    path = shutil.copytree(saved("dense")[0], tmp_path / "model")
    model = saved_model_pb2.SavedModel.FromString((path / "saved_model.pb").read_bytes())
    graph = model.meta_graphs[0].graph_def
    inner = [node for function in graph.library.function for node in function.node_def]
    for node in graph.node if place == "graph" else inner:
        if node.op in ("Tanh", "Placeholder"):
            node.op = "Exotic"
    (path / "saved_model.pb").write_bytes(model.SerializeToString())
    assert "serving_default" in run("bin/tfops", "show", path).stdout
    done = run("bin/tfops", "run", path, "--input=x=[[1, 2, 3, 4]]", check=False)
    assert done.returncode == 1 and "'Exotic'; a custom op needs" in done.stderr


def test_show_lists_tags_signatures_and_tensors(run, saved):
    path, _ = saved("first_style")
    train, serve = json.loads(run("bin/tfops", "show", path, "--json").stdout)["graphs"]
    assert (train["tags"], train["signatures"]) == (["train"], {})
    assert (serve["tags"], serve["assets"]) == (["serve"], ["first_style.txt"])
    inputs = serve["signatures"]["serving_default"]["inputs"]
    assert {key: (port["dtype"], port["shape"]) for key, port in inputs.items()} == {
        "m.dense_shape": ("int64", [2]),
        "m.indices": ("int64", [None, 2]),
        "m.values": ("float", [None]),
        "words": ("string", [None]),
    }
    prefix = f"{saved('dense')[0]}/variables/variables"
    tensors = json.loads(run("bin/tfops", "show", prefix, "--json").stdout)["tensors"]
    assert {k: v["shape"] for k, v in tensors.items()} == dict(tf.train.list_variables(prefix))


def train_in_python(model, x, target, steps):
    for _ in range(steps):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((model(x) - target) ** 2)
        weights = model.trainable_variables
        for weight, gradient in zip(weights, tape.gradient(loss, weights), strict=True):
            weight.assign_sub(0.1 * gradient)


@pytest.mark.parametrize("name", ["dense", "convolutional", "lstm", "attention"])
def test_python_sees_the_weights_that_c_trained(run, tmp_path, name):
    keras.utils.set_random_seed(6)
    model = getattr(zoo, f"{name}_model")()
    x, target = zoo.floats(4, *model.input_shape[1:]), zoo.floats(4, 3)
    model.export(tmp_path / "start", verbose=False)
    write_arrays(tmp_path, {"x": x, "target": target})
    arguments = ["start", "x.npy", "target.npy", 3, "saved", "exported"]
    names = run("tests/model/tune_driver", *arguments, cwd=tmp_path).stdout.split()
    assert sorted(names) == sorted(weight.path for weight in model.trainable_variables)

    before = model(x)
    train_in_python(model, x, target, 3)
    assert np.abs(model(x) - before).max() > 1e-3
    close = functools.partial(np.testing.assert_allclose, rtol=1e-4, atol=1e-5)
    loaded = tf.saved_model.load(tmp_path / "saved")
    for actual, expected in zip(loaded.variables, model.variables, strict=True):
        close(actual.numpy(), expected.numpy())
    close(loaded.serve(x), model(x))
    close(keras.layers.TFSMLayer(tmp_path / "saved")(x), model(x))
    exported = tf.saved_model.load(tmp_path / "exported")
    close(exported.signatures["serving_default"](x=tf.constant(x))["y"], -model(2 * x))


def assert_python_runs_the_sample(loaded):
    def call(signature, output, **inputs):
        given = {key: tf.constant(value) for key, value in inputs.items()}
        return np.asarray(loaded.signatures[signature](**given)[output].numpy()).tolist()

    assert call("serving_default", "twice", x=[[1.0, 10.0]]) == [[63, 83]]
    assert call("scale", "y", x=[1.0], factor=5.0) == [5]
    assert call("words", "ids", words=["blue", "grey"]) == [2, -1]
    assert call("words", "counts", words=["green", "grey"]) == [7, 0]
    assert call("note", "text") == b"hello"
    m = {"m_indices": np.array([[1, 1]]), "m_values": [2.0], "m_dense_shape": np.array([2, 2])}
    assert call("sparse", "product", **m) == [[0, 0], [6, 8]]


def test_python_loads_a_model_built_in_c(run, tmp_path):
    run("tests/model/export_driver", "sample", tmp_path / "sample")
    for path in (STORED, tmp_path / "sample"):
        loaded = tf.saved_model.load(path)
        assert_python_runs_the_sample(loaded)
    w, b, *_ = loaded.variables
    assert (w.name, w.trainable, b.name, b.trainable) == ("w:0", True, "b:0", False)
    w.assign(np.eye(2))
    y = loaded.signatures["serving_default"](x=tf.constant([[1.0, 10.0]]))["y"]
    assert y.numpy().tolist() == [[1.5, 9.5]]


def wrapped_and_saved_again(path, again):
    wrapper = tf.Module()
    wrapper.inner = tf.saved_model.load(path)
    signatures = {}
    for key, inner in wrapper.inner.signatures.items():
        outer = tf.function(lambda inner=inner, **inputs: inner(**inputs))
        signatures[key] = outer.get_concrete_function(**inner.structured_input_signature[1])
    tf.saved_model.save(wrapper, again, signatures)
    shutil.rmtree(path)
    return tf.saved_model.load(again)


def test_a_model_built_in_c_is_whole_when_python_saves_it_again(run, tmp_path):
    run("tests/model/export_driver", "sample", tmp_path / "sample")
    loaded = wrapped_and_saved_again(tmp_path / "sample", tmp_path / "wrapped")
    assert sorted(loaded.signatures) == ["note", "scale", "serving_default", "sparse", "words"]
    assert_python_runs_the_sample(loaded)
    run("tests/model/export_driver", "tables", tmp_path / "tables")
    loaded = wrapped_and_saved_again(tmp_path / "tables", tmp_path / "wrapped_tables")
    found = loaded.signatures["serving_default"](key=tf.constant(["b", "z"]))
    assert {key: value.numpy().tolist() for key, value in found.items()} == {
        "fixed": [7, -1],
        "dense": [7, -1],
        "rows": [[7], [-1]],
    }
    for kind in ("amended", "again"):
        run("tests/model/export_driver", kind, tmp_path / "amended")
    loaded = wrapped_and_saved_again(tmp_path / "amended", tmp_path / "wrapped_amended")
    found = loaded.signatures["serving_default"](key=tf.constant(["a", "b"]))
    assert found["y"].numpy().tolist() == [1, 10]


def test_a_session_loads_a_model_built_in_c_and_its_saver_saves(run, tmp_path):
    run("tests/model/export_driver", "sample", tmp_path / "sample")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        graph = tf.compat.v1.saved_model.load(session, ["serve"], str(tmp_path / "sample"))
        assert session.run(graph.signature_def["note"].outputs["text"].name) == b"hello"
        tf.compat.v1.train.Saver(saver_def=graph.saver_def).save(session, f"{tmp_path}/ckpt")
    assert tf.train.load_variable(f"{tmp_path}/ckpt", "w").tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("kind", "key", "value", "y"),
    [
        ("stateless", "x", 2.0, -2),
        ("raw", "key", "a", 301),
        ("loop", "x", 2.0, 162),
        ("embedding", "ids", np.array([[1, 3]]), [[-0.5]]),
    ],
)
def test_python_runs_other_kinds_of_model_from_c(run, tmp_path, kind, key, value, y):
    run("tests/model/export_driver", kind, tmp_path / kind)
    assert b"TPUEmbedding" not in (tmp_path / kind / "saved_model.pb").read_bytes()
    loaded = tf.saved_model.load(tmp_path / kind)
    actual = loaded.signatures["serving_default"](**{key: tf.constant(value)})["y"]
    assert actual.numpy().tolist() == y
    given = f"--input={key}={json.dumps(np.asarray(value).tolist())}"
    printed = json.loads(run("bin/tfops", "run", tmp_path / kind, given, "--json").stdout)
    assert printed["outputs"]["y"]["values"] == y


def test_a_killed_save_leaves_a_whole_model(build, run, tmp_path):
    path = shutil.copytree(STORED, tmp_path / "model")
    for delay in range(6):
        command = [build / "tests/model/export_driver", "for-ever", path]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as saver:
            assert saver.stdout.readline() == b"saved\n"
            time.sleep(delay / 700)
            saver.kill()
    assert_python_runs_the_sample(tf.saved_model.load(path))


def test_other_ways_of_saving_keras_are_told_to_export(run, tmp_path):
    model = zoo.dense_model()
    model.save(tmp_path / "model.keras")
    model.save(tmp_path / "model.h5")
    model.save(tmp_path / "unzipped", zipped=False)
    for name in ("model.keras", "model.h5", "unzipped"):
        done = run("bin/tfops", "run", tmp_path / name, check=False)
        assert done.returncode == 1 and "model.export(" in done.stderr, done.stderr
    assert "model.export(" in run("bin/tfops", "show", tmp_path / "model.h5", check=False).stderr


@pytest.mark.parametrize("name", ["saved_model.pb", "variables.index", "variables.data-*"])
def test_a_truncated_keras_model_is_data_loss(run, saved, tmp_path, name):
    path = shutil.copytree(saved("dense")[0], tmp_path / "model")
    [file] = path.rglob(name)
    file.write_bytes(file.read_bytes()[:100])
    error = json.loads(run("bin/tfops", "run", path, "--json", check=False).stderr.splitlines()[-1])
    assert error["error"]["code"] == tf.errors.DATA_LOSS
    assert "cut short" in error["error"]["message"]


def test_two_hundred_loads_of_a_keras_model_leave_memory_flat(run, saved, tmp_path):
    path, cases = saved("dense")
    write_arrays(tmp_path, cases["serving_default"][0])
    done = run("tests/model/call_driver", path, "serving_default", tmp_path, tmp_path, 200)
    assert int(done.stdout) < 200 * 1024
