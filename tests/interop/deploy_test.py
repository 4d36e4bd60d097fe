"""examples/deploy, by the three commands at the head of its main.c; and tfops compile's options."""

import io
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

EXAMPLE = Path(__file__).parents[2] / "examples" / "deploy"
QUICK_CC = "cc -DNET_INSTRUCTIONS_PORTABLE"


@pytest.fixture(scope="module")
def deployed(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deploy")
    for name in ["train.py", "main.c"]:
        shutil.copy(EXAMPLE / name, folder)
    commands = re.findall(r"^ \*   (.*)$", (EXAMPLE / "main.c").read_text(), re.MULTILINE)
    assert len(commands) == 3
    commands[0] = commands[0].replace("python", sys.executable)
    commands[2] += " -Wall -Wextra -Wpedantic -Werror"
    environment = {**os.environ, "PATH": f"{build / 'bin'}:{os.environ['PATH']}", "CC": QUICK_CC}
    for command in commands:
        subprocess.run(command, shell=True, cwd=folder, env=environment, check=True)
    return folder


def name_waves(folder, text):
    return subprocess.run([folder / "waves"], input=text, capture_output=True, text=True, env={})


def test_the_program_is_static_and_names_its_waves(deployed):
    headers = subprocess.check_output(["readelf", "-l", deployed / "waves"], text=True)
    assert "INTERP" not in headers and "DYNAMIC" not in headers
    done = name_waves(deployed, (EXAMPLE / "waves.txt").read_text())
    assert done.stdout.split()[::2] == ["sine", "square", "sawtooth"]
    assert "the last has 2" in name_waves(deployed, "1 2").stderr


def test_the_program_equals_python_on_new_waves(deployed):
    waves, labels = runpy.run_path(EXAMPLE / "train.py")["make_waves"](200, seed=2)
    model = tf.saved_model.load(str(deployed / "model"))
    expected = model.serve(waves).numpy()
    text = io.StringIO()
    np.savetxt(text, waves)
    words = name_waves(deployed, text.getvalue()).stdout.split()
    found = [["sine", "square", "sawtooth"].index(word) for word in words[::2]]
    assert found == list(expected.argmax(axis=1))
    np.testing.assert_allclose(np.array(words[1::2], float), expected.max(axis=1), atol=6e-4)
    assert np.mean(found == labels) > 0.95


@pytest.fixture(scope="module")
def lookup(tmp_path_factory):
    """Sums the rows of a table, for any number of ids."""
    module = tf.Module()
    module.table = tf.Variable(np.random.default_rng(1).normal(size=(300, 8)).astype("f"))
    serve = tf.function(
        lambda ids: tf.reduce_sum(tf.gather(module.table, ids), axis=1),
        input_signature=[tf.TensorSpec([None, None], tf.int32)],
    )
    folder = tmp_path_factory.mktemp("lookup")
    tf.saved_model.save(module, str(folder), {"sums": serve})
    return folder


def compile_lookup(run, lookup, folder, *options, cc=QUICK_CC):
    arguments = ["compile", lookup, "--output-dir", folder, *options]
    return run("bin/tfops", *arguments, check=False, env={**os.environ, "CC": cc})


def test_the_check_covers_halves_in_a_file_with_ids_in_range(run, lookup, tmp_path):
    options = "--signature sums --shape ids=9 --half --separate-weights --check --json"
    folder = tmp_path / "a $(folder)'s name"
    result = json.loads(compile_lookup(run, lookup, folder, *options.split()).stdout)
    assert result["files"] == [f"{folder}/net.{ending}" for ending in ["h", "c", "weights"]]
    assert 1e-5 < result["largest_error"] < 2e-3


def test_the_check_fails_on_a_wrong_result_or_compiler(run, lookup, tmp_path):
    spoiler = tmp_path / "spoil"
    spoiler.write_text(
        f"sed -i 's/return total + value;/return total - value;/' {tmp_path}/net.c\n"
        f'exec {QUICK_CC} "$@"\n'
    )
    for cc, text in [(f"sh {spoiler}", "past the limit"), ("false", "the C compiler")]:
        done = compile_lookup(run, lookup, tmp_path, "--shape", "ids=9", "--check", cc=cc)
        assert done.returncode == 1 and text in done.stderr


@pytest.mark.parametrize("text", ["ids", "ids=0", "ids=-1", "ids=9,", "ids=9x9", "ids=" + "9" * 30])
def test_a_malformed_shape_is_refused(run, lookup, tmp_path, text):
    done = compile_lookup(run, lookup, tmp_path, "--shape", text)
    assert done.returncode == 1 and "--shape takes" in done.stderr
    assert not list(tmp_path.iterdir())
