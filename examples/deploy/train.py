"""Trains a Keras model that names the shape of a noisy wave, and exports it to the given folder."""

import sys

import keras
import numpy as np
from numpy.typing import NDArray

SAMPLES = 64


def make_waves(count: int, seed: int) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Sine, square and sawtooth waves of 2 to 5 periods, with their numbers: 0, 1 and 2."""
    random = np.random.default_rng(seed)
    periods = random.uniform(2, 5, (count, 1))
    phase = (np.arange(SAMPLES) / SAMPLES * periods + random.random((count, 1))) % 1
    shapes = np.stack([np.sin(2 * np.pi * phase), np.sign(phase - 0.5), 2 * phase - 1])
    labels = random.integers(0, len(shapes), count)
    waves = shapes[labels, np.arange(count)] + random.normal(0, 0.1, phase.shape)
    return waves.astype(np.float32), labels


def main(folder: str) -> None:
    keras.utils.set_random_seed(1)
    model = keras.Sequential(
        [
            keras.Input((SAMPLES,), name="wave"),
            keras.layers.Reshape((SAMPLES, 1)),
            keras.layers.Conv1D(16, 7, activation="relu"),
            keras.layers.Conv1D(16, 5, strides=2, activation="relu"),
            keras.layers.GlobalMaxPooling1D(),
            keras.layers.Dense(3, activation="softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    model.fit(*make_waves(3000, seed=1), epochs=3, verbose=2)
    model.export(folder, verbose=False)


if __name__ == "__main__":
    main(sys.argv[1])
