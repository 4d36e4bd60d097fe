"""What the embedding kernels refuse, each with a message that names the cause."""

import os
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.protobuf.tpu.tpu_embedding_configuration_pb2 import TPUEmbeddingConfiguration

ops = tf.raw_ops
TABLE = np.arange(8, dtype=np.float32).reshape(4, 2)
SGD = "stochastic_gradient_descent {} learning_rate { dynamic { tag: 0 } }"
RATE = " learning_rate { constant: 1 }"


def config(top="", table="", optimizer=SGD):
    message = text_format.Parse(
        f"""mode: TRAINING batch_size_per_tensor_core: 2
        table_descriptor {{ name: "words" vocabulary_size: 4 dimension: 2 num_features: 1
                            optimization_parameters {{ {optimizer} }} }}""",
        TPUEmbeddingConfiguration(),
    )
    text_format.Merge(top, message)
    text_format.Merge(table, message.table_descriptor[0])
    return message.SerializeToString()


def configure(**changes):
    return ops.ConfigureTPUEmbedding(config=config(**changes))


def load(parameters=TABLE, **attrs):
    attrs = {"table_name": "words", "num_shards": 1, "shard_id": 0, **attrs}
    return ops.LoadTPUEmbeddingStochasticGradientDescentParameters(parameters=parameters, **attrs)


def retrieve():
    return ops.RetrieveTPUEmbeddingStochasticGradientDescentParameters(
        table_id=0, num_shards=1, shard_id=0
    )


def inputs(ids, weights):
    return {
        "embedding_indices": [tf.constant(ids, tf.int64)],
        "aggregation_weights": [tf.constant(weights, tf.float32)],
    }


def enqueue(samples=(0, 1), ids=(1, 3), weights=(), **attrs):
    attrs = {"mode_override": "train", "table_ids": [0], **inputs(ids, weights), **attrs}
    return ops.EnqueueTPUEmbeddingSparseTensorBatch(
        sample_indices=[tf.constant(samples, tf.int64)], **attrs
    )


def ragged(splits):
    return ops.EnqueueTPUEmbeddingRaggedTensorBatch(
        sample_splits=[splits], **inputs([1, 3], []), mode_override="train", table_ids=[0]
    )


def recv(**changes):
    return ops.RecvTPUEmbeddingActivations(num_outputs=1, config=config(**changes))[0]


def send(shape=(2, 2), rates=(1.0,)):
    return ops.SendTPUEmbeddingGradients(
        inputs=[tf.ones(shape)], learning_rates=list(rates), config=config()
    )


def chain(*builders):
    """Builds ops that run in this order, and returns the last."""
    done = []
    for build in builders:
        with tf.control_dependencies(done):
            done = [build()]
    return done[0]


