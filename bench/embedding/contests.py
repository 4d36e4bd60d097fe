"""Embedding lookups and training steps, in tfops, PyTorch and TensorFlow.

The contenders read their workload from a folder of .npy files. The table starts as the product of
rows.npy and columns.npy. The loss is the sum of a batch's results times gradient.npy, and the
checksum is the loss of the last batch, taken after its step.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from contest import Contender, Contest

ROWS = 1_000_000
EXAMPLES = 4096
IDS_PER_EXAMPLE = 32
BATCHES = 16  # so that a batch's rows have left the caches when it comes round again
RATE = 0.05
ZIPF_EXPONENT = 1.05


@dataclass(frozen=True)
class Case:
    name: str
    width: int = 64
    threads: int = 1
    adagrad: bool = False
    zipf: bool = False


BASE = Case("width 64")
CASES = (
    BASE,
    Case("two threads", threads=2),
    Case("Adagrad", adagrad=True),
    Case("Zipf ids", zipf=True),
    Case("width 16", width=16),
    Case("width 128", width=128),
)


def write_workload(case: Case, folder: Path) -> None:
    random = np.random.default_rng(0)
    shape = (BATCHES, EXAMPLES, IDS_PER_EXAMPLE)
    if case.zipf:
        odds = np.arange(1, ROWS + 1) ** -ZIPF_EXPONENT
        ids = random.choice(random.permutation(ROWS), shape, p=odds / odds.sum())
    else:
        ids = random.integers(ROWS, size=shape)
    folder.mkdir(parents=True, exist_ok=True)
    np.save(folder / "ids.npy", ids)
    np.save(folder / "indices.npy", np.argwhere(np.ones(shape[1:])).copy())
    np.save(folder / "rows.npy", random.standard_normal((ROWS, 1), np.float32))
    np.save(folder / "columns.npy", random.standard_normal((1, case.width), np.float32))
    np.save(folder / "gradient.npy", random.standard_normal((EXAMPLES, case.width), np.float32))
    np.save(folder / "settings.npy", np.array([case.threads, case.adagrad, RATE], np.float32))


def embedding_contests(build: Path, folder: Path, pytorch: Path) -> list[Contest]:
    """`pytorch` is the environment of bench/environment.yml."""
    peer = str(Path(__file__).with_name("peer.py"))
    programs = {
        "tfops": [str(build / "bench/embedding/embedding_tfops")],
        "PyTorch": [str(pytorch / "bin/python"), peer, "pytorch"],
        "TensorFlow": [sys.executable, peer, "tensorflow"],
    }
    targets: dict[str, dict[str, float]] = {
        "lookup": {"PyTorch": 1.2, "TensorFlow": 3},
        "step": {"PyTorch": 8, "TensorFlow": 5},
    }
    contests = []
    for case in CASES:
        workload = folder / "embedding" / case.name.replace(" ", "_")
        write_workload(case, workload)
        for work, count in [("step", 5)] if case.adagrad else [("lookup", 16), ("step", 5)]:
            contenders = [
                Contender(
                    name,
                    [*program, work, str(workload)],
                    targets[work].get(name) if case == BASE else None,
                )
                for name, program in programs.items()
            ]
            key, rounds = ("embedding", 31) if case == BASE else ("embedding_more", 9)
            title = f"an embedding {work}, {case.name}"
            contests.append(Contest(key, title, count, contenders, rounds))
    return contests
