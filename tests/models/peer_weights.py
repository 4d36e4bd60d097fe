"""What other libraries make of weights: peer_weights.py JOB FOLDER."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np

PROMPTS = [
    "Hello, I'm a language model,",
    "The capital of France is",
    "def fibonacci(n):\n",
    "In a shocking finding, scientists discovered a herd of unicorns living in a remote valley.",
    "A",
    "It was the best of times, it was the worst of times, it was the age of wisdom. " * 12,
]


def greedy_search(folder: Path) -> None:
    """Downloads distilgpt2, and notes its folder and the 50 tokens after each prompt."""
    import huggingface_hub
    import transformers

    files = ["*config.json", "model.safetensors", "tokenizer.json", "vocab.json", "merges.txt"]
    path = huggingface_hub.snapshot_download(
        "distilbert/distilgpt2", allow_patterns=files, ignore_patterns=["*/*"]
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(path)
    model = transformers.TFAutoModelForCausalLM.from_pretrained(path)
    cases = []
    for prompt in PROMPTS:
        inputs = tokenizer(prompt, return_tensors="tf")
        ids = model.generate(**inputs, max_new_tokens=50, do_sample=False)[0].numpy().tolist()
        length = inputs["input_ids"].shape[1]
        cases.append([ids[:length], ids[length:]])
    (folder / "greedy.json").write_text(json.dumps({"model": path, "cases": cases}))


def safetensors_copy(folder: Path) -> None:
    """The package reads "ours.safetensors", and writes what it found as "theirs"."""
    import safetensors.numpy
    from safetensors_format import DTYPES

    path = folder / "ours.safetensors"
    arrays = {
        key: np.frombuffer(info["data"], DTYPES[info["dtype"]]).reshape(info["shape"])
        for key, info in safetensors.deserialize(path.read_bytes())
    }
    with safetensors.safe_open(path, "np") as file:
        safetensors.numpy.save_file(arrays, folder / "theirs", file.metadata())


def torch_layers() -> Any:
    import torch

    nn = torch.nn
    torch.manual_seed(0)
    layers = nn.ModuleDict(
        {
            "conv": nn.Conv2d(2, 4, 3),
            "norm": nn.BatchNorm2d(4),
            "depthwise": nn.Conv2d(4, 8, 2, groups=4),
            "up": nn.ConvTranspose2d(8, 3, 2),
            "head": nn.Linear(3 * 4 * 5, 5),
            "linear": nn.Linear(7, 6),
            "attention": nn.MultiheadAttention(6, 2, batch_first=True),
            "lstm": nn.LSTM(6, 4, batch_first=True),
            "gru": nn.GRU(4, 3, batch_first=True),
        }
    )
    for key, value in layers.state_dict().items():
        if value.is_floating_point():
            value.uniform_(0.5 if "running_var" in key else -0.7, 0.7)
    return layers.eval()


def torch_run(folder: Path) -> None:
    """Runs PyTorch's layers, with "saved.npz" if it is there, and writes all that they used."""
    import torch

    layers = torch_layers()
    image, steps = torch.randn(2, 2, 6, 7), torch.randn(2, 5, 7)
    if (folder / "saved.npz").exists():
        saved = {key: torch.tensor(a) for key, a in np.load(folder / "saved.npz").items()}
        for value in layers.state_dict().values():
            value.zero_()
        layers.load_state_dict(saved)
    with torch.no_grad():
        x = layers["up"](layers["depthwise"](layers["norm"](layers["conv"](image))))
        y = layers["linear"](steps)
        y = layers["gru"](layers["lstm"](layers["attention"](y, y, y)[0])[0])[0]
        np.savez(folder / "expected.npz", image=layers["head"](x.flatten(1)), steps=y)
    np.savez(folder / "inputs.npz", image=image.permute(0, 2, 3, 1), steps=steps)
    np.savez(folder / "weights.npz", **layers.state_dict())


if __name__ == "__main__":
    jobs = {"greedy": greedy_search, "safetensors": safetensors_copy, "torch": torch_run}
    jobs[sys.argv[1]](Path(sys.argv[2]))
