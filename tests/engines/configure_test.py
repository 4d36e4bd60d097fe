"""What CMake says to an engine that it cannot find, cannot use or does not know."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2]
WHEEL = Path(importlib.util.find_spec("tensorflow").submodule_search_locations[0])


def configure(folder, *options):
    """Gives the exit status, and the output on one line."""
    deps = os.environ["TFOPS_DEPENDENCIES"]
    command = [f"{deps}/bin/cmake", "-S", SOURCE, "-B", folder / "build", *options]
    command += [f"-DCMAKE_PREFIX_PATH={deps}", "-DTFOPS_BUILD_TESTS=OFF"]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode, " ".join((done.stdout + done.stderr).split())


def fake_engine(folder, version, *link):
    """A root whose library answers for the version. All else comes from what it links."""
    root = folder / "engine"
    root.mkdir(exist_ok=True)
    for name in ["include", "libtensorflow_framework.so.2"]:
        if not (root / name).exists():
            (root / name).symlink_to(WHEEL / name)
    source = f'const char *TF_Version(void) {{ return "{version}"; }}'
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-xnone", "-o", root / "libtensorflow.so"]
    subprocess.run([*command, *link], input=source, text=True, check=True)
    return f"-DTensorFlow_ROOT={root}"


WHOLE = ["-Wl,--no-as-needed", WHEEL / "libtensorflow_cc.so.2", f"-Wl,-rpath,{WHEEL}"]


def test_the_package_of_a_python_is_found(tmp_path):
    status, output = configure(tmp_path, f"-DTensorFlow_PYTHON={sys.executable}")
    assert status == 0, output
    assert f"Found TensorFlow: {WHEEL}/libtensorflow_cc.so.2" in output


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("-DTensorFlow_PYTHON=/bin/false", "'/bin/false' is no Python with the package tensorflow"),
        (f"-DTensorFlow_ROOT={SOURCE}", "Could NOT find TensorFlow"),
    ],
)
def test_a_slip_does_not_find_the_engine_of_the_dependencies(tmp_path, option, message):
    status, output = configure(tmp_path, option)
    assert status != 0
    assert message in output


def test_an_engine_without_the_functions_is_refused_whatever_is_allowed(tmp_path):
    root = fake_engine(tmp_path, "2.19.1")
    status, output = configure(tmp_path, root, "-DTFOPS_ALLOW_UNKNOWN_ENGINE=ON")
    assert status != 0
    assert "tfops cannot run on TensorFlow 2.19.1" in output
    assert "it lacks the C++ function tensorflow::IsMKLEnabled" in output


def test_a_library_that_does_not_load_is_refused(tmp_path):
    root = fake_engine(tmp_path, "2.19.1")
    (tmp_path / "engine/libtensorflow.so").write_text("a download that failed")
    status, output = configure(tmp_path, root)
    assert status != 0
    assert "libtensorflow.so does not load as TensorFlow" in output


def test_an_upgrade_to_an_unknown_version_is_refused_unless_allowed(tmp_path):
    assert configure(tmp_path, fake_engine(tmp_path, "2.21.3", *WHOLE))[0] == 0
    fake_engine(tmp_path, "2.99.0", *WHOLE)
    status, output = configure(tmp_path)
    assert status != 0
    assert "tfops does not know TensorFlow 2.99.0" in output
    status, output = configure(tmp_path, "-DTFOPS_ALLOW_UNKNOWN_ENGINE=ON")
    assert status == 0
    assert "tfops was not tested on TensorFlow 2.99.0" in output
    assert ", 2.99" in (tmp_path / "build/compile_commands.json").read_text()
