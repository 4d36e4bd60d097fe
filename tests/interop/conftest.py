"""What the tests against Python TensorFlow share."""

import os
import subprocess
from pathlib import Path

import pytest

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
os.environ.setdefault("CUDA_VISIBLE_DEVICES", "")


@pytest.fixture(scope="session")
def build():
    """The CMake build folder."""
    return Path(os.environ["TFOPS_BUILD"])


@pytest.fixture(scope="session")
def run(build):
    """Runs a program under the build folder, such as "tests/data/pipeline_driver"."""

    def run_program(program, *args, check=True, timeout=600, **options):
        command = [str(build / program), *map(str, args)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
        assert not check or done.returncode == 0, f"{command}: {done.returncode}\n{done.stderr}"
        return done

    return run_program
