"""Keras models of every kind of layer that must lower, at odd sizes: layer_models.py FOLDER NAME...

Each group is one model with an output for each layer. Keras 3 and tf-keras both run this file; the
variable TF_USE_LEGACY_KERAS=1 chooses the second.
"""

import inspect
import os
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from inference.cases import randomise, samples, save_case

IS_LEGACY = os.environ.get("TF_USE_LEGACY_KERAS") == "1"
keras = tf.keras
layers = keras.layers
IDS = np.array([[3, 10, 1, 7, 7, 0, 0], [0, 0, 5, 0, 2, 9, 4]], np.int32)
ARRAYS = {
    "vector": samples((19,)),
    "sequence": samples((7, 5)),
    "memory": samples((9, 6)),
    "signal": samples((23, 6)),
    "image": samples((13, 11, 6)),
    "ids": IDS,
}


def dense(vector, sequence, image):
    return {
        "plain": layers.Dense(37)(vector),
        "single": layers.Dense(1, use_bias=False)(vector),
        "residual": layers.ReLU()(layers.Dense(19)(vector) + vector),
        "normalized": layers.BatchNormalization()(layers.Dense(9)(vector)),
        "dropout": layers.Dense(3)(layers.Dropout(0.5)(vector)),
        "rank_3": layers.Dense(17, "tanh")(sequence),
        "rank_4": layers.Dense(7, "relu")(image),
        "einsum": layers.EinsumDense("abc,cde->abde", (7, 3, 5), bias_axes="de")(sequence),
        "distributed": layers.TimeDistributed(layers.Dense(3))(sequence),
    }


def activations(vector, image):
    skipped = {"get", "serialize", "deserialize", "glu", "threshold"}
    names = [name for name in dir(keras.activations) if name[0] != "_" and name not in skipped]
    wide = 3 * vector
    outputs = {name: layers.Activation(name)(wide) for name in names}
    outputs |= {f"dense_{name}": layers.Dense(5, name)(wide) for name in ["gelu", "swish", "elu"]}
    outputs |= {
        "gelu_tanh": keras.activations.gelu(wide, approximate=True),
        "relu_layer": layers.ReLU(max_value=2.5, negative_slope=0.1, threshold=0.5)(wide),
        "relu6_layer": layers.ReLU(6.0)(wide),
        "leaky_layer": layers.LeakyReLU(0.15)(wide),
        "elu_layer": layers.ELU(0.7)(wide),
        "prelu": layers.PReLU(shared_axes=[1, 2])(image),
        "softmax_axis": layers.Softmax(axis=1)(image),
        "softmax_axes": layers.Softmax(axis=[1, 2])(image),
    }
    if not IS_LEGACY:
        outputs["glu"] = layers.Lambda(keras.activations.glu)(image)
        outputs["threshold"] = layers.Lambda(lambda x: keras.activations.threshold(x, 0.5, -2))(
            wide
        )
    return outputs


def convolutions(signal, image):
    outputs = {
        "causal": layers.Conv1D(5, 3, padding="causal", dilation_rate=2)(signal),
        "grouped_1d": layers.Conv1D(9, 3, groups=3)(signal),
        "pointwise": layers.Conv2D(35, 1, activation="relu")(image),
        "pointwise_strided": layers.Conv2D(7, 1, strides=2)(image),
        "oblong": layers.Conv2D(5, (1, 4), strides=(2, 3), padding="same")(image),
        "whole": layers.Conv2D(3, (13, 11))(image),
        "grouped": layers.Conv2D(10, 3, groups=2, padding="same")(image),
        "multiplied": layers.DepthwiseConv2D(5, depth_multiplier=3, padding="same")(image),
        "padded": layers.Conv2D(7, 3, strides=2)(layers.ZeroPadding2D(((0, 1), (2, 1)))(image)),
        "output_padding": layers.Conv2DTranspose(3, 3, 2, "same", output_padding=1)(image),
    }
    kinds = {
        "1d": (lambda **options: layers.Conv1D(7, 4, **options), signal),
        "2d": (lambda **options: layers.Conv2D(17, 3, **options), image),
        "depthwise_1d": (lambda **options: layers.DepthwiseConv1D(3, **options), signal),
        "depthwise": (lambda **options: layers.DepthwiseConv2D(3, **options), image),
        "separable_1d": (lambda **options: layers.SeparableConv1D(5, 3, **options), signal),
        "separable": (lambda **options: layers.SeparableConv2D(5, 3, **options), image),
        "transposed_1d": (lambda **options: layers.Conv1DTranspose(5, 4, **options), signal),
        "transposed": (lambda **options: layers.Conv2DTranspose(5, 3, **options), image),
    }
    for kind, (layer, x) in kinds.items():
        for padding in ["valid", "same"]:
            outputs[f"{kind}_{padding}"] = layer(padding=padding)(x)
            outputs[f"{kind}_{padding}_strided"] = layer(padding=padding, strides=2)(x)
            if not kind.startswith("transposed"):  # which the CPU cannot dilate
                outputs[f"{kind}_{padding}_dilated"] = layer(padding=padding, dilation_rate=2)(x)
    y = image
    for layer in [layers.Conv2D(33, 1), layers.DepthwiseConv2D(3, padding="same")]:
        y = layers.ReLU(6.0)(layers.BatchNormalization()(layer(y)))
    outputs["inverted_residual"] = image + layers.BatchNormalization()(layers.Conv2D(6, 1)(y))
    return outputs


