"""The demo's pipeline in tf.data, speaking as worker.h says: peer.py WORK FOLDER.

WORK is files or snapshot, or whole_files, which reads each file into one string and splits that.
"""

import sys
import time
from pathlib import Path
from typing import Any

import tensorflow as tf
from tensorflow.python.data.ops.readers import ParallelInterleaveDataset

BUCKETS, LINES_PER_FILE, BATCH_SIZE = 1 << 16, 100, 256


def hash_lines(lines: Any, number: Any) -> Any:
    lines = tf.boolean_mask(lines, tf.strings.strip(lines) != "")[:LINES_PER_FILE]
    spaced = tf.strings.regex_replace(lines, "[[:punct:]]", r" \0 ")
    indices, words, shape = tf.raw_ops.StringSplitV2(input=spaced, sep="")
    ids = tf.SparseTensor(indices, tf.strings.to_hash_bucket_fast(words, BUCKETS), shape)
    return tf.io.serialize_many_sparse(ids), tf.fill(tf.shape(lines), number)


def read_file(path: Any, number: Any) -> Any:
    first = tf.data.TextLineDataset(path).batch(1024).take(1)
    return first.map(lambda lines: hash_lines(lines, number)).unbatch()


def read_whole_file(path: Any, number: Any) -> Any:
    lines = tf.raw_ops.StringSplitV2(input=[tf.io.read_file(path)], sep="\n").values
    return tf.data.Dataset.from_tensor_slices(hash_lines(lines, number))


def main(work: str, folder: Path) -> None:
    paths = [str(path) for i, path in enumerate(sorted(folder.glob("text/*"))) if i % 5 != 1]
    files = tf.data.Dataset.from_tensor_slices((paths, tf.range(len(paths), dtype=tf.int64)))
    files = files.shuffle(len(paths), seed=1, reshuffle_each_iteration=False)
    read = read_whole_file if work == "whole_files" else read_file
    lines = ParallelInterleaveDataset(files, read, 4, 1 << 26, False, LINES_PER_FILE, 8)
    if work == "snapshot":
        lines = lines.snapshot(str(folder / "snapshot_python"), compression="SNAPPY")
    batches = lines.batch(BATCH_SIZE).map(
        lambda words, _: tf.raw_ops.DeserializeSparse(serialized_sparse=words, dtype=tf.int64)[1]
    )
    if work == "files":  # which is a tenth faster so
        options = tf.data.Options()
        options.autotune.enabled = False
        batches = batches.prefetch(2).with_options(options)
    for line in sys.stdin:
        start = time.perf_counter()
        words = sum(len(ids) for _ in range(int(line)) for ids in batches)
        print(time.perf_counter() - start, words, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
