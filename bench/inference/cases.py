"""Gives Keras models weights, and saves models with a case that Python has computed.

A case is the folder `case` inside a SavedModel. It holds in_KEY.npy for each input of the
signature, and out_KEY.npy for each output. It is written last, so it marks a finished export.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

Arrays = dict[str, Any]
BATCH = 2


def is_saved(path: Path) -> bool:
    return (path / "case").is_dir()


def save_case(path: Path, inputs: Arrays, outputs: Arrays) -> None:
    draft = path / "case.draft"
    draft.mkdir(exist_ok=True)
    for prefix, arrays in [("in", inputs), ("out", outputs)]:
        for key, array in arrays.items():
            np.save(draft / f"{prefix}_{key}.npy", np.asarray(array))
    draft.rename(path / "case")


def load_case(path: Path) -> tuple[Arrays, Arrays]:
    """The inputs and the outputs, each in the order of their keys."""

    def read(prefix: str) -> Arrays:
        files = {file.stem.removeprefix(prefix): file for file in path.glob(f"case/{prefix}*.npy")}
        return {key: np.load(files[key]) for key in sorted(files)}

    return read("in_"), read("out_")


def weight_bytes(path: Path) -> int:
    """The size of a SavedModel's float variables. Keras 3 stores each twice, which counts once."""
    import tensorflow as tf

    reader = tf.train.load_checkpoint(str(path / "variables/variables"))
    dtypes = reader.get_variable_to_dtype_map()
    arrays = (reader.get_tensor(key) for key, dtype in dtypes.items() if dtype == tf.float32)
    return sum({hash(array.tobytes()): array.nbytes for array in arrays}.values())


def samples(shape: tuple[int, ...], count: int = BATCH, seed: int = 0) -> Any:
    """Noise about a level that differs by example and channel, so that pooling keeps them apart."""
    random = np.random.default_rng(seed)
    levels = random.normal(size=(count, *[1] * (len(shape) - 1), shape[-1]))
    return (0.8 * random.normal(size=(count, *shape)) + 0.6 * levels).astype(np.float32)


def randomise(model: Any) -> None:
    """Moves every weight off its default, and scales kernels so that signals do not fade."""
    random = np.random.default_rng(1)
    for weight in model.weights:
        if weight.dtype != "float32":
            continue
        shape = tuple(weight.shape)
        name = weight.name.split("/")[-1].removesuffix(":0")
        if "kernel" in name:
            # A depthwise kernel looks like one with a single output channel.
            is_depthwise = len(shape) == 4 and shape[-1] == 1
            fan_in = math.prod(shape[:2] if is_depthwise else shape[:-1])
            if len(shape) == 3:  # attention's projections split either side into heads
                fan_in = max(shape[0], shape[0] * shape[1] if shape[0] < shape[2] else 0)
            gain = 2 if len(shape) == 4 else 1
            values = random.standard_normal(shape, np.float32) * math.sqrt(gain / fan_in)
        elif any(word in name for word in ["gamma", "scale", "variance"]):
            values = random.uniform(0.6, 1.2, shape)
        else:
            values = random.normal(0, 1 if name == "embeddings" else 0.2, shape)
        weight.assign(np.asarray(values, np.float32))


def calibrate(model: Any, batch: Any) -> None:
    """Gives each batch norm the statistics that it sees, as training would."""
    for layer in model.layers:
        if hasattr(layer, "moving_mean"):
            layer.momentum = 0.0
    model(batch, training=True)


def save_keras(model: Any, path: Path, x: Any) -> None:
    """For a Keras 3 model whose only input is named x."""
    model.export(path, verbose=False)
    save_case(path, {"x": x}, {"output_0": model(x)})
