"""model.fit as a contender: peer.py MODEL PREFIX XLA. It speaks as worker.h says."""

import sys
import time
from typing import Any

import keras
import tensorflow as tf
from training.workload import build


class Clock(keras.callbacks.Callback):  # type: ignore[misc]
    """Times the steps alone, without what fit does to start and to end."""

    def on_train_batch_begin(self, batch: int, logs: Any = None) -> None:
        if batch == 0:
            self.start = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self.seconds = time.perf_counter() - self.start


def main() -> None:
    name, prefix, xla = sys.argv[1:]
    given = tf.train.load_checkpoint(prefix)
    model = build(name, float(given.get_tensor("rate")), xla == "1")
    for weight in model.weights:
        weight.assign(given.get_tensor(weight.path))
    batches = (given.get_tensor("x"), given.get_tensor("y"))
    data = tf.data.Dataset.from_tensor_slices(batches).repeat()
    clock = Clock()
    for line in sys.stdin:
        run = model.fit(
            data, steps_per_epoch=int(line), shuffle=False, verbose=0, callbacks=[clock]
        )
        print(clock.seconds, run.history["loss"][0], flush=True)


if __name__ == "__main__":
    main()
