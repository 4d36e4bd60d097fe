"""recommend.c in Keras: recommend.py CSV_FILE USER [EPOCHS]."""

import sys
from typing import Any

import keras
import tensorflow as tf
from keras import layers, ops

WIDTH, BATCH, SHOWN = 32, 256, 5


def is_held_out(user: Any, item: Any) -> Any:
    return tf.strings.to_hash_bucket_fast(user + item, 10) == 0


def as_example(user: Any, item: Any) -> Any:
    drawn = tf.random.uniform(tf.shape(item), 0, items.vocabulary_size(), tf.int64)
    return (users(user), items(item), drawn), tf.ones_like(drawn)


pairs = tf.data.experimental.CsvDataset(
    sys.argv[1], [tf.string] * 2, header=True, select_cols=[0, 1]
)
users, items = layers.StringLookup(num_oov_indices=0), layers.StringLookup(num_oov_indices=0)
users.adapt(pairs.batch(BATCH).map(lambda user, _: user))
items.adapt(pairs.batch(BATCH).map(lambda _, item: item))
train = pairs.filter(lambda *pair: ~is_held_out(*pair)).shuffle(100000)
test = pairs.filter(is_held_out).batch(BATCH).map(as_example)

user, liked, drawn = (keras.Input([], dtype="int64") for _ in range(3))
item_rows = layers.Embedding(items.vocabulary_size(), WIDTH)
taste = layers.Dense(WIDTH)(layers.Embedding(users.vocabulary_size(), WIDTH)(user))
lead = ops.sum(taste * (item_rows(liked) - item_rows(drawn)), axis=1, keepdims=True)
model = keras.Model([user, liked, drawn], lead)
loss = keras.losses.BinaryCrossentropy(from_logits=True)
accuracy = keras.metrics.BinaryAccuracy("accuracy", threshold=0)
model.compile(keras.optimizers.Adam(0.005), loss, metrics=[accuracy])
epochs = int(sys.argv[3]) if len(sys.argv) > 3 else 10
model.fit(train.batch(BATCH).map(as_example), epochs=epochs, validation_data=test)

scores = ops.matmul(item_rows.embeddings, keras.Model(user, taste)(users([sys.argv[2]]))[0])
for best in ops.top_k(scores, min(SHOWN, len(scores)))[1]:
    print(items.get_vocabulary()[best])
