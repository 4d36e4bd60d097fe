"""Losses with their gradients, metrics and schedules against Keras."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import losses, metrics
from keras.src.backend import set_keras_mask
from train_test import save

REDUCTIONS = ["sum_over_batch_size", "mean_with_sample_weight", "sum", "none"]


def batch(seed, examples, steps):
    """Tensors for examples of one row, and with "_t" of a row for each step."""
    random = np.random.default_rng(seed)
    tensors = {}
    for suffix, shape in [("", (examples,)), ("_t", (examples, steps))]:
        ids = random.integers(0, 4, shape)
        made = {
            "ids": ids,
            "column": ids[..., None].astype("f"),
            "hot": np.eye(4, dtype="f")[ids],
            "flags": random.integers(0, 2, (*shape, 4)).astype("f"),
            "flag": random.integers(0, 2, shape).astype("f"),
            "logits": 3 * random.normal(size=(*shape, 4)).astype("f"),
            "reals": random.normal(size=(*shape, 4)).astype("f"),
            "odds": random.uniform(size=(*shape, 4)).astype("f"),
            "odd": random.uniform(size=(*shape, 1)).astype("f"),
            "weights": random.uniform(0.1, 2, shape).astype("f"),
            "mask": random.uniform(size=shape) < 0.7,
        }
        made["odds"][0, ..., :2] = 0, 1
        made["reals"][1] = 0
        tensors |= {name + suffix: value for name, value in made.items()}
    return tensors


BATCHES = [batch(0, 16, 3), batch(1, 9, 5)]
LOGITS = {"from_logits": True}
LOSSES = [
    ("sparse_categorical_crossentropy", "ids", "logits", LOGITS),
    ("sparse_categorical_crossentropy", "column", "odds", {}),
    ("sparse_categorical_crossentropy", "ids", "logits", LOGITS | {"ignore_class": 2}),
    ("categorical_crossentropy", "hot", "logits", LOGITS | {"label_smoothing": 0.2}),
    ("categorical_crossentropy", "hot", "odds", {}),
    ("binary_crossentropy", "flags", "logits", LOGITS),
    ("binary_crossentropy", "flags", "odds", {"label_smoothing": 0.1}),
    ("binary_crossentropy", "flag", "odd", {}),
    ("mean_squared_error", "reals", "logits", {}),
    ("mean_absolute_error", "reals", "logits", {}),
    ("huber", "reals", "logits", {}),
    ("huber", "reals", "logits", {"delta": 2.5}),
    ("cosine_similarity", "reals", "logits", {}),
]
# The suffix of the tensors, whether there are weights and a mask, and the reduction.
FORMS = [("", 0, 0, 0), ("", 1, 0, 1), ("_t", 1, 1, 0), ("_t", 0, 1, 2), ("_t", 1, 0, 3)]
METRICS = [
    ("mean", None, "logits", {}, metrics.Mean),
    ("accuracy", "ids", "logits", {}, metrics.SparseCategoricalAccuracy),
    ("accuracy", "hot", "logits", {}, metrics.CategoricalAccuracy),
    ("accuracy", "flag", "odd", {}, metrics.BinaryAccuracy),
    ("binary_accuracy", "flags", "odds", {"threshold": 0.3}, metrics.BinaryAccuracy),
    ("top_k_accuracy", "ids", "logits", {"k": 2}, metrics.SparseTopKCategoricalAccuracy),
    ("top_k_accuracy", "hot", "logits", {"k": 3}, metrics.TopKCategoricalAccuracy),
    ("precision", "flags", "odds", {}, metrics.Precision),
    ("precision", "flags", "odds", {"top_k": 2, "class_id": 1}, metrics.Precision),
    ("recall", "flags", "odds", {"threshold": 0.7}, metrics.Recall),
    ("recall", "flags", "odds", {"top_k": 1, "threshold": 0.8}, metrics.Recall),
    ("auc", "flags", "odds", {}, metrics.AUC),
    ("auc", "flags", "logits", LOGITS | {"num_thresholds": 7}, metrics.AUC),
    ("auc", "flags", "odds", {"curve": 1, "num_thresholds": 20}, metrics.AUC),
]
decays = keras.optimizers.schedules
SCHEDULES = [
    ("cosine", {}, decays.CosineDecay(0.1, 10)),
    (
        "cosine",
        {"alpha": 0.2, "warmup_steps": 4, "warmup_start": 0.01},
        decays.CosineDecay(0.01, 10, 0.2, warmup_target=0.1, warmup_steps=4),
    ),
    ("polynomial", {"power": 2}, decays.PolynomialDecay(0.1, 10, power=2)),
    ("exponential", {}, decays.ExponentialDecay(0.1, 10, 0.5)),
    ("exponential", {"staircase": True}, decays.ExponentialDecay(0.1, 10, 0.5, staircase=True)),
    ("piecewise", {}, decays.PiecewiseConstantDecay([3, 10], [0.1, 0.05, 0.01])),
]


def line(family, name, keys, options):
    words = [f"{key}={value}" for key, value in keys.items() if value]
    return " ".join([family, name, *words, *(f"{k}={float(v)}" for k, v in options.items())])


def tensor_keys(labels, predictions, suffix, weighted, masked):
    keys = {"labels": labels, "predictions": predictions}
    keys |= {"sample_weight": weighted and "weights", "mask": masked and "mask"}
    return {name: key and key + suffix for name, key in keys.items()}


def keras_loss(name, keys, options, reduction):
    tensors = {name: tf.constant(BATCHES[0][key]) for name, key in keys.items() if key}
    loss = getattr(losses, name.title().replace("_", ""))(reduction=reduction, **options)
    x = tensors["predictions"]
    if "mask" in tensors:
        set_keras_mask(x, tensors["mask"])
    labels = tensors["labels"]
    if name == "binary_crossentropy":
        labels = tf.reshape(labels, x.shape)
    with tf.GradientTape() as tape:
        tape.watch(x)
        value = loss(labels, x, tensors.get("sample_weight"))
    return np.concatenate([np.ravel(value), np.ravel(tape.gradient(value, x))])


def keras_metric(kind, keys, options):
    options = dict(options)
    if kind in (metrics.Precision, metrics.Recall) and "threshold" in options:
        options["thresholds"] = options.pop("threshold")
    if "curve" in options:
        options["curve"] = "PR"
    metric = kind(**options)
    for tensors in BATCHES:
        weights = tensors[keys["sample_weight"]] * tensors[keys["mask"]] if keys["mask"] else None
        given = [tensors[keys[name]] for name in ("labels", "predictions") if keys[name]]
        metric.update_state(*given, sample_weight=weights)
    return [float(metric.result())]


def cases():
    """Each line for the driver, and what gives Keras's answer."""
    for name, labels, predictions, options in LOSSES:
        for *form, reduction in FORMS:
            keys = tensor_keys(labels, predictions, *form)
            text = line("loss", name, keys, options | {"reduction": reduction})
            yield text, (keras_loss, name, keys, options, REDUCTIONS[reduction])
    for name, labels, predictions, options, kind in METRICS:
        for form in [("", 0, 0), ("", 1, 1), ("_t", 0, 0), ("_t", 1, 1)]:
            keys = tensor_keys(labels, predictions, *form)
            yield line("metric", name, keys, options), (keras_metric, kind, keys, options)
    for name, options, schedule in SCHEDULES:
        for step in (0, 3, 4, 10, 11, 25):
            yield line("schedule", name, {}, options | {"step": step}), (schedule, step)


CASES = dict(cases())


@pytest.fixture(scope="module")
def ours(run, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("measure") / "in"
    save(prefix, {f"{key}/{i}": x for i, b in enumerate(BATCHES) for key, x in b.items()})
    done = run("tests/measure/driver", prefix, input="\n".join(CASES) + "\n")
    rows = [np.array(row.split(), float) for row in done.stdout.splitlines()]
    return dict(zip(CASES, zip(rows[::2], rows[1::2], strict=True), strict=True))


@pytest.mark.parametrize("case", CASES)
def test_it_equals_keras(ours, case):
    oracle, *arguments = CASES[case]
    expected = np.ravel(oracle(*arguments))
    for result in ours[case]:
        np.testing.assert_allclose(result, expected, rtol=3e-5, atol=2e-6)
