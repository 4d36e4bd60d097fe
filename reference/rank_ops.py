"""Prints the ops, the most used first. The first 400 have a line in op_summaries.txt.

Usage, from the top of the project and with the Python of tests/interop/environment.yml:

    rank_ops.py [FOLDER_OF_MODELS...]

It counts the files that use an op in each of four sources: models, Keras, TensorFlow's Python, and
tfops's own C. Python uses an op by its raw name or by a name in python_names.txt. Each source adds
log(1 + files) / log(1 + the files of its most used op) to the op's score.
"""

import importlib.util
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

OPS = {
    "tfo_" + entry["c_name"]: entry["op"]
    for entry in map(json.loads, Path("ops/manifest.jsonl").read_text().splitlines())
    if "deprecated" not in entry
}
OWN_FOLDERS = ("src", "cli", "examples", "bench")

# A NodeDef's op is its field 2, and in text it is `op: "Name"`.
NODE_TYPE = re.compile(rb'\x12([\x02-\x40])(?=([A-Z]\w+))|op: "(\w+)"')
RAW_CALL = re.compile(r"\b(?:gen_\w+|raw_ops)\.(\w+)\(")
PUBLIC_CALL = re.compile(r"\b(tf\.[\w.]+)\(")
INNER_CALL = re.compile(r"\b(?!gen_)\w+_ops\.(\w+)\(")  # as TensorFlow calls its own functions


def fold(name: str) -> str:
    return name.replace("_", "").lower()


def python_names() -> dict[str, set[str]]:
    """The ops of each Python name, and of its last word."""
    ops = defaultdict(set)
    for line in Path("reference/python_names.txt").read_text().splitlines():
        c_name, *names = line.partition(";")[0].split() or [""]
        for name in names if c_name in OPS else ():
            ops[name].add(OPS[c_name])
            if not name.startswith(("tf.sparse", "tf.ragged", "tf.data", "tf.strings")):
                ops[name.rpartition(".")[2]].add(OPS[c_name])
    return ops


def in_python(package: str, folder: str) -> Iterator[set[str]]:
    spec = importlib.util.find_spec(package)
    assert spec and spec.origin, f"{package} is not installed"
    named, raw = python_names(), {fold(op): op for op in OPS.values()}
    for path in (Path(spec.origin).parent / folder).rglob("*.py"):
        if not path.name.startswith("gen_"):
            text = path.read_text()
            names = PUBLIC_CALL.findall(text) + INNER_CALL.findall(text)
            ops = {raw.get(fold(name), "") for name in RAW_CALL.findall(text)}
            yield ops.union(*(named[name] for name in names))


def in_models(folders: list[str]) -> Iterator[set[str]]:
    for path in (path for folder in folders for path in Path(folder).rglob("*")):
        if path.suffix in (".pb", ".pbtxt", ".meta"):
            found = NODE_TYPE.findall(path.read_bytes())
            yield {(text or word[: size[0]]).decode() for size, word, text in found}


def in_own_code() -> Iterator[set[str]]:
    for path in (path for folder in OWN_FOLDERS for path in Path(folder).rglob("*.c")):
        yield {OPS.get(name, "") for name in re.findall(r"\b(tfo_\w+)\(", path.read_text())}


def scores(files: Iterable[set[str]]) -> dict[str, float]:
    known = set(OPS.values())
    counts = Counter(op for ops in files for op in ops & known)
    return {op: math.log1p(n) / math.log1p(max(counts.values())) for op, n in counts.items()}


def main() -> None:
    total: dict[str, float] = defaultdict(float)
    python = in_python("keras", "src"), in_python("tensorflow", "python")
    for source in (in_models(sys.argv[1:]), *python, in_own_code()):
        for op, score in scores(source).items():
            total[op] += score
    print("\n".join(sorted(total, key=lambda op: (-total[op], op))))


if __name__ == "__main__":
    main()
