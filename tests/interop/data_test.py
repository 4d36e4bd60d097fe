"""Seeded random pipelines give what tf.data gives: the same specs, elements and order."""

import csv
import dataclasses
import os
import random

import pytest
import tensorflow as tf
from tensorflow.python.data.ops import readers

Dataset = tf.data.Dataset
PIPELINES = 80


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
}


@dataclasses.dataclass
class Pipeline:
    words: list
    dataset: Dataset
    reshuffles: bool = False
    # What a later pass gives depends on how far this one was read ahead, so it must not be cut.
    needs_whole_pass: bool = False

    @property
    def shapes(self):
        return [spec.shape for spec in self.dataset.element_spec]


def source(rng, folder):
    kind = rng.choice(["range", "range", "slices", "tensors", "generate", "lines", "csv"])
    if kind == "range":
        numbers = rng.choice([(rng.randrange(1, 5), 40, rng.randrange(1, 4)), (30, -9, -2)])
        return Pipeline([kind, *numbers], Dataset.range(*numbers).map(lambda x: (x,)))
    if kind == "generate":
        return Pipeline([kind], Dataset.range(12).map(lambda x: (10 * x,)))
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
    if name in ("take", "take_while"):
        return not p.needs_whole_pass
    if name == "unbatch":
        return len(p.shapes) == 1 and p.shapes[0].rank > 0
    if name in ("batch", "padded_batch"):
        stackable = name == "padded_batch" or all(shape.is_fully_defined() for shape in p.shapes)
        return stackable and all(shape.rank < 3 for shape in p.shapes)
    return True


def combine(rng, p, other):
    words, reshuffles = p.words + other.words, p.reshuffles or other.reshuffles
    if [s.rank for s in p.shapes] == [s.rank for s in other.shapes] and rng.random() < 0.7:
        joined = p.dataset.concatenate(other.dataset)
        return Pipeline([*words, "concatenate"], joined, reshuffles, reshuffles)
    if p.needs_whole_pass or other.needs_whole_pass:
        return p
    zipped = Dataset.zip(p.dataset, other.dataset).map(lambda a, b: a + b)
    return Pipeline([*words, "zip"], zipped, reshuffles)


def pipeline(rng, folder, length):
    p = source(rng, folder)
    for _ in range(length):
        if length > 2 and rng.random() < 0.12:
            p = combine(rng, p, pipeline(rng, folder, 2))
            continue
        name = rng.choice([name for name in STEPS if allows(p, name)])
        twin, choices = STEPS[name]
        numbers = [rng.choice(choice) for choice in choices]
        p.dataset = twin(p.dataset, *numbers)
        p.words += [name, *numbers] + [0] * (4 - len(numbers))
        p.needs_whole_pass |= p.reshuffles and name in ("repeat", "cache")
        p.reshuffles |= name == "shuffle" and numbers[2] == 1
    return p


def spell_shape(shape):
    return "".join(f"{-1 if size is None else size}x" for size in shape)


def spell_pass(dataset):
    def spell(array):
        return spell_shape(array.shape) + "".join(f",{value}" for value in array.flat)

    return "".join(":".join(map(spell, element)) + " " for element in dataset.as_numpy_iterator())


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each program, with the four lines that the driver must print for it."""
    folder = tmp_path_factory.mktemp("data")
    rng = random.Random(1)
    for name in "cab":
        (folder / f"{name}.txt").write_text("".join(f"{rng.randrange(99)}\n" for _ in range(7)))
    with open(folder / "pairs.csv", "w", newline="") as file:
        csv.writer(file).writerows([("a", "b"), *((i, rng.randrange(99)) for i in range(1, 20))])
    tf.random.set_seed(None)
    found = {}
    for _ in range(PIPELINES):
        p = pipeline(rng, folder, rng.randrange(3, 7))
        specs = "".join(spell_shape(shape) + " " for shape in p.shapes)
        first, second = spell_pass(p.dataset), spell_pass(p.dataset)
        resumed = "".join(element + " " for element in first.split(" ")[3:-1])
        found[" ".join(map(str, p.words))] = [specs, first, second, resumed]
    return found


def test_the_pipelines_use_every_step_and_give_elements(cases):
    assert {*STEPS, "zip", "concatenate"} <= {word for program in cases for word in program.split()}
    assert sum(bool(lines[1]) for lines in cases.values()) > 0.8 * PIPELINES


@pytest.mark.parametrize("mode", ["graph", "eager"])
def test_random_pipelines_match_tf_data(run, cases, mode):
    lines = run("tests/data/pipeline_driver", mode, input="\n".join(cases)).stdout.splitlines()
    assert len(lines) == 4 * len(cases)
    for i, (program, expected) in enumerate(cases.items()):
        assert lines[4 * i : 4 * i + 4] == expected, program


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
