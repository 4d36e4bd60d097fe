"""The GPT example learns a text, and the examples stay about as short as their Keras twins."""

import re
from pathlib import Path

import pytest

GPT = "examples/gpt/gpt"
EXAMPLES = Path(__file__).parents[2] / "examples"
SENTENCE = "the quick brown fox jumps over the lazy dog. "


def test_it_learns_a_sentence_and_goes_on_with_it(run, tmp_path):
    (tmp_path / "text").write_text(SENTENCE * 50)
    done = run(GPT, tmp_path / "text", 1, "the quick ", errors="replace")
    assert done.stdout.count(SENTENCE) >= 3
    assert re.search(r"^epoch 1/1  100 steps  \S+  loss \S+$", done.stderr, re.MULTILINE)


def test_bad_arguments_are_explained(run, tmp_path):
    (tmp_path / "short").write_text(SENTENCE)
    assert "needs over 64 bytes" in run(GPT, tmp_path / "short", check=False).stderr
    assert "No such file" in run(GPT, tmp_path / "absent", check=False).stderr
    assert "usage" in run(GPT, tmp_path / "short", "many", check=False).stderr


def line_count(example, pattern):
    return sum(len(path.read_text().splitlines()) for path in (EXAMPLES / example).glob(pattern))


@pytest.mark.parametrize("example", ["gpt", "fashion", "classify"])
def test_an_example_is_within_two_and_a_half_times_its_twin(example):
    assert line_count(example, "*.[ch]") <= 2.5 * line_count(example, "*.py")
    assert line_count("gpt", "*.[ch]") <= 100
