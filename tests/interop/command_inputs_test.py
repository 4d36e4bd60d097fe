"""Each kind of input file gives what Python reads from it. One process reads them all."""

import gzip
import json

import command_oracle as oracle
import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import json_format

v1 = tf.compat.v1
RANDOM = np.random.default_rng(3)
PIXELS = RANDOM.integers(0, 256, (6, 8, 3), np.uint8)
PNG, JPEG = tf.io.encode_png(PIXELS).numpy(), tf.io.encode_jpeg(PIXELS).numpy()
GREY = tf.io.decode_png(PNG, 1).numpy()
SMALL = [tf.image.resize(tf.io.decode_image(file), (4, 5)).numpy() for file in (PNG, JPEG)]
TABLE = [[1.5, -2, 3], [4, 5.25, 6]]


def example(x, ids, word):
    features = {
        "x": tf.train.Feature(float_list={"value": [x]}),
        "ids": tf.train.Feature(int64_list={"value": ids}),
        "word": tf.train.Feature(bytes_list={"value": [word]}),
    }
    return tf.train.Example(features={"feature": features})


EXAMPLES = [example(1, [1, 2], b"a"), example(2.5, [3, 4], b"\xfb\xff")]
OBJECTS = [
    {"x": 1, "ids": [1, 2], "word": "a"},
    {"x": 2.5, "ids": [3, 4.0], "word": {"b64": "+/8="}},
]
REQUEST = {"context": OBJECTS[0], "examples": [{}, OBJECTS[1]]}
SEQUENCE = {"context": {"size": 2}, "feature_lists": {"steps": [[1, 2], [3, 4.5]]}}

FILES = {
    "a.png": PNG,
    "a=b.JPG": JPEG,
    "no_ending": PNG,
    "plain.csv": b"1.5,-2,3\n4,5.25,6",
    "header.csv": b'\xef\xbb\xbf"a 1",b,c\r\n\r\n1.5, -2,3\r\n,,\r\n4,"5.25",6\r\n',
    "german.CSV": b"Bericht;;\n2024-01-31;;\n\na;b;c\n1,5;-2;3\n4;5,25;6\n",
    "wide.tsv": "a\tb\tc\t\n1.5\t-2\t3\t\n4\t5.25\t6\t\n".encode("utf-16"),
    "pandas.csv.gz": gzip.compress(b",a,b,c\n0,1.5,-2,3\n1,4,5.25,6\n"),
    "people.csv": b'Name,Unit Price,member,n\n"Ng, A",1.5,TRUE,7.0\nBo,2,false,8\n',
    "examples.json": json.dumps(OBJECTS).encode(),
    "examples.jsonl": "\r\n\r\n".join(map(json.dumps, OBJECTS)).encode(),
    "messages.json": json.dumps([json_format.MessageToDict(e) for e in EXAMPLES]).encode(),
}

# The key, with the input's dtype and shape, its values on the command line, and what it gets.
CASES = {
    "resized": ("float32", [None, 4, 5, 3], ["a.png", "a=b.JPG"], np.stack(SMALL) / 255),
    "rounded": ("uint8", [1, 4, 5, 3], ["a.png"], np.round(SMALL[:1])),
    "open": ("uint8", [None, None, None, 3], ["no_ending"], [PIXELS]),
    "shaped": ("float32", None, ["a.png"], np.stack(SMALL[:1]) / 255),
    "single": ("int32", [None, None, 3], ["a.png"], PIXELS),
    "planes": ("float64", [None, 3, 4, 5], ["a.png"], [SMALL[0].transpose(2, 0, 1) / 255]),
    "opaque": ("uint8", [6, 8, 4], ["a=b.JPG"], np.insert(tf.io.decode_jpeg(JPEG), 3, 255, 2)),
    "grey": ("float32", [None, 6, 8], ["a.png"], [GREY[..., 0] / 255]),
    "row": ("float32", [None, 48], ["a.png"], [GREY.ravel() / 255]),
    "encoded": ("string", [None], ["a.png", "a=b.JPG"], [PNG, JPEG]),
    "bytes": ("string", [], ["@plain.csv"], FILES["plain.csv"]),
    "octets": ("uint8", [None], ["@a.png"], list(PNG)),
    "plain": ("float32", [None, 3], ["plain.csv"], TABLE),
    "header": ("float16", None, ["header.csv"], TABLE),
    "german": ("float64", [None, None], ["german.CSV"], TABLE),
    "wide": ("float32", [None, 3, 1], ["wide.tsv"], np.reshape(TABLE, (2, 3, 1))),
    "pandas": ("float32", [None, None], ["pandas.csv.gz"], TABLE),
    "columns": ("float32", [None, 2], ["german.CSV:c,a"], [[3, 1.5], [6, 4]]),
    "name": ("string", [None], [], [b"Ng, A", b"Bo"]),
    "unit_price": ("float32", [None, 1], [], [[1.5], [2]]),
    "member": ("bool", [None], [], [True, False]),
    "n": ("uint8", [None], [], [7, 8]),
    "zipped": ("float32", None, [], TABLE),
    "chosen": ("int32", None, ["arrays.npz:other"], [1, 2]),
    "member_of_json": ("int32", None, [], [5]),
}
PARSED = {
    "objects": "examples.json",
    "lines": "examples.jsonl",
    "messages": "messages.json",
    "request": json.dumps(REQUEST),
    "records": "part-00000",
}


