"""The demo's pipeline against tf.data, on some of TensorFlow's C++ headers."""

import shutil
import sys
from pathlib import Path

from contest import Contender, Contest


def pipeline_contests(build: Path, folder: Path, headers: Path) -> list[Contest]:
    if not (folder / "text").exists():
        (folder / "text").mkdir(parents=True)
        for path in headers.glob("*.h"):
            shutil.copy(path, folder / "text")

    def contest(work: str, title: str) -> Contest:
        ours = [str(build / "bench/pipeline/pipeline_tfops"), work, str(folder)]
        peer = [sys.executable, str(Path(__file__).parent / "peer.py"), work, str(folder)]
        pair = [Contender("tfops", ours), Contender("Python, tf.data", peer, 1)]
        return Contest(f"pipeline_{work}", title, 1, pair, 21)

    return [
        contest("files", "the demo's pipeline, from files"),
        contest("snapshot", "the demo's pipeline, from its snapshot"),
    ]
