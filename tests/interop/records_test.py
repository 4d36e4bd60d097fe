"""TFRecord files and Examples, both ways with Python."""

import json
import random

import pytest
import tensorflow as tf

DRIVER = "tests/io/driver"
COMPRESSIONS = ["", "GZIP", "ZLIB"]


def make_examples():
    rng = random.Random(1)
    examples = []
    for _ in range(22):
        example = tf.train.Example()
        feature = example.features.feature
        feature["id"].int64_list.value.append(rng.randrange(-(2**63), 2**63))
        if rng.random() < 0.7:
            feature["pair"].float_list.value.extend(rng.randrange(99) / 4 for _ in range(2))
        words = [f"w{rng.randrange(99)}".encode() for _ in range(rng.randrange(4))]
        feature["words"].bytes_list.value.extend(words)
        feature["größe"].bytes_list.value.append(rng.randbytes(rng.randrange(20000)))
        feature["no list"].Clear()
        examples.append(example)
    return examples


def write(path, compression):
    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for example in make_examples():
            writer.write(example.SerializeToString())
    return path


@pytest.mark.parametrize("ours", COMPRESSIONS)
@pytest.mark.parametrize("theirs", COMPRESSIONS)
def test_examples_pass_through_c_unchanged(run, tmp_path, theirs, ours):
    run(DRIVER, "copy", write(tmp_path / "in", theirs), tmp_path / "out", ours)
    records = tf.data.TFRecordDataset(str(tmp_path / "out"), ours).as_numpy_iterator()
    assert [tf.train.Example.FromString(record) for record in records] == make_examples()


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_pipeline_parses_what_python_does(run, tmp_path, compression):
    path = write(tmp_path / "in", compression)
    specs = {
        "id": tf.io.FixedLenFeature([], tf.int64),
        "pair": tf.io.FixedLenFeature([2], tf.float32, [-1, -1]),
        "words": tf.io.VarLenFeature(tf.string),
    }
    expected = []
    for batch in tf.data.TFRecordDataset(str(path), compression).batch(4):
        parsed = tf.io.parse_example(batch, specs)
        words = tf.sparse.to_dense(parsed["words"]).numpy().astype(str)
        expected += [parsed["id"].numpy().tolist(), parsed["pair"].numpy().tolist(), words.tolist()]
    lines = run(DRIVER, "parse", path).stdout.splitlines()
    assert [json.loads(line.split(" ", 1)[1]) for line in lines] == expected
