"""Training steps of four models, beside model.fit with and without oneDNN and XLA."""

import sys
from pathlib import Path

from contest import Contender, Contest

BATCH = 32
BATCHES = 4
RATE = 1e-5  # so small that rounding does not drive the contenders apart

# The title, the steps in a round, the rounds and the target. Each count is a multiple of BATCHES,
# since fit starts each round from the first batch.
CASES = {
    "mlp": ("an MLP", 60, 11, 2.0),
    "gpt": ("a GPT", 4, 11, 1.1),
    "resnet": ("a ResNet", 4, 7, 1.1),
    "lstm": ("an LSTM", 4, 11, 1.1),
}


def on_kernels(onednn: bool, *command: str | Path) -> list[str]:
    return ["env", f"TF_ENABLE_ONEDNN_OPTS={int(onednn)}", *map(str, command)]


def training_contests(build: Path, folder: Path) -> list[Contest]:
    # Only these contests need TensorFlow in this process.
    from training.workload import write_workload

    peer = [f"PYTHONPATH={Path(__file__).parents[1]}", sys.executable, "-m", "training.peer"]
    (folder / "training").mkdir(parents=True, exist_ok=True)
    contests = []
    for name, (title, count, rounds, target) in CASES.items():
        prefix = folder / "training" / name
        write_workload(prefix, name, RATE, BATCHES, BATCH)
        ours = on_kernels(True, build / "bench/training/training_tfops", name, prefix)
        contenders = [Contender("tfops", ours)]
        for onednn, xla, label in [
            (0, 0, ""),
            (1, 0, ", oneDNN"),
            (0, 1, ", XLA"),
            (1, 1, ", both"),
        ]:
            command = on_kernels(bool(onednn), *peer, name, prefix, str(xla))
            contenders.append(Contender(f"model.fit{label}", command, target))
        contests.append(Contest("training", f"{title}'s step of Adam", count, contenders, rounds))
    return contests