def pooling(signal, image):
    outputs = {
        "global_average_1d": layers.GlobalAveragePooling1D()(signal),
        "global_max_1d": layers.GlobalMaxPooling1D()(signal),
        "global_average": layers.GlobalAveragePooling2D(keepdims=True)(image),
        "global_max": layers.GlobalMaxPooling2D()(image),
    }
    for padding in ["valid", "same"]:
        outputs |= {
            f"max_1d_{padding}": layers.MaxPooling1D(3, 2, padding)(signal),
            f"average_1d_{padding}": layers.AveragePooling1D(4, 3, padding)(signal),
            f"max_{padding}": layers.MaxPooling2D((3, 2), (2, 1), padding)(image),
            f"average_{padding}": layers.AveragePooling2D((2, 3), 2, padding)(image),
        }
    return outputs


def norms(vector, sequence, image):
    outputs = {
        "batch": layers.BatchNormalization()(image),
        "batch_bare": layers.BatchNormalization(center=False, scale=False)(vector),
        "batch_axis": layers.BatchNormalization(axis=1)(sequence),
        "layer": layers.LayerNormalization()(sequence),
        "layer_small_epsilon": layers.LayerNormalization(epsilon=1e-12)(vector),
        "layer_bare": layers.LayerNormalization(center=False, scale=False)(vector),
        "layer_axes": layers.LayerNormalization(axis=[1, 2, 3])(image),
        "layer_inner_axis": layers.LayerNormalization(axis=1)(image),
        "group": layers.GroupNormalization(3)(image),
        "instance": layers.GroupNormalization(-1)(sequence),
        "unit": layers.UnitNormalization()(sequence),
        "fixed": layers.Normalization(mean=0.5, variance=3.0)(vector),
        "rescaling": layers.Rescaling(0.25, -1)(image),
    }
    if not IS_LEGACY:
        outputs["rms"] = layers.RMSNormalization()(sequence)
    return outputs


def attention(ids, sequence, memory):
    masked = layers.Embedding(11, 9, mask_zero=True)(ids)
    cross, scores = layers.MultiHeadAttention(3, 5, 7)(
        sequence, memory, return_attention_scores=True
    )
    keys = layers.Dense(5)(memory)
    allowed = layers.Lambda(lambda x: x[:, :, None] >= x[:, None, :])(ids)
    outputs = {
        "embedding": layers.Embedding(11, 19)(ids),
        "masked_mean": layers.GlobalAveragePooling1D()(masked),
        "self": layers.MultiHeadAttention(3, 5)(sequence, sequence),
        "cross": cross,
        "scores": scores,
        "causal": layers.MultiHeadAttention(2, 3)(sequence, sequence, use_causal_mask=True),
        "masked": layers.MultiHeadAttention(2, 7)(masked, masked),
        "given_mask": layers.MultiHeadAttention(1, 9)(sequence, sequence, attention_mask=allowed),
        "dot": layers.Attention(use_scale=True)([sequence, keys]),
        "dot_masked": layers.Attention()([masked, masked], use_causal_mask=True),
        "additive": layers.AdditiveAttention()([sequence, keys]),
    }
    if not IS_LEGACY:
        outputs["grouped"] = layers.GroupQueryAttention(3, 4, 2)(sequence, keys)
    return outputs


def recurrent_forms(kinds, plain, masked):
    outputs = {}
    for kind, layer in kinds.items():
        outputs[kind] = layer()(plain)
        outputs[f"{kind}_masked_backwards"] = layer(go_backwards=True)(masked)
        both = layers.Bidirectional(layer(return_sequences=True))
        outputs[f"{kind}_masked_both"] = both(masked)
    return outputs


