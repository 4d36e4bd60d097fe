"""The peak memory of a pass over each pipeline's files, and over ten times as much."""

import subprocess
from pathlib import Path

from pipeline.inputs import write_inputs

PIPELINES = {
    "the demo's pipeline": ("pipeline_tfops", "files"),
    "a click log in CSV": ("csv_tfops", "csv"),
}


def peak_mebibytes(command: list[str]) -> float:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        assert run.stdin and run.stdout
        print(1, file=run.stdin, flush=True)
        if not run.stdout.readline():
            raise SystemExit(f"{' '.join(command)} failed")
        status = Path(f"/proc/{run.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def memory_table(build: Path, folder: Path, headers: Path) -> list[str]:
    folders = {1: folder, 10: folder / "tenfold"}
    for copies, each in folders.items():
        write_inputs(each, headers, copies)
    lines = ["| peak memory | a pass | ten times the data |", "|---|--:|--:|"]
    for title, (program, work) in PIPELINES.items():
        command = [str(build / "bench/pipeline" / program), work]
        peaks = [f"{peak_mebibytes([*command, str(each)]):.0f} MiB" for each in folders.values()]
        lines += [f"| {title} | {' | '.join(peaks)} |"]
    return lines
