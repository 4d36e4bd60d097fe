"""The GPT-2 example on a tiny model of random weights, against the formulas in NumPy."""

import json

import numpy as np
import pytest
import safetensors_format as safetensors

GPT2 = "examples/gpt2/gpt2"
TOKENS, PLACES, WIDTH, HEADS, BLOCKS = 300, 64, 24, 3, 2
PROMPT = [5, 299, 0, 17]


def random_weights():
    rng = np.random.default_rng(0)
    shapes = {"wte.weight": (TOKENS, WIDTH), "wpe.weight": (PLACES, WIDTH)}
    layers = {"ln_1": (WIDTH,), "attn.c_attn": (WIDTH, 3 * WIDTH), "attn.c_proj": (WIDTH, WIDTH)}
    layers |= {"ln_2": (WIDTH,), "mlp.c_fc": (WIDTH, 4 * WIDTH), "mlp.c_proj": (4 * WIDTH, WIDTH)}
    named = {f"h.{i}.{name}": shape for i in range(BLOCKS) for name, shape in layers.items()}
    for name, shape in (named | {"ln_f": (WIDTH,)}).items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    weights = {key: rng.normal(0, 0.1 if "bias" in key else 0.7, s) for key, s in shapes.items()}
    weights["h.0.attn.bias"] = np.tri(PLACES)[None, None]
    return {key: array.astype(np.float32) for key, array in weights.items()}


def last_logits(w, ids):
    """In doubles, from all the ids, with no cache."""

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def dense(x, name):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    x = np.float64(w["wte.weight"][ids]) + w["wpe.weight"][: len(ids)]
    for block in (f"h.{i}" for i in range(BLOCKS)):
        fused = dense(norm(x, f"{block}.ln_1"), f"{block}.attn.c_attn")
        q, k, v = fused.reshape(len(ids), 3, HEADS, -1).transpose(1, 2, 0, 3)
        scores = np.exp(q @ k.transpose(0, 2, 1) / np.sqrt(WIDTH / HEADS)) * np.tri(len(ids))
        found = (scores / scores.sum(-1, keepdims=True) @ v).transpose(1, 0, 2)
        x = x + dense(found.reshape(len(ids), WIDTH), f"{block}.attn.c_proj")
        h = dense(norm(x, f"{block}.ln_2"), f"{block}.mlp.c_fc")
        h = h / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (h + 0.044715 * h**3)))
        x = x + dense(h, f"{block}.mlp.c_proj")
    return norm(x[-1], "ln_f") @ w["wte.weight"].T


@pytest.fixture(scope="module")
def expected():
    weights, ids = random_weights(), list(PROMPT)
    for _ in range(50):
        logits = last_logits(weights, ids)
        assert np.diff(np.sort(logits)[-2:]) > 1e-3, "rounding could decide this token"
        ids.append(int(logits.argmax()))
    assert len(set(ids)) > 15
    return ids[len(PROMPT) :]


def write_model(folder, prefix="", **changes):
    config = {"vocab_size": TOKENS, "n_positions": PLACES, "n_embd": WIDTH, "n_head": HEADS}
    config |= {"n_layer": BLOCKS, "eos_token_id": TOKENS, "layer_norm_epsilon": 1e-5}
    config |= {"activation_function": "gelu_new"}
    (folder / "config.json").write_text(json.dumps(config | changes))
    weights = {prefix + key: array for key, array in random_weights().items()}
    safetensors.save(folder / "model.safetensors", weights)
    return folder


def generated(run, folder):
    return [int(line) for line in run(GPT2, folder, 50, *PROMPT).stdout.split()]


def test_it_generates_the_likeliest_tokens(run, tmp_path, expected):
    assert generated(run, write_model(tmp_path, "transformer.")) == expected


def test_it_stops_after_the_end_token(run, tmp_path, expected):
    folder = write_model(tmp_path, eos_token_id=expected[9])
    assert generated(run, folder) == expected[: expected.index(expected[9]) + 1]


def test_what_does_not_fit_is_explained(run, tmp_path):
    folder = write_model(tmp_path, n_layer=1)
    assert "unused in the file: 'h.1." in run(GPT2, folder, 1, 0, check=False).stderr
    assert "from 0 to 299" in run(GPT2, folder, 1, 300, check=False).stderr
