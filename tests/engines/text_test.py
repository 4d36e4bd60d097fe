"""Models that use tensorflow-text, whose libraries fit only the engine that they came with."""

import json
import re
from pathlib import Path

import pytest
import tensorflow as tf
import tensorflow_text
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session

PACKAGE = Path(tensorflow_text.__file__).parent
OPS = PACKAGE / "python/ops"
WORDS = ["[UNK]", "the", "cat", "##s", "sat", "cafe", "!"]
TEXT = "The CATS sat, café!"
IDS = [1, 2, 3, 4, 0, 5, 6]
NOT_FOUND = 5


class Tokenizer(tf.Module):
    """Its ops come from three of the package's libraries, and its vocabulary is an asset."""

    def __init__(self, vocabulary):
        self.bert = tensorflow_text.BertTokenizer(str(vocabulary), lower_case=True)
        self.table = tf.Variable(tf.reshape(tf.range(14.0), [7, 2]))

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string, "text")])
    def __call__(self, text):
        ids = self.bert.tokenize(text).merge_dims(1, 2).to_tensor()
        return {"ids": ids, "sum": tf.reduce_sum(tf.gather(self.table, ids), 1)}


def write_model(path):
    vocabulary = path.with_suffix(".txt")
    vocabulary.write_text("\n".join(WORDS))
    module = Tokenizer(vocabulary)
    assert module([TEXT])["ids"].numpy().tolist() == [IDS]
    tf.saved_model.save(module, path, module.__call__)


def write_graph(path):
    with tf.Graph().as_default() as graph:
        text = tf.compat.v1.placeholder(tf.string, [None], "text")
        tf.identity(tensorflow_text.case_fold_utf8(text), "folded")
    path.write_bytes(graph.as_graph_def().SerializeToString())


@pytest.fixture
def model(written):
    return written("text", write_model)


def assert_asks_for_the_libraries(message):
    assert re.search(r"has no op '\w+', which is from tensorflow-text", message), message
    assert "tensorflow_text/python/ops to tfo_library_load" in message


INPUT = f"--input=text={json.dumps([TEXT])}"
COMMANDS = [["run", INPUT], ["run", INPUT, "--frozen"], ["show", "--plan"], ["compile"]]


@pytest.mark.parametrize("command", COMMANDS, ids=["run", "frozen", "plan", "compile"])
@pytest.mark.parametrize("form", ["saved_model", "graph"])
def test_the_error_for_a_missing_op_names_the_package(run, written, model, form, command, tmp_path):
    path = model if form == "saved_model" else written("text.pb", write_graph)
    done = run("bin/tfops", command[0], path, *command[1:], check=False, cwd=tmp_path)
    assert done.returncode == 1
    assert_asks_for_the_libraries(done.stderr)


def ops_of_the_package():
    """Each op's name, and the folder of its library."""
    for library in sorted(PACKAGE.glob("python/*/*.so")):
        listed = pywrap_tf_session.TF_GetOpList(pywrap_tf_session.TF_LoadLibrary(str(library)))
        for op in op_def_pb2.OpList.FromString(listed).op:
            yield op.name, library.parent.name


def test_every_op_of_the_package_is_known_by_name(run):
    folders = dict(ops_of_the_package())
    lines = run("tests/engines/missing_ops_driver", *folders).stdout.splitlines()
    assert len(lines) > 30
    for (name, folder), line in zip(folders.items(), lines, strict=True):
        assert f"'{name}', which is from tensorflow-text" in line
        assert f"tensorflow_text/python/{folder} " in line


@pytest.mark.parametrize("mode", [[], ["--frozen"]], ids=["engine", "frozen"])
def test_the_command_runs_it_on_the_engine_that_it_is_for(run, model, version, is_newest, mode):
    done = run("bin/tfops", "run", model, INPUT, "--library", OPS, "--json", *mode, check=is_newest)
    if is_newest:
        result = json.loads(done.stdout)
        assert result["outputs"]["ids"]["values"] == [IDS]
        assert result["outputs"]["sum"]["values"] == [[2 * sum(IDS), 2 * sum(IDS) + len(IDS)]]
    else:
        assert f"another version or build of TensorFlow than this {version}" in done.stderr


def test_a_program_can_load_the_libraries_after_the_error(run, model, is_newest):
    done = run("tests/engines/text_driver", model, OPS, TEXT, check=is_newest)
    assert done.stdout.startswith(f"{NOT_FOUND} ")
    assert_asks_for_the_libraries(done.stdout)
    if is_newest:
        assert done.stdout.endswith(f"\nint64[1,{len(IDS)}] {[IDS]}\n")
