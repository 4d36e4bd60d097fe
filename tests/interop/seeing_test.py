"""TensorBoard's own reader takes tfops's event files, and a trace is JSON in Chrome's format."""

import json

import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    path = tmp_path_factory.mktemp("seeing")
    run("tests/trainer/seeing_driver", path)
    return path


def read(path):
    return EventAccumulator(str(path)).Reload()


def series(events, tag, plugin):
    assert events.SummaryMetadata(tag).plugin_data.plugin_name == plugin
    return [(event.step, tf.make_ndarray(event.tensor_proto)) for event in events.Tensors(tag)]


def test_scalars_and_text(folder):
    events = read(folder / "own")
    steps, values = zip(*series(events, "café/loss", "scalars"), strict=True)
    assert steps == (0, 1 << 32, 2 << 32)
    np.testing.assert_array_equal(values, [1, 0.5, np.nan])
    assert series(events, "note", "text") == [(7, 'naïve "text"\n<b>'.encode())]


def test_histograms_equal_numpys(folder):
    events = read(folder / "own")
    counts, edges = np.histogram(np.arange(24) ** 2, 30)
    expected = np.stack([edges[:-1], edges[1:], counts], 1)
    np.testing.assert_allclose(series(events, "squares", "histograms")[0][1], expected, rtol=1e-6)
    np.testing.assert_array_equal(series(events, "flat", "histograms")[0][1], [[1, 1, 24]])
    assert series(events, "none", "histograms")[0][1].size == 0


def test_images_decode_to_their_pixels(folder):
    events = read(folder / "own")
    width, height, *files = series(events, "colours", "images")[0][1]
    assert (width, height) == (b"4", b"1")
    pixels = [tf.io.decode_png(file) for file in files]
    np.testing.assert_array_equal(pixels, np.arange(24).reshape(2, 1, 4, 3))
    greys = tf.io.decode_png(series(events, "greys", "images")[0][1][2])
    np.testing.assert_array_equal(greys[..., 0], [[0, 0, 51], [255, 255, 0]])


def test_the_graph_keeps_a_large_constants_shape_alone(folder):
    graph = read(folder / "own").Graph()
    nodes = {node.name: node for node in graph.node}
    constant = nodes[nodes["large"].input[0]].attr["value"].tensor
    assert constant.tensor_shape.dim[0].size == 100000
    assert graph.ByteSize() < 10000


def test_a_resumed_fit_shows_each_step_once(folder):
    train, validation = read(folder / "fit/train"), read(folder / "fit/validation")
    assert series(train, "batch_x", "scalars") == list(enumerate([0.5, 1.5, 2] * 2, 1))
    assert series(train, "epoch_learning_rate", "scalars") == [(3, 0.5), (6, 0.5)]
    assert series(validation, "epoch_x", "scalars") == [(3, 0.5), (6, 0.5)]
    assert [buckets[0, 0] for _, buckets in series(train, "w", "histograms")] == [2.6875, 3.0234375]
    assert "SquaredDifference" in {node.op for node in train.Graph().node}


def test_the_trace_has_each_call_with_its_source_line(folder):
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    names = {event["pid"]: event["args"]["name"] for event in events if event["ph"] == "M"}
    calls = [event for event in events if event["name"] == "SquaredDifference"]
    assert len(calls) == 2 and calls[0]["ts"] + calls[0]["dur"] <= calls[1]["ts"]
    assert all(call["ph"] == "X" and "models.c:" in call["args"]["line"] for call in calls)
    assert names[calls[0]["pid"]].endswith("CPU:0")
