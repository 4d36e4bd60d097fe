"""The Python side of reference/python_names.txt. tests/reference checks the C side."""

import functools
import inspect
import json
from pathlib import Path

import keras
import tensorflow as tf

TOP = Path(__file__).parents[2]
LINES = (TOP / "reference/python_names.txt").read_text().splitlines()
ROWS = [line.partition(";")[0].split() for line in LINES if line and not line.startswith("#")]


def look_up(name):
    package, *path = name.split(".")
    start = {"tf": tf, "keras": keras}[package]
    return functools.reduce(lambda owner, word: getattr(owner, word, None), path, start)


def test_each_python_name_exists():
    names = [name for _, *names in ROWS for name in names]
    assert len(names) > 500
    assert [name for name in names if look_up(name) is None] == []


def test_a_name_that_is_just_a_raw_op_leads_to_that_op():
    def origin(function):
        function = inspect.unwrap(function)
        return getattr(function, "__module__", None), getattr(function, "__name__", None)

    entries = map(json.loads, (TOP / "ops/manifest.jsonl").read_text().splitlines())
    builders = {
        origin(getattr(tf.raw_ops, entry["op"])): "tfo_" + entry["c_name"]
        for entry in entries
        if hasattr(tf.raw_ops, entry["op"])
    }
    listed = {(name, c_name) for c_name, *names in ROWS for name in names}
    raw = {
        (name, builders[key]) for name, _ in listed if (key := origin(look_up(name))) in builders
    }
    assert len(raw) > 100
    assert raw - listed == set()
