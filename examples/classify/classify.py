"""classify.c in Keras: learns to tell text files apart, from one folder for each class."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf

BUCKETS, LINES_PER_FILE, BATCH_SIZE = 1 << 16, 100, 256
WIDTH, SHUFFLE_BUFFER = 16, 20000


def is_text(path: Path) -> bool:
    """Whether the file starts as text: no NUL, no UTF-16 or gzip mark, and lines that end in LF."""
    with path.open("rb") as file:
        head = file.read(1 << 16)
    if head.startswith((b"\xff\xfe", b"\xfe\xff", b"\x1f\x8b")):
        return False
    return b"\0" not in head and (b"\n" in head or b"\r" not in head)


def text_files(folder: Path) -> list[Path]:
    """The text files under a folder, but for hidden ones."""
    if not folder.is_dir():
        sys.exit(f"{folder} is not a folder")
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part[0] == "." for part in path.relative_to(folder).parts)
    ]
    texts = [path for path in found if is_text(path)]
    if skipped := len(found) - len(texts):
        print(f"{folder}: skipped {skipped} files that are not plain text", file=sys.stderr)
    if len(texts) < 2:
        sys.exit(f"{folder} needs at least 2 text files, one to learn from and one to test on")
    return texts


def hash_words(lines: Any) -> Any:
    """The bucket of each word and punctuation mark in a vector of lines, a row a line."""
    spaced = tf.strings.regex_replace(lines, "[[:punct:]]", r" \0 ")
    words = tf.strings.split(spaced).to_sparse()
    return words.with_values(tf.strings.to_hash_bucket_fast(words.values, BUCKETS))


def read_file(path: Any, number: Any) -> Any:
    def hash_lines(lines: Any) -> Any:
        return tf.io.serialize_many_sparse(hash_words(lines)), tf.fill(tf.shape(lines), number)

    lines = tf.data.TextLineDataset(path).filter(lambda line: tf.strings.strip(line) != "")
    return lines.take(LINES_PER_FILE).batch(LINES_PER_FILE).map(hash_lines).unbatch()


def corpus_lines(numbers: Any) -> Any:
    """An element for each line of these files: its serialized words, and its file's number."""
    files = tf.data.Dataset.from_tensor_slices((np.array(paths)[numbers], numbers))
    files = files.shuffle(len(numbers), seed=1, reshuffle_each_iteration=False)
    lines = files.interleave(read_file, 4, LINES_PER_FILE, num_parallel_calls=4)
    return lines.snapshot(args.cache, compression="SNAPPY")


def batch_lines(lines: Any) -> Any:
    def deserialize(words: Any, files: Any) -> Any:
        words = tf.io.deserialize_many_sparse(words, tf.int64)
        words.set_shape([None, None])
        return words, files

    return lines.batch(BATCH_SIZE).map(deserialize)


def total_by_file(lines: Any, rows_of: Any) -> Any:
    """For each file, the sum of its lines' rows."""
    return sum(
        tf.math.unsorted_segment_sum(rows_of(words), files, len(paths)).numpy()
        for words, files in batch_lines(lines)
    )


def counts_of(words: Any) -> Any:
    lengths = tf.sparse.reduce_sum(words.with_values(tf.ones_like(words.values)), 1)
    return tf.stack([tf.ones_like(lengths), lengths], 1)


class Classifier(keras.Model):  # type: ignore[misc]
    def __init__(self, classes: int) -> None:
        super().__init__()
        spread = keras.initializers.TruncatedNormal(stddev=WIDTH**-0.5)
        self.table = self.add_weight(shape=(BUCKETS, WIDTH), initializer=spread, name="words")
        self.classes = keras.layers.Dense(classes)

    def call(self, words: Any) -> Any:
        features = tf.nn.safe_embedding_lookup_sparse(self.table.value, words, combiner="sqrtn")
        return self.classes(features)


def serve(lines: Any) -> Any:
    probabilities = tf.nn.softmax(model(hash_words(lines)))
    classes = tf.gather(names, tf.argmax(probabilities, 1))
    return {"classes": classes, "probabilities": probabilities}


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--cache", default="classify-cache", help="keep the hashed lines here")
parser.add_argument("--epochs", type=int, default=2, help="passes over the training files")
parser.add_argument("--export", help="write a SavedModel, from lines to classes")
parser.add_argument("folders", nargs="+", type=Path)
args = parser.parse_args()
names = [str(folder) for folder in args.folders]
if len(set(names)) < max(2, len(names)):
    parser.error("give at least two folders, one for each class")

classes = [text_files(folder) for folder in args.folders]
paths = [str(path) for files in classes for path in files]
labels = np.array([label for label, files in enumerate(classes) for _ in files])
is_held_out = np.array([i % 5 == 1 for files in classes for i in range(len(files))])
training = corpus_lines(np.flatnonzero(~is_held_out))
held_out = corpus_lines(np.flatnonzero(is_held_out))

print(f"Reading {len(paths)} files")
counts = total_by_file(training.concatenate(held_out), counts_of)
print(f"\n{'files':>7} {'lines':>9} {'words/line':>11}  class")
for label, name in enumerate(names):
    if not counts[(labels == label) & ~is_held_out].any():
        sys.exit(f"{name} has no text to learn from")
    line_count, word_count = counts[labels == label].sum(0)
    print(f"{len(classes[label]):7} {line_count:9} {word_count / line_count:11.1f}  {name}")

model = Classifier(len(names))
loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
model.compile(keras.optimizers.Adagrad(0.3), loss, metrics=["accuracy"])
batches = batch_lines(training.shuffle(SHUFFLE_BUFFER, seed=1))
model.fit(batches.map(lambda words, files: (words, tf.gather(labels, files))), epochs=args.epochs)

# A file's class is the one that makes its lines most probable.
scores = total_by_file(held_out, lambda words: tf.nn.log_softmax(model(words)))
right = (scores.argmax(1) == labels)[is_held_out]
largest, size = Counter(labels[is_held_out]).most_common(1)[0]
print(f"\nAccuracy on {len(right)} held-out files: {right.mean():.1%}")
print(f"Always guessing {names[largest]}: {size / len(right):.1%}")

if args.export:
    served = tf.Module()
    served.weights = [weight.value for weight in model.weights]
    signature = tf.function(serve, input_signature=[tf.TensorSpec([None], tf.string, "lines")])
    tf.saved_model.save(served, args.export, signature)
    print(f"Exported a SavedModel to {args.export}")
