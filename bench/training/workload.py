"""Four models in Keras, and the checkpoint from which their twins in models.c start."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

CLASSES = 10
CHARACTERS, CONTEXT, WIDTH = 65, 64, 96
WORDS = 2000


class Embedding(layers.Embedding):  # type: ignore[misc]
    """With a dense gradient. On TensorFlow, Keras's Adam would square the gradient of each use of a
    row by itself, and not their sum."""

    def call(self, ids: Any) -> Any:
        return tf.gather(self.embeddings * 1, ids)


def mlp(x: Any) -> Any:
    x = layers.Dense(256, "relu", name="first")(x)
    x = layers.Dense(128, "relu", name="second")(x)
    return layers.Dense(CLASSES, name="head")(x)


def transformer_block(name: str, x: Any) -> Any:
    h = layers.LayerNormalization(name=f"{name}_norm1")(x)
    x += layers.MultiHeadAttention(4, 24, name=f"{name}_attention")(h, h, use_causal_mask=True)
    h = layers.LayerNormalization(name=f"{name}_norm2")(x)
    h = layers.Dense(4 * WIDTH, "gelu", name=f"{name}_up")(h)
    return x + layers.Dense(WIDTH, name=f"{name}_down")(h)


class Positions(Embedding):
    def call(self, x: Any) -> Any:
        return x + super().call(tf.range(CONTEXT))

    def compute_output_spec(self, x: Any) -> Any:
        return keras.KerasTensor(x.shape)


def gpt(x: Any) -> Any:
    x = Embedding(CHARACTERS, WIDTH, name="tokens")(x)
    x = Positions(CONTEXT, WIDTH, name="positions")(x)
    x = transformer_block("b", transformer_block("a", x))
    return layers.Dense(CHARACTERS, name="head")(layers.LayerNormalization(name="norm")(x))


def normalized_conv(name: str, x: Any, filters: int, size: int, strides: int) -> Any:
    x = layers.Conv2D(filters, size, strides, "same", use_bias=False, name=f"{name}_conv")(x)
    return layers.BatchNormalization(name=f"{name}_norm")(x)


def residual_block(name: str, x: Any, filters: int, strides: int) -> Any:
    h = keras.ops.relu(normalized_conv(f"{name}1", x, filters, 3, strides))
    h = normalized_conv(f"{name}2", h, filters, 3, 1)
    return keras.ops.relu(h + (normalized_conv(name, x, filters, 1, strides) if strides > 1 else x))


def resnet(x: Any) -> Any:
    x = keras.ops.relu(normalized_conv("stem", x, 16, 3, 1))
    for name, filters, strides in [("a", 16, 1), ("b", 32, 2), ("c", 64, 2)]:
        x = residual_block(name, x, filters, strides)
    return layers.Dense(CLASSES, name="head")(layers.GlobalAveragePooling2D()(x))


def lstm(x: Any) -> Any:
    x = Embedding(WORDS, 64, name="words")(x)
    return layers.Dense(CLASSES, name="head")(layers.LSTM(128, name="memory")(x))


# The function, the shape of an example, and the number of ids if it is made of those.
MODELS: dict[str, tuple[Callable[[Any], Any], tuple[int, ...], int | None]] = {
    "mlp": (mlp, (784,), None),
    "gpt": (gpt, (CONTEXT,), CHARACTERS),
    "resnet": (resnet, (32, 32, 3), None),
    "lstm": (lstm, (CONTEXT,), WORDS),
}


def write_checkpoint(prefix: Path, tensors: Mapping[str, Any]) -> None:
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=list(tensors),
        shape_and_slices=[""] * len(tensors),
        tensors=list(tensors.values()),
    )


def build(name: str, rate: float, xla: bool = False) -> Any:
    """The compiled model. Its weights are the same at each call."""
    keras.utils.set_random_seed(0)
    function, shape, ids = MODELS[name]
    x = keras.Input(shape, dtype="int32" if ids else "float32")
    model = keras.Model(x, function(x))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(rate), loss, jit_compile=xla)
    return model


def write_workload(prefix: Path, name: str, rate: float, batches: int, batch: int) -> Any:
    """Writes the weights, the rate, and the batches "x" and "y". Gives the model."""
    model = build(name, rate)
    random = np.random.default_rng(0)
    _, shape, ids = MODELS[name]
    sizes = (batches, batch, *shape)
    x = random.integers(ids, size=sizes, dtype=np.int32) if ids else random.random(sizes, "f")
    *label_shape, classes = model.output_shape[1:]
    y = random.integers(classes, size=(batches, batch, *label_shape), dtype=np.int32)
    weights = {weight.path: weight.numpy() for weight in model.weights}
    write_checkpoint(prefix, weights | {"x": x, "y": y, "rate": np.float32(rate)})
    return model
