"""Every model under the folder $TFOPS_OUTSIDE gives Python's results through `tfops run`.

`make test-outside FOLDER=...` runs this. Without a folder there are no cases.
"""

import os
from pathlib import Path

import command_oracle as oracle
import pytest
import tensorflow as tf

FOLDER = Path(os.environ["TFOPS_OUTSIDE"]) if "TFOPS_OUTSIDE" in os.environ else None


def test_the_folder_has_models():
    if not FOLDER:
        pytest.skip("TFOPS_OUTSIDE is not set")
    assert oracle.find_models(FOLDER)


@pytest.mark.parametrize(
    "path", oracle.find_models(FOLDER) if FOLDER else [], ids=lambda p: str(p.relative_to(FOLDER))
)
def test_the_command_gives_pythons_results(run, path, tmp_path):
    try:
        calls = oracle.python_calls(path)
    except (tf.errors.OpError, RuntimeError) as error:
        pytest.skip(f"a Python session does not run {path}: {str(error)[:200]}")
    assert calls
    for expected in calls:
        oracle.assert_command_agrees(run, path, expected, tmp_path)
        oracle.assert_command_agrees(run, path, expected, tmp_path, "--frozen")
