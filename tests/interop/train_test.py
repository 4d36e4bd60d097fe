"""Training and checkpoints against Keras and tf.train."""

import keras
import numpy as np
import pytest
import tensorflow as tf

DRIVER = "tests/train/driver"
STEPS = 20
FORMS = ["dense", "rows"]
KINDS = ["sgd", "momentum", "adagrad", "adadelta", "rmsprop", "adam", "adamw", "ftrl"]
KINDS += ["nadam", "adamax", "lion", "lamb"]
KERAS_CLASSES = ["SGD", "SGD", "Adagrad", "Adadelta", "RMSprop", "Adam", "AdamW", "Ftrl"]
KERAS_CLASSES += ["Nadam", "Adamax", "Lion", "Lamb"]
KERAS_OPTIONS = {
    "beta1": "beta_1",
    "beta2": "beta_2",
    "initial_accumulator": "initial_accumulator_value",
    "l1": "l1_regularization_strength",
    "l2": "l2_regularization_strength",
    "l2_shrinkage": "l2_shrinkage_regularization_strength",
    "clip_value": "clipvalue",
    "clip_norm": "clipnorm",
    "clip_global_norm": "global_clipnorm",
}
CASES = [(kind, {}) for kind in KINDS] + [
    ("sgd", {"weight_decay": 0.3, "clip_value": 0.2}),
    ("momentum", {"momentum": 0.6, "nesterov": True}),
    ("adagrad", {"initial_accumulator": 0.5, "clip_norm": 0.5}),
    ("adadelta", {"rho": 0.8, "epsilon": 0.01}),
    ("rmsprop", {"rho": 0.7, "momentum": 0.5, "epsilon": 0.01}),
    ("rmsprop", {"centered": True, "momentum": 0.5}),
    ("adam", {"beta1": 0.7, "beta2": 0.9, "epsilon": 0.01, "clip_global_norm": 1.0}),
    ("adamw", {"weight_decay": 0.2}),
    ("ftrl", {"l1": 0.3, "l2": 0.2, "l2_shrinkage": 0.1, "learning_rate_power": -0.4}),
    ("nadam", {"beta1": 0.7, "beta2": 0.9, "epsilon": 0.01}),
    ("adamax", {"beta1": 0.7, "beta2": 0.9, "epsilon": 0.01}),
    ("lion", {"beta1": 0.5, "beta2": 0.8, "weight_decay": 0.2}),
    ("lamb", {"epsilon": 0.01, "weight_decay": 0.2, "exclude": True}),
    ("adamw", {"gradient_accumulation_steps": 3, "clip_global_norm": 1.0, "weight_decay": 0.2}),
    ("momentum", {"use_ema": True, "ema_momentum": 0.8}),
    ("nadam", {"use_ema": True, "gradient_accumulation_steps": 2}),
]


def save(prefix, tensors):
    tf.raw_ops.SaveV2(
        prefix=str(prefix),
        tensor_names=list(tensors),
        shape_and_slices=[""] * len(tensors),
        tensors=[tf.convert_to_tensor(value) for value in tensors.values()],
    )


def keras_optimizer(kind, options):
    defaults = {"momentum": 0.9} if kind == "momentum" else {}
    renamed = {KERAS_OPTIONS.get(name, name): value for name, value in options.items()}
    excluded = ["bias"] if renamed.pop("exclude", False) else []
    optimizer = getattr(keras.optimizers, KERAS_CLASSES[KINDS.index(kind)])(**(defaults | renamed))
    optimizer.exclude_from_weight_decay(var_names=excluded)
    return optimizer


def table_inputs():
    """Every step gathers every row, some twice, so Keras's dense update is the right one."""
    random = np.random.default_rng(1)
    return {
        "table": random.normal(size=(4, 3)).astype("f"),
        "bias": random.normal(size=3).astype("f"),
        "ids": np.array([random.permutation([0, 1, 1, 2, 3, 3]) for _ in range(STEPS)]),
        "targets": random.uniform(-1, 1, (STEPS, 3)).astype("f"),
        "rates": np.linspace(0.1, 0.01, STEPS, dtype="f"),
    }


def train_table(inputs, optimizer, by_rows):
    table, bias = keras.Variable(inputs["table"]), keras.Variable(inputs["bias"], name="bias")
    losses = []
    for ids, target, rate in zip(inputs["ids"], inputs["targets"], inputs["rates"], strict=True):
        with tf.GradientTape() as tape:
            rows = tf.gather(table.value, ids) if by_rows else table.value
            loss = tf.nn.l2_loss(tf.tanh(rows + bias.value) - target)
        gradients = tape.gradient(loss, [table.value, bias.value])
        optimizer.learning_rate = rate
        optimizer.apply([tf.convert_to_tensor(g) for g in gradients], [table, bias])
        losses.append(float(loss))
    optimizer.finalize_variable_values([table, bias])
    return [*losses, *table.numpy().ravel(), *bias.numpy()]


