"""From the same weights, the benchmark's models follow Keras's losses."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from training.workload import write_workload

STEPS = 20


@pytest.mark.parametrize("name", ["gpt", "resnet", "lstm"])
def test_a_model_follows_keras(run, tmp_path, name):
    prefix = tmp_path / name
    model = write_workload(prefix, name, rate=1e-3, batches=4, batch=2)
    given = tf.train.load_checkpoint(str(prefix))
    x, y = given.get_tensor("x"), given.get_tensor("y")
    expected = []
    for step in range(STEPS):
        model.reset_metrics()
        expected.append(model.train_on_batch(x[step % 4], y[step % 4]))
    keras.backend.clear_session()
    done = run("bench/training/training_tfops", name, prefix, input="1\n" * STEPS)
    losses = [float(line.split()[1]) for line in done.stdout.splitlines()]
    assert np.mean(expected[-4:]) < 0.95 * np.mean(expected[:4])
    np.testing.assert_allclose(losses, expected, rtol=2e-3)
