"""fashion.c in Keras: trains an image classifier on IDX files, plain or gzipped."""

import argparse
import gzip
import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
from keras import layers

BATCH, HIDDEN_UNITS = 128, 256


def read_idx(folder: Path, name: str, rank: int) -> Any:
    path = next(folder.glob(f"{name}[.-]idx{rank}-ubyte*"))
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    if data[:4] != bytes([0, 0, 8, rank]):
        sys.exit(f"{path}: not an IDX file of bytes in {rank} dimensions")
    shape = np.frombuffer(data, ">u4", rank, offset=4)
    return np.frombuffer(data, "u1", offset=4 + 4 * rank).reshape(shape)


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--epochs", type=int, default=8)
parser.add_argument("--checkpoints")
parser.add_argument("--logs")
parser.add_argument("--export")
parser.add_argument("data", nargs="?", type=Path, default="/usr/share/datasets/fashion-mnist")
args = parser.parse_args()
images, labels = read_idx(args.data, "train-images", 3), read_idx(args.data, "train-labels", 1)
tests = read_idx(args.data, "t10k-images", 3), read_idx(args.data, "t10k-labels", 1)

pixels = keras.Input(images.shape[1:], dtype="uint8", name="images")
x = layers.Flatten()(layers.Rescaling(1 / 128, -0.5)(pixels))
x = layers.Dense(HIDDEN_UNITS, "relu", name="hidden")(x)
model = keras.Model(pixels, layers.Dense(int(labels.max()) + 1, name="output")(x))
rate = keras.optimizers.schedules.PolynomialDecay(2e-3, args.epochs * -(-len(images) // BATCH), 0)
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
model.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), loss, metrics=["accuracy"])
model.summary()

callbacks = [keras.callbacks.TensorBoard(args.logs)] if args.logs else []
if args.checkpoints:
    callbacks.append(keras.callbacks.BackupAndRestore(args.checkpoints))
fit = model.fit(images, labels, BATCH, args.epochs, callbacks=callbacks, validation_data=tests)
print(f"test accuracy {fit.history['val_accuracy'][-1]:.2%}")
if args.export:
    model.export(args.export)
