"""A model through OpenVINO or LiteRT: peer.py PEER, and then the arguments in workload.h.

A call goes straight to the library, on tensors that are already in place. The time that Python
takes for as many calls that do nothing is taken off.
"""

import ctypes
import sys
import sysconfig
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np


@dataclass
class Runner:
    infer: Callable[[], Any]
    idle: Callable[[], Any]
    result: Callable[[], Any]


def openvino(model: str, inputs: list[Any], threads: int) -> Runner:
    """Through the C API, since the Python one wraps the results of each call."""
    (path,) = Path(sysconfig.get_path("purelib")).glob("openvino/libs/libopenvino_c.so*")
    library = ctypes.PyDLL(str(path))

    def make(function: str, *arguments: Any, more: tuple[bytes, ...] = ()) -> ctypes.c_void_p:
        made = ctypes.c_void_p()
        if getattr(library, f"ov_{function}")(*arguments, ctypes.byref(made), *more):
            library.ov_get_last_err_msg.restype = ctypes.c_char_p
            raise SystemExit(f"{model}: {library.ov_get_last_err_msg().decode()}")
        return made

    def values(port: str, index: int) -> Any:
        tensor = make(f"infer_request_get_{port}_tensor_by_index", request, ctypes.c_size_t(index))
        size = make("tensor_get_byte_size", tensor).value or 0
        return (ctypes.c_char * size).from_address(make("tensor_data", tensor).value or 0)

    settings: tuple[bytes, ...] = (
        b"PERFORMANCE_HINT",
        b"LATENCY",
        b"INFERENCE_PRECISION_HINT",
        b"f32",
    )
    settings += (b"INFERENCE_NUM_THREADS", b"%d" % threads, b"ENABLE_HYPER_THREADING", b"YES")
    # Pinned to the first core, it would suffer more than the others from whatever else runs.
    settings += (b"ENABLE_CPU_PINNING", b"NO")
    source = make("core_create"), model.encode(), b"CPU", ctypes.c_size_t(len(settings))
    compiled = make("core_compile_model_from_file", *source, more=settings)
    request = make("compiled_model_create_infer_request", compiled)
    for index, array in enumerate(inputs):
        values("input", index).raw = array.tobytes()
    return Runner(
        partial(library.ov_infer_request_infer, request),
        partial(ctypes.PyDLL(None).labs, request),
        lambda: np.frombuffer(values("output", 0), np.float32),
    )


def litert(model: str, inputs: list[Any], threads: int) -> Runner:
    """The interpreter hands all that it can to XNNPACK by default."""
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(model, num_threads=threads)
    interpreter.allocate_tensors()
    ports = sorted(interpreter.get_input_details(), key=lambda port: str(port["name"]))
    for port, array in zip(ports, inputs, strict=True):
        interpreter.set_tensor(port["index"], array)
    output = interpreter.get_output_details()[0]["index"]
    native = interpreter._interpreter
    return Runner(
        partial(native.Invoke, 0),
        partial(native.NumTensors, 0),
        lambda: interpreter.get_tensor(output),
    )


def seconds_for(call: Callable[[], Any], count: int) -> float:
    start = time.perf_counter()
    for _ in range(count):
        call()
    return time.perf_counter() - start


def main(peer: str, model: str, workload: Path, threads: int) -> None:
    inputs = [np.load(file) for file in sorted(workload.glob("in_*.npy"))]
    expected = np.load(workload / "out.npy").ravel()
    runner = {"openvino": openvino, "litert": litert}[peer](model, inputs, threads)
    overhead = min(seconds_for(runner.idle, 1000) for _ in range(20)) / 1000
    for count in map(int, sys.stdin):
        if count > 1:
            runner.infer()
        seconds = seconds_for(runner.infer, count) - count * overhead
        actual = runner.result().ravel()
        if not np.abs(actual - expected).max() <= 1e-3 * np.abs(expected).max():
            raise SystemExit(f"{model}: differs from TensorFlow")
        print(seconds, np.abs(actual).sum(dtype=np.float64), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), int(sys.argv[5]))
