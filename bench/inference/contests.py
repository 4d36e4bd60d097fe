"""Frozen and compiled models beside ONNX Runtime, OpenVINO and LiteRT.

Words in ONLY pick rows. Naming any word of a group in GROUPS leaves out the rest of that group, so
`mlp batch_1 threads_1 onnx` is one contest with one peer. `inference` picks every row.
"""

import itertools
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from contest import Contender, Contest
from inference.cases import load_case
from inference.programs import Programs
from inference.store import HERE, environment, export, run_script


@dataclass(frozen=True)
class Model:
    title: str
    # How many times ONNX Runtime's speed tfops should have on one thread, at batch 1 and 32.
    targets: tuple[float, float]
    # For batch 1 and 32: the calls in a round, and the rounds.
    counts: tuple[int, int]
    rounds: tuple[int, int]
    # The file that each peer is fastest on, where that is not its usual one.
    files: tuple[tuple[str, str], ...] = ()


MODELS = {
    "mlp": Model("an MLP", (3, 1.5), (3000, 600), (41, 41)),
    "transformer": Model("a transformer", (1.5, 1), (15, 1), (41, 31), (("onnx", "fused"),)),
    "lstm": Model("an LSTM", (1.5, 1), (60, 3), (41, 41), (("litert", "loop"),)),
    "mobilenet_v2": Model("MobileNetV2", (1.3, 1), (3, 1), (41, 9)),
    "minilm": Model("MiniLM", (1.2, 1), (1, 1), (41, 5), (("onnx", "fused"),)),
    "resnet50": Model("ResNet50", (1.1, 1), (1, 1), (21, 4)),
}
PEERS = {"onnx": "ONNX Runtime", "openvino": "OpenVINO", "litert": "LiteRT"}
BATCHES = {"batch_1": 1, "batch_32": 32}
THREADS = {"threads_1": 1, "threads_2": 2}
GROUPS = {
    "subjects": [*MODELS, "start", "size"],
    "batches": [*BATCHES],
    "threads": [*THREADS],
    "instructions": ["native", "avx2"],
    "forms": ["frozen", "compiled"],
    "peers": [*PEERS],
}
WORDS = {"inference", *itertools.chain(*GROUPS.values())}
HELD_TO_AVX2 = ["env", "TFOPS_INSTRUCTIONS=avx2", "ONEDNN_MAX_CPU_ISA=AVX2"]


def is_wider_than_avx2() -> bool:
    return "avx512f" in Path("/proc/cpuinfo").read_text().split()