def assert_follows(done, prefix, losses, weights):
    np.testing.assert_allclose(np.array(done.stdout.split(), float), losses, rtol=1e-4)
    for key, value in weights.items():
        ours = tf.train.load_variable(str(prefix), key)
        np.testing.assert_allclose(ours, value, rtol=1e-4, atol=2e-5, err_msg=key)


def case_lines(kind, options, form):
    """A step in a function updates rows by other ops. XLA takes long, so it gets fewer cases."""
    words = [KINDS.index(kind), *(w for name, x in options.items() for w in (name, float(x)))]
    modes = ["graph", "eager", "function"]
    if form == "rows" and (not options or "use_ema" in options):
        modes.append("xla")
    return [" ".join(map(str, [mode, form, *words])) for mode in modes]


@pytest.fixture(scope="module")
def trained(run, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("optimizers") / "in"
    save(prefix, table_inputs())
    lines = [line for case in CASES for form in FORMS for line in case_lines(*case, form)]
    done = run(DRIVER, "optimizers", prefix, input="\n".join(lines) + "\n")
    return dict(zip(lines, done.stdout.splitlines(), strict=True))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("kind", "options"), CASES, ids=str)
def test_each_optimizer_follows_keras(trained, kind, options, form):
    expected = train_table(table_inputs(), keras_optimizer(kind, options), form == "rows")
    for line in case_lines(kind, options, form):
        ours = np.array(trained[line].split(), float)
        np.testing.assert_allclose(ours, expected, rtol=1e-4, atol=2e-5, err_msg=line)


def test_a_convolutional_net_follows_keras(run, tmp_path):
    keras.utils.set_random_seed(2)
    random = np.random.default_rng(2)
    labels = random.integers(0, 3, (STEPS, 8))
    patterns = random.normal(size=(3, 12, 12, 1))
    images = (patterns[labels] + random.normal(size=(STEPS, 8, 12, 12, 1))).astype("f")
    layers = [keras.Input((12, 12, 1))]
    for filters in (4, 8):
        layers.append(keras.layers.Conv2D(filters, 3, padding="same", activation="relu"))
        layers.append(keras.layers.MaxPool2D())
    model = keras.Sequential(
        [*layers, keras.layers.Flatten(), keras.layers.Dense(3, use_bias=False)]
    )
    keys = ["first/kernel", "first/bias", "second/kernel", "second/bias", "dense"]
    start = dict(zip(keys, model.get_weights(), strict=True))
    save(tmp_path / "in", start | {"images": images, "labels": labels})

    adam, losses = keras.optimizers.Adam(0.01), []
    for x, y in zip(images, labels, strict=True):
        with tf.GradientTape() as tape:
            loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)(y, model(x))
        adam.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
        losses.append(float(loss))
    assert losses[-1] < losses[0] / 2

    done = run(DRIVER, "convnet", tmp_path / "in", tmp_path / "out")
    assert_follows(
        done, tmp_path / "out", losses, dict(zip(keys, model.get_weights(), strict=True))
    )
    assert tf.train.load_variable(str(tmp_path / "out"), "optimizer_state/adam/steps") == STEPS


def test_a_series_passes_between_python_and_c(run, tmp_path):
    folder = tmp_path / "läufe"
    w = tf.Variable([1.0, 2.0])
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(w=w), folder, max_to_keep=5)
    manager.save()
    manager.save()
    run(DRIVER, "series", folder)

    latest = tf.train.latest_checkpoint(folder)
    assert latest == str(folder / "ckpt-3")
    assert sorted(path.name for path in folder.glob("*.index")) == ["ckpt-2.index", "ckpt-3.index"]
    assert tf.train.list_variables(latest) == [("w", [2])]
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        theirs = tf.compat.v1.Variable([0.0, 0.0], name="w")
        tf.compat.v1.train.Saver().restore(session, latest)
        assert session.run(theirs).tolist() == [2, 3]


def test_a_partitioned_checkpoint_with_an_absolute_path_is_read(run, tmp_path):
    folder = tmp_path / "größe"
    folder.mkdir()
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        parts = tf.compat.v1.fixed_size_partitioner(2)
        w = tf.compat.v1.get_variable("w", [2], partitioner=parts)
        session.run(w.assign(tf.constant([5.0, 6.0])))
        tf.compat.v1.train.Saver(sharded=True).save(session, str(folder / "model"), global_step=7)
    run(DRIVER, "series", folder)
    assert tf.train.load_variable(str(folder), "w").tolist() == [6, 7]
    assert (folder / "model-7.index").exists()
