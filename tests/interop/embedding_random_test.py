"""Seeded random configs and batches, against TensorFlow's CPU lookup and optimizers."""

import dataclasses
import os
import random
from pathlib import Path

import embedding_oracle as oracle
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf.tpu.tpu_embedding_configuration_pb2 import TPUEmbeddingConfiguration

ops = tf.raw_ops
FORMS = [
    "SparseTensor",
    "RaggedTensor",
    "SparseTensor",
    "Sparse",
    "Integer",
    "ArbitraryTensor",
    "SparseTensor",
]
COMBINERS = ["sum", "mean", "sqrtn"]
CASES = 70  # each form with each optimizer
STEPS = 4
RANGES = {
    "momentum": (0.5, 0.9), "rho": (0.8, 0.95), "beta1": (0.8, 0.9), "epsilon": (0.01, 0.1),
    "l1": (0, 0.1), "l2": (0, 0.1), "beta": (0, 0.5),
}  # fmt: skip
CHOICES = {
    "beta2": [1, 0.9], "exponent": [2, 3], "lr_power": [-0.5, -0.3], "use_non_lazy_adam": [False],
}  # fmt: skip


@dataclasses.dataclass
class Feature:
    table: int
    width: int  # the rows of the input that an example takes
    length: int
    combiner: str = "sum"