class Inference:
    """Making a contest also makes the models, conversions and programs that it lacks."""

    def __init__(self, build: Path, models: Path, only: list[str]) -> None:
        self.models = models
        self.folder = build / "bench/inference"
        self.programs = Programs(build, models)
        self.picked = {
            group: [word for word in words if word in only] or words
            for group, words in GROUPS.items()
        }
        if only and not WORDS & set(only):
            self.picked["subjects"] = []
        if "compiled" not in self.picked["forms"]:
            self.picked["subjects"] = self.timed_models()
        if not is_wider_than_avx2():
            self.picked["instructions"] = ["native"]
        self.conversions: dict[str, set[Path]] = {}

    def workload(self, name: str, batch: int) -> str:
        """The model's case, repeated or cut to the batch."""
        folder = self.folder / f"{name}_{batch}"
        folder.mkdir(parents=True, exist_ok=True)
        inputs, outputs = load_case(self.models / name)
        arrays = {f"in_{index}": array for index, array in enumerate(inputs.values())}
        (arrays["out"],) = outputs.values()
        for key, array in arrays.items():
            np.save(folder / f"{key}.npy", np.resize(array, (batch, *array.shape[1:])))
        return str(folder)

    def converted(self, name: str, form: str, batch: int) -> str:
        """Asks for one of the forms in convert.py."""
        suffix = "tflite" if form in ["litert", "loop"] else "onnx"
        file = self.models / "converted" / name / f"{form}_{batch}.{suffix}"
        if not file.exists():
            self.conversions.setdefault(name, set()).add(file)
        return str(file)

    def export(self, names: list[str]) -> None:
        export(HERE / "models.py", self.models, [name for name in names if name != "minilm"])
        export(HERE / "pretrained.py", self.models, [*{"minilm"} & {*names}], tf_keras=True)

    def convert(self) -> None:
        for name, files in self.conversions.items():
            print(f"Converting {name} for the peers", file=sys.stderr)
            (self.models / "converted" / name).mkdir(parents=True, exist_ok=True)
            python = environment(HERE / "environment.yml") / "bin/python"
            isolated = ["unshare", "--map-root-user", "--net"]
            run_script([*isolated, python, HERE / "convert.py", self.models / name, *sorted(files)])

    def peer(self, peer: str, name: str, batch: int) -> list[str]:
        form = dict(MODELS[name].files).get(peer, "litert" if peer == "litert" else "plain")
        return [*self.programs.peer(peer), self.converted(name, form, batch)]

    def speed(self, name: str, batch: int, threads: int, held: bool) -> Contest:
        model, size = MODELS[name], int(batch > 1)
        arguments = [self.workload(name, batch), str(batch), str(threads)]
        prefix = HELD_TO_AVX2 if held else []
        contenders = [
            Contender(form, [*prefix, *self.programs.ours(form, name, held), *arguments])
            for form in self.picked["forms"]
        ]
        for peer in self.picked["peers"]:
            command = [*prefix, *self.peer(peer, name, batch), *arguments]
            if held and peer != "openvino":  # the others have no such setting
                contenders.append(Contender(f"{PEERS[peer]}, not held", command))
            else:
                target = model.targets[size] if threads == 1 else 1
                contenders.append(
                    Contender(PEERS[peer], command, target if peer == "onnx" else None)
                )
        title = f"{model.title}, batch {batch}, {'one thread' if threads == 1 else 'two threads'}"
        title += ", AVX2" if held else ""
        count, rounds, forms = model.counts[size], model.rounds[size], len(self.picked["forms"])
        return Contest(name, title, count, contenders, rounds, forms=forms, stops_idle=True)

    def start(self) -> Contest:
        name = "mobilenet_v2"
        arguments = [self.workload(name, 1), "1", "1", "first"]
        peer = [*self.programs.peer("onnx"), self.converted(name, "optimised", 1)]
        contenders = [
            Contender("compiled", [*self.programs.ours("compiled", name), *arguments]),
            Contender(PEERS["onnx"], [*peer, *arguments], 3),
        ]
        title = "MobileNetV2, from process start to first result"
        return Contest("start", title, 1, contenders, 31, whole_process=True)

    def timed_models(self) -> list[str]:
        return [name for name in MODELS if name in self.picked["subjects"]]

    def sized_models(self) -> list[str]:
        return (self.timed_models() or [*MODELS]) if "size" in self.picked["subjects"] else []

    def contests(self) -> list[Contest]:
        picked = self.picked
        starts = ["mobilenet_v2"] if "start" in picked["subjects"] else []
        self.export(sorted({*self.timed_models(), *self.sized_models(), *starts}))
        rows = picked["instructions"], self.timed_models(), picked["batches"], picked["threads"]
        contests = [
            self.speed(name, BATCHES[batch], THREADS[threads], instructions == "avx2")
            for instructions, name, batch, threads in itertools.product(*rows)
        ]
        contests += [self.start() for _ in starts]
        self.convert()
        return contests

    def size_table(self) -> list[str]:
        lines = ["| compiled model | weights | stripped program | more by | net.c compiles in |"]
        lines += ["|---|--:|--:|--:|--:|"]
        for name in self.sized_models():
            weights, program, seconds = self.programs.costs(name)
            sizes = [f"{size / 1000:,.0f} KB" for size in [weights, program, program - weights]]
            lines += [f"| {' | '.join([MODELS[name].title, *sizes])} | {seconds:.1f} s |"]
        return lines
