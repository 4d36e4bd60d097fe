"""Images, sound and fitted features equal those of tf.image, tf.signal and Keras.

Each case runs eagerly, and in one of the other modes. With TFOPS_EVERY_MODE=1 it runs in all.
"""

import os

import numpy as np
import pytest
import tensorflow as tf
from feature_cases import GROUPS, rng

# What is known of the input's shape in a graph; in a function's body, only its rank.
GRAPH_MODES = ["known", "unknown_sizes", "unknown_rank", "body"]


def modes_of(index):
    if os.environ.get("TFOPS_EVERY_MODE"):
        return ["eager", *GRAPH_MODES]
    # The turn shifts, so that a short loop of cases does not keep a call to one mode.
    return ["eager", GRAPH_MODES[(index + index // 4 + index // 16) % 4]]


def is_smooth(tensor):
    return tensor.dtype.is_floating or tensor.dtype.is_complex


def expectations(case):
    """The result, and any seed of a gradient with that gradient."""
    x = tf.constant(case.x)
    with tf.GradientTape() as tape:
        if is_smooth(x):
            tape.watch(x)
        y = tf.convert_to_tensor(case.python(x))
    if not (case.gradient and is_smooth(x) and is_smooth(y)):
        return {"y": y.numpy()}
    dy = rng.standard_normal(y.shape)
    dy = tf.cast(dy + 1j * rng.standard_normal(y.shape) if y.dtype.is_complex else dy, y.dtype)
    dx = tf.convert_to_tensor(tape.gradient(y, x, dy))
    return {"y": y.numpy(), "dy": dy.numpy(), "dx": dx.numpy()}


@pytest.fixture(scope="module")
def outcome(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("features")
    groups, lines = {}, []
    for group in GROUPS:
        for index, case in enumerate(group()):
            name, expected = f"{group.__name__}{index}", expectations(case)
            inputs = {"x": case.x, "constant": case.constant, "dy": expected.pop("dy", None)}
            for part, value in inputs.items():
                if value is not None:
                    np.save(folder / f"{name}.{part}.npy", value)
            text = "-" if case.text is None else f":{case.text}"
            numbers = " ".join(repr(float(n)) for n in [*case.numbers, *[0] * 6][:6])
            for mode in modes_of(index):
                lines.append(f"{name} {mode} {case.call} {text} {numbers}\n")
                groups.setdefault(group, []).append((name, mode, case, expected))
    printed = run("tests/features/driver", input="".join(lines), cwd=folder).stdout
    rows = [line.split() for line in printed.splitlines()]
    shapes = {(n, m): None if rank == "-1" else [*map(int, dims)] for n, m, rank, *dims in rows}
    return folder, groups, shapes


def assert_equal(ours, theirs, tolerance, label):
    theirs = np.asarray(theirs)
    assert ours.shape == theirs.shape, label
    if ours.dtype.kind == "U":
        assert [*ours.flat] == [text.decode() for text in theirs.flat], label
        return
    assert ours.dtype == theirs.dtype, label
    if ours.dtype.kind in "iu":
        np.testing.assert_array_equal(ours, theirs, label)
    else:
        scale = np.abs(theirs).max(initial=0)
        np.testing.assert_allclose(ours, theirs, 0, tolerance * float(scale), False, label)


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.__name__)
def test_results_and_gradients_equal_pythons(outcome, group):
    folder, groups, _ = outcome
    for name, mode, case, expected in groups[group]:
        for part, value in expected.items():
            ours = np.load(folder / f"{name}.{mode}.{part}.npy")
            assert_equal(ours, value, case.tolerance, f"{part} of {name}, {case.call}, {mode}")


@pytest.mark.parametrize("group", GROUPS, ids=lambda group: group.__name__)
def test_static_shapes_have_all_that_is_known(outcome, group):
    _, groups, shapes = outcome
    for name, mode, case, expected in groups[group]:
        shape, label = shapes[name, mode], f"{name}, {case.call}, {mode}"
        if mode == "known" and case.static:
            assert shape == [*np.shape(expected["y"])], label
        if mode in ("unknown_sizes", "body") and (case.static or case.fixed):
            assert shape is not None and len(shape) == np.ndim(expected["y"]), label
            assert {axis: shape[axis] for axis in case.fixed} == case.fixed, label
