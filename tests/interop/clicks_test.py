"""examples/clicks: its exported model scores raw fields in Python as it does in C."""

import csv
import runpy
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

EXAMPLE = Path(__file__).parents[2] / "examples" / "clicks"
BINS = 100000
NEW_VISITS = [
    {"site": "never seen", "ad": "nor this", "tags": "new mobile", "price": "1e9", "click": "0"},
    {"site": "", "ad": "", "tags": "", "price": "-1", "click": "0"},
]


def fields_of(rows):
    fields = {name: np.array([row[name] for row in rows]) for name in ("site", "ad", "tags")}
    return fields | {"price": np.float32([row["price"] for row in rows])}


@pytest.fixture(scope="module")
def trained(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clicks")
    runpy.run_path(str(EXAMPLE / "make_log.py"))["main"](folder / "log")
    done = run("examples/clicks/clicks", folder / "log/*.csv", folder / "cache", folder / "model")
    assert "loss" in done.stderr
    rows = []
    for shard in sorted(folder.glob("log/*.csv")):
        rows += csv.DictReader(shard.read_text(encoding="utf-8").splitlines())
    return folder, rows, tf.saved_model.load(str(folder / "model"))


def served(model, rows):
    inputs = {name: tf.constant(values) for name, values in fields_of(rows).items()}
    return model.signatures["serving_default"](**inputs)["rate"].numpy()


def test_it_is_short():
    assert len((EXAMPLE / "clicks.c").read_text().splitlines()) <= 60


def test_the_model_has_learnt_the_clicks(trained):
    _, rows, model = trained
    clicks = np.array([row["click"] == "1" for row in rows])
    assert np.mean((served(model, rows) > 0.5) == clicks) > max(clicks.mean(), 0.5) + 0.15


def test_python_and_c_give_the_same_scores(trained, run):
    folder, rows, model = trained
    rows = rows[:200] + NEW_VISITS
    arguments = []
    for name, values in fields_of(rows).items():
        np.save(folder / f"{name}.npy", values)
        arguments.append(f"--input={name}={name}.npy")
    run("bin/tfops", "run", "model", *arguments, "--output-dir=out", cwd=folder)
    np.testing.assert_allclose(served(model, rows), np.load(folder / "out/rate.npy"), rtol=1e-6)


def test_keras_layers_that_are_fitted_to_the_log_give_the_same_scores(trained):
    folder, rows, model = trained
    log, rows = fields_of(rows), rows[:500] + NEW_VISITS
    sites = keras.layers.StringLookup(max_tokens=20, num_oov_indices=4)
    sites.adapt(tf.constant(log["site"]))
    ads = keras.layers.StringLookup()
    ads.adapt(tf.constant(log["ad"]))
    edges = np.quantile(log["price"], np.arange(1, 8) / 8, method="interpolated_inverted_cdf")
    prices = keras.layers.Discretization(np.float32(edges).tolist())

    x = fields_of(rows)
    offers = keras.layers.HashedCrossing(BINS)((ads(x["ad"]), prices(x["price"])))
    tags = tf.strings.split(x["tags"]).to_sparse()
    tags = tf.sparse.cross_hashed([tags, sites(x["site"])[:, None]], BINS)
    weights = tf.train.load_variable(str(folder / "model/variables/variables"), "w")
    logits = weights[offers] + tf.sparse.reduce_sum(tags.with_values(weights[tags.values]), 1)
    np.testing.assert_allclose(served(model, rows), tf.sigmoid(logits), rtol=1e-5)


def test_a_run_from_the_snapshot_gives_the_same_model(trained, run):
    folder, rows, model = trained
    written = {path: path.stat().st_mtime_ns for path in folder.glob("cache/**/*.snapshot")}
    run("examples/clicks/clicks", folder / "log/*.csv", folder / "cache", folder / "again")
    assert written and written == {path: path.stat().st_mtime_ns for path in written}
    assert len(list(folder.glob("cache/*"))) == 1
    again = tf.saved_model.load(str(folder / "again"))
    np.testing.assert_array_equal(served(again, rows), served(model, rows))
