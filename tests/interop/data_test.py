"""Seeded random pipelines give what tf.data gives: the same specs, elements and order.

A graph builds half of them and an eager scope the rest. TFOPS_PIPELINES and TFOPS_SEED make the
sweep a longer one, or another.
"""

import collections
import csv
import dataclasses
import functools
import os
import random

import pytest
import tensorflow as tf
from tensorflow.python.data.ops import readers

Dataset = tf.data.Dataset
PIPELINES = int(os.environ.get("TFOPS_PIPELINES", "56"))


def total(element):
    return tf.reduce_sum(element[0])


def run_of(*element):
    start = total(element)
    return (tf.range(start, start + start % 4),)


def expand(*element):
    return Dataset.from_tensor_slices(run_of(*element))


def legacy_interleave(d, cycle, block, buffer, early):
    """Its datasets hold whole blocks: where one ends within a block, the order can vary."""

    def blocks(*element):
        return expand(*element).repeat(block)

    buffer, early = (None if knob == -1 else knob for knob in (buffer, early))
    return readers.ParallelInterleaveDataset(d, blocks, cycle, block, False, buffer, early)


def accumulate(state, element):
    return (3 * state + total(element)) % 1009


def digest(d):
    return d.reduce(tf.constant(0, tf.int64), accumulate)


def window(d, size, shift, stride=1, drop=0):
    windows = d.window(size, None if shift == -1 else shift, stride, bool(drop))
    return windows.flat_map(lambda *parts: Dataset.zip(parts).batch(size, bool(drop)))


def windows(d, size, shift, stride, drop):
    nested = d.window(size, None if shift == -1 else shift, stride, bool(drop))
    return nested.map(lambda *parts: (digest(Dataset.zip(parts)),))


def group(d, k, size):
    def first_two(key, elements):
        return Dataset.zip(elements, Dataset.from_tensors(key).repeat(2)).map(lambda e, k: (*e, k))

    return d.group_by_window(lambda *e: total(e) % k, first_two, size)


def reducer(d, k):
    fold = tf.data.experimental.Reducer(
        lambda key: (key, tf.constant(k, tf.int64)),
        lambda state, e: (state[0], accumulate(state[1], e)),
        lambda *state: state,
    )
    return d.apply(tf.data.experimental.group_by_reducer(lambda *e: total(e) % k, fold))


def bucket(d, boundary, size, to_boundary, drop):
    return d.bucket_by_sequence_length(
        lambda *e: tf.size(e[0]),
        [boundary, 4],
        [size, 3, 2],
        pad_to_bucket_boundary=bool(to_boundary),
        drop_remainder=bool(drop),
    )


def resample(d, seed, wants_all, given):
    target = [0.2, 0.1, 0.7] if wants_all else [0.5, 0.5, 0]
    initial = [0.5, 0.25, 0.25] if given else None
    keyed = d.map(lambda *e: {"element": e})
    drawn = keyed.rejection_resample(lambda e: total(e["element"]) % 3, target, initial, seed)
    return drawn.map(lambda label, e: (label, *e["element"]))


def scan(d, start):
    return d.scan(tf.constant(start, tf.int64), lambda state, e: (state + total(e), (state,)))


def uneven(d, size, outer_size, unbatches):
    """Sparse and ragged batches. Python has no padded batch of them, so its twin is a plain one."""

    def double(ragged, sparse):
        return 2 * ragged, sparse.with_values(2 * sparse.values)

    def as_vector(x):
        return tf.concat([tf.shape(x, tf.int64), tf.reshape(x, [-1])], 0)

    def flatten(ragged, sparse):
        rows = ragged.to_tensor(-1) if isinstance(ragged, tf.RaggedTensor) else ragged
        return (tf.concat([as_vector(rows), as_vector(tf.sparse.to_dense(sparse))], 0),)

    d = d.map(run_of).map(lambda run: (run, tf.sparse.from_dense(run))).ragged_batch(size)
    d = d.shuffle(2, 1, False).map(double)
    if outer_size:
        d = d.batch(outer_size).map(double)
    return (d.unbatch() if unbatches else d).map(flatten)


