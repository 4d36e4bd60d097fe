"""Weights against Hugging Face, the safetensors package and PyTorch."""

import json
import os
from pathlib import Path

import numpy as np
import safetensors_format as safetensors
from inference import store

FOLDER = Path(os.environ["TFOPS_MODELS"])
HERE = Path(__file__).parent
DRIVER = "tests/weights/driver"


def peer(job, folder):
    file = store.HERE.parent / "environment.yml" if job == "torch" else store.HERE / "tf-keras.yml"
    store.run_script(
        [store.environment(file) / "bin/python", HERE / "peer_weights.py", job, folder],
        PYTHONPATH=str(HERE.parent / "interop"),
        TF_USE_LEGACY_KERAS="1",
        HF_HUB_DISABLE_TELEMETRY="1",
    )


def test_distilgpt2_generates_the_tokens_of_hugging_faces_greedy_search(run):
    FOLDER.mkdir(parents=True, exist_ok=True)
    if not (FOLDER / "greedy.json").exists():
        peer("greedy", FOLDER)
    greedy = json.loads((FOLDER / "greedy.json").read_text())
    assert sum(len(tokens) == 50 for _, tokens in greedy["cases"]) >= 4
    for prompt, tokens in greedy["cases"]:
        lines = run("examples/gpt2/gpt2", greedy["model"], 50, *prompt).stdout.split()
        assert [int(line) for line in lines] == tokens


def test_each_dtype_passes_through_the_safetensors_package_and_back(run, tmp_path):
    arrays, notes = safetensors.samples(list(safetensors.DTYPES.values())), {"é": '"\n😀'}
    first = safetensors.save(tmp_path / "first", arrays, notes)
    assert run(DRIVER, "copy", first, tmp_path / "ours.safetensors", "-").stdout == "ok\n"
    peer("safetensors", tmp_path)
    last = tmp_path / "last.safetensors"
    assert run(DRIVER, "copy", tmp_path / "theirs", last, "-").stdout == "ok\n"
    for path in tmp_path / "theirs", last:
        found, found_notes = safetensors.load(path)
        assert safetensors.described(found) == safetensors.described(arrays)
        assert found_notes == notes


def test_pytorchs_layers_give_the_same_results_with_weights_passed_either_way(run, tmp_path):
    peer("torch", tmp_path)
    names = ["weights", "inputs", "ours", "saved"]
    run(DRIVER, "torch", *(tmp_path / f"{name}.npz" for name in names))
    ours, original = np.load(tmp_path / "ours.npz"), dict(np.load(tmp_path / "expected.npz"))
    peer("torch", tmp_path)
    for theirs in original, np.load(tmp_path / "expected.npz"):
        for key in "image", "steps":
            np.testing.assert_allclose(ours[key], theirs[key], rtol=1e-4, atol=1e-5)