# Each runs on a loaded table, and must leave it as it was.
REFUSALS = {
    "feature 0 of table 'words': id 4 is not in [0, 4)": lambda: enqueue(ids=[1, 4]),
    "id -1 is not in": lambda: enqueue(ids=[-1, 0]),
    "id 4294967297 is not in": lambda: enqueue(samples=[1, 0], ids=[0, 2**32 + 1]),
    "feature 0 of table 'words': sample index 2 is not in [0, 2)": lambda: enqueue(samples=[0, 2]),
    "sample index -1": lambda: enqueue(samples=[[-1, 0], [0, 0]]),
    "3 sample indices for 2 ids": lambda: enqueue(samples=[0, 0, 1]),
    "sample indices have rank 3": lambda: enqueue(samples=[[[0]], [[1]]]),
    "sample indices have 3 columns": lambda: enqueue(samples=[[0, 0, 0], [1, 0, 0]]),
    "an id for each of 2 examples, but has 3": lambda: enqueue(samples=[], ids=[1, 2, 3]),
    "ids have rank 2": lambda: enqueue(ids=[[1], [3]]),
    "1 weights for 2 ids": lambda: enqueue(weights=[1]),
    "a sequence feature takes no weights": lambda: enqueue(
        weights=[1, 1], max_sequence_lengths=[1]
    ),
    "position -1 is negative": lambda: enqueue(samples=[[0, -1], [1, 0]], max_sequence_lengths=[1]),
    "more rows than its num_features": lambda: enqueue(max_sequence_lengths=[2]),
    "max_sequence_lengths has -1": lambda: enqueue(max_sequence_lengths=[-1]),
    "num_features has 0": lambda: enqueue(num_features=[0]),
    "table id 1 is not in [0, 1)": lambda: enqueue(table_ids=[1]),
    "2 table_ids for 1 features": lambda: enqueue(table_ids=[0, 0]),
    "the combiner 'max'": lambda: enqueue(combiners=["max"]),
    "2 combiners": lambda: enqueue(combiners=["sum", "sum"]),
    "mode_override 'test'": lambda: enqueue(mode_override="test"),
    "mode_override is not one string": lambda: enqueue(mode_override=["train", "train"]),
    "device_ordinal is 1": lambda: enqueue(device_ordinal=1),
    "2 row splits, but 2 examples need 3": lambda: ragged([0, 2]),
    "row splits fall from 3 to 2": lambda: ragged([0, 3, 2]),
    "row splits run from 0 to 5": lambda: ragged([0, 1, 5]),
    "2 inputs for 1 tables": lambda: ops.EnqueueTPUEmbeddingIntegerBatch(
        batch=[[0, 1], [0, 1]], mode_override="train"
    ),
    "needs a config with feature descriptors": lambda: ops.EnqueueTPUEmbeddingArbitraryTensorBatch(
        sample_indices_or_row_splits=[[0, 1, 2]], **inputs([1, 3], []), mode_override="train"
    ),
    "no batch was enqueued": recv,
    "config differs": lambda: chain(enqueue, lambda: recv(table="dimension: 3")),
    "no training batch": lambda: chain(lambda: enqueue(mode_override="inference"), recv, send),
    "gradient 0 has the shape [2,3], but needs [2,2]": lambda: chain(
        enqueue, recv, lambda: send(shape=[2, 3])
    ),
    "0 learning rates": lambda: chain(enqueue, recv, lambda: send(rates=[])),
    "the learning rate is inf": lambda: chain(enqueue, recv, lambda: send(rates=[np.inf])),
    "has the shape [3,2], but needs [4,2]": lambda: load(np.zeros([3, 2], np.float32)),
    "no table is named 'other'": lambda: load(table_name="other"),
    "table_id 2 is not in": lambda: load(table_name="", table_id=2),
    "shard_id 1 is not in": lambda: load(shard_id=1),
    "has another optimizer": lambda: ops.LoadTPUEmbeddingAdagradParameters(
        parameters=-TABLE, accumulators=TABLE, table_id=0, num_shards=1, shard_id=0
    ),
    "RetrieveTPUEmbeddingProximalYogiParameters is not implemented": lambda: (
        ops.RetrieveTPUEmbeddingProximalYogiParameters(table_id=0, num_shards=1, shard_id=0)[0]
    ),
    "is no TPUEmbeddingConfiguration": lambda: ops.ConfigureTPUEmbedding(config=b"\xff"),
    "has no tables": lambda: ops.ConfigureTPUEmbedding(config=b""),
    "field 99 of TPUEmbeddingConfiguration": lambda: ops.ConfigureTPUEmbedding(
        config=config() + b"\x98\x06\x01"
    ),
}