WINDOWS = [range(1, 5), [-1, 1, 2, 5], [1, 1, 2, 3], [0, 1]]

# Each step's twin in tf.data, and the choices for each of its numbers.
STEPS = {
    "map": (
        lambda d, k, calls: d.map(lambda *e: tuple(x * k % 97 for x in e), calls or None),
        [range(1, 20), [0, 0, 3, -1]],
    ),
    "ragged": (lambda d: d.map(run_of), []),
    "filter": (lambda d, k: d.filter(lambda *e: total(e) % k != 0), [range(3, 8)]),
    "take_while": (lambda d, k: d.take_while(lambda *e: total(e) % k != 0), [range(23, 60)]),
    "flat_map": (lambda d: d.flat_map(expand), []),
    "interleave": (
        lambda d, cycle, block, calls: d.interleave(expand, cycle, block, calls or None),
        [range(2, 5), range(1, 4), [0, 2, -1]],
    ),
    "parallel_interleave": (legacy_interleave, [range(1, 5), range(1, 4), [-1, 1, 5], [-1, 0, 2]]),
    "batch": (lambda d, n, drop: d.batch(n, bool(drop)), [range(1, 5), [0, 1]]),
    "padded_batch": (
        lambda d, n, drop: d.padded_batch(n, drop_remainder=bool(drop)),
        [range(1, 5), [0, 1]],
    ),
    "unbatch": (Dataset.unbatch, []),
    "shuffle": (
        lambda d, n, seed, again: d.shuffle(-2 if n == -1 else n, seed, bool(again)),
        [[-1, 1, 3, 10, 100], [0, 1, 42, 2**31 - 1, 2**40], [0, 1, 1]],
    ),
    "repeat": (Dataset.repeat, [range(1, 4)]),
    "take": (Dataset.take, [[-1, 5, 12, 30]]),
    "skip": (Dataset.skip, [range(4)]),
    "shard": (lambda d, n, i: d.shard(n, i % n), [range(1, 4), range(3)]),
    "cache": (Dataset.cache, []),
    "prefetch": (Dataset.prefetch, [[-1, 0, 1, 4]]),
    "window": (window, WINDOWS),
    "windows": (windows, WINDOWS),
    "group": (group, [range(2, 5), range(1, 5)]),
    "reducer": (reducer, [range(3, 9)]),
    "bucket": (bucket, [range(1, 4), range(1, 4), [0, 1], [0, 1]]),
    "resample": (resample, [[0, 5, 2**40], [0, 1, 1], [0, 1]]),
    "scan": (scan, [range(5)]),
    "enumerate": (lambda d, start: d.enumerate(start).map(lambda i, e: (i, *e)), [[0, 0, -3, 8]]),
    "uneven": (uneven, [range(1, 4), [0, 0, 2], [0, 1]]),
    "computed_shuffle": (lambda d, n, seed: d.shuffle(n, seed, False), [[2, 10], [0, 42]]),
    "computed_batch": (Dataset.batch, [range(1, 5)]),
    "computed_padded_batch": (Dataset.padded_batch, [range(1, 5)]),
    "computed_window": (window, WINDOWS[:2]),
}
STEPS |= {f"computed_{name}": STEPS[name] for name in ("repeat", "take", "skip", "shard")}
COMBINATIONS = ["zip", "zip_all", "concatenate", "sample", "choose"]


@dataclasses.dataclass
class Pipeline:
    words: list
    dataset: Dataset
    reshuffles: bool = False
    # What a later pass gives depends on how far this one was read ahead, so it must not be cut.
    needs_whole_pass: bool = False
    # Python's rejection goes on with its random numbers in a repeat, and tfops starts them again.
    rejects: bool = False

    @property
    def shapes(self):
        return [spec.shape for spec in self.dataset.element_spec]


