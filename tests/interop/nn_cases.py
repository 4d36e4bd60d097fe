"""Keras's side of tests/layers/cases.c."""

from functools import partial

import keras
import numpy as np
import tensorflow as tf
from keras import activations as A
from keras import layers as L

LOW = -0.3


def mask_of(x):
    return x[:, :, 0] > LOW


def ones_of(x):
    return tf.cast(mask_of(x), x.dtype)[..., None]


def ids_of(x):
    return tf.cast(abs(x) * 3, tf.int32)


def turned(x):
    return tf.transpose(x, [0, 2, 1])


def rotated(x, wavelength=10000, start=0):
    """Each pair as a complex number, times e^(i angle)."""
    pairs = x.shape[-1] // 2
    angles = np.outer(start + np.arange(x.shape[1]), wavelength ** (-np.arange(pairs) / pairs))
    z = tf.complex(x[..., :pairs], x[..., pairs:]) * np.exp(1j * angles)[:, None].astype("F")
    return tf.concat([tf.math.real(z), tf.math.imag(z)], -1)


class RotaryAttention(L.GroupQueryAttention):
    def _compute_attention(self, query, key, value, **options):
        return super()._compute_attention(rotated(query), rotated(key), value, **options)


def one(layer, use=lambda f, x: f(x)):
    """A case: the layer that has its weights, and its function of x and the training flag."""
    return layer, lambda x, training: use(partial(layer, training=training), x)


def in_xla(f, x):
    """For what only XLA has a kernel on a CPU."""
    return tf.function(f.func, jit_compile=True, autograph=False)(x)


def plain(function):
    return L.Identity(), lambda x, training: function(x)


def wide(function):
    return plain(lambda x: function(4 * x))


def recurrent(kind, masked=False, started=False, both=False, **options):
    name = kind.__name__.lower() if both else "l"
    layer = kind(8, return_sequences=True, return_state=True, name=name, **options)
    layer = L.Bidirectional(layer, name="l") if both else layer
    count, ways = 2 if kind is L.LSTM else 1, 2 if both else 1

    def use(f, x):
        mask = mask_of(x) if masked else None
        first = tf.reshape(x, [len(x), -1])[:, : 8 * ways]
        initial = [s for h in tf.split(first, ways, 1) for s in [h, tf.cos(h)][:count]]
        outputs, *states = f(x, mask=mask, initial_state=initial if started else None)
        states = [tf.concat(states[i::count], 1) for i in range(count)]
        last = states[0] * tf.reduce_max(ones_of(x), 1) if masked else states[0]
        return tf.concat([tf.reshape(outputs, [len(x), -1]), last, *states], 1)

    return one(layer, use)


