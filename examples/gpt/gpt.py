"""gpt.c in Keras: gpt.py TEXT_FILE [EPOCHS [PROMPT [FOLDER]]]."""

import sys
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import layers

SYMBOLS, CONTEXT, WIDTH, HEADS, BLOCKS = 256, 64, 96, 4, 2
BATCH, EPOCH_STEPS, GENERATED = 16, 100, 400


def draw_batch(_: Any) -> Any:
    places = tf.random.uniform([BATCH, 1], 0, len(text) - CONTEXT, tf.int32) + tf.range(CONTEXT)
    return tf.gather(text, places), tf.gather(text, places + 1)


def block(x: Any) -> Any:
    h = layers.LayerNormalization()(x)
    x = x + layers.MultiHeadAttention(HEADS, WIDTH // HEADS)(h, h, use_causal_mask=True)
    h = layers.Dense(4 * WIDTH, "gelu")(layers.LayerNormalization()(x))
    return x + layers.Dropout(0.1)(layers.Dense(WIDTH)(h))


text = np.frombuffer(Path(sys.argv[1]).read_bytes(), "u1").astype("i4")
epochs = int(sys.argv[2]) if len(sys.argv) > 2 else 10
ids = keras.Input([None], dtype="int32")
places = keras.ops.cumsum(keras.ops.ones_like(ids), axis=1) - 1
x = layers.Embedding(SYMBOLS, WIDTH)(ids) + layers.Embedding(CONTEXT, WIDTH)(places)
for _ in range(BLOCKS):
    x = block(x)
model = keras.Model(ids, layers.Dense(SYMBOLS)(layers.LayerNormalization()(x)))

rate = keras.optimizers.schedules.CosineDecay(5e-3, epochs * EPOCH_STEPS)
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
model.compile(keras.optimizers.AdamW(rate, global_clipnorm=1), loss)
saving = [keras.callbacks.BackupAndRestore(folder) for folder in sys.argv[4:]]
model.fit(tf.data.Dataset.range(EPOCH_STEPS).map(draw_batch), epochs=epochs, callbacks=saving)

written = list((sys.argv[3] if len(sys.argv) > 3 else "\n").encode())
for _ in range(GENERATED):
    logits = model(np.array([written[-CONTEXT:]]))[:, -1]
    written.append(int(keras.random.categorical(logits / 0.7, 1)[0, 0]))
print(bytes(written).decode(errors="replace"))
