"""Input pipelines against tf.data: the demo's, on some C++ headers, and a click log in CSV."""

import sys
from pathlib import Path

from contest import Contender, Contest
from pipeline.inputs import write_inputs


def pipeline_contests(build: Path, folder: Path, headers: Path) -> list[Contest]:
    write_inputs(folder, headers)

    def ours(program: str, work: str) -> Contender:
        return Contender("tfops", [str(build / "bench/pipeline" / program), work, str(folder)])

    def python(name: str, script: str, work: str, target: float | None) -> Contender:
        command = [sys.executable, str(Path(__file__).parent / script), work, str(folder)]
        return Contender(f"Python, {name}", command, target)

    files = [
        ours("pipeline_tfops", "files"),
        python("tf.data", "peer.py", "files", 1.5),
        python("tf.data on whole files", "peer.py", "whole_files", None),
    ]
    snapshot = [ours("pipeline_tfops", "snapshot"), python("tf.data", "peer.py", "snapshot", 3)]
    csv = [
        ours("csv_tfops", "csv"),
        python("CsvDataset", "csv_peer.py", "CsvDataset", 3),
        python("decode_csv on batches", "csv_peer.py", "decode_csv", None),
    ]
    return [
        Contest("pipeline_files", "the demo's pipeline, from files", 1, files, 21),
        Contest("pipeline_snapshot", "the demo's pipeline, from its snapshot", 1, snapshot, 21),
        Contest("pipeline_csv", "100,000 CSV records, in batches", 1, csv, 21),
    ]
