"""The demo on its default files: it learns, and Python serves the model that it exports."""

import re

import numpy as np
import pytest
import tensorflow as tf


@pytest.fixture(scope="module")
def demo(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("classify")
    arguments = ["--epochs", 1, "--cache", folder / "cache", "--export", folder / "model"]
    return run("examples/classify/classify", *arguments), folder / "model"


def test_it_beats_guessing_the_largest_class(demo):
    accuracy, baseline = map(float, re.findall(r"([\d.]+)%", demo[0].stdout))
    assert accuracy > 90 and baseline < 70
    assert demo[0].stderr == ""


def test_python_runs_the_exported_classifier(demo):
    model = tf.saved_model.load(str(demo[1]))
    lines = {
        "template <typename T> const T& Get(size_t i) const { return data_[i]; }": "C++",
        'if(NOT WIN32) set(_flags "${_flags} -O2") endif()': "CMake",
        "See the :variable:`CMAKE_BUILD_TYPE` variable and the :prop_tgt:`SUFFIX` property.": (
            "reStructuredText"
        ),
    }
    # More lines than a training batch holds, and last, one without a word.
    served = model.signatures["serving_default"](lines=tf.constant([*lines] * 100 + [""]))
    assert [name.decode() for name in served["classes"].numpy()[:-1]] == [*lines.values()] * 100
    assert served["probabilities"].shape == (301, 3)
    np.testing.assert_allclose(served["probabilities"].numpy().sum(axis=1), 1, rtol=1e-5)
