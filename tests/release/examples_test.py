"""The released examples, compiled against the released headers, run on the current library."""

import os
import random
import re
import struct
import subprocess

import pytest


@pytest.fixture(scope="module")
def examples(release):
    subprocess.run(["cmake", "--build", release.build], check=True)
    return release.build / "examples"


def run(*command, **options):
    return subprocess.check_output(command, text=True, timeout=300, **options)


def check_first_graph(examples, **options):
    assert run(examples / "first_graph", **options) == "11 | 3 4 5 | 2\n"


def test_first_graph_prints_its_product_and_its_slice(examples):
    check_first_graph(examples)


def test_a_changed_behaviour_is_noticed(examples, release, tmp_path):
    """A library that is loaded first makes MatMul multiply element by element."""
    source = """#include <tfops/ops.h>
    TfoOutput tfo_mat_mul_with(TfoScope *s, TfoOutput a, TfoOutput b, const TfoMatMulAttrs *attrs) {
      return tfo_mul(s, a, b);
    }"""
    changed = tmp_path / "changed.so"
    includes = [f"-I{path}" for path in release.includes]
    run("cc", *includes, "-shared", "-fPIC", "-xc", "-", "-o", changed, input=source)
    with pytest.raises(AssertionError, match=r"3 \| 3 4 5"):
        check_first_graph(examples, env=os.environ | {"LD_PRELOAD": str(changed)})


def test_classify_learns_reads_its_snapshot_and_exports(examples, current, tmp_path):
    for name, text in {"fruit": "apple pear\nplum\n", "tools": "saw\nhammer nail\n"}.items():
        (tmp_path / name).mkdir()
        for number in range(5):
            (tmp_path / name / str(number)).write_text(text)
    command = [examples / "classify/classify", "--cache", "cache", "--epochs", "10"]
    first = run(*command, "fruit", "tools", cwd=tmp_path)
    second = run(*command, "--export", "model", "fruit", "tools", cwd=tmp_path)
    assert "Wrote a snapshot" in first and "Read the snapshot" in second
    assert all("held-out files: 100.0%" in printed for printed in (first, second))
    assert "probabilities" in run(current.build / "bin/tfops", "show", tmp_path / "model")


def write_images(folder, name, count):
    """Noisy images of 4x5 in which one row, the label, is bright."""
    draw = random.Random(count).randrange
    labels = [draw(4) for _ in range(count)]
    pixels = [draw(100) + 150 * (i // 5 == label) for label in labels for i in range(20)]
    images = struct.pack(">4I", 0x803, count, 4, 5) + bytes(pixels)
    (folder / f"{name}-images-idx3-ubyte").write_bytes(images)
    header = struct.pack(">2I", 0x801, count)
    (folder / f"{name}-labels-idx1-ubyte").write_bytes(header + bytes(labels))


def test_fashion_learns_and_resumes(examples, tmp_path):
    write_images(tmp_path, "train", 700)
    write_images(tmp_path, "t10k", 130)
    command = [examples / "fashion/fashion", "--checkpoints", tmp_path / "saved", tmp_path]
    assert run(*command).endswith("test accuracy 100.00%\n")
    resumed = run(*command, "--epochs", "9")
    assert "resumed from" in resumed and resumed.endswith("test accuracy 100.00%\n")


CLUSTER = """
ip link set lo up
unset grpc_proxy https_proxy http_proxy
ps=127.0.0.1:2222 first=127.0.0.1:2223 second=127.0.0.1:2224
for task in "ps --task 0" "worker --task 0" "worker --task 1"; do
  "$1" worker --cluster ps=$ps --cluster worker=$first,$second --job $task --open-to-anyone >&2 &
done
"$2" $ps $first $second
"""


def test_parameter_server_finds_the_weights(examples, current):
    """The tasks have a network of their own, and end with their process namespace."""
    private = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child"]
    if subprocess.run([*private, "true"]).returncode:
        pytest.skip("no network namespace can be made, and a server outside one would be open")
    programs = [current.build / "bin/tfops", examples / "parameter_server/parameter_server"]
    last_line = run(*private, "sh", "-ec", CLUSTER, "sh", *programs).splitlines()[-1]
    weights = [float(number) for number in re.findall(r"-?\d+\.\d+", last_line)]
    assert weights == pytest.approx([2, -3, 0.5], abs=0.01)