BAD_CONFIGS = {
    "num_hosts is 2": {"top": "num_hosts: 2"},
    "spmd_sharding": {"top": "spmd_sharding { enabled: true num_cores_per_replica: 2 }"},
    "profile_data_directory": {"top": "profile_data_directory: 'profile'"},
    "batch_size_per_tensor_core -1": {"top": "batch_size_per_tensor_core: -1"},
    "table_id 1 is not in": {"top": "feature_descriptor { table_id: 1 input_shape: 2 }"},
    "input_shape has the size 0": {"top": "feature_descriptor { input_shape: 0 }"},
    "a batch has more than": {
        "top": "feature_descriptor { input_shape: [65536, 65536, 65536, 65536] }"
    },
    "has the same name": {"top": "table_descriptor { name: 'words' }"},
    "vocabulary_size 0": {"table": "vocabulary_size: 0"},
    "dimension -1": {"table": "dimension: -1"},
    "larger than 1 TiB": {"table": "vocabulary_size: 2000000000 dimension: 2000000000"},
    "training needs an optimizer": {"optimizer": RATE},
    "and a learning_rate": {"optimizer": "adagrad {}"},
    "use_non_lazy_adam": {"optimizer": "adam { use_non_lazy_adam: true }" + RATE},
    "exponent": {"optimizer": "adagrad_momentum {}" + RATE},
    "lr_power": {"optimizer": "ftrl { lr_power: 1 }" + RATE},
    "l1 is -1": {"optimizer": "proximal_adagrad { l1: -1 }" + RATE},
    "gradient_accumulation_status": {
        "optimizer": "adagrad {} gradient_accumulation_status: DISABLED" + RATE
    },
    "simulated_quantization": {"optimizer": SGD + "simulated_quantization { enabled: true }"},
    "hot_id_replication": {
        "optimizer": SGD + "hot_id_replication_configuration { status: ENABLED }"
    },
    "low_dimensional_packing": {"optimizer": SGD + "low_dimensional_packing_status: ENABLED"},
    "clipping_limits run from 1 to 0": {
        "optimizer": SGD + "clipping_limits { lower { value: 1 } upper {} }"
    },
    **{
        f"the optimizer {name} is not implemented": {"optimizer": name + " {}" + RATE}
        for name in """bounded_adagrad frequency_aware_adagrad lion mdl_adagrad_light online_yogi
        proximal_yogi frequency_estimator user_defined_program assign""".split()
    },
}


@pytest.fixture
def run_steps(run, tmp_path):
    """Runs lists of builders, each list in a session, and gives each step's value or error."""

    def write(steps, path):
        with tf.Graph().as_default() as graph:
            for i, build in enumerate(steps):
                result = build()
                with tf.control_dependencies([result]):
                    tf.identity(result if tf.is_tensor(result) else 0, name=f"step_{i}")
        path.write_bytes(graph.as_graph_def().SerializeToString())
        return path

    def outcome(path, step):
        error = Path(f"{path}.{step}.txt")
        return error.read_text() if error.exists() else np.load(f"{path}.{step}.npy").tolist()

    def run_all(*sessions):
        paths = [write(steps, tmp_path / f"{i}.pb") for i, steps in enumerate(sessions)]
        run(
            "tests/embedding/graph_driver",
            1,
            *paths,
            env={**os.environ, "TFOPS_EMBEDDING_WAIT_MS": "1"},
        )
        return [
            [outcome(path, i) for i in range(len(steps))]
            for path, steps in zip(paths, sessions, strict=True)
        ]

    return run_all


def test_a_refusal_names_its_cause_and_leaves_the_table(run_steps):
    bad = [*REFUSALS.items()]
    bad += [
        (text, lambda changes=changes: configure(**changes))
        for text, changes in BAD_CONFIGS.items()
    ]
    outcomes = run_steps(*([configure, load, build, retrieve] for _, build in bad))
    for (text, _), (_, _, error, table) in zip(bad, outcomes, strict=True):
        assert text in str(error)
        assert table == TABLE.tolist(), text


def test_a_lookup_needs_configure_and_every_shard(run_steps):
    def look_up(ids):
        return lambda: chain(lambda: enqueue(ids=ids), recv)

    def half(shard):
        return lambda: load(TABLE[2 * shard : 2 * shard + 2], num_shards=2, shard_id=shard)

    steps = [
        enqueue,
        configure,
        look_up([0, 0]),
        half(0),
        look_up([0, 0]),
        retrieve,
        half(1),
        look_up([1, 3]),
        configure,
        retrieve,
    ]
    (outcomes,) = run_steps(steps)
    assert "not configured" in outcomes[0]
    for step in 2, 4, 5, 9:
        assert "table 0 'words' is not loaded" in outcomes[step]
    assert outcomes[7] == TABLE[[1, 3]].tolist()
