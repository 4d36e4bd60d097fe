"""Measures tfops beside its peers. `make bench` runs this with the oracle's Python."""

import argparse
import json
import os
import re
import subprocess
import sys
import sysconfig
from dataclasses import asdict
from pathlib import Path

from contest import Contender, Contest, Row, hold
from embedding.contests import embedding_contests
from inference.contests import WORDS, Inference
from inference.store import environment
from pipeline.contests import pipeline_contests
from pipeline.memory import memory_table
from report import HEADER, table_line
from training.contests import training_contests

HERE = Path(__file__).parent
TENSORFLOW = Path(sysconfig.get_path("purelib")) / "tensorflow"
KERNEL_HEADERS = TENSORFLOW / "include/tensorflow/core/kernels"
CPP = ["c++", "-std=c++17", "-w", f"-I{TENSORFLOW}/include", f"-I{sys.prefix}/include"]
WITHIN_15_PERCENT = 1 / 1.15
TABLE_PROGRAMS = {
    "deadlines": "bench/deadlines",
    "growth": "bench/growth/growth",
    "guards": "tests/sweep/cost",
}


def set_up(folder: Path) -> None:
    """Builds the peers that CMake does not, and writes the models. Done once."""
    ready = folder / "ready"
    sources = [HERE / name for name in ["worker.h", "ops_cpp.cc", "peers.py"]]
    newest = max(path.stat().st_mtime for path in [*sources, *HERE.glob("onnx/*")])
    if ready.exists() and ready.stat().st_mtime > newest:
        return
    print("Setting up the peers", file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    onnx = environment(HERE / "onnx/environment.yml")

    def linking(prefix: Path | str, *names: str) -> list[str]:
        flags = [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-Wl,--allow-shlib-undefined"]
        return [*flags, *(f"-l{name}" for name in names)]

    engine = linking(sys.prefix, "tensorflow_cc", "tensorflow_framework", "absl_status")
    runtime = linking(onnx, "onnxruntime")
    include = f"-I{onnx}/include/onnxruntime/core/session"
    commands: list[list[str | Path]] = [
        [*CPP, "-O2", "-DNDEBUG", HERE / "ops_cpp.cc", "-o", folder / "ops_cpp", *engine],
        ["cc", "-O2", include, HERE / "onnx/peer.c", "-o", folder / "onnx", *runtime],
        [sys.executable, HERE / "peers.py", "export", folder],
        [onnx / "bin/python", HERE / "onnx/models.py", folder],
    ]
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (folder / "include.c").write_text("#include <tfops/tfops.h>\n")
    (folder / "include.cc").write_text('#include "tensorflow/cc/ops/standard_ops.h"\n')
    ready.touch()


def enter_other_build(other: Path, build: Path, chosen: list[Contest]) -> None:
    """Builds ops_tfops.c on another build's headers and library, as one more peer of its own."""
    cache = (other / "CMakeCache.txt").read_text()
    (source,) = re.findall("^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)", cache, re.MULTILINE)
    program = build / "bench/ops_other"
    command = ["cc", "-O3", "-DNDEBUG", str(HERE / "ops_tfops.c"), "-o", str(program)]
    command += [f"-I{source}/include", f"-I{other}/include", f"-L{other}/lib", "-ltfops"]
    subprocess.run([*command, f"-Wl,-rpath,{other}/lib"], check=True)
    entered = set()
    for contest in chosen:
        ours, *arguments = contest.contenders[0].command
        if Path(ours).name == "ops_tfops" and contest.key not in entered:
            contest.contenders.append(Contender("the other build", [str(program), *arguments]))
            entered.add(contest.key)


def contests(build: Path, folder: Path) -> list[Contest]:
    programs = {
        "ops": [str(build / "bench/ops_tfops")],
        "models": [str(build / "bench/models_tfops")],
        "raw": [str(build / "bench/ops_raw")],
        "cpp": [str(folder / "ops_cpp")],
        "onnx": [str(folder / "onnx")],
        "python": [sys.executable, str(HERE / "peers.py")],
    }

    def enter(
        name: str, program: str, work: str, target: float | None = None, count: int | None = None
    ) -> Contender:
        return Contender(name, [*programs[program], work, str(folder)], target, count)

    def against_python(key: str, title: str, count: int) -> Contest:
        pair = [enter("tfops", "models", key), enter("Python", "python", key, 1)]
        return Contest(key, title, count, pair)

    building = [
        enter("tfops", "ops", "build"),
        enter("C API", "raw", "build", WITHIN_15_PERCENT),
        enter("C++ API", "cpp", "build", 1),
    ]
    building_slowly = [enter("tfops", "ops", "build"), enter("Python", "python", "build", 30)]
    scaling = [enter("tfops", "ops", "build"), enter("tfops, 100,000", "ops", "build", None, 10**5)]
    two = [
        enter("tfops", "ops", "call_2"),
        enter("TF_SessionRun", "raw", "call_2", 4),
        enter("the same, tuned by hand", "raw", "call_2_tuned", WITHIN_15_PERCENT),
        enter("Python, tf.function", "python", "call_2", 40, 200),
        enter("Python, Session.run", "python", "call_2_session", None, 200),
    ]
    many = [
        enter("tfops", "ops", "call_200"),
        enter("ONNX Runtime", "onnx", "call_200", 1),
        enter("TF_SessionRun, tuned", "raw", "call_200_tuned"),
    ]
    eager = [
        enter("tfops", "ops", "eager"),
        enter("C API", "raw", "eager", WITHIN_15_PERCENT),
        enter("Python, tf.add", "python", "eager", 3),
        enter("Python, tf.raw_ops", "python", "eager_raw", 3),
    ]
    small = [
        enter("tfops", "models", "small"),
        enter("Python", "python", "small", 5),
        enter("ONNX Runtime", "onnx", "small"),
    ]
    includes = [f"-I{HERE.parent}/include", f"-I{build}/include"]
    output = ["-c", "-o", str(folder / "include.o")]
    compiling = [
        Contender("tfops", ["cc", *includes, str(folder / "include.c"), *output]),
        Contender("standard_ops.h", [*CPP, str(folder / "include.cc"), *output], 50),
    ]
    return [
        Contest("build", "building 100,000 ops, each", 10**5, building, 21, counts_work=True),
        Contest("build", "building 20,000 ops, each", 20000, building_slowly, 5, counts_work=True),
        Contest("scale", "building 1,000,000 ops, each", 10**6, scaling, 3, counts_work=True),
        Contest("call_2", "a call of 2 ops", 5000, two),
        Contest("call_200", "a call of 200 ops", 500, many),
        Contest("eager", "an eager op", 5000, eager),
        Contest("small", "a Keras MLP, batch 1", 500, small),
        against_python("train_mlp", "an MLP's training step", 30),
        against_python("train_convnet", "a convnet's training step", 5),
        against_python("large", "ResNet50, batch 4", 1),
        *pipeline_contests(build, folder, KERNEL_HEADERS),
        Contest("compile", "compiling the header", 1, compiling, 5, whole_process=True),
    ]


def chosen_contests(build: Path, only: list[str]) -> list[Contest]:
    """All but those of inference. It installs and builds only the peers that they need."""
    folder = build / "bench/peers"
    keys = set(only) - WORDS - {*TABLE_PROGRAMS, "pipeline_memory"}
    chosen = [each for each in contests(build, folder) if not only or each.key in keys]
    if chosen:
        set_up(folder)
    if not only or keys & {"embedding", "embedding_more"}:
        more = embedding_contests(build, folder, environment(HERE / "environment.yml"))
        chosen += [each for each in more if not only or each.key in keys]
    if not only or "training" in keys:
        chosen += training_contests(build, folder)
    if unknown := keys - {each.key for each in chosen}:
        raise SystemExit(f"no contest is named {', '.join(sorted(unknown))}")
    return chosen


def other_tables(build: Path, only: list[str], inference: Inference) -> dict[str, list[str]]:
    """What is measured without a peer, as lines of Markdown."""
    tables = {}
    for key, program in TABLE_PROGRAMS.items():
        if not only or key in only:
            output = subprocess.check_output([build / program], cwd=build / "bench", text=True)
            tables[key] = output.splitlines()
    if not only or "pipeline_memory" in only:
        tables["memory"] = memory_table(build, build / "bench/peers", KERNEL_HEADERS)
    if inference.sized_models():
        tables["sizes"] = inference.size_table()
    return tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="the CMake build folder")
    parser.add_argument("--models", type=Path, required=True, help="where models are kept")
    parser.add_argument("--against", type=Path, help="another build folder, as one more peer")
    parser.add_argument("--set-up", action="store_true", help="install and convert, and no more")
    parser.add_argument("only", nargs="*", help="keys of the contests to hold; by default all")
    arguments = parser.parse_args()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    os.environ.update(ORT_DISABLE_TELEMETRY="1", OPENVINO_TELEMETRY_OPTOUT="1")
    build = arguments.build.resolve()
    chosen = chosen_contests(build, arguments.only)
    inference = Inference(build, arguments.models.resolve(), arguments.only)
    if arguments.against:
        enter_other_build(arguments.against.resolve(), build, chosen)
    chosen += inference.contests()
    if arguments.set_up:
        return

    rows: list[Row] = []
    if chosen:
        print(HEADER)
    for contest in chosen:
        for row in hold(contest):
            print(table_line(row), flush=True)
            rows.append(row)
    tables = other_tables(build, arguments.only, inference)
    for lines in tables.values():
        print("", *lines, sep="\n")
    results = {"is_full": not arguments.only, "rows": [*map(asdict, rows)], "tables": tables}
    (build / "bench/results.json").write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
