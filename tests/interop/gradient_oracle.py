"""Compares the gradients in exported cases with tf.gradients, and prints each disagreement.

It reads the lines of tests/grad/cases_driver. It is a program of its own because oneDNN's kernels
are turned on or off for a whole process.
"""

import sys
from pathlib import Path

import numpy as np
import tensorflow as tf


def session_config():
    config = tf.compat.v1.ConfigProto(intra_op_parallelism_threads=1)
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    return config


def compare(path, *names):
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef.FromString(Path(path).read_bytes()), name="")
        xs, ys, seeds, ours = ([*map(graph.get_tensor_by_name, line.split())] for line in names)
        theirs = tf.gradients(ys, xs, seeds)
        # Python gives nothing for some inputs, such as a padding value; finite differences decide.
        both = zip(ours, theirs, strict=True)
        pairs = [(a, tf.convert_to_tensor(b)) for a, b in both if b is not None]
        assert pairs, "Python has no gradient"
        with tf.compat.v1.Session(config=session_config()) as session:
            values = session.run(pairs)
    for actual, expected in values:
        tolerance = 1e-8 if np.finfo(actual.dtype).bits == 64 else 2e-4
        np.testing.assert_allclose(actual, expected, tolerance, tolerance, equal_nan=False)


def main():
    # Python differentiates TensorArray ops only in this mode.
    tf.compat.v1.disable_control_flow_v2()
    agreed = 0
    for line in sys.stdin:
        path, title, *names = line.rstrip("\n").split("\t")
        try:
            compare(path, *names)
            agreed += 1
        except Exception as error:
            print(f"{title}: {' '.join(str(error).split())[:400]}")
    print(f"{agreed} agree")


if __name__ == "__main__":
    main()
