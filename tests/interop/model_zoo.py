"""Models as Python users save them. Each function writes one, and returns its cases: for a
signature's key, the inputs and what the Python object computes from them, by tfops's keys."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

v1 = tf.compat.v1
TWO = tf.constant(2.0)
random = np.random.default_rng(6)


def floats(*shape):
    return random.normal(size=shape).astype(np.float32)


def keras_case(model, path, x):
    for weight in model.weights:  # so that biases and statistics are not at their defaults
        if weight.dtype == "float32":
            weight.assign(weight + random.uniform(0, 0.1, weight.shape))
    model.export(path, verbose=False)
    return {"serving_default": ({"x": x}, {"output_0": model(tf.constant(x)).numpy()})}


def dense_model():
    stack = [layers.Dense(8, "tanh"), layers.BatchNormalization(), layers.Dropout(0.5)]
    return keras.Sequential([keras.Input((4,), name="x"), *stack, layers.Dense(3)])


def convolutional_model():
    stack = [layers.Conv2D(4, 3), layers.BatchNormalization(), layers.ReLU(), layers.MaxPool2D()]
    head = [layers.Flatten(), layers.Dense(3, "softmax")]
    return keras.Sequential([keras.Input((8, 8, 3), name="x"), *stack, *head])


def lstm_model():
    return keras.Sequential([keras.Input((5, 4), name="x"), layers.LSTM(6), layers.Dense(3)])


def attention_model():
    x = keras.Input((5, 4), name="x")
    y = layers.LayerNormalization()(x + layers.MultiHeadAttention(2, 4)(x, x))
    return keras.Model(x, layers.Dense(3)(layers.GlobalAveragePooling1D()(y)))


def dense(path):
    return keras_case(dense_model(), path, floats(3, 4))


def convolutional(path):
    return keras_case(convolutional_model(), path, floats(2, 8, 8, 3))


def lstm(path):
    return keras_case(lstm_model(), path, floats(2, 5, 4))


def attention(path):
    return keras_case(attention_model(), path, floats(2, 5, 4))


def text(path):
    words = layers.TextVectorization(vocabulary=["the", "cat", "café"], output_sequence_length=4)
    x = keras.Input((1,), dtype="string", name="x")
    y = layers.GlobalAveragePooling1D()(layers.Embedding(5, 3)(words(x)))
    return keras_case(keras.Model(x, y), path, np.array([["The cat sat"], ["café, the"], [""]]))


class Module(tf.Module):
    def __init__(self, vocabulary):
        self.scale = tf.Variable(2.0)
        self.shift = tf.Variable(1.0, trainable=False)
        self.file = tf.saved_model.Asset(vocabulary)
        lines = tf.lookup.TextFileInitializer(vocabulary, tf.string, -2, tf.int64, -1)
        self.table = tf.lookup.StaticHashTable(lines, -1)

    @tf.function(input_signature=[tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)])
    def affine(self, x, n):
        return {"y": self.scale * x + self.shift, "rows": tf.ragged.range([n, 1]).to_tensor()}

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def look_up(self, words):
        return {"ids": self.table.lookup(words), "file": tf.io.read_file(self.file)}

    @tf.function(input_signature=[tf.SparseTensorSpec([None, 3]), tf.TensorSpec([])])
    def composite(self, m, factor=TWO):
        rows = tf.RaggedTensor.from_sparse(m) * factor
        return {"sparse": m * self.scale, "ragged": rows}


def module(path):
    vocabulary = path.with_suffix(".txt")
    vocabulary.write_text("one\ntwo\n")
    source = Module(str(vocabulary))
    tf.saved_model.save(source, path, {"affine": source.affine, "look_up": source.look_up})
    affine = {"x": floats(3), "n": np.int32(2)}
    words = {"words": np.array(["two", "ten"])}
    cases = {
        key: (inputs, {name: y.numpy() for name, y in getattr(source, key)(**inputs).items()})
        for key, inputs in (("affine", affine), ("look_up", words))
    }
    vocabulary.unlink()
    return cases


def first_style(path):
    """Reference variables, a loop of Enter and Exit ops, a sparse input, a table from an asset, and
    a second graph under another tag."""
    vocabulary = path.with_suffix(".txt")
    vocabulary.write_text("one\ntwo\n")
    v1.disable_control_flow_v2()
    with tf.Graph().as_default(), v1.Session() as session:
        m = v1.sparse_placeholder(tf.float32, [None, 3])
        words = v1.placeholder(tf.string, [None])
        w = v1.get_variable("w", initializer=floats(3, 2), use_resource=False)
        b = v1.get_variable("b", initializer=floats(2), use_resource=True)
        start = [0, tf.sparse.sparse_dense_matmul(m, w)]
        _, y = v1.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.tanh(y) + b), start)
        lines = tf.lookup.TextFileInitializer(str(vocabulary), tf.string, -2, tf.int64, -1)
        outputs = {"dense/y": y, "ids": tf.lookup.StaticHashTable(lines, -1).lookup(words)}
        signature = v1.saved_model.predict_signature_def({"m": m, "words": words}, outputs)
        session.run([v1.global_variables_initializer(), v1.tables_initializer()])
        builder = v1.saved_model.Builder(str(path))
        builder.add_meta_graph_and_variables(session, ["train"])
        builder.add_meta_graph(
            ["serve"],
            {"serving_default": signature},
            assets_collection=v1.get_collection(v1.GraphKeys.ASSET_FILEPATHS),
            main_op=v1.tables_initializer(),
        )
        builder.save()
        parts = np.array([[0, 2], [1, 0]]), floats(2), np.array([2, 3])
        given = np.array(["two", "ten"])
        expected = session.run(outputs, {m: parts, words: given})
    v1.enable_control_flow_v2()
    vocabulary.unlink()
    inputs = dict(zip(("m.indices", "m.values", "m.dense_shape"), parts, strict=True), words=given)
    return {"serving_default": (inputs, expected)}


MODELS = {
    write.__name__: write
    for write in (dense, convolutional, lstm, attention, text, module, first_style)
}
