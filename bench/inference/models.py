"""Writes the benchmark's Keras models, with random weights: models.py FOLDER NAME..."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import keras
from inference.cases import calibrate, randomise, samples, save_keras
from keras import layers


def mlp() -> Any:
    stack = [layers.Dense(128, "relu"), layers.Dense(64, "relu"), layers.Dense(10, "softmax")]
    return keras.Sequential([keras.Input((64,), name="x"), *stack])


def transformer() -> Any:
    x = y = keras.Input((64, 128), name="x")
    for _ in range(2):
        y = layers.LayerNormalization()(y + layers.MultiHeadAttention(4, 32)(y, y))
        y = layers.LayerNormalization()(y + layers.Dense(128)(layers.Dense(512, "gelu")(y)))
    return keras.Model(x, y)


def lstm(batch: int | None = None) -> Any:
    return keras.Sequential([keras.Input((50, 64), batch, name="x"), layers.LSTM(128)])


def classifier(family: Callable[..., Any], side: int = 224) -> Any:
    """It gives logits, which tell more than probabilities do."""
    x = keras.Input((side, side, 3), name="x")
    return family(
        weights=None, input_tensor=x, input_shape=(side, side, 3), classifier_activation=None
    )


MODELS: dict[str, Callable[[], Any]] = {
    "mlp": mlp,
    "transformer": transformer,
    "lstm": lstm,
    "mobilenet_v2": partial(classifier, keras.applications.MobileNetV2),
    "resnet50": partial(classifier, keras.applications.ResNet50),
}


def write(model: Any, path: Path, scale: float = 1) -> None:
    """`scale` is the size of the inputs that the model expects."""
    shape = model.inputs[0].shape[1:]
    randomise(model)
    calibrate(model, scale * samples(shape, 8, seed=2))
    save_keras(model, path, scale * samples(shape))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        keras.utils.set_random_seed(1)
        write(MODELS[name](), Path(sys.argv[1], name))