class Dealer(random.Random):
    """Prefers the steps that have come up least, so that a short sweep has them all."""

    def __init__(self, seed):
        super().__init__(seed)
        self.dealt = collections.Counter()

    def deal(self, names):
        (name,) = self.choices(names, [(1 + self.dealt[name]) ** -3 for name in names])
        self.dealt[name] += 1
        return name


def source(rng, folder):
    kind = rng.choice(["range", "range", "slices", "tensors", "generate", "lines", "csv"])
    if kind == "range":
        numbers = rng.choice([(rng.randrange(1, 5), 40, rng.randrange(1, 4)), (30, -9, -2)])
        return Pipeline([kind, *numbers], Dataset.range(*numbers).map(lambda x: (x,)))
    if kind == "generate":
        return Pipeline([kind], Dataset.range(12).filter(lambda _: True).map(lambda x: (10 * x,)))
    if kind == "lines":
        files = Dataset.list_files(f"{folder}/*.txt", shuffle=False)
        lines = files.flat_map(tf.data.TextLineDataset)
        numbers = lines.map(lambda line: (tf.strings.to_number(line, tf.int64),))
        return Pipeline([kind, f"{folder}/*.txt"], numbers)
    if kind == "csv":
        path = f"{folder}/pairs.csv"
        records = tf.data.experimental.CsvDataset(path, [tf.int64, tf.int64], header=True)
        return Pipeline([kind, path], records)
    rows, width, start = rng.randrange(5, 20), rng.randrange(1, 4), rng.randrange(9)
    matrix = tf.reshape(tf.range(start, start + rows * width, dtype=tf.int64), [rows, width])
    make = Dataset.from_tensor_slices if kind == "slices" else Dataset.from_tensors
    return Pipeline([kind, rows, width, start], make((matrix,)))


def allows(p, name):
    name = name.removeprefix("computed_")
    if name in ("take", "take_while"):
        return not p.needs_whole_pass
    if name == "repeat":
        return not p.rejects
    if name == "resample":
        return not p.reshuffles and not p.rejects and len(p.shapes) < 6
    if name == "unbatch":
        return len(p.shapes) == 1 and p.shapes[0].rank > 0
    if name in ("batch", "window", "padded_batch", "bucket"):
        pads = name in ("padded_batch", "bucket")
        stackable = pads or all(shape.is_fully_defined() for shape in p.shapes)
        return stackable and all(shape.rank < 3 for shape in p.shapes)
    return True


def combined(rng, name, x, y):
    """The twin of a combination, and its numbers."""
    if name == "concatenate":
        return x.concatenate(y), []
    if name == "zip":
        return Dataset.zip(x, y).map(lambda a, b: a + b), []
    if name == "zip_all":
        return Dataset.zip(x, Dataset.range(2, 99, 3), y).map(lambda a, i, b: (*a, i, *b)), []
    stop = rng.randrange(2)
    if name == "sample":
        seed = rng.randrange(100)
        weights = [3.0, 1.0] if seed % 2 else None
        return Dataset.sample_from_datasets([x, y], weights, seed, bool(stop)), [seed, stop]
    rounds = rng.choice([-1, 4])
    turns = Dataset.from_tensor_slices(tf.constant([0, 1, 1], tf.int64)).repeat(rounds)
    return Dataset.choose_from_datasets([x, y], turns, bool(stop)), [rounds, stop]


def combine(rng, p, other):
    names = [] if p.needs_whole_pass or other.needs_whole_pass else ["zip", "zip_all"]
    if [s.rank for s in p.shapes] == [s.rank for s in other.shapes]:
        names += ["concatenate", "sample", "choose"] if names else ["concatenate"]
    if not names:
        return p
    name = rng.deal(names)
    dataset, numbers = combined(rng, name, p.dataset, other.dataset)
    words, reshuffles = [*p.words, *other.words, name, *numbers], p.reshuffles or other.reshuffles
    whole = reshuffles and name == "concatenate"
    return Pipeline(words, dataset, reshuffles, whole, p.rejects or other.rejects)