def lstm(ids, sequence, vector):
    masked = layers.Embedding(11, 3, mask_zero=True)(ids)
    outputs = recurrent_forms({"lstm": lambda **more: layers.LSTM(19, **more)}, sequence, masked)
    stateful = layers.LSTM(19, return_sequences=True, return_state=True)
    steps, hidden, cell = stateful(sequence, initial_state=[vector, 0.5 * vector])
    return outputs | {
        "steps": steps,
        "hidden": hidden,
        "cell": cell,
        "stacked": layers.LSTM(3, "relu", "hard_sigmoid", use_bias=False)(steps),
        "masked_steps": layers.LSTM(5, return_sequences=True)(masked),
        "summed": layers.Bidirectional(layers.LSTM(5), "sum")(sequence),
        "unrolled": layers.LSTM(5, unroll=True)(masked),
    }


def gru(ids, sequence):
    kinds = {
        "gru": lambda **more: layers.GRU(17, **more),
        "gru_reset_before": lambda **more: layers.GRU(7, reset_after=False, **more),
        "simple": lambda **more: layers.SimpleRNN(9, **more),
    }
    outputs = recurrent_forms(kinds, sequence, layers.Embedding(11, 3, mask_zero=True)(ids))
    zeroed = layers.Masking()(layers.ZeroPadding1D((0, 2))(sequence))
    return outputs | {"masking": layers.GRU(3, return_sequences=True)(zeroed)}


def shapes(vector, sequence, image):
    other = layers.Dense(5)(sequence)
    outputs = {
        "flatten": layers.Flatten()(image),
        "reshape": layers.Reshape((11, -1, 2))(image),
        "permute": layers.Permute((3, 1, 2))(image),
        "repeat": layers.RepeatVector(3)(vector),
        "crop_1d": layers.Cropping1D((1, 2))(sequence),
        "crop": layers.Cropping2D(((1, 2), (3, 0)))(image),
        "center_crop": layers.CenterCrop(7, 5)(image),
        "pad": layers.ZeroPadding2D(((1, 2), (0, 3)))(image),
        "upsample_1d": layers.UpSampling1D(3)(sequence),
        "join": layers.Concatenate()([sequence, other, sequence]),
        "join_steps": layers.Concatenate(axis=1)([sequence, other]),
        "dot": layers.Dot(2, normalize=True)([sequence, other]),
    }
    for merge in ["Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum"]:
        outputs[merge.lower()] = getattr(layers, merge)()([sequence, other])
    for method in ["nearest", "bilinear", "bicubic"]:
        outputs[f"upsample_{method}"] = layers.UpSampling2D((2, 3), interpolation=method)(image)
        outputs[f"resize_{method}"] = layers.Resizing(7, 17, method)(image)
    return outputs


def channels_first(signal, image):
    """The CPU runs no convolution in this order."""
    first = {"data_format": "channels_first"}
    return {
        "max_1d": layers.MaxPooling1D(3, **first)(signal),
        "max": layers.MaxPooling2D(**first)(image),
        "average": layers.AveragePooling2D(3, 2, "same", **first)(image),
        "global_average": layers.GlobalAveragePooling2D(**first)(image),
        "batch": layers.BatchNormalization(axis=1)(image),
        "group": layers.GroupNormalization(13, axis=1)(image),
        "upsample": layers.UpSampling2D(**first)(image),
        "pad": layers.ZeroPadding2D(**first)(image),
        "flatten": layers.Flatten(**first)(image),
    }


GROUPS = [dense, activations, convolutions, pooling, norms, attention, lstm, gru, shapes]
GROUPS += [] if IS_LEGACY else [channels_first]  # tf-keras leaves that order to a GPU
PREFIX = "layers_tf_keras_" if IS_LEGACY else "layers_"
MODELS = {PREFIX + group.__name__: group for group in GROUPS}


def write(name, path):
    group = MODELS[name]
    keras.utils.set_random_seed(1)
    arrays = {key: ARRAYS[key] for key in inspect.signature(group).parameters}
    inputs = {
        key: keras.Input(x.shape[1:], dtype=x.dtype.name, name=key) for key, x in arrays.items()
    }
    model = keras.Model(inputs, group(**inputs))
    randomise(model)
    model.export(str(path), **({} if IS_LEGACY else {"verbose": False}))
    save_case(path, arrays, model({key: tf.constant(x) for key, x in arrays.items()}))


if __name__ == "__main__":
    for name in sys.argv[2:]:
        write(name, Path(sys.argv[1], name))
