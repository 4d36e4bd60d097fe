"""Exports Hugging Face's models through tf-keras: pretrained.py FOLDER NAME...

It needs the environment of tf-keras.yml, and downloads each model once.
"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import transformers
from inference.cases import BATCH, Arrays, samples, save_case

TOKENS = 128


def tokens(*keys: str) -> Arrays:
    """The second example ends in padding."""
    mask = (np.arange(TOKENS) < np.array([[TOKENS], [101]])).astype(np.int32)
    ids = np.random.default_rng(0).integers(1000, 30000, (BATCH, TOKENS), np.int32)
    arrays = {"input_ids": ids * mask, "attention_mask": mask, "token_type_ids": 0 * mask}
    return {key: arrays[key] for key in keys}


# The name on the hub, the class, the inputs and the output.
MODELS: dict[str, tuple[str, str, Arrays, str]] = {
    "minilm": (
        "sentence-transformers/all-MiniLM-L6-v2",
        "TFAutoModel",
        tokens("input_ids", "attention_mask", "token_type_ids"),
        "last_hidden_state",
    ),
    "distilbert": (
        "distilbert/distilbert-base-uncased",
        "TFAutoModel",
        tokens("input_ids", "attention_mask"),
        "last_hidden_state",
    ),
    "vit": (
        "google/vit-base-patch16-224",
        "TFAutoModelForImageClassification",
        {"pixel_values": samples((224, 224, 3)).transpose(0, 3, 1, 2).copy()},
        "logits",
    ),
}


def write(name: str, path: Path) -> None:
    source, kind, inputs, output = MODELS[name]
    model = getattr(transformers, kind).from_pretrained(source, use_safetensors=True)
    specs = {key: tf.TensorSpec((None, *x.shape[1:]), x.dtype, key) for key, x in inputs.items()}

    def serve(arrays: Arrays) -> Any:
        return {output: model(**arrays, training=False)[output]}

    # Saving the weights alone spares a trace of every layer, which the signature does not use.
    module = tf.Module()
    module.weights = list(model.weights)
    tf.saved_model.save(module, path, tf.function(serve).get_concrete_function(specs))
    save_case(path, inputs, serve({key: tf.constant(x) for key, x in inputs.items()}))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        write(name, Path(sys.argv[1], name))
