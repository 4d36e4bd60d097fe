"""Writes the model in python_objects, which objects_test.c loads where there is no Python."""

from pathlib import Path

import tensorflow as tf

VECTOR = tf.TensorSpec([None])


@tf.custom_gradient
def steep(x):
    y = tf.square(x)
    return y, lambda dy: dy * y


inner = tf.Module()
inner.weight = tf.Variable(2.0)
inner.f = tf.function(lambda x, training=False: {"y": steep(x["a"]) * inner.weight + training})
for training in (False, True):
    inner.f.get_concrete_function({"a": VECTOR}, training)
root = tf.Module()
root.inner = inner
folder = Path(__file__).with_suffix("")
tf.saved_model.save(root, folder, signatures={})
(folder / "fingerprint.pb").unlink()
(folder / "assets").rmdir()
