"""`tfops run` on the files that NumPy writes, and `tfops show` on Python's graphs."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tensorflow as tf

NUMBERS = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
NUMBERS += ["complex64", "complex128"]
WIDE = 20


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    """A model that returns its inputs. The signature named after a dtype takes one, x; `all` takes
    WIDE of each dtype, so that one process reads many files."""
    dtypes = [*NUMBERS, "string", "bfloat16"]
    groups = {dtype: {"x": dtype} for dtype in dtypes}
    groups["all"] = {f"{dtype}_{i}": dtype for dtype in dtypes[:-1] for i in range(WIDE)}
    signatures = {}
    path = tmp_path_factory.mktemp("echo") / "model"
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        for name, keys in groups.items():
            inputs = {key: v1.placeholder(dtype) for key, dtype in keys.items()}
            outputs = {key: tf.identity(x) for key, x in inputs.items()}
            signatures[name] = v1.saved_model.predict_signature_def(inputs, outputs)
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(session, ["serve"], signatures)
        builder.save()
    return path


def forms(array):
    """WIDE pairs of an array, made from one of shape [2, 3, 4], and a version of the format."""
    swapped = array.astype(array.dtype.newbyteorder(">"))
    arrays = [array, swapped, np.asfortranarray(array), np.asfortranarray(swapped)]
    arrays += [array[0].T, array[1, 1], array[1, 1, 1, ...], array[:0], array[:, :0]]
    arrays += [array.reshape((1,) * 30 + (24,))]
    return [(arrays[i // 2], (1 + i % 3, 0)) for i in range(WIDE)]


def test_every_form_of_npy_file_comes_back(run, echo, tmp_path):
    counts = np.arange(24).reshape(2, 3, 4)
    sources = {dtype: (counts * 5 % 127).astype(dtype) for dtype in NUMBERS}
    sources |= {dtype: (counts / 3 - 2j * counts).astype(dtype) for dtype in NUMBERS[-2:]}
    sources["string"] = np.array(["", "a", "naïve", "a\0b", "日本", "🙂"] * 4).reshape(2, 3, 4)
    expected = {}
    for dtype, source in sources.items():
        for i, (array, version) in enumerate(forms(source)):
            expected[f"{dtype}_{i}"] = array
            with open(tmp_path / f"{dtype}_{i}.npy", "wb") as file:
                np.lib.format.write_array(file, array, version)
    inputs = [f"--input={key}={key}.npy" for key in expected]
    run("bin/tfops", "run", echo, "--signature=all", *inputs, "--output-dir=out", cwd=tmp_path)
    for key, array in expected.items():
        actual = np.load(tmp_path / f"out/{key}.npy")
        assert actual.shape == array.shape, key
        assert actual.dtype == array.dtype.newbyteorder("=") or actual.dtype.kind == "U", key
        np.testing.assert_array_equal(actual, array, key)


@pytest.fixture
def convert(run, echo, tmp_path):
    """Runs the signature of a dtype on an array or on text. Gives the output, or the error."""

    def call(dtype, value):
        if not isinstance(value, str):
            np.save(tmp_path / "in.npy", value)
            value = "in.npy"
        arguments = ["--signature", dtype, "--input", f"x={value}", "--output-dir", "."]
        done = run("bin/tfops", "run", echo, *arguments, cwd=tmp_path, check=False)
        assert done.returncode in (0, 1)
        return done.stderr if done.returncode else np.load(tmp_path / "x.npy")

    return call


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_float64_is_rounded_as_numpy_rounds_it(convert, dtype):
    kind = tf.as_dtype(dtype).as_numpy_dtype
    random = np.random.default_rng(6)
    values = (random.normal(size=2000) * 10 ** random.uniform(-12, 4, 2000)).astype(np.float32)
    values = np.append(values, [0, 2049, 2051, 257, 259, 65504, 1e-40, np.inf, -np.inf, np.nan])
    actual = convert(dtype, values)
    np.testing.assert_array_equal(actual, values.astype(kind).astype(actual.dtype))


@pytest.mark.parametrize(
    ("dtype", "value", "expected"),
    [
        ("int32", np.array([-(2**31), 2**31 - 1]), [-(2**31), 2**31 - 1]),
        ("uint64", '["18446744073709551615", 1.0]', [2**64 - 1, 1]),
        ("float32", np.array([-0.5, 6e-8], np.float16), [-0.5, 2**-24]),
        ("bool", "[true, 0]", [True, False]),
        ("complex64", '[1, {"real": 0, "imag": 2}]', [1, 2j]),
        ("string", np.array([b"\xff", b"ab"]), [b"\xff", b"ab"]),
        ("string", '"a.npy"', "a.npy"),
    ],
)
def test_values_that_fit_are_converted(convert, dtype, value, expected):
    assert convert(dtype, value).tolist() == expected


@pytest.mark.parametrize(
    ("dtype", "value", "message"),
    [
        ("int32", np.array([0, 2**31]), "element 1 is 2147483648, which int32 cannot hold"),
        ("uint8", np.array(-1), "is -1, which uint8 cannot hold"),
        ("int64", np.array(2.0**63), "which int64 cannot hold"),
        ("int64", np.array(1.5), "is 1.5, which int64 cannot hold"),
        ("int64", np.array(np.nan), "nan, which int64 cannot hold"),
        ("float32", np.array(1e39), "is 1e+39, which float cannot hold"),
        ("float16", "65520", "which half cannot hold"),
        ("float32", np.array(1j), "which float cannot hold"),
        ("float32", np.array(["1"]), "its dtype is string"),
        ("float32", '["1"]', "is not a number"),
        ("string", np.array(["a"], object), "pickled Python objects"),
    ],
)
def test_values_that_do_not_fit_are_refused(convert, dtype, value, message):
    assert message in convert(dtype, value)


def test_json_goes_in_and_comes_out(run, echo, tmp_path):
    values = [[0.1, "NaN"], ["-Infinity", 16777216.0]]
    text = json.dumps(values, indent=1).replace("\n", "\r\n")
    (tmp_path / "x.json").write_bytes(text.encode("utf-8-sig"))
    arguments = ["--signature=float32", "--input=x=x.json", "--json"]
    assert json.loads(run("bin/tfops", "run", echo, *arguments, cwd=tmp_path).stdout) == {
        "signature": "float32",
        "outputs": {"x": {"dtype": "float", "shape": [2, 2], "values": values}},
    }


@pytest.fixture
def graph_file(tmp_path):
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], name="a")
        with tf.name_scope("a/"), tf.name_scope("b"):
            y = tf.negative(x, name="y")
        with tf.control_dependencies([x]):
            tf.abs(y, name="a/z")
    (tmp_path / "graph.pb").write_bytes(graph.as_graph_def().SerializeToString())
    return tmp_path / "graph.pb"


def test_show_lists_the_ops_of_a_graph(run, graph_file):
    ops = json.loads(run("bin/tfops", "show", graph_file, "--json").stdout)["ops"]
    assert [(op["name"], op["type"], op["inputs"], op["control_inputs"]) for op in ops] == [
        ("a", "Placeholder", [], []),
        ("a/b/y", "Neg", ["a:0"], []),
        ("a/z", "Abs", ["a/b/y:0"], ["a"]),
    ]
    assert ops[2]["outputs"] == [{"dtype": "float", "shape": [None, 2]}]


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_finds_name_scopes_as_boxes(run, graph_file):
    text = run("bin/tfops", "show", graph_file, "--dot").stdout
    drawn = json.loads(subprocess.check_output(["dot", "-Tjson0"], input=text, text=True))
    objects = drawn["objects"]
    boxes = {o["label"]: {objects[i]["name"] for i in o["nodes"]} for o in objects if "nodes" in o}
    assert boxes == {"a": {"a/b/y", "a/z"}, "b": {"a/b/y"}}
    assert sorted(edge.get("style", "") for edge in drawn["edges"]) == ["", "", "dashed"]
