"""Named snapshots, both ways with Python. The elements are those of tests/snapshot/job.h."""

import pytest
import tensorflow as tf

DRIVER = "tests/snapshot/driver"
COUNT = 200

each_compression = pytest.mark.parametrize("compression", ["", "GZIP", "SNAPPY"])


def make_elements(edition):
    def make_element(i):
        text = tf.strings.join([f"{edition}:", tf.strings.as_string(i)])
        return i, text, tf.fill([i % 3 + 1], tf.cast(i, tf.float32) / 2)

    return tf.data.Dataset.range(COUNT).map(make_element)


def listed(dataset):
    return [(int(i), text, halves.tolist()) for i, text, halves in dataset.as_numpy_iterator()]


def python_pass(path, edition, mode, compression):
    elements = make_elements(edition)
    handle = tf.raw_ops.SnapshotDataset(
        input_dataset=tf.data.experimental.to_variant(elements),
        path=str(path),
        output_types=[spec.dtype for spec in elements.element_spec],
        output_shapes=[spec.shape for spec in elements.element_spec],
        compression=compression,
        shard_size_bytes=1000,
        mode=mode,
        snapshot_name="shared",
    )
    return listed(tf.data.experimental.from_variant(handle, elements.element_spec))


def c_pass(run, path, edition, mode, compression):
    """The number of elements, their edition, and how often the snapshot was read and written."""
    done = run(DRIVER, path, "shared", mode, compression, COUNT, edition)
    return [int(number) for number in done.stdout.split()]


@each_compression
def test_python_reads_what_c_wrote(run, tmp_path, compression):
    assert c_pass(run, tmp_path, 1, "auto", compression) == [COUNT, 1, 0, 1]
    assert python_pass(tmp_path, 2, "auto", compression) == listed(make_elements(1))


@each_compression
def test_c_reads_what_python_wrote(run, tmp_path, compression):
    python_pass(tmp_path, 1, "auto", compression)
    assert c_pass(run, tmp_path, 2, "auto", compression) == [COUNT, 1, 1, 0]
    assert python_pass(tmp_path, 3, "read", compression) == listed(make_elements(1))


def test_python_writing_over_ours_is_seen_as_damage(run, tmp_path):
    c_pass(run, tmp_path, 1, "auto", "")
    python_pass(tmp_path, 2, "write", "")
    refused = run(DRIVER, tmp_path, "shared", "read", "", COUNT, 3, check=False)
    assert "00000000.snapshot has changed" in refused.stderr
    assert c_pass(run, tmp_path, 3, "auto", "") == [COUNT, 3, 0, 1]


def test_another_process_finds_an_unnamed_snapshot(run, tmp_path):
    outputs = [run(DRIVER, tmp_path, "", "auto", "", COUNT, 1).stdout.split() for _ in range(3)]
    assert [output[2:] for output in outputs] == [["0", "1"], ["1", "0"], ["1", "0"]]
