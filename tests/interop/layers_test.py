"""scripts/check_layers.py, on small trees with one include each."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/check_layers.py"
HEADERS = ["src/graph/op.h", "src/graph/private.h", "src/flow/flow.h", "native/run.h"]


def check(folder, source, include):
    for name in [*HEADERS, source]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"#include {include}\n" if name == source else "")
    command = [sys.executable, SCRIPT, source]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("source", "include"),
    [
        ("src/exec/a.c", '"graph/op.h"'),
        ("src/graph/a.c", '"graph/private.h"'),
        ("src/compile/ops/a.c", '"native/run.h"'),
        ("native/a.c", "<math.h>"),
        ("cli/a.c", "<tfops/tfops.h>"),
    ],
)
def test_an_allowed_include_passes(tmp_path, source, include):
    assert check(tmp_path, source, include).returncode == 0


@pytest.mark.parametrize(
    ("source", "include", "message"),
    [
        ("src/tensor/a.c", '"graph/op.h"', "a.c:1: src/tensor may not include src/graph/op.h"),
        ("src/tensor/a.c", '"../graph/op.h"', "src/tensor may not include src/graph/op.h"),
        ("src/guard/a.c", '"flow/flow.h"', "src/guard may not include src/flow/flow.h"),
        ("src/exec/a.c", '"graph/private.h"', "is private to src/graph"),
        ("src/graph/a.c", '"native/run.h"', "src/graph may not include native/run.h"),
        ("cli/a.c", "<graph/op.h>", "cli may not include src/graph/op.h"),
        ("examples/a.c", '"graph/op.h"', "examples may not include src/graph/op.h"),
        ("native/a.c", "<tfops/types.h>", "nothing but libc"),
        ("src/unknown/a.c", "<math.h>", "has no row"),
    ],
)
def test_a_forbidden_include_fails_and_is_named(tmp_path, source, include, message):
    done = check(tmp_path, source, include)
    assert done.returncode == 1
    assert message in done.stderr
