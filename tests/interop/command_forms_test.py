"""The command on each form of model that Python writes."""

import json
import shutil
import subprocess

import command_oracle as oracle
import numpy as np
import pytest
import tensorflow as tf

v1 = tf.compat.v1


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """A folder with one network in each form. Version 10 has other weights than version 9."""
    folder = tmp_path_factory.mktemp("forms")
    with oracle.new_session() as session:
        x = v1.placeholder(tf.float32, [None, 4], name="in/x")
        w = v1.get_variable("w", [4, 3], initializer=v1.random_normal_initializer(seed=1))
        y = tf.nn.softmax(tf.tanh(x @ w, name="layer/hidden"), name="out/y")
        for version in ("9", "10"):
            session.run(w.initializer)
            path = folder / "versions" / version
            v1.saved_model.simple_save(session, str(path), {"x": x}, {"y": y})
        v1.train.Saver().save(session, str(folder / "model"))
        frozen = v1.graph_util.convert_variables_to_constants(session, session.graph_def, ["out/y"])
    tf.io.write_graph(frozen, str(folder), "frozen.pb", as_text=False)
    tf.io.write_graph(frozen, str(folder), "frozen.pbtxt", as_text=True)
    return folder


@pytest.mark.parametrize("name", ["frozen.pbtxt", "model.meta", "versions"])
def test_run_gives_pythons_results(run, forms, name, tmp_path):
    (expected,) = oracle.python_calls(forms / name)
    oracle.assert_command_agrees(run, forms / name, expected, tmp_path)


def test_compile_takes_a_part_of_a_graph(run, forms, tmp_path):
    names = ["--input=layer/hidden", "--output=out/y:0"]
    done = run("bin/tfops", "compile", forms / "model.meta", *names, "--check", cwd=tmp_path)
    assert "it equals the engine" in done.stdout
    assert "layer_hidden" in (tmp_path / "net.h").read_text()


def test_show_suggests_a_graphs_ends(run, forms):
    shown = json.loads(run("bin/tfops", "show", forms / "model.meta", "--json").stdout)
    assert shown["likely_inputs"] == {"in/x": {"dtype": "float", "shape": [None, 4]}}
    assert shown["likely_outputs"] == {"out/y": {"dtype": "float", "shape": [None, 3]}}


def test_a_sparse_input_is_made_up_and_a_lost_output_is_told(run, tmp_path):
    with oracle.new_session() as session:
        x = v1.sparse_placeholder(tf.float32, [None, 4])
        y = tf.sparse.sparse_dense_matmul(x, tf.ones([4, 2]))
        signature = v1.saved_model.predict_signature_def({"x": x}, {"y": y})
        signature.outputs["z"].CopyFrom(signature.outputs["y"])
        signature.outputs["z"].name = "pruned:0"
        builder = v1.saved_model.Builder(str(tmp_path / "model"))
        builder.add_meta_graph_and_variables(session, ["serve"], {"serving_default": signature})
        builder.save()
    done = run("bin/tfops", "bench", tmp_path / "model", "--seconds=0.01")
    assert "x.dense_shape: int64[2], made up" in done.stdout
    x = {"x.indices": [[0, 1]], "x.values": [3], "x.dense_shape": [1, 4]}
    done = run("bin/tfops", "run", tmp_path / "model", f"--input={json.dumps(x)}")
    assert done.stdout == "y: float[1,2] [[3, 3]]\n"
    assert "output 'z' is left out, as the graph has no tensor 'pruned:0'" in done.stderr


class Module(tf.Module):
    def __init__(self):
        self.scale = tf.Variable(3.0)

    @tf.function
    def __call__(self, x, training=False):
        return tf.tanh(x * self.scale, name="inner") * (2.0 if training else 1.0)

    @tf.function(input_signature=[tf.TensorSpec([None])])
    def choose(self, x):
        return {"y": tf.cond(x[0] > 0, lambda: tf.sin(x), lambda: tf.cos(x))}

    @tf.function(input_signature=[tf.TensorSpec([], tf.string)])
    def note(self, path):
        tf.io.write_file(path, "called")
        return {}


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    path = tmp_path_factory.mktemp("objects")
    module = Module()
    for training in (False, True):
        module.__call__.get_concrete_function(tf.TensorSpec([None]), training=training)
    tf.saved_model.save(module, str(path), {"serving_default": module.choose, "note": module.note})
    return path


def test_a_saved_function_is_listed_and_runs(run, objects, tmp_path):
    key = "__call__(training=True)"
    assert f"function {key}\n  input  x: float[?]\n" in (
        run("bin/tfops", "show", objects, "--functions").stdout
    )
    x = np.float32([0.1, -0.2])
    expected = oracle.Call([f"--signature={key}"], {"x": x}, {"output_0": 2 * np.tanh(3 * x)})
    oracle.assert_command_agrees(run, objects, expected, tmp_path)


def test_a_signature_runs_for_its_effects(run, objects, tmp_path):
    done = run("bin/tfops", "run", objects, "--signature=note", '--input=path="it"', cwd=tmp_path)
    assert done.stdout == ""
    assert (tmp_path / "it").read_text() == "called"


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_finds_each_branch_in_a_box_of_its_own(run, objects):
    text = run("bin/tfops", "show", objects, "--dot").stdout
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson0"], input=text, text=True))
    items = drawn["objects"]
    boxes = [[items[i]["label"] for i in box["nodes"]] for box in items if "nodes" in box]
    for role, op in (("then_branch", "Sin\\nSin"), ("else_branch", "Cos\\nCos")):
        (edge,) = (edge for edge in drawn["edges"] if edge.get("label") == f" {role}")
        assert items[edge["tail"]]["label"] == "cond\\nStatelessIf"
        assert any(items[edge["head"]]["label"] in box and op in box for box in boxes)