def add_step(rng, p, name):
    twin, choices = STEPS[name]
    numbers = [rng.choice(choice) for choice in choices]
    if name == "bucket" and numbers[2]:
        add_step(rng, p, "ragged")  # so that every length is below the last boundary
    p.dataset = twin(p.dataset, *numbers)
    p.words += [name, *numbers] + [0] * (4 - len(numbers))
    p.needs_whole_pass |= p.reshuffles and name.removeprefix("computed_") in ("repeat", "cache")
    p.reshuffles |= name == "shuffle" and numbers[2] == 1
    p.rejects |= name == "resample"


def pipeline(rng, folder, length):
    p = source(rng, folder)
    for _ in range(length):
        if length > 2 and rng.random() < 0.15:
            p = combine(rng, p, pipeline(rng, folder, rng.randrange(3)))
        else:
            add_step(rng, p, rng.deal([name for name in STEPS if allows(p, name)]))
    return p


def spell_shape(shape):
    return "".join(f"{-1 if size is None else size}x" for size in shape)


def spell_pass(elements):
    def spell(array):
        return spell_shape(array.shape) + "".join(f",{value}" for value in array.flat)

    return "".join(":".join(map(spell, element)) + " " for element in elements)


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each program, with the five lines that the driver must print for it."""
    folder = tmp_path_factory.mktemp("data")
    rng = Dealer(int(os.environ.get("TFOPS_SEED", "1")))
    for name in "cab":
        (folder / f"{name}.txt").write_text("".join(f"{rng.randrange(99)}\n" for _ in range(7)))
    with open(folder / "pairs.csv", "w", newline="") as file:
        csv.writer(file).writerows([("a", "b"), *((i, rng.randrange(99)) for i in range(1, 20))])
    tf.random.set_seed(None)
    found = {}
    for _ in range(PIPELINES):
        p = pipeline(rng, folder, rng.randrange(3, 6))
        specs = "".join(spell_shape(shape) + " " for shape in p.shapes)
        elements = list(p.dataset.as_numpy_iterator())
        first, second = spell_pass(elements), spell_pass(p.dataset.as_numpy_iterator())
        reduced = functools.reduce(lambda state, e: (3 * state + e[0].sum()) % 1009, elements, 0)
        measures = f"{p.dataset.cardinality()} {reduced}"
        resumed = "".join(element + " " for element in first.split(" ")[3:-1])
        found[" ".join(map(str, p.words))] = [specs, first, second, resumed, measures]
    return found


def test_the_pipelines_use_every_step_and_give_elements(cases):
    assert {*STEPS, *COMBINATIONS} <= {word for program in cases for word in program.split()}
    assert sum(bool(lines[1]) for lines in cases.values()) > 0.8 * PIPELINES


@pytest.mark.parametrize("mode", ["graph", "eager"])
def test_random_pipelines_match_tf_data(run, cases, mode):
    cases = dict(list(cases.items())[mode == "eager" :: 2])
    lines = run("tests/data/pipeline_driver", mode, input="\n".join(cases)).stdout.splitlines()
    assert len(lines) == 5 * len(cases)
    for i, (program, expected) in enumerate(cases.items()):
        assert lines[5 * i : 5 * i + 5] == expected, program


@pytest.mark.parametrize("mode", ["graph", "eager"])
def test_the_end_logs_nothing(run, mode):
    """At the engine's most talkative level, ten pipelines write no more than the first one does."""
    loud = {**os.environ, "TF_CPP_MIN_LOG_LEVEL": "0"}
    program = "generate shuffle 4 1 1 0 parallel_interleave 2 1 -1 -1 cache 0 0 0 0\n"
    once, often = (
        run("tests/data/pipeline_driver", mode, input=program * n, env=loud).stderr for n in (1, 10)
    )
    assert once.count("\n") == often.count("\n")
    assert "OUT_OF_RANGE" not in often and "End of sequence" not in often
