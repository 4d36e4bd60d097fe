"""The four yardstick ops that have CPU kernels give what they give in Python."""

import json
from collections import defaultdict

import numpy as np
import pytest
import tensorflow as tf

NUMBERS = {"output_types": [tf.int64], "output_shapes": [[]]}


def numbers(start, stop):
    return tf.raw_ops.RangeDataset(start=start, stop=stop, step=1, **NUMBERS)


def elements(dataset):
    spec = tf.TensorSpec([], tf.int64)
    return [int(x) for x in tf.data.experimental.from_variant(dataset, spec)]


def snapshot(folder, count, name, compression):
    return elements(
        tf.raw_ops.SnapshotDataset(
            input_dataset=numbers(0, count),
            path=str(folder),
            compression=compression,
            snapshot_name=name,
            **NUMBERS,
        )
    )


def interleave(cycle, block, order):
    @tf.function(input_signature=[tf.TensorSpec([], tf.int64)] * 2, autograph=False)
    def run_of_numbers(x, step):
        return numbers(x * step, x * step + x + 1)

    return elements(
        tf.raw_ops.LegacyParallelInterleaveDatasetV2(
            input_dataset=numbers(0, 6),
            other_arguments=[np.int64(10)],
            cycle_length=cycle,
            block_length=block,
            buffer_output_elements=2,
            prefetch_input_elements=1,
            f=run_of_numbers.get_concrete_function(),
            deterministic=order,
            **NUMBERS,
        )
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("snapshots")


@pytest.fixture(scope="module")
def ours(run, folder):
    snapshot(folder, 5, "by_python", "SNAPPY")
    results = defaultdict(list)
    for line in run("tests/ops/yardstick_driver", folder).stdout.splitlines():
        label, _, values = line.split(" ", 2)
        results[label].append(json.loads(values))
    return results


def test_interleave_gives_the_same_order(ours):
    assert ours["interleave"] == [interleave(2, 1, "default"), interleave(3, 2, "true")]
    assert sorted(ours["unordered"][0]) == sorted(interleave(3, 1, "false"))


def test_each_side_reads_the_snapshots_of_both(ours, folder):
    assert ours["written"] == ours["read"] == [snapshot(folder, 1, "by_c", "GZIP")] == [[*range(7)]]
    assert ours["shared"] == [[*range(5)]]


@pytest.mark.parametrize("position, form", [(0, tf.string), (1, tf.variant)])
def test_deserialize_sparse_gives_the_same_batch(ours, position, form):
    matrices = [tf.SparseTensor([[0, 1], [1, 2]], [first, 2.5], [2, 3]) for first in (1.0, -4.0)]
    batch = tf.stack([tf.io.serialize_sparse(matrix, out_type=form) for matrix in matrices])
    theirs = tf.raw_ops.DeserializeSparse(serialized_sparse=batch, dtype=tf.float32)
    for label, part in zip(("indices", "values", "shape"), theirs, strict=True):
        assert ours[label][position] == part.numpy().tolist()


def test_split_gives_the_same_pieces(ours):
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        handle, flow = tf.raw_ops.TensorArrayV3(size=3, dtype=tf.float32)
        rows = np.arange(1, 9, dtype=np.float32).reshape(4, 2)
        flow = tf.raw_ops.TensorArraySplitV3(
            handle=handle, value=rows, lengths=[1, 0, 3], flow_in=flow
        )
        pieces = [
            tf.raw_ops.TensorArrayReadV3(handle=handle, index=i, flow_in=flow, dtype=tf.float32)
            for i in range(3)
        ]
        assert ours["piece"] == [piece.tolist() for piece in session.run(pieces)]
