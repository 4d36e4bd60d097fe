"""Calls of tests/features/driver, each with what Python makes of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import keras
import numpy as np
import tensorflow as tf

rng = np.random.default_rng(7)

# Two frames of two pixels, red and blue, the second with the colours exchanged.
GIF = bytes.fromhex(
    "474946383961 0200 0100 800000 ff0000 0000ff"
    "2c 0000 0000 0200 0100 00 02 02 440a 00"
    "2c 0000 0000 0200 0100 00 02 02 0c0a 00 3b"
)


@dataclass
class Case:
    call: str
    x: np.ndarray
    python: Callable
    numbers: tuple = ()
    text: str | None = None
    constant: np.ndarray | None = None
    gradient: bool = True  # if x and the result are floating
    tolerance: float = 2e-6  # as a part of the largest value
    # Sizes of the result, counted from its end, that are known whatever is known of x's sizes.
    fixed: dict = field(default_factory=dict)
    static: bool = True  # the result's shape follows from that of x


def namesake(function, call, x, *numbers, **options):
    return Case(call, x, lambda x: function(x, *numbers), numbers, **options)


def image_call(call, x, *numbers, **options):
    return namesake(getattr(tf.image, call), call, x, *numbers, **options)


def pixels(*shape, dtype=np.float32):
    if np.issubdtype(dtype, np.floating):
        return rng.random(shape).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def sound(*shape, dtype=np.float32):
    return rng.standard_normal(shape).astype(dtype)


def box(height, width):
    return {-3: height, -2: width}


def resizing():
    methods = "bilinear bicubic nearest area lanczos3 lanczos5 gaussian mitchellcubic".split()
    for method in methods:
        for antialias, x, size in [
            (False, pixels(13, 7, 3), (5, 11)),
            (True, pixels(2, 17, 9, 1), (7, 13)),
            (True, pixels(11, 19, 3, dtype=np.uint8), (3, 5)),
        ]:
            python = partial(tf.image.resize, size=size, method=method, antialias=antialias)
            options = {"gradient": method != "area", "fixed": box(*size)}
            yield Case("resize", x, python, (*size, antialias), method, **options)
    python = partial(tf.image.resize, size=(9, 4))
    yield Case("resize_by_default", pixels(5, 7, 3, dtype=np.uint8), python, (9, 4))
    yield Case("resize_by_default", pixels(0, 5, 7, 3), python, (9, 4))
    yield Case("resize_to_size", pixels(1, 1, 2), python, constant=np.int32([9, 4]))
    for shape, size in [((13, 7, 3), (9, 9)), ((2, 5, 21, 1), (11, 7)), ((3, 10, 3), (5, 5))]:
        x = pixels(*shape)
        python = partial(tf.image.resize, size=size, preserve_aspect_ratio=True)
        yield Case("resize", x, python, (*size, False, True), "bilinear")
        for method, antialias in [("bilinear", False), ("bicubic", True)]:
            python = partial(tf.image.resize_with_pad, method=method, antialias=antialias)
            python = partial(python, target_height=size[0], target_width=size[1])
            yield Case("resize_with_pad", x, python, (*size, antialias), method, fixed=box(*size))


def moving():
    for x in [pixels(9, 13, 3, dtype=np.uint8), pixels(2, 7, 10, 1)]:
        for size in [(4, 16), (12, 5)]:
            yield image_call("resize_with_crop_or_pad", x, *size, fixed=box(*size))
        yield image_call("crop_to_bounding_box", x, 2, 3, 5, 7, fixed=box(5, 7))
        yield image_call("pad_to_bounding_box", x, 2, 3, 11, 17, fixed=box(11, 17))
        for fraction in (0.33, 0.875, 1.0):
            yield image_call("central_crop", x, fraction)
        for call in ("flip_left_right", "flip_up_down", "transpose"):
            yield image_call(call, x)
        for k in (-1, 0, 2, 5):
            yield image_call("rot90", x, k)


def colouring():
    for x in [pixels(9, 5, 3, dtype=np.uint8), pixels(2, 3, 7, 3)]:
        yield image_call("adjust_brightness", x, -0.3)
        yield image_call("adjust_contrast", x, 1.7, gradient=False)
        yield image_call("adjust_saturation", x, 1.6, gradient=False)
        yield image_call("adjust_hue", x, -0.21, gradient=False)
        yield image_call("adjust_gamma", x, 0.7, 1.2)
        yield image_call("per_image_standardization", x, tolerance=1e-5)
        yield image_call("rgb_to_grayscale", x, fixed={-1: 1})
        yield image_call("grayscale_to_rgb", x[..., :1], fixed={-1: 3})
    yield image_call("per_image_standardization", np.full((3, 5, 1), 9, np.uint8))
    for call in ("rgb_to_yuv", "yuv_to_rgb", "rgb_to_yiq", "yiq_to_rgb"):
        yield image_call(call, pixels(5, 3, 3), fixed={-1: 3})
    for x in [pixels(17, 9, 3, dtype=np.uint8), pixels(9, 11, 1)]:
        yield image_call("adjust_jpeg_quality", x, 35, gradient=False)


def converting():
    pairs = "uint8>float32 uint8>float16 uint8>uint16 uint8>int8 uint16>uint8 int16>uint8"
    pairs += " int8>uint32 int32>float64 int64>int16 float32>uint8 float16>uint8 float32>int32"
    pairs += " float64>int32 float64>int16 float32>float16"
    for pair in pairs.split():
        given, wanted = (tf.as_dtype(name) for name in pair.split(">"))
        x = pixels(5, 7, dtype=given.as_numpy_dtype)
        for saturate, values in [(False, x), (True, x * 3 - 1 if given.is_floating else x)]:
            python = partial(tf.image.convert_image_dtype, dtype=wanted, saturate=saturate)
            yield Case("convert_dtype", values, python, (wanted.as_datatype_enum, saturate))


def decoding():
    rgb = pixels(5, 7, 3, dtype=np.uint8)
    png, jpeg = tf.io.encode_png(rgb).numpy(), tf.io.encode_jpeg(rgb).numpy()
    deep = tf.io.encode_png(pixels(3, 5, 4, dtype=np.uint16)).numpy()
    for contents, channels, dtype, expand in [
        (png, 0, tf.uint8, True),
        (png, 1, tf.float32, False),
        (jpeg, 3, tf.float64, False),
        (deep, 4, tf.uint16, True),
        (deep, 3, tf.int16, True),
        (GIF, 0, tf.uint8, True),
        (GIF, 3, tf.uint8, False),
    ]:
        python = partial(tf.io.decode_image, dtype=dtype, expand_animations=expand)
        python = partial(python, channels=channels)
        numbers = (channels, dtype.as_datatype_enum, expand)
        fixed = {} if expand else {-1: channels}
        yield Case("decode", np.array(contents), python, numbers, fixed=fixed, static=False)


def augmenting():
    def seeded(call, x, seed, *numbers, **options):
        function = getattr(tf.image, f"stateless_{call}")
        return Case(call, x, lambda x: function(x, *numbers, seed), numbers, None, seed, **options)

    one, batch = pixels(9, 7, 3, dtype=np.uint8), pixels(5, 7, 9, 3)
    seeds = [np.int32([1, 2]), np.int32([-5, 77]), np.int64([2**40, 3]), np.int32([0, 0])]
    for seed in seeds:
        for x in (one, batch):
            yield seeded("random_flip_left_right", x, seed)
            yield seeded("random_flip_up_down", x, seed)
            python = partial(tf.image.stateless_random_crop, size=[*x.shape[:-3], 4, 3, 3])
            python = partial(python, seed=seed)
            yield Case("random_crop", x, python, (4, 3), None, seed, fixed=box(4, 3))
    for x, seed in zip((one, batch), seeds[1:], strict=False):
        yield seeded("random_brightness", x, seed, 0.3)
        yield seeded("random_hue", x, seed, 0.2, gradient=False)
        yield seeded("random_contrast", x, seed, 0.6, 1.7, gradient=False)
        yield seeded("random_saturation", x, seed, 0.3, 2.1, gradient=False)
        yield seeded("random_jpeg_quality", one, seed, 20, 90)


def framing():
    for x, *numbers in [
        (sound(101), 25, 10, False, 0, -1),
        (sound(2, 37), 7, 3, True, 1.5, -1),
        (sound(3, 23, 2), 6, 4, True, 0, 1),
        (sound(19, 3), 3, 7, False, 0, -2),
        (sound(19, 3), 3, 7, True, 0, 0),
        (sound(2, 5), 8, 2, False, 0, -1),
        (sound(0), 4, 2, True, 0, -1),
        (pixels(31, dtype=np.int16), 9, 9, True, -7, -1),
    ]:
        yield namesake(tf.signal.frame, "frame", x, *numbers, gradient=x.size > 10)
    for x, step in [(sound(7, 11), 4), (sound(2, 3, 5, 6), 6), (sound(3, 4), 9), (sound(0, 7), 3)]:
        yield namesake(tf.signal.overlap_and_add, "overlap_and_add", x, step)


def windowing():
    def window(kind, length, periodic=True, beta=12.0, dtype=tf.float32):
        takes = {"hann": {"periodic": periodic}, "hamming": {"periodic": periodic}, "vorbis": {}}
        function = getattr(tf.signal, f"{kind}_window")
        python = partial(function, length, dtype=dtype, **takes.get(kind, {"beta": beta}))
        numbers = (length, periodic, beta, dtype.as_datatype_enum)
        return Case("window", sound(), lambda _: python(), numbers, kind, gradient=False)

    for kind in ("hann", "hamming", "kaiser", "vorbis"):
        yield from (window(kind, length) for length in (1, 7, 400))
        yield window(kind, 10, periodic=False, beta=4.0, dtype=tf.float64)
    yield from (window("kaiser_bessel_derived", length) for length in (2, 14))


def transforming():
    windows = {"hann": tf.signal.hann_window, "hamming": tf.signal.hamming_window, None: None}
    for x, length, step in [(sound(1001), 400, 160), (sound(2, 3, 67, dtype=np.float64), 13, 5)]:
        bins = {-1: 2 ** (length - 1).bit_length() // 2 + 1}
        yield namesake(tf.signal.stft, "stft_by_default", x, length, step, fixed=bins)
        stfts = tf.signal.stft(x, length, step).numpy()
        yield namesake(tf.signal.inverse_stft, "inverse_stft_by_default", stfts, length, step)
    for x, length, step, fft, pad, kind in [
        (sound(2, 131), 25, 10, 33, True, "hamming"),
        (sound(97), 17, 19, 11, False, None),
        (sound(2, 9), 16, 4, 16, False, "hann"),
        (sound(9), 16, 4, 16, True, "hann"),
    ]:
        python = partial(tf.signal.stft, frame_length=length, frame_step=step, fft_length=fft)
        python = partial(python, pad_end=pad, window_fn=windows[kind])
        # Python's gradient fails where there are no frames, or the transform cuts them.
        gradient = (pad or x.shape[-1] >= length) and fft >= length
        options = {"fixed": {-1: fft // 2 + 1}, "gradient": gradient}
        yield Case("stft", x, python, (length, step, fft, pad), kind, **options)
    for length, step, fft, bins in [(25, 10, 33, 17), (21, 7, 16, 9), (12, 5, 20, 7)]:
        x = (sound(2, 7, bins) + 1j * sound(2, 7, bins)).astype(np.complex64)
        inverse = tf.signal.inverse_stft_window_fn(step, tf.signal.hamming_window)
        python = partial(tf.signal.inverse_stft, frame_length=length, frame_step=step)
        python = partial(python, fft_length=fft, window_fn=inverse)
        yield Case("inverse_stft", x, python, (length, step, fft), "hamming")


def mel_banding():
    for *numbers, dtype in [
        (80, 257, 16000, 80.0, 7600.0, tf.float32),
        (13, 101, 22050, 0.0, 11025.0, tf.float32),
        (1, 3, 8000, 125.0, 3800.0, tf.float32),
        (41, 129, 8000, 125.0, 3800.0, tf.float64),
    ]:
        matrix = tf.signal.linear_to_mel_weight_matrix(*numbers, dtype)
        numbers = (*numbers, dtype.as_datatype_enum)
        yield Case("mel_matrix", sound(), lambda _, m=matrix: m, numbers, gradient=False)
    for x in [sound(2, 5, 13), sound(80), sound(3, 1, dtype=np.float64)]:
        yield namesake(tf.signal.mfccs_from_log_mel_spectrograms, "mfcc", x)


def words(*shape):
    names = np.array(["", "[UNK]", "a", "b", "ab", "é", "Zebra", "zebra", " a", "日本", "0", "x y"])
    return names[np.minimum(rng.geometric(0.2, shape) - 1, len(names) - 1)]


def integers(*shape):
    return (rng.geometric(0.15, shape) - 4) * 1001 % 7919 - 1


def hashing():
    for x, mask in [(words(5, 7), ""), (integers(23), -1), (integers(9).astype(np.int32), 1000)]:
        for bins, mask_value, salt in [(97, None, ()), (5, mask, (7,)), (2**40, mask, (133, 137))]:
            key = salt[0] if len(salt) == 1 else salt or None
            layer = keras.layers.Hashing(bins, mask_value, key)
            text = None if mask_value is None else str(mask_value)
            yield Case("hash", x, layer, (bins, len(salt), *salt), text)
    yield Case("hash", sound(11) * 9, keras.layers.Hashing(13), (13,))
    yield Case("hash", words(3), keras.layers.Hashing(1, ""), (1,), "")
    layer = keras.layers.HashedCrossing(1009)
    for x, other in [
        (words(9), words(9)),
        (words(7, 1), integers(7, 1)),
        (integers(5).astype(np.int32), integers(5)),
        (np.array("a"), np.array("b")),
    ]:
        python = partial(lambda x, other: layer((x, tf.constant(other), x)), other=other)
        yield Case("cross", x, python, (1009,), constant=other)

    def cross_sparse(x, dense):
        sparse = tf.sparse.from_dense(x)
        dense = tf.reshape(dense, [len(dense), -1])
        return tf.sparse.to_dense(tf.sparse.cross_hashed([sparse, sparse, dense], 97), -1)

    for x, dense in [(words(6, 3), integers(6)), (integers(4, 2) % 3, words(4, 2))]:
        python = partial(cross_sparse, dense=dense)
        yield Case("cross_sparse", x, python, (97,), constant=dense, static=False)


def adapted(layer, data):
    layer.adapt(tf.constant(data))
    return layer


def numbering():
    for make, Lookup, mask in [
        (words, keras.layers.StringLookup, ""),
        (integers, keras.layers.IntegerLookup, 1000),
    ]:
        data = make(21, 3)
        for most, buckets, mask_token in [(None, 1, None), (7, 3, mask), (5, 1, mask)]:
            options = {"max_tokens": most, "num_oov_indices": buckets, "mask_token": mask_token}
            layer = adapted(Lookup(**options), data)
            arguments = ((most or 0, buckets), None if mask_token is None else str(mask), data)
            yield Case("vocabulary_lookup", make(9, 5), layer, *arguments)
            inverse = Lookup(vocabulary=layer.get_vocabulary(), invert=True, **options)
            yield Case("vocabulary_invert", np.arange(-2, 30).reshape(4, 8), inverse, *arguments)


def measuring():
    for data, axis in [(sound(33, 5), -1), (sound(9, 3, 4), -2), (sound(9, 3, 4), None)]:
        data = data * 3 + 7
        arguments = ((axis or 0,), None if axis else "all", data)
        for call, invert in [("normalizer_apply", False), ("normalizer_invert", True)]:
            layer = keras.layers.Normalization(axis, invert=invert)
            layer.adapt(data)
            yield Case(call, data[:5] - 1, layer, *arguments, tolerance=1e-5)
    # From 100 values on, Keras only estimates the quantiles.
    for data, bins in [(sound(97), 7), (integers(11, 5).astype(np.float32), 4), (sound(50), 16)]:
        layer = keras.layers.Discretization(num_bins=bins)
        layer.adapt(data)
        python = partial(lambda x, layer: tf.cast(layer(x), tf.int64), layer=layer)
        yield Case("buckets_lookup", sound(7, 3) * data.std(), python, (bins,), constant=data)
        edges = np.float32(layer.bin_boundaries)
        yield Case("buckets_edges", sound(), lambda _, e=edges: e, (bins,), None, data, False)


GROUPS = [resizing, moving, colouring, converting, decoding, augmenting]
GROUPS += [framing, windowing, transforming, mel_banding, hashing, numbering, measuring]
