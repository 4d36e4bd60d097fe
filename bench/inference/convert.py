"""Converts a SavedModel for the peers: convert.py MODEL FILE...

Each FILE is named FORM_BATCH.SUFFIX. Every size is fixed, so that a peer can fold all arithmetic
on shapes. This needs the environment of environment.yml.
"""

import sys
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import onnxruntime
import tensorflow as tf
import tf2onnx
from inference import fuse
from inference.cases import randomise
from inference.models import lstm
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


@cache
def load(model: Path) -> Any:
    return tf.saved_model.load(model)


def with_batch(model: Path, batch: int) -> Any:
    """The signature as a function of its inputs, in the order of their keys, to its one output."""
    signature = load(model).signatures["serving_default"]
    ports = dict(sorted(signature.structured_input_signature[1].items()))
    specs = [
        tf.TensorSpec((batch, *port.shape[1:]), port.dtype, key) for key, port in ports.items()
    ]

    def call(*inputs: Any) -> Any:
        (output,) = signature(**dict(zip(ports, inputs, strict=True))).values()
        return output

    return tf.function(call, specs, autograph=False)


@cache
def graph(model: Path, batch: int) -> Any:
    function = with_batch(model, batch)
    converted, _ = tf2onnx.convert.from_function(function, function.input_signature, opset=18)
    fuse.apply(converted, fuse.product, fuse.gelu, fuse.layer_norm)
    return converted


def plain(model: Path, batch: int, file: Path) -> None:
    file.write_bytes(graph(model, batch).SerializeToString())


def fused(model: Path, batch: int, file: Path) -> None:
    copy = deepcopy(graph(model, batch))
    fuse.apply(copy, fuse.attention)
    file.write_bytes(copy.SerializeToString())


def optimised(model: Path, batch: int, file: Path) -> None:
    """The graph after ONNX Runtime's own passes, from which it starts soonest."""
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = str(file)
    onnxruntime.InferenceSession(graph(model, batch).SerializeToString(), options)


def flatbuffer(function: Any) -> bytes:
    constant = convert_variables_to_constants_v2(function, lower_control_flow=False)
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([constant]).convert())


def litert(model: Path, batch: int, file: Path) -> None:
    file.write_bytes(flatbuffer(with_batch(model, batch).get_concrete_function()))


def loop(_: Path, batch: int, file: Path) -> None:
    """LiteRT cannot convert the saved LSTM, so this traces it again, with the same weights.

    It runs the loop faster than either its own LSTM op or the unrolled steps.
    """
    model = lstm(batch)
    randomise(model)
    spec = tf.TensorSpec(model.inputs[0].shape)
    file.write_bytes(flatbuffer(tf.function(lambda x: model(x)).get_concrete_function(spec)))


FORMS: dict[str, Callable[[Path, int, Path], None]] = {
    form.__name__: form for form in [plain, fused, optimised, litert, loop]
}

if __name__ == "__main__":
    for target in map(Path, sys.argv[2:]):
        form, batch = target.stem.split("_")
        draft = target.with_stem(f"{target.stem}_draft")
        FORMS[form](Path(sys.argv[1]), int(batch), draft)
        draft.rename(target)
