"""embedding_guest.py LIBRARY: uses the plug-in from Python. embedding_python_test.py runs this."""

import gc
import sys
from pathlib import Path

import embedding_errors_test as small
import numpy as np
import pytest
import tensorflow as tf

GRAPHS = Path(__file__).parents[1] / "embedding"


def open_session(graph):
    config = tf.compat.v1.ConfigProto(
        allow_soft_placement=True, inter_op_parallelism_threads=4, use_per_session_threads=True
    )
    return tf.compat.v1.Session(graph=graph, config=config)


def a_saved_graph_trains(name):
    with tf.Graph().as_default() as graph:
        saved = tf.compat.v1.GraphDef.FromString((GRAPHS / f"tpu_embedding_{name}.pb").read_bytes())
        tf.import_graph_def(saved, name="")
    with open_session(graph) as session:
        for target in "configure", "init_vars", "load":
            session.run(target)
        losses = [session.run(["loss:0", "enqueue"])[0] for _ in range(3)]
        np.testing.assert_allclose(losses, [59.08191, 52.72727, 48.70026], rtol=1e-6)
        session.run("retrieve")
        np.testing.assert_allclose(session.run("table_sum:0"), 51.44230, rtol=1e-6)


def eager_tables_outlive_the_kernel_cache():
    small.configure()
    small.load()
    tf.random.set_seed(1)
    small.enqueue()
    np.testing.assert_array_equal(small.recv(), small.TABLE[[1, 3]])

    @tf.function(autograph=False)
    def send():
        small.send()

    send()
    np.testing.assert_array_equal(small.retrieve(), small.TABLE - [[0], [1], [0], [1]])


def a_session_starts_without_tables():
    with tf.Graph().as_default() as graph:
        configure, ready = small.configure(), tf.raw_ops.IsTPUEmbeddingInitialized()
    for _ in range(10):
        with open_session(graph) as session:
            assert not session.run(ready)
            session.run(configure)
            assert session.run(ready)
        del session
        gc.collect()


def recv_does_not_wait_for_a_refused_batch():
    with tf.Graph().as_default() as graph:
        set_up = small.chain(small.configure, small.load)
        step = [small.recv(), small.enqueue(ids=[1, 9])]
    with open_session(graph) as session:
        session.run(set_up)
        with pytest.raises(tf.errors.InvalidArgumentError, match="id 9") as caught:
            session.run(step)
        assert "no batch" not in caught.value.message


if __name__ == "__main__":
    tf.load_op_library(sys.argv[1])
    eager_tables_outlive_the_kernel_cache()
    a_saved_graph_trains("one_core")
    a_saved_graph_trains("rewritten")
    a_session_starts_without_tables()
    recv_does_not_wait_for_a_refused_batch()
