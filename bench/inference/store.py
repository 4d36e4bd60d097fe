"""Makes the environments and the exports that are missing. Delete a model to have it made again."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from inference.cases import is_saved

HERE = Path(__file__).parent
ROOT = HERE.parent.parent


@cache
def environment(file: Path) -> Path:
    return Path(subprocess.check_output([ROOT / "scripts/environment", file], text=True).strip())


def run_script(command: list[str | Path], **variables: str) -> None:
    """Runs a script that imports this package. TensorFlow's talk is shown only if it fails."""
    variables = {**os.environ, "PYTHONPATH": str(HERE.parent), **variables}
    done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stderr}")


def export(script: Path, folder: Path, names: list[str], tf_keras: bool = False) -> None:
    """`script` takes a folder, and the names of the models to write into it."""
    if missing := [name for name in names if not is_saved(folder / name)]:
        print("Exporting", *missing, file=sys.stderr)
        prefix = environment(HERE / "tf-keras.yml") if tf_keras else Path(sys.prefix)
        run_script(
            [prefix / "bin/python", script, folder, *missing],
            TF_USE_LEGACY_KERAS=str(int(tf_keras)),
            # With oneDNN, Python would run forms that the engine does not.
            TF_ENABLE_ONEDNN_OPTS="0",
            HF_HUB_DISABLE_TELEMETRY="1",
        )