def build(inputs, outputs):
    for key, (dtype, shape, _, _) in CASES.items():
        inputs[key] = v1.placeholder(dtype, shape)
        outputs[key] = tf.identity(inputs[key])
    spec = {
        "x": tf.io.FixedLenFeature([], tf.float32),
        "ids": tf.io.FixedLenFeature([2], tf.int64),
        "word": tf.io.FixedLenFeature([], tf.string),
    }
    parse = tf.function(lambda serialized: tf.io.parse_example(serialized, spec))
    for key in PARSED:
        inputs[key] = v1.placeholder(tf.string, [None])
        outputs |= {f"{key}.{name}": value for name, value in parse(inputs[key]).items()}
    inputs["sequence"] = v1.placeholder(tf.string, [])
    context, lists = tf.io.parse_single_sequence_example(
        inputs["sequence"],
        {"size": tf.io.FixedLenFeature([], tf.float32)},
        {"steps": tf.io.FixedLenSequenceFeature([2], tf.float32)},
    )
    outputs |= context | lists


@pytest.fixture(scope="module")
def results(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    inputs, outputs = {}, {}
    with oracle.new_session() as session:
        build(inputs, outputs)
        v1.saved_model.simple_save(session, str(folder / "model"), inputs, outputs)
    for name, contents in FILES.items():
        (folder / name).write_bytes(contents)
    np.savez_compressed(folder / "arrays.npz", zipped=TABLE, other=[1, 2])
    with tf.io.TFRecordWriter(str(folder / "part-00000"), "GZIP") as writer:
        for message in EXAMPLES:
            writer.write(message.SerializeToString())
    values = [f"{key}={text}" for key, (_, _, texts, _) in CASES.items() for text in texts]
    values += [f"{key}={text}" for key, text in PARSED.items()]
    values += [f"sequence={json.dumps(SEQUENCE)}", "people.csv", "arrays.npz"]
    values += ['{"member_of_json": [5], "note": "a=b"}']
    options = [f"--input={value}" for value in values] + ["--shape=shaped=4,5,3", "--output-dir=."]
    run("bin/tfops", "run", "model", *options, cwd=folder)
    return {key: np.load(folder / f"{key}.npy") for key in outputs}


@pytest.mark.parametrize("key", CASES)
def test_a_file_gives_what_python_reads(results, key):
    dtype, _, _, values = CASES[key]
    oracle.assert_same(results[key], np.array(values, object if dtype == "string" else dtype), key)


@pytest.mark.parametrize("key", PARSED)
def test_examples_have_the_dtypes_that_the_model_parses(results, key):
    assert results[f"{key}.x"].tolist() == [1, 2.5]
    assert results[f"{key}.ids"].tolist() == [[1, 2], [3, 4]]
    assert results[f"{key}.word"].tolist() == [b"a", b"\xfb\xff"]


def test_a_sequence_example_has_its_context_and_steps(results):
    assert results["size"] == 2
    assert results["steps"].tolist() == SEQUENCE["feature_lists"]["steps"]
