"""Frozen models that plans cover only in part, held to Python."""

import keras
import model_zoo as zoo
import numpy as np
import pytest
import tensorflow as tf

v1 = tf.compat.v1
X = np.linspace(-1, 1, 24, dtype=np.float32).reshape(3, 8)
ROWS = tf.TensorSpec([None, 8])


def assert_frozen_gives(run, folder, path, signature, inputs, outputs):
    for key, array in inputs.items():
        np.save(folder / f"{key}.npy", array)
    given = [f"--input={key}={folder}/{key}.npy" for key in inputs]
    out = folder / signature
    run("bin/tfops", "run", path, "--frozen", "--signature", signature, *given, "--output-dir", out)
    for key, value in outputs.items():
        actual, expected = np.load(out / f"{key.replace('/', '%2F')}.npy"), np.asarray(value)
        assert actual.shape == expected.shape
        if expected.dtype.kind in "OS":
            np.testing.assert_array_equal(actual, np.char.decode(expected.astype(bytes)))
        else:
            np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5)


def assert_split(run, path, engine_op):
    """The products are planned, and `engine_op` is on the engine, or else nothing is."""
    plan = run("bin/tfops", "show", path, "--plan").stdout
    assert "\nplan " in plan, plan
    assert "\n  MatMul (" not in plan, plan
    assert f"\n  {engine_op} (" in plan if engine_op else "on the engine" not in plan, plan


@pytest.mark.parametrize("name", zoo.MODELS)
def test_the_zoo_gives_pythons_outputs(run, tmp_path, name):
    keras.utils.set_random_seed(6)
    for signature, case in zoo.MODELS[name](tmp_path / name).items():
        assert_frozen_gives(run, tmp_path, tmp_path / name, signature, *case)


class Programs(tf.Module):
    """Each method is a signature from X."""

    def __init__(self):
        self.w = tf.Variable(tf.random.stateless_normal([8, 8], [1, 2]))
        self.total = tf.Variable(0.0)
        self.generator = tf.random.Generator.from_seed(3)

    def layer(self, x):
        return tf.tanh(x @ self.w)

    def jpeg(self, x):
        image = tf.cast(x[..., None] * 100 + 100, tf.uint8)
        decoded = tf.io.decode_image(tf.io.encode_jpeg(image), expand_animations=False)
        return self.layer(tf.reshape(tf.cast(decoded, tf.float32) / 255, [-1, 8]))

    def branch_on_values(self, x):
        y = self.layer(x)
        return self.layer(tf.cond(y[0, 0] > 0, lambda: self.layer(y), lambda: -y))

    def loop_on_values(self, x):
        (y,) = tf.while_loop(lambda y: tf.norm(y) < 50, lambda y: [2 * y @ self.w], [self.layer(x)])
        return self.layer(y / 50)

    def loop_over_rows(self, x):
        return tf.map_fn(lambda row: self.layer(row[None])[0], x)

    def masked(self, x):
        y = self.layer(x)
        return self.layer(tf.boolean_mask(y, y[:, 0] < y[:, 1]))

    def guarded(self, x):
        tf.debugging.assert_less(x, 2.0)
        return self.layer(x)

    def compiled(self, x):
        return tf.function(self.layer, jit_compile=True)(x)

    def written(self, x):
        before = self.total.read_value()
        self.total.assign_add(tf.reduce_sum(self.layer(x)))
        return self.layer(x * self.total) + before

    def written_in_a_loop(self, x):
        for _ in tf.range(3):
            self.total.assign_add(1.0)
        return self.layer(x) * self.total

    def written_in_a_dataset(self, x):
        counts = tf.data.Dataset.range(3).map(lambda _: self.total.assign_add(1.0))
        return self.layer(x) * counts.reduce(0.0, tf.add) + self.total

    def generated(self, x):
        return self.layer(x + self.generator.normal(tf.shape(x)))

    def doubles(self, x):
        return self.layer(tf.cast(tf.math.erfinv(tf.cast(self.layer(x), tf.float64) / 2), x.dtype))


@pytest.mark.parametrize(
    ("name", "engine_op"),
    [
        ("jpeg", "DecodeImage"),
        ("branch_on_values", "If"),
        ("loop_on_values", "While"),
        ("loop_over_rows", None),
        ("masked", "Where"),
        ("guarded", None),
        ("compiled", None),
        ("written", "AssignAddVariableOp"),
        ("written_in_a_loop", "While"),
        ("written_in_a_dataset", "ReadVariableOp"),
        ("generated", "RngReadAndSkip"),
        ("doubles", "Erfinv"),
    ],
)
def test_a_program_gives_pythons_output(run, tmp_path, name, engine_op):
    source = Programs()
    function = tf.function(lambda x: {"y": getattr(source, name)(x)}, input_signature=[ROWS])
    path = tmp_path / "model"
    tf.saved_model.save(source, path, function)
    assert_frozen_gives(run, tmp_path, path, "serving_default", {"x": X}, function(X))
    assert_split(run, path, engine_op)


def test_tensorflow_1s_training_switch_and_reference_variables_are_frozen(run, tmp_path):
    path = tmp_path / "model"
    v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default(), v1.Session() as session:
            x = v1.placeholder(tf.float32, [None, 8])
            is_training = v1.placeholder_with_default(False, [])
            w = v1.get_variable("w", [8, 8], use_resource=False)
            b = v1.get_variable("b", [8], use_resource=True)
            y = v1.cond(is_training, lambda: tf.nn.dropout(x @ w, 0.5), lambda: x @ w + b)
            session.run(v1.global_variables_initializer())
            v1.saved_model.simple_save(session, str(path), {"x": x}, {"y": y})
            expected = session.run(y, {x: X})
    finally:
        v1.enable_control_flow_v2()
    assert_frozen_gives(run, tmp_path, path, "serving_default", {"x": X}, {"y": expected})
    assert_split(run, path, None)
