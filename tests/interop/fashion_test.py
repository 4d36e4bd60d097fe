"""The image classifier example, on Fashion-MNIST and on small files of the same format."""

import gzip
import itertools
import re
import signal
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

FASHION = "examples/fashion/fashion"
DATA = Path("/usr/share/datasets/fashion-mnist")
IMAGES = "train-images-idx3-ubyte"


def idx(array):
    return struct.pack(f">I{array.ndim}I", 0x800 + array.ndim, *array.shape) + array.tobytes()


@pytest.fixture
def small(tmp_path):
    """Noisy images of 4x5 in which one row, the label, is bright."""
    random = np.random.default_rng(3)
    for name, count in (("train", 700), ("t10k", 130)):
        labels = random.integers(0, 4, count, "u1")
        images = random.integers(0, 100, (count, 4, 5), "u1")
        images[np.arange(count), labels] += 150
        (tmp_path / f"{name}-images-idx3-ubyte").write_bytes(idx(images))
        (tmp_path / f"{name}-labels-idx1-ubyte").write_bytes(idx(labels))
    return tmp_path


@pytest.mark.skipif(not DATA.exists(), reason="needs Debian's dataset-fashion-mnist")
def test_it_reaches_88_percent_as_numpy_counts_them(run, tmp_path):
    lines = run(FASHION, "--checkpoints", tmp_path).stdout.splitlines()
    reported = float(lines[-1].removeprefix("test accuracy ").removesuffix("%"))

    def read(name, header):
        return np.frombuffer(gzip.decompress((DATA / name).read_bytes()), "u1", offset=header)

    weights = tf.train.load_checkpoint(str(tmp_path)).get_tensor
    x = read("t10k-images-idx3-ubyte.gz", 16).reshape(-1, 784) / 128 - 0.5
    hidden = np.maximum(x @ weights("hidden/kernel") + weights("hidden/bias"), 0)
    guesses = (hidden @ weights("output/kernel") + weights("output/bias")).argmax(1)
    accuracy = 100 * np.mean(guesses == read("t10k-labels-idx1-ubyte.gz", 8))
    assert accuracy >= 88
    assert reported == pytest.approx(accuracy, abs=0.03)


def test_plain_and_gzipped_files_train_alike(run, small):
    def output():
        return re.sub(r"steps  \S+s", "", run(FASHION, small).stdout)

    plain = output()
    assert "epoch 8/8" in plain
    assert plain.endswith("test accuracy 100.00%\n")
    for path in list(small.iterdir()):
        path.with_suffix(".gz").write_bytes(gzip.compress(path.read_bytes()))
        path.unlink()
    assert output() == plain


def test_a_run_resumes_to_the_same_weights_after_signals(run, build, small):
    def arguments(folder):
        return ["--epochs", "40", "--checkpoints", small / folder, small]

    run(FASHION, *arguments("unbroken"))
    for stop in (signal.SIGTERM, signal.SIGKILL):
        command = [build / FASHION, *arguments("broken")]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
            epochs = (line for line in child.stdout if line.startswith(b"epoch "))
            list(itertools.islice(epochs, 2))
            child.send_signal(stop)
            child.stdout.read()
    assert "resumed from" in run(FASHION, *arguments("broken")).stdout
    for key, _ in tf.train.list_variables(str(small / "unbroken")):
        if key != "trainer_state/position":
            values = [tf.train.load_variable(str(small / n), key) for n in ("unbroken", "broken")]
            np.testing.assert_array_equal(*values)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-1], "cut short"),
        (lambda data: data[:10], "damaged"),
        (lambda data: gzip.compress(data)[:-20], "cut short"),
        (lambda data: gzip.compress(data)[:-8] + bytes(8), "damaged"),
        (lambda data: data + b"\n", "longer than its header"),
        (lambda data: b"label,pixel1\n", "not an IDX file"),
        (lambda data: b"", "not an IDX file"),
        (lambda data: data[:2] + b"\x0d" + data[3:], "not an IDX file of bytes"),
        (lambda data: data[:4] + b"\xff" * 12, "2 GiB"),
        (lambda data: idx(np.zeros((3, 4, 5), "u1")), "one label for each image"),
        (lambda data: idx(np.zeros((700, 5, 4), "u1")), "differ in size"),
    ],
)
def test_a_bad_file_is_explained(run, small, damage, message):
    (small / IMAGES).write_bytes(damage((small / IMAGES).read_bytes()))
    done = run(FASHION, small, check=False)
    assert done.returncode == 1
    assert message in done.stderr


def test_bad_arguments_are_explained(run, tmp_path):
    assert f"{IMAGES}: No such file" in run(FASHION, tmp_path, check=False).stderr
    assert "'0' is no number of epochs" in run(FASHION, "--epochs", 0, check=False).stderr
