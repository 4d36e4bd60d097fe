"""The click log in tf.data, speaking as worker.h says: csv_peer.py CsvDataset|decode_csv FOLDER."""

import sys
import time
from pathlib import Path
from typing import Any

import tensorflow as tf

BATCH_SIZE = 256
DTYPES = [tf.int64] * 4 + [tf.float32] * 4 + [tf.string] * 4


def read(way: str, path: str) -> Any:
    if way == "CsvDataset":
        return tf.data.experimental.CsvDataset(path, DTYPES, header=True).batch(BATCH_SIZE)
    required = [tf.constant([], dtype) for dtype in DTYPES]
    lines = tf.data.TextLineDataset(path).skip(1).batch(BATCH_SIZE)
    return lines.map(lambda each: tuple(tf.io.decode_csv(each, required)), tf.data.AUTOTUNE)


def main(way: str, folder: Path) -> None:
    batches = read(way, str(folder / "clicks.csv")).prefetch(tf.data.AUTOTUNE)

    # Adding up in a graph keeps Python's cost for each batch out of the time.
    @tf.function  # type: ignore[untyped-decorator]
    def count_clicks() -> Any:
        return batches.reduce(tf.constant(0, tf.int64), lambda n, row: n + tf.reduce_sum(row[0]))

    for line in sys.stdin:
        start = time.perf_counter()
        clicks = sum(int(count_clicks()) for _ in range(int(line)))
        print(time.perf_counter() - start, clicks, flush=True)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
