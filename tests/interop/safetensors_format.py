"""The safetensors format in NumPy. `make test-models` checks this file against the real package."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np

Arrays = dict[str, Any]
DTYPES: dict[str, Any] = {
    "BOOL": np.bool_,
    "F8_E5M2": ml_dtypes.float8_e5m2,
    "F8_E4M3": ml_dtypes.float8_e4m3fn,
    "BF16": ml_dtypes.bfloat16,
    "C64": np.complex64,
    **{f"F{bits}": np.dtype(f"float{bits}") for bits in (16, 32, 64)},
    **{f"I{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"U{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32, 64)},
}


def save(path: Path, arrays: Arrays, metadata: dict[str, str] | None = None) -> Path:
    header: dict[str, Any] = {"__metadata__": metadata} if metadata else {}
    data = b""
    for key, array in arrays.items():
        (name,) = [name for name, dtype in DTYPES.items() if array.dtype == dtype]
        offsets = [len(data), len(data) + array.nbytes]
        header[key] = {"dtype": name, "shape": array.shape, "data_offsets": offsets}
        data += array.tobytes()
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + data)
    return path


def load(path: Path) -> tuple[Arrays, dict[str, str] | None]:
    """It insists that each array is aligned in the file."""
    contents = path.read_bytes()
    start = 8 + int.from_bytes(contents[:8], "little")
    header = json.loads(contents[8:start])
    metadata = header.pop("__metadata__", None)
    arrays = {}
    for key, info in header.items():
        begin, end = (start + offset for offset in info["data_offsets"])
        array = np.frombuffer(contents[begin:end], DTYPES[info["dtype"]])
        assert begin % array.itemsize == 0
        arrays[key] = array.reshape(info["shape"])
    return arrays, metadata


def samples(dtypes: list[Any]) -> Arrays:
    """Random bits in each dtype, a scalar and an empty array."""
    rng = np.random.default_rng(0)
    arrays = {"größe/a.b": np.array(1.5, np.float32), "empty": np.zeros((2, 0), np.int16)}
    for dtype in map(np.dtype, dtypes):
        bits = rng.integers(2 if dtype.kind == "b" else 256, size=15 * dtype.itemsize, dtype="u1")
        arrays[dtype.name] = bits.view(dtype).reshape(3, 1, 5)
    return arrays


def described(arrays: Arrays) -> dict[str, tuple[str, tuple[int, ...], bytes]]:
    """For comparing bit by bit."""
    return {key: (array.dtype.name, array.shape, array.tobytes()) for key, array in arrays.items()}