class Case:
    """Builds a graph for graph_driver, and beside it what each of its steps must give."""

    def __init__(self, seed):
        self.random = r = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.form = FORMS[seed % len(FORMS)]
        self.by_feature = self.form == "ArbitraryTensor" or r.random() < 0.4
        self.batch = r.randint(1, 5)
        self.config = TPUEmbeddingConfiguration(mode="TRAINING", num_hosts=1, num_tensor_cores=1)
        self.config.pipeline_execution_with_tensor_core = r.random() < 0.3
        self.config.sharding_strategy = r.randrange(2)
        names = list(oracle.OPTIMIZERS)
        self.planes = [
            self.add_table(names[(seed + 3 * i) % len(names)]) for i in range(r.randint(1, 3))
        ]
        self.add_features()
        self.pending = []
        self.expected = []
        self.graph = tf.Graph()
        self.load()
        for _ in range(STEPS):
            self.step(r.choice(["train", "training", "unspecified", "inference"]))
        self.retrieve()

    def floats(self, shape, low=-1, high=1):
        return self.numbers.uniform(low, high, shape).astype(np.float32)

    def add_table(self, optimizer):
        r = self.random
        table = self.config.table_descriptor.add(name=f"t{len(self.config.table_descriptor)}")
        table.vocabulary_size, table.dimension = r.choice(
            [(1, 4), (7, 1), (9, 16), (12, 23), (20, 64), (6, 150), (2500, 3)]
        )
        p = table.optimization_parameters
        rule = getattr(p, optimizer)
        rule.SetInParent()
        for field in rule.DESCRIPTOR.fields_by_name:
            choices = CHOICES.get(field, [False, True])
            setattr(
                rule, field, r.uniform(*RANGES[field]) if field in RANGES else r.choice(choices)
            )
        if r.random() < 0.5:
            p.learning_rate.dynamic.tag = r.randrange(2)
        else:
            p.learning_rate.constant = r.uniform(0.05, 0.5)
        for limits in p.clipping_limits, p.gradient_clipping_limits:
            if r.random() < 0.3:
                limits.lower.value = r.choice([0, -0.5])
            if r.random() < 0.3:
                limits.upper.value = 0.6
        p.weight_decay_factor = r.choice([0, 0, 0.1])
        p.multiply_weight_decay_factor_by_learning_rate = r.random() < 0.5
        shape = table.vocabulary_size, table.dimension
        slots = oracle.OPTIMIZERS[optimizer][1]
        return [
            self.floats(shape),
            *(self.floats(shape, 0.1, 0.3 if slot == "mg" else 1) for slot in slots),
        ]

    def add_features(self):
        r = self.random
        tables = list(range(len(self.planes)))
        by_table = self.form in ("Sparse", "Integer")
        ids = tables if by_table else r.sample(tables * 2, 2 * len(tables))[: r.choice([None, -1])]
        self.features = []
        for table in ids:
            length = 0 if by_table else r.choice([0, 0, 3])
            width = 1 if length and self.form == "ArbitraryTensor" else r.choice([1, 1, 2])
            self.features.append(Feature(table, width, length))

        each_table = r.random() < 0.5 or len(ids) == len(tables)
        self.combiners = [r.choice(COMBINERS) for _ in (tables if each_table else ids)]
        if self.form == "Integer" or r.random() < 0.1:
            self.combiners = []
        for i, feature in enumerate(self.features):
            if self.combiners:
                feature.combiner = self.combiners[feature.table if each_table else i]
            if self.by_feature:
                shape = [self.batch] + [
                    size for size in (feature.width, feature.length) if size > 1
                ]
                self.config.feature_descriptor.add(table_id=feature.table, input_shape=shape)
            else:
                self.config.batch_size_per_tensor_core = self.batch
                self.config.table_descriptor[feature.table].num_features += feature.width * max(
                    feature.length, 1
                )

    def emit(self, results, expected, after=()):
        with tf.control_dependencies(after):
            flat = [tf.reshape(result, [-1]) for result in [*results, tf.zeros([0])]]
            tf.identity(tf.concat(flat, 0), name=f"step_{len(self.expected)}")
        self.expected.append(np.concatenate([np.ravel(value) for value in [*expected, []]]))

    def shards(self, action):
        """Yields the op, the table's planes, the shard's rows and the attrs that name them."""
        for i, table in enumerate(self.config.table_descriptor):
            infix, slots = oracle.OPTIMIZERS[table.optimization_parameters.WhichOneof("parameters")]
            op = getattr(ops, f"{action}TPUEmbedding{infix}Parameters")
            count = self.random.choice([1, 1, 3])
            rows = np.arange(table.vocabulary_size)
            for shard, stretch in enumerate(np.array_split(rows, count)):
                part = rows[shard::count] if self.config.sharding_strategy else stretch
                planes = dict(
                    zip(
                        ["parameters", *slots],
                        (plane[part] for plane in self.planes[i]),
                        strict=True,
                    )
                )
                name = self.random.choice([{"table_id": i}, {"table_name": table.name}])
                yield op, planes, {**name, "num_shards": count, "shard_id": shard}

    def load(self):
        with self.graph.as_default():
            configure = ops.ConfigureTPUEmbedding(config=self.config.SerializeToString())
            with tf.control_dependencies([configure]):
                loads = [op(**planes, **attrs) for op, planes, attrs in self.shards("Load")]
            self.emit([], [], loads)

    def retrieve(self):
        self.apply_pending()
        with self.graph.as_default():
            shards = list(self.shards("Retrieve"))
            results = tf.nest.flatten([op(**attrs) for op, _, attrs in shards])
            self.emit(results, [plane for _, planes, _ in shards for plane in planes.values()])

    def draw_input(self, feature):
        """Returns each example's ids and weights, and whether they go without indices."""
        r = self.random
        dense = self.form == "Integer" or (not feature.length and r.random() < 0.2)
        most = r.choice([0, 5, 5, 5, 5])
        rows = len(self.planes[feature.table][0])
        ids = [
            [r.randrange(rows) for _ in range(1 if dense else r.randint(0, most))]
            for _ in range(self.batch * feature.width)
        ]
        weighted = self.form != "Integer" and not feature.length and r.random() < 0.5
        return ids, [[r.uniform(0.1, 2) for _ in row] for row in ids] if weighted else None, dense

    def encode(self, feature, ids, weights, dense):
        """Returns the op's three inputs, in one of the forms that it takes."""
        r = self.random
        entries = [(row, p) for row, items in enumerate(ids) for p in range(len(items))]
        if dense:
            samples = []
        elif self.form == "RaggedTensor" or (self.form == "ArbitraryTensor" and r.random() < 0.5):
            samples = np.cumsum([0, *map(len, ids)])
        elif self.form != "ArbitraryTensor" and r.random() < 0.4:
            samples = [row for row, _ in entries]
        else:
            if r.random() < 0.5:
                r.shuffle(entries)
            samples = entries
            if self.form == "ArbitraryTensor" and feature.length:
                samples = [(row, p, 0) for row, p in entries]
            elif self.form == "ArbitraryTensor" and feature.width > 1:
                samples = [(*divmod(row, feature.width), p) for row, p in entries]
        return (
            samples,
            [ids[row][p] for row, p in entries],
            [weights[row][p] for row, p in entries if weights],
        )

    def enqueue(self, inputs, mode):
        r = self.random
        encoded = [
            self.encode(feature, *drawn)
            for feature, drawn in zip(self.features, inputs, strict=True)
        ]
        dtypes = [r.choice(pair) for pair in [("int32", "int64")] * 2 + [("float32", "float64")]]
        samples, ids, weights = (
            [tf.constant(np.array(parts[i], dtypes[i])) for parts in encoded] for i in range(3)
        )
        attrs = {
            "mode_override": mode,
            "device_ordinal": r.choice([-1, 0]),
            "name": f"enqueue_{len(self.expected)}",
        }
        if self.form == "Integer":
            return ops.EnqueueTPUEmbeddingIntegerBatch(
                batch=[tf.cast(part, tf.int32) for part in ids], **attrs
            )
        first = {"RaggedTensor": "sample_splits", "ArbitraryTensor": "sample_indices_or_row_splits"}
        attrs[first.get(self.form, "sample_indices")] = samples
        if self.form in ("SparseTensor", "RaggedTensor"):
            attrs["table_ids"] = [feature.table for feature in self.features]
            attrs["max_sequence_lengths"] = [feature.length for feature in self.features]
            attrs["num_features"] = [feature.width for feature in self.features]
        prefix = r.choice(["", "Dynamic"]) if self.form in first else ""
        op = getattr(ops, f"{prefix}EnqueueTPUEmbedding{self.form}Batch")
        return op(
            embedding_indices=ids, aggregation_weights=weights, combiners=self.combiners, **attrs
        )

    def activations(self, tables, inputs):
        """Recv's outputs."""
        results = [
            oracle.look_up(tables[feature.table], ids, weights, feature.combiner, feature.length)
            for feature, (ids, weights, _) in zip(self.features, inputs, strict=True)
        ]
        if self.by_feature:
            described = zip(results, self.config.feature_descriptor, strict=True)
            return [tf.reshape(result, [*feature.input_shape, -1]) for result, feature in described]
        outputs = []
        for i, table in enumerate(tables):
            own = [
                result
                for result, feature in zip(results, self.features, strict=True)
                if feature.table == i
            ]
            joined = tf.concat([tf.reshape(result, [self.batch, -1]) for result in own], 1)
            outputs.append(tf.reshape(joined, [-1, table.shape[1]]))
        return outputs

    def apply_pending(self):
        while self.pending:
            oracle.update(*self.pending.pop())

    def step(self, mode):
        if mode == "inference":
            self.apply_pending()
        inputs = [self.draw_input(feature) for feature in self.features]
        tables = [tf.Variable(planes[0]) for planes in self.planes]
        with tf.GradientTape() as tape:
            expected = self.activations(tables, inputs)
            gradients = [self.floats(output.shape) for output in expected]
            loss = [output * gradient for output, gradient in zip(expected, gradients, strict=True)]
        self.apply_pending()

        parameters = [table.optimization_parameters for table in self.config.table_descriptor]
        tags = [
            p.learning_rate.dynamic.tag for p in parameters if p.learning_rate.HasField("dynamic")
        ]
        rates = [self.random.uniform(0.05, 0.5) for _ in range(max(tags, default=-1) + 1)]
        for i, gradient in enumerate(
            oracle.dense_gradients(tape, loss, tables) if mode != "inference" else []
        ):
            rows = {
                row
                for feature, (ids, _, _) in zip(self.features, inputs, strict=True)
                if feature.table == i
                for example in ids
                for row in example[: feature.length or None]
            }
            rate = (
                parameters[i].learning_rate.constant
                or rates[parameters[i].learning_rate.dynamic.tag]
            )
            self.pending.append((parameters[i], self.planes[i], rate, rows, gradient))
        if not self.config.pipeline_execution_with_tensor_core:
            self.apply_pending()

        with self.graph.as_default():
            config = self.config.SerializeToString()
            self.enqueue(inputs, mode)
            results = ops.RecvTPUEmbeddingActivations(num_outputs=len(expected), config=config)
            with tf.control_dependencies(results):
                send = ops.SendTPUEmbeddingGradients(
                    inputs=gradients, learning_rates=rates, config=config
                )
            self.emit(
                results,
                [output.numpy() for output in expected],
                [] if mode == "inference" else [send],
            )


