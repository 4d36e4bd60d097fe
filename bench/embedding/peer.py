"""The PyTorch and TensorFlow sides of the embedding contests. See contests.py."""

import itertools
import os
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

INITIAL_ACCUMULATOR = 0.1

# A lookup and a training step, each for the batch with a given number.
Calls = tuple[Callable[[int], Any], Callable[[int], Any]]


def initial_table() -> Any:
    return np.load("rows.npy") * np.load("columns.npy")


def pytorch(adagrad: bool, rate: float, threads: int) -> Calls:
    import torch

    torch.set_num_threads(threads)
    torch.sparse.check_sparse_tensor_invariants.disable()
    ids = np.load("ids.npy")
    batches = [torch.tensor(batch.ravel()) for batch in ids]
    offsets = torch.arange(ids.shape[1]) * ids.shape[2]
    gradient = torch.tensor(np.load("gradient.npy"))
    bag = torch.nn.EmbeddingBag.from_pretrained(
        torch.tensor(initial_table()), freeze=False, mode="sum", sparse=True
    )
    if adagrad:
        rule = torch.optim.Adagrad(
            bag.parameters(), lr=rate, initial_accumulator_value=INITIAL_ACCUMULATOR, eps=0
        )
    else:
        rule = torch.optim.SGD(bag.parameters(), lr=rate)
    # Without a gradient to prepare for, PyTorch takes a faster path.
    frozen = torch.nn.EmbeddingBag.from_pretrained(bag.weight.detach(), mode="sum")

    def lookup(batch: int) -> Any:
        with torch.inference_mode():
            return frozen(batches[batch], offsets)

    def step(batch: int) -> None:
        rule.zero_grad()
        bag(batches[batch], offsets).backward(gradient)
        rule.step()

    return lookup, step


def tensorflow(adagrad: bool, rate: float, threads: int) -> Calls:
    import tensorflow as tf

    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    indices = np.load("indices.npy")
    batches = [tf.SparseTensor(indices, batch.ravel(), batch.shape) for batch in np.load("ids.npy")]
    gradient = tf.constant(np.load("gradient.npy"))
    table = tf.Variable(initial_table())
    if adagrad:
        accumulators = tf.Variable(tf.fill(table.shape, INITIAL_ACCUMULATOR))

    def lookup(ids: Any) -> Any:
        return tf.nn.embedding_lookup_sparse(table, ids, None, combiner="sum")

    def step(ids: Any) -> None:
        with tf.GradientTape() as tape:
            result = lookup(ids)
        # The lookup has merged repeated ids already.
        rows = tape.gradient(result, table, output_gradients=gradient)
        if adagrad:
            tf.raw_ops.ResourceSparseApplyAdagrad(
                var=table.handle,
                accum=accumulators.handle,
                lr=rate,
                grad=rows.values,
                indices=rows.indices,
            )
        else:
            tf.raw_ops.ResourceScatterSub(
                resource=table.handle, indices=rows.indices, updates=rows.values * rate
            )

    traced_lookup, traced_step = tf.function(lookup), tf.function(step)
    return lambda batch: traced_lookup(batches[batch]), lambda batch: traced_step(batches[batch])


def main() -> None:
    name, work, folder = sys.argv[1:]
    os.chdir(folder)
    threads, adagrad, rate = np.load("settings.npy")
    build = {"pytorch": pytorch, "tensorflow": tensorflow}[name]
    lookup, step = build(bool(adagrad), float(rate), int(threads))
    timed = {"lookup": lookup, "step": step}[work]
    gradient = np.load("gradient.npy").astype(np.float64)
    batches = itertools.cycle(range(len(np.load("ids.npy"))))
    for line in sys.stdin:
        start = time.perf_counter()
        for batch in itertools.islice(batches, int(line)):
            timed(batch)
        seconds = time.perf_counter() - start
        print(seconds, (lookup(batch).numpy() * gradient).sum(), flush=True)


if __name__ == "__main__":
    main()