def cases():
    """For each name, the shape of an example, whether it trains, and the case."""
    keras.utils.set_random_seed(0)
    return {
        "dense": ((20,), False, one(L.Dense(12, name="l"))),
        "dense_rank4": (
            (2, 3, 8),
            False,
            one(L.Dense(16, use_bias=False, kernel_initializer="random_normal", name="l")),
        ),
        "conv1d": ((9, 4), False, one(L.Conv1D(5, 3, 2, "same", name="l"))),
        "conv1d_causal": (
            (9, 4),
            False,
            one(L.Conv1D(5, 3, padding="causal", dilation_rate=2, name="l")),
        ),
        "conv2d": ((7, 6, 4), False, one(L.Conv2D(6, 3, name="l"))),
        "conv2d_strided": (
            (7, 6, 4),
            False,
            one(L.Conv2D(6, 3, 2, "same", kernel_initializer="he_normal", name="l")),
        ),
        "conv2d_by_axis": ((7, 6, 4), False, one(L.Conv2D(3, (2, 4), (3, 1), "same", name="l"))),
        "conv2d_dilated": (
            (7, 6, 4),
            False,
            one(L.Conv2D(3, 2, padding="same", dilation_rate=(3, 2), name="l")),
        ),
        "conv2d_groups": ((7, 6, 4), False, one(L.Conv2D(6, 3, groups=2, name="l"))),
        "conv3d": ((5, 4, 6, 2), False, one(L.Conv3D(3, 3, (2, 1, 3), "same", name="l"))),
        "conv3d_dilated": ((5, 4, 6, 2), False, one(L.Conv3D(3, 2, dilation_rate=2, name="l"))),
        "conv3d_groups": ((5, 4, 6, 2), False, one(L.Conv3D(4, 2, groups=2, name="l"))),
        "transpose1d": ((9, 4), False, one(L.Conv1DTranspose(3, 2, 3, name="l"))),
        "transpose1d_dilated": (
            (9, 4),
            False,
            one(L.Conv1DTranspose(3, 3, padding="same", dilation_rate=2, name="l"), in_xla),
        ),
        "transpose2d": ((7, 6, 4), False, one(L.Conv2DTranspose(3, 4, 2, "same", name="l"))),
        "transpose2d_padded": (
            (7, 6, 4),
            False,
            one(L.Conv2DTranspose(3, 3, (2, 3), output_padding=1, name="l")),
        ),
        "transpose2d_same_padded": (
            (7, 6, 4),
            False,
            one(L.Conv2DTranspose(3, 3, 2, "same", output_padding=0, name="l")),
        ),
        "transpose3d": ((5, 4, 6, 2), False, one(L.Conv3DTranspose(3, 3, 2, "same", name="l"))),
        "transpose3d_valid": (
            (5, 4, 6, 2),
            False,
            one(L.Conv3DTranspose(2, 2, (3, 1, 2), name="l")),
        ),
        "depthwise1d": ((9, 4), False, one(L.DepthwiseConv1D(3, 2, "same", 2, name="l"))),
        "depthwise2d": ((7, 6, 4), False, one(L.DepthwiseConv2D(3, 2, name="l"))),
        "depthwise2d_dilated": (
            (7, 6, 4),
            False,
            one(L.DepthwiseConv2D(2, padding="same", dilation_rate=3, name="l")),
        ),
        "depthwise2d_by_axis": (
            (7, 6, 4),
            False,
            one(L.DepthwiseConv2D(2, depth_multiplier=2, name="l"), lambda f, x: f(x)[:, ::2]),
        ),
        "separable1d": ((9, 4), False, one(L.SeparableConv1D(5, 3, 2, name="l"))),
        "separable2d": (
            (7, 6, 4),
            False,
            one(L.SeparableConv2D(5, 3, padding="same", depth_multiplier=2, name="l")),
        ),
        "max_pool1d": ((9, 4), False, one(L.MaxPooling1D(2))),
        "max_pool2d": ((7, 6, 4), False, one(L.MaxPooling2D(3, 2, "same"))),
        "max_pool3d": ((5, 4, 6, 2), False, one(L.MaxPooling3D((2, 3, 2), padding="same"))),
        "average_pool1d": ((9, 4), False, one(L.AveragePooling1D(3, 1, "same"))),
        "average_pool2d": ((7, 6, 4), False, one(L.AveragePooling2D(2, (1, 2)))),
        "average_pool3d": ((5, 4, 6, 2), False, one(L.AveragePooling3D(3, 2, "same"))),
        "global_max": ((5, 4, 6, 2), False, one(L.GlobalMaxPooling3D(keepdims=True))),
        "global_average": ((7, 6, 4), False, one(L.GlobalAveragePooling2D())),
        "global_average_masked": (
            (9, 4),
            False,
            plain(
                lambda x: tf.math.divide_no_nan(
                    tf.reduce_sum(x * ones_of(x), 1), tf.reduce_sum(ones_of(x), 1)
                )
            ),
        ),
        "global_max_masked": (
            (9, 4),
            False,
            plain(
                lambda x: tf.reduce_max(x - 99 * (1 - ones_of(x)), 1) * tf.reduce_max(ones_of(x), 1)
            ),
        ),
        "upsample1d": ((9, 4), False, one(L.UpSampling1D(3))),
        "upsample2d": ((7, 6, 4), False, one(L.UpSampling2D((2, 3)))),
        "upsample3d": ((5, 4, 6, 2), False, one(L.UpSampling3D(2))),
        "bilinear": ((7, 6, 4), False, one(L.UpSampling2D(2, interpolation="bilinear"))),
        "bicubic": ((7, 6, 4), False, one(L.UpSampling2D(2, interpolation="bicubic"))),
        "lanczos3": ((7, 6, 4), False, one(L.UpSampling2D(2, interpolation="lanczos3"))),
        "flatten": ((7, 6, 4), False, one(L.Flatten())),
        "dropout": ((9, 4), False, one(L.Dropout(0.5))),
        "batch_norm": ((7, 6, 4), False, one(L.BatchNormalization(name="l"))),
        "batch_norm_training": ((7, 6, 4), True, one(L.BatchNormalization(name="l"))),
        "batch_norm_rank2": (
            (5,),
            True,
            one(L.BatchNormalization(-1, 0.5, 0.1, False, False, name="l")),
        ),
        "batch_norm_axis": ((7, 6, 4), True, one(L.BatchNormalization(1, 0.5, name="l"))),
        "batch_norm_frozen": ((9, 4), True, one(L.BatchNormalization(trainable=False, name="l"))),
        "batch_norm_masked": (
            (9, 4),
            True,
            one(L.BatchNormalization(-1, 0.5, name="l"), lambda f, x: f(x, mask=mask_of(x))),
        ),
        "batch_norm_twice": (
            (9, 4),
            True,
            one(L.BatchNormalization(-1, 0.5, name="l"), lambda f, x: f(tf.exp(f(x)))),
        ),
        "layer_norm": ((9, 4), False, one(L.LayerNormalization(name="l"))),
        "layer_norm_axes": ((7, 6, 4), False, one(L.LayerNormalization([1, 3], 0.1, name="l"))),
        "layer_norm_bare": (
            (9, 4),
            False,
            one(L.LayerNormalization(1, center=False, scale=False, name="l")),
        ),
        "group_norm": ((7, 6, 4), False, one(L.GroupNormalization(2, name="l"))),
        "instance_norm": ((9, 4), False, one(L.GroupNormalization(-1, center=False, name="l"))),
        "rms_norm": ((9, 4), False, one(L.RMSNormalization(name="l"))),
        "layer_norm_training": ((9, 4), True, one(L.LayerNormalization(name="l"))),
        "group_norm_training": ((7, 6, 4), True, one(L.GroupNormalization(2, name="l"))),
        "rms_norm_training": ((9, 4), True, one(L.RMSNormalization([1, 2], name="l"))),
        "gelu_training": ((9, 4), True, plain(A.gelu)),
        "embedding": ((9, 4), False, one(L.Embedding(20, 6, name="l"), lambda f, x: f(ids_of(x)))),
        "embedding_tied": (
            (9, 4),
            False,
            one(
                L.Embedding(20, 6, name="l"),
                lambda f, x: f(ids_of(x)) @ tf.transpose(f.func.embeddings),
            ),
        ),
        "attention": (
            (5, 8),
            False,
            one(L.MultiHeadAttention(4, 6, name="l"), lambda f, x: f(x, x)),
        ),
        "attention_causal": (
            (5, 8),
            False,
            one(L.MultiHeadAttention(2, 3, name="l"), lambda f, x: f(x, x, use_causal_mask=True)),
        ),
        "attention_cross": (
            (5, 8),
            False,
            one(
                L.MultiHeadAttention(2, 3, 4, use_bias=False, output_shape=7, name="l"),
                lambda f, x: f(x, turned(x), tf.sin(turned(x)), use_causal_mask=True),
            ),
        ),
        "attention_masked": (
            (5, 8),
            False,
            one(
                L.MultiHeadAttention(2, 3, name="l"),
                lambda f, x: f(x, turned(x), attention_mask=x > LOW),
            ),
        ),
        "attention_padded": (
            (5, 8),
            False,
            one(
                L.MultiHeadAttention(2, 3, name="l"),
                lambda f, x: f(x, x, value_mask=mask_of(x), use_causal_mask=True),
            ),
        ),
        "attention_with_dropout": (
            (5, 8),
            False,
            one(
                L.MultiHeadAttention(2, 3, dropout=0.5, name="l"),
                lambda f, x: f(x, x, attention_mask=mask_of(x)[..., None]),
            ),
        ),
        "attention_grouped": (
            (5, 8),
            False,
            one(
                L.GroupQueryAttention(4, 6, 2, sliding_window=2, name="l"),
                lambda f, x: f(x, x, use_causal_mask=True),
            ),
        ),
        "attention_rotary": (
            (5, 8),
            False,
            one(RotaryAttention(4, 4, 2, name="l"), lambda f, x: f(x, x, use_causal_mask=True)),
        ),
        "growing_cache": (
            (5, 8),
            False,
            one(RotaryAttention(4, 4, 2, name="l"), lambda f, x: f(x, x, use_causal_mask=True)),
        ),
        "fixed_cache": (
            (5, 8),
            False,
            one(RotaryAttention(4, 4, 2, name="l"), lambda f, x: f(x, x, use_causal_mask=True)),
        ),
        "rotary": ((5, 2, 6), False, plain(lambda x: rotated(x, 50, 3))),
        "lstm": ((6, 5), False, recurrent(L.LSTM)),
        "lstm_masked": ((6, 5), False, recurrent(L.LSTM, masked=True, started=True)),
        "lstm_backwards": (
            (6, 5),
            False,
            recurrent(
                L.LSTM, go_backwards=True, zero_output_for_mask=True, use_bias=False, masked=True
            ),
        ),
        "lstm_both_ways": ((6, 5), False, recurrent(L.LSTM, masked=True, started=True, both=True)),
        "lstm_unrolled": ((6, 5), False, recurrent(L.LSTM, unit_forget_bias=False)),
        "lstm_training": ((6, 5), True, recurrent(L.LSTM)),
        "lstm_training_masked": ((6, 5), True, recurrent(L.LSTM, masked=True, started=True)),
        "gru": ((6, 5), False, recurrent(L.GRU)),
        "gru_masked": ((6, 5), False, recurrent(L.GRU, masked=True, started=True)),
        "gru_both_ways": ((6, 5), False, recurrent(L.GRU, reset_after=False, both=True)),
        "relu6": ((3, 6), False, wide(A.relu6)),
        "selu": ((3, 6), False, wide(A.selu)),
        "silu": ((3, 6), False, wide(A.silu)),
        "hard_silu": ((3, 6), False, wide(A.hard_silu)),
        "mish": ((3, 6), False, wide(A.mish)),
        "sigmoid": ((3, 6), False, wide(A.sigmoid)),
        "hard_sigmoid": ((3, 6), False, wide(A.hard_sigmoid)),
        "log_sigmoid": ((3, 6), False, wide(A.log_sigmoid)),
        "tanh": ((3, 6), False, wide(A.tanh)),
        "hard_tanh": ((3, 6), False, wide(A.hard_tanh)),
        "softplus": ((3, 6), False, wide(A.softplus)),
        "softsign": ((3, 6), False, wide(A.softsign)),
        "relu": ((3, 6), False, wide(A.relu)),
        "leaky_relu": ((3, 6), False, wide(A.leaky_relu)),
        "elu": ((3, 6), False, wide(A.elu)),
        "celu": ((3, 6), False, wide(A.celu)),
        "gelu": ((3, 6), False, wide(A.gelu)),
        "softmax": ((3, 6), False, wide(A.softmax)),
        "log_softmax": ((3, 6), False, wide(A.log_softmax)),
        "glu": ((3, 6), False, wide(A.glu)),
        "relu_options": ((3, 6), False, one(L.ReLU(1.0, 0.1, 0.3))),
        "elu_alpha": ((3, 6), False, one(L.ELU(0.3))),
        "celu_alpha": ((3, 6), False, plain(lambda x: A.celu(x, 0.3))),
        "gelu_approximate": ((3, 6), False, plain(lambda x: A.gelu(x, True))),
        "softmax_masked": ((3, 6), False, one(L.Softmax(1), lambda f, x: f(x, mask=x > LOW))),
        "prelu": ((7, 6, 4), False, one(L.PReLU(shared_axes=[1, 2], name="l"))),
    }
