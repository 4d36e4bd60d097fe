"""The table of gradient cases in tests/grad, against tf.gradients."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize("onednn", [False, True], ids=["plain kernels", "oneDNN kernels"])
def test_gradients_equal_pythons(run, tmp_path, onednn):
    cases = run("tests/grad/cases_driver", tmp_path, *["--onednn"] * onednn).stdout
    assert cases
    oracle = subprocess.run(
        [sys.executable, Path(__file__).with_name("gradient_oracle.py")],
        input=cases,
        capture_output=True,
        text=True,
        env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": str(int(onednn))},
        check=False,
    )
    assert oracle.returncode == 0, oracle.stderr
    assert oracle.stdout.splitlines() == [f"{len(cases.splitlines())} agree"], oracle.stdout