@pytest.fixture(scope="module")
def cases():
    return [Case(seed) for seed in range(CASES)]


@pytest.mark.parametrize(
    ("isa", "flag", "threads"), [("avx512", "avx512f", 1), ("avx2", "avx2", 2), ("portable", "", 3)]
)
def test_random_configs_match_the_cpu_ops(cases, run, tmp_path, isa, flag, threads):
    if flag not in Path("/proc/cpuinfo").read_text():
        pytest.skip(f"this CPU lacks {flag}")
    paths = [tmp_path / f"{seed}.pb" for seed in range(CASES)]
    for case, path in zip(cases, paths, strict=True):
        path.write_bytes(case.graph.as_graph_def().SerializeToString())
    run(
        "tests/embedding/graph_driver",
        threads,
        *paths,
        env={**os.environ, "TFOPS_EMBEDDING_ISA": isa},
    )
    assert not {path.name: path.read_text() for path in tmp_path.glob("*.txt")}
    for case, path in zip(cases, paths, strict=True):
        for step, expected in enumerate(case.expected):
            where = f"{path.name}, step {step}, {case.form}, {case.features}, {case.config}"
            np.testing.assert_allclose(
                np.load(f"{path}.{step}.npy"),
                expected,
                rtol=1e-4,
                atol=2e-5,
                equal_nan=False,
                err_msg=where,
            )
