"""Builds the contenders of inference that CMake cannot, and gives the commands of all."""

import os
import subprocess
import sys
from pathlib import Path

from inference.cases import load_case, weight_bytes
from inference.store import HERE, environment

CC = ["cc", "-std=c11", "-O2"]

# What compiled.c needs of a net.h, whose functions differ by model in their parameters.
ADAPTER = """#include "net.h"
#include "compiled.h"

const size_t input_bytes[] = {{{sizes}, 0}}, output_count = {count};

size_t workspace_bytes(int batch, int threads) {{
  return threads == 1 ? net_workspace_bytes(batch) : net_workspace_bytes_with(batch, threads);
}}

int run_net(int batch, void *const *inputs, float *output, void *workspace, int threads) {{
  if (threads == 1) return net_run(batch, {inputs}, output, workspace);
  net_threads pool = {{.each = pool_each, .count = threads}};
  return net_run_with(batch, {inputs}, output, workspace, NULL, &pool);
}}
"""


def is_fresh(product: Path, sources: list[Path]) -> bool:
    newest = max(source.stat().st_mtime for source in sources)
    return product.exists() and product.stat().st_mtime > newest


def children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


class Programs:
    def __init__(self, build: Path, models: Path) -> None:
        self.build = build
        self.models = models
        self.folder = build / "bench/inference"
        self.sources = [*HERE.glob("*.[ch]"), HERE.parent / "worker.h", Path(__file__)]

    def peer(self, peer: str) -> list[str]:
        runtimes = environment(HERE / "environment.yml")
        if peer != "onnx":
            return [str(runtimes / "bin/python"), str(HERE / "peer.py"), peer]
        program = self.folder / "onnx_runtime"
        if not is_fresh(program, [*self.sources, HERE / "environment.yml"]):
            # The makers' package has the library, but neither its header nor a file of its soname.
            headers = environment(HERE.parent / "onnx/environment.yml") / "include/onnxruntime"
            (library,) = runtimes.glob("lib/python3.11/*/onnxruntime/capi/libonnxruntime.so*")
            link = self.folder / "libonnxruntime.so.1"
            link.unlink(missing_ok=True)
            link.symlink_to(library)
            flags = [f"-I{headers}/core/session", f"-Wl,-rpath,{self.folder}", "-lm"]
            call("cc", "-O2", HERE / "onnx_runtime.c", link, *flags, "-o", program)
        return [str(program)]

    def ours(self, form: str, name: str, held: bool = False) -> list[str]:
        program = self.folder / "frozen" if form == "frozen" else self.compiled(name, held)
        return [str(program), str(self.models / name)]

    def compiled(self, name: str, held: bool = False) -> Path:
        folder = self.folder / (f"{name}_avx2" if held else name)
        program, tool = folder / "compiled", self.build / "bin/tfops"
        if is_fresh(program, [*self.sources, tool, self.build / "lib/libtfops.so"]):
            return program
        print(f"Compiling {name}", file=sys.stderr)
        call(tool, "compile", self.models / name, "--name", "net", "--output-dir", folder)
        cap = ["-DNET_INSTRUCTIONS_AVX2"] if held else []
        start = children_seconds()
        call(*CC, *cap, "-c", folder / "net.c", "-o", folder / "net.o")
        (folder / "seconds").write_text(str(children_seconds() - start))
        inputs, outputs = load_case(self.models / name)
        adapter = ADAPTER.format(
            sizes=", ".join(str(array[0].nbytes) for array in inputs.values()),
            count=sum(array[0].size for array in outputs.values()),
            inputs=", ".join(f"inputs[{index}]" for index in range(len(inputs))),
        )
        (folder / "adapter.c").write_text(adapter)
        parts = [HERE / "compiled.c", folder / "adapter.c", folder / "net.o"]
        call("cc", "-O2", "-s", "-pthread", f"-I{HERE}", *parts, "-lm", "-o", program)
        return program

    def costs(self, name: str) -> tuple[int, int, float]:
        """The bytes of the weights and of the stripped program, and the CPU time of net.c."""
        program = self.compiled(name)
        seconds = float(program.with_name("seconds").read_text())
        return weight_bytes(self.models / name), program.stat().st_size, seconds
