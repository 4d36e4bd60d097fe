"""TFRecord files, Examples and SequenceExamples, both ways with Python."""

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


def make_sequences():
    rng = random.Random(2)

    def numbers(most):
        return [rng.randrange(-99, 99) for _ in range(rng.randrange(most))]

    sequences = []
    for index in range(22):
        sequence = tf.train.SequenceExample()
        context, lists = sequence.context.feature, sequence.feature_lists.feature_list
        context["id"].int64_list.value.append(index)
        if rng.random() < 0.7:
            context["pair"].float_list.value.extend([index, 0.25])
        context["tags"].int64_list.value.extend(numbers(3))
        context["notes"].bytes_list.value.extend(b"n%d" % n for n in numbers(3))
        lists["frames"].SetInParent()
        lists["größe"].feature.add()
        for n in numbers(4):
            lists["frames"].feature.add().float_list.value.extend([n, n / 4])
            lists["marks"].feature.add().int64_list.value.extend(numbers(3))
        for n in numbers(3):
            lists["labels"].feature.add().bytes_list.value.append(b"l%d" % n)
            lists["words"].feature.add().bytes_list.value.extend(b"w%d" % n for n in numbers(3))
        sequences.append(sequence)
    return sequences


def parse_sequences(serialized):
    """The values that the driver prints, as lists."""
    context, lists, lengths = tf.io.parse_sequence_example(
        serialized,
        {
            "id": tf.io.FixedLenFeature([], tf.int64),
            "pair": tf.io.FixedLenFeature([2], tf.float32, [-1, -1]),
            "tags": tf.io.RaggedFeature(tf.int64),
            "notes": tf.io.VarLenFeature(tf.string),
        },
        {
            "frames": tf.io.FixedLenSequenceFeature([2, 1], tf.float32),
            "marks": tf.io.VarLenFeature(tf.int64),
            "labels": tf.io.FixedLenSequenceFeature([], tf.string, allow_missing=True),
            "words": tf.io.RaggedFeature(tf.string),
        },
    )
    tags, words = context["tags"], lists["words"]
    values = [context["id"], context["pair"], getattr(tags, "flat_values", tags)]
    values += [tf.sparse.to_dense(context["notes"]), lists["frames"], lengths["frames"]]
    values += [lists["labels"], tf.sparse.to_dense(lists["marks"])]
    values += [words.flat_values, words.row_splits, words.nested_row_lengths()[-1]]
    arrays = [(v.numpy().astype(str) if v.dtype == tf.string else v.numpy()) for v in values]
    return [(list(a.shape), a.tolist() if a.size else None) for a in arrays]


def test_sequence_examples_pass_through_c_and_parse_as_in_python(run, tmp_path):
    sequences = make_sequences()
    with tf.io.TFRecordWriter(str(tmp_path / "in")) as writer:
        for sequence in sequences:
            writer.write(sequence.SerializeToString())
    lines = run(DRIVER, "sequences", tmp_path / "in", tmp_path / "out").stdout.splitlines()
    records = list(tf.data.TFRecordDataset(str(tmp_path / "out")).as_numpy_iterator())
    assert [tf.train.SequenceExample.FromString(record) for record in records] == sequences
    inputs = records + [records[i : i + 4] for i in range(0, len(records), 4)]
    printed = [map(json.loads, line[line.index("[") :].split(" ", 1)) for line in lines]
    ours = [(shape, None if 0 in shape else values) for shape, values in printed]
    assert ours == [value for serialized in inputs for value in parse_sequences(serialized)]
