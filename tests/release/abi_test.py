"""The library keeps each release's ABI, and the comparison notices each kind of break."""

import re
import shutil

import abi
import pytest


@pytest.fixture(scope="module", autouse=True)
def libabigail():
    if not shutil.which("abidiff"):
        pytest.fail("These tests need abidw and abidiff: install abigail-tools.", pytrace=False)


@pytest.fixture(scope="module")
def exported(current):
    return abi.exported_by(current.build / "lib/libtfops.so")


def test_the_library_keeps_each_abi(each_release, current, dependencies, exported, tmp_path):
    old = abi.Headers(each_release.includes, dependencies / "include")
    new = abi.Headers(current.includes, dependencies / "include")
    listed = (each_release.source / "tests/package/symbols.txt").read_text()
    assert old.functions == set(listed.split())
    if report := abi.compare(old, new, exported, tmp_path):
        pytest.fail(report, pytrace=False)


@pytest.fixture(scope="module")
def sample(release):
    """The released headers by name. For speed, ops.h keeps only two of its ops."""
    headers = {p.name: p.read_text() for path in release.includes for p in path.glob("tfops/*.h")}
    first, *middle, last = re.split(r"(?m)^(?=/\* \w+.*raw_ops/)", headers["ops.h"])
    one_hot = next(part for part in middle if part.startswith("/* OneHot"))
    return headers | {"ops.h": first + one_hot + last}


@pytest.fixture(scope="module")
def report_on(sample, dependencies, exported, tmp_path_factory):
    """Compares the sample with an edited copy."""

    def write(headers):
        folder = tmp_path_factory.mktemp("headers")
        (folder / "tfops").mkdir()
        for name, text in headers.items():
            (folder / "tfops" / name).write_text(text)
        return abi.Headers([folder], dependencies / "include")

    def compare(edits, gone=()):
        new = write(edited(sample, edits))
        return abi.compare(old, new, exported - set(gone), tmp_path_factory.mktemp("probes"))

    old = write(sample)
    return compare


def edited(headers, edits):
    for old, new in edits.items():
        (name,) = (name for name, text in headers.items() if old in text)
        headers = headers | {name: headers[name].replace(old, new)}
    return headers


def appended(field, name):
    return {f"}} {name};": f"{field} }} {name};"}


def inserted(field, before):
    return {before: f"{field} {before}"}


# The edits to the headers, and a part of the report.
BREAKS = {
    "field inside a counted struct": (inserted("double extra;", "bool reshuffle "), "extra"),
    "field in a counted struct's padding": (inserted("bool extra;", "int64_t axis "), "extra"),
    "field retyped in a struct that also grows": (
        {"bool reshuffle ": "int reshuffle "} | appended("int extra;", "TfoDataShuffleOptions"),
        "reshuffle",
    ),
    "field renamed": ({"bool reshuffle ": "bool again "}, "reshuffle"),
    "field removed": ({"bool reshuffle TFO_INIT_(true);": ""}, "reshuffle"),
    "field after an array item": (appended("int extra;", "TfoPort"), "extra"),
    "field in an array item's padding": (appended("bool extra;", "TfoEmbeddingFeature"), "extra"),
    "field after a generated view": (appended("int extra;", "TfoOneHotInst"), "extra"),
    "generated attr retyped": ({"int64_t axis ": "double axis "}, "axis"),
    "enum value": ({"  TFO_ADAMW, ": "  TFO_ADAMW = 20, "}, "TFO_ADAMW"),
    "enumerator inserted": (inserted("TFO_EXTRA,", "  TFO_ADAMW, "), "TFO_ADAMW"),
    "parameter type": (
        {"int64_t start, int64_t stop": "int start, int64_t stop"},
        "tfo_data_range",
    ),
    "result type": ({"int64_t tfo_data_snapshot_count": "int tfo_data_snapshot_count"}, "_count"),
    "callback's parameter": ({"Generator)(int64_t index": "Generator)(int index"}, "Generator"),
}

ADDITIONS = {
    "field after a counted struct": appended("double extra;", "TfoDataShuffleOptions"),
    "field in a counted struct's tail padding": appended("bool extra;", "TfoEmbeddingTable"),
    "field after generated attrs": appended("int64_t extra;", "TfoOneHotAttrs"),
    "last enumerator": appended(", TFO_EXTRA", "TfoOptimizerKind"),
    "function": inserted("void tfo_extra(void);", "typedef struct TfoDataMapOptions {"),
}


@pytest.mark.parametrize("name", BREAKS)
def test_a_break_is_reported(report_on, name):
    edits, word = BREAKS[name]
    assert word in report_on(edits)


def test_a_function_that_is_declared_but_not_exported_is_reported(report_on):
    assert "tfo_data_zip" in report_on({}, gone=["tfo_data_zip"])


@pytest.mark.parametrize("name", ADDITIONS)
def test_an_addition_passes(report_on, name):
    assert report_on(ADDITIONS[name]) == ""
