"""Models of the ops that must lower, as tf.nn and TensorFlow 1 emit them, at odd sizes."""

import inspect

import numpy as np
import tensorflow as tf
from inference.cases import samples, save_case

v1 = tf.compat.v1
ARRAYS = {
    "ids": np.array([[3, 10, 1, 7, 7, 0, 0], [0, 4, 5, 0, 2, 9, 4]], np.int32),
    "image": samples((13, 11, 6)),
    "sequence": samples((7, 5)),
}


def values(*shape):
    return np.random.default_rng(shape).normal(0, 0.4, shape).astype(np.float32)


def nn(ids, image, sequence):
    batch = tf.shape(image)[0]
    explicit = [[0, 0], [2, 1], [0, 3], [0, 0]]
    kernel, depthwise = values(3, 2, 6, 7), values(3, 3, 6, 2)
    mean, variance = tf.nn.moments(image, [1, 2], keepdims=True)
    outputs = {
        "conv_1d": tf.nn.conv1d(sequence, values(3, 5, 9), 2, "SAME"),
        "conv_explicit": tf.nn.conv2d(image, kernel, [2, 1], explicit),
        "conv_dilated": tf.nn.conv2d(image, kernel, 1, "SAME", dilations=[2, 3]),
        "conv_grouped": tf.nn.conv2d(image, values(3, 3, 2, 9), 1, "VALID"),
        "conv_bias": tf.nn.relu6(tf.nn.bias_add(tf.nn.conv2d(image, kernel, 1, "SAME"), values(7))),
        "atrous": tf.nn.atrous_conv2d(image, kernel, 2, "SAME"),
        "depthwise_explicit": tf.nn.depthwise_conv2d(image, depthwise, [1, 2, 2, 1], explicit),
        "separable": tf.nn.separable_conv2d(
            image, depthwise, values(1, 1, 12, 5), [1] * 4, "SAME", dilations=[2, 2]
        ),
        "transposed": tf.nn.conv2d_transpose(image, values(3, 3, 5, 6), [batch, 25, 22, 5], 2),
        "transposed_dilated": tf.nn.atrous_conv2d_transpose(
            image, values(3, 3, 5, 6), tf.stack([batch, 13, 11, 5]), 2, "SAME"
        ),
        "max_explicit": tf.nn.max_pool2d(image, 4, 2, explicit),
        "average": tf.nn.avg_pool2d(image, 3, 1, "SAME"),
        "pool_dilated": tf.nn.pool(image, [2, 2], "MAX", dilations=[2, 2]),
        "instance_norm": tf.nn.batch_normalization(image, mean, variance, values(6), None, 1e-3),
        "rms_norm": sequence * tf.math.rsqrt(tf.reduce_mean(sequence**2, -1, True) + 1e-6),
        "l2": tf.nn.l2_normalize(sequence, 1),
        "embedding": tf.nn.embedding_lookup(values(11, 19), ids),
        "depth_to_space": tf.nn.depth_to_space(image[..., :4], 2),
        "space_to_depth": tf.nn.space_to_depth(image[:, 1:, 1:], 2),
        "gelu_tanh": tf.nn.gelu(sequence, approximate=True),
    }
    for name in "crelu elu gelu leaky_relu log_softmax selu silu softmax softplus softsign".split():
        outputs[name] = getattr(tf.nn, name)(3 * sequence)
    scores = tf.matmul(sequence, sequence, transpose_b=True) / 5**0.5
    added = scores + (1 - tf.cast(ids > 0, tf.float32))[:, None] * -1e4
    outputs["attention_added_mask"] = tf.nn.softmax(added) @ sequence
    chosen = tf.where(tf.linalg.band_part(tf.ones((7, 7)), -1, 0) > 0, scores, -np.inf)
    outputs["attention_causal"] = tf.einsum("bqk,bkd->bqd", tf.nn.softmax(chosen), sequence)
    for method in ["nearest", "bilinear", "bicubic"]:
        outputs[f"resize_{method}"] = tf.image.resize(image, (19, 7), method)
    return outputs


def arithmetic(ids, image, sequence):
    column, positive = sequence[:, :, :1], tf.abs(sequence) + 0.1
    top = tf.math.top_k(image, 3)
    outputs = {
        "outer": sequence[:, :, None] * sequence[:, None],
        "power": positive**column,
        "sum_of_three": tf.add_n([sequence, positive, sequence]),
        "clip": tf.clip_by_value(sequence, -0.5, 0.7),
        "where": tf.where(column > 0, sequence, values(5)),
        "logic": (ids > 2) & ~tf.equal(ids, 7) | (ids < 1),
        "integers": (ids - 4) // 3 * 2 + (ids - 4) % 3,
        "to_integer": tf.cast(3 * sequence, tf.int32),
        "to_float": tf.cast(tf.cast(ids, tf.int64), tf.float32),
        "any": tf.reduce_any(ids > 9, 1),
        "all": tf.reduce_all(sequence > -1, 2),
        "count": tf.reduce_sum(ids, 1),
        "argmax": tf.argmax(image, -1),
        "argmin": tf.argmin(image, 1, tf.int32),
        "top_values": top.values,
        "top_indices": top.indices,
        "integer_power": (ids - 4) ** 5 + ids**0,
        "buckets": tf.raw_ops.Bucketize(input=tf.round(sequence), boundaries=[-1, 0, 0, 0.5]),
        "euclidean": tf.math.reduce_euclidean_norm(image, [1, 3]),
        "in_top": tf.math.in_top_k(ids[:, 2], tf.round(sequence[:, 0]), 2),
        "in_top_outside": tf.math.in_top_k(ids[:, 1], sequence[:, 0], 5),
        "sum_of_none": tf.reduce_sum(sequence[:, :0], 1),
        "all_of_none": tf.reduce_all(ids[:, :0] > 0, 1),
        "product_of_none": sequence[..., :0] @ values(0, 3),
        "cumsum": tf.cumsum(sequence, 1),
        "product_transposed": tf.matmul(sequence, sequence, transpose_a=True),
        "tensordot": tf.tensordot(image, values(11, 6, 3), 2),
    }
    binary = "add subtract multiply divide divide_no_nan maximum minimum squared_difference"
    for name in binary.split():
        outputs[name] = getattr(tf.math, name)(sequence, column)
    for name in "equal not_equal less less_equal greater greater_equal".split():
        outputs[name] = getattr(tf.math, name)(tf.round(sequence), tf.round(column))
    for name in "negative square exp expm1 erf sin cos floor ceil round sign".split():
        outputs[name] = getattr(tf.math, name)(2 * sequence)
    for name in "sqrt rsqrt log log1p reciprocal".split():
        outputs[name] = getattr(tf.math, name)(positive)
    for name in "sum mean max min variance logsumexp".split():
        reduce = getattr(tf.math, f"reduce_{name}")
        outputs |= {f"{name}_last": reduce(image, -1), f"{name}_apart": reduce(image, [1, 3], True)}
    return outputs | {"prod": tf.reduce_prod(sequence, 1)}


def lists(sequence):
    by_time = tf.transpose(sequence, [1, 0, 2])
    _, grown = tf.while_loop(
        lambda i, _: i < 7,
        lambda i, items: (i + 1, items.write(i, 2 * by_time[i])),
        (0, tf.TensorArray(tf.float32, 0, dynamic_size=True)),
    )
    unstacked = tf.TensorArray(tf.float32, 7).unstack(by_time)
    raw, float32 = tf.raw_ops, {"element_dtype": tf.float32}
    pushed = raw.EmptyTensorList(element_shape=-1, max_num_elements=-1, **float32)
    for i in [4, 1]:
        pushed = raw.TensorListPushBack(input_handle=pushed, tensor=by_time[i])
    scattered = raw.TensorListScatterV2(
        tensor=by_time[:2], indices=[3, 1], element_shape=-1, num_elements=-1
    )
    handles = {"resized": raw.TensorListResize(input_handle=pushed, size=3), "gaps": scattered}
    stacks = {
        "grown": grown.stack(),
        "gathered": unstacked.gather([2, 0, 2]),
        "joined": tf.reshape(unstacked.concat(), tf.shape(by_time)),
        "scattered": tf.TensorArray(tf.float32, 7).scatter([6, 0, 5, 1, 4, 2, 3], by_time).stack(),
    } | {
        key: raw.TensorListStack(input_handle=handle, element_shape=-1, **float32)
        for key, handle in handles.items()
    }
    return {key: tf.transpose(stack, [1, 0, 2]) for key, stack in stacks.items()}


def movement(ids, image, sequence):
    margins = [[0, 0], [2, 1], [0, 3], [1, 0]]
    left, right = tf.split(image, [2, 4], 3)
    return {
        "reshape": tf.reshape(image, [tf.shape(image)[0], 11, -1]),
        "squeeze": tf.squeeze(tf.expand_dims(sequence, 2), 2),
        "transpose": tf.transpose(image, [0, 3, 2, 1]),
        "slice": tf.slice(image, [0, 2, 1, 0], [-1, 5, -1, 3]),
        "strided": image[:, 1::3, ::-2, None, -1],
        "reverse": tf.reverse(image, [1, 3]),
        "pad": tf.pad(image, margins, constant_values=1.5),
        "pad_reflect": tf.pad(image, margins, "REFLECT"),
        "pad_symmetric": tf.pad(image, margins, "SYMMETRIC"),
        "gather_fixed": tf.gather(image, [[4, 0], [10, 4]], axis=2),
        "gather_batched": tf.gather(image, ids, axis=1, batch_dims=1),
        "gather_nd": tf.gather_nd(values(11, 11, 3), tf.stack([ids, 10 - ids], -1)),
        "one_hot": tf.one_hot(ids, 9),
        "join": tf.concat([right, left], 3),
        "halves": tf.multiply(*tf.split(image, 2, 3)),
        "stack": tf.stack(tf.unstack(sequence, axis=1)[::2], 2),
        "tile": tf.tile(sequence, [1, 2, 3]),
        "broadcast": tf.broadcast_to(sequence[:, :1], tf.shape(sequence)),
        "identity": tf.eye(3, 5, [tf.shape(image)[0]]),
        "diagonal": tf.linalg.diag(sequence, padding_value=2),
        "diagonal_part": tf.linalg.diag_part(image),
        "diagonal_set": tf.linalg.set_diag(sequence, -sequence[:, 3]),
    } | lists(sequence)


def variable(*shape):
    return v1.Variable(values(*shape), use_resource=False)


def v1_layers(ids, image, sequence):
    def batch_norm(x, channels, **options):
        scale, offset, mean = (variable(channels) + shift for shift in [1.0, 0.1, -0.2])
        variance = tf.square(variable(channels)) + 0.5
        return v1.nn.fused_batch_norm(
            x, scale, offset, mean, variance, is_training=False, **options
        )

    convolved = v1.nn.conv2d(image, variable(3, 3, 6, 7), [1, 2, 2, 1], "SAME")
    oldest = {key: variable(6) for key in ["scale", "offset", "mean"]} | {"variance": [0.7] * 6}
    flat = tf.reshape(sequence, [-1, 35])
    outputs = {
        "dense": v1.nn.softmax(v1.nn.xw_plus_b(flat, variable(35, 9), variable(9))),
        "batch_norm": tf.nn.relu(batch_norm(convolved, 7)[0]),
        "batch_norm_first": batch_norm(image, 13, data_format="NCHW")[0],
        "batch_norm_oldest": tf.raw_ops.FusedBatchNorm(x=image, **oldest, is_training=False).y,
        "dilated": v1.nn.with_space_to_batch(
            image, [2, 3], "VALID", lambda x, *_: v1.nn.conv2d(x, variable(3, 3, 6, 5), 1, "VALID")
        ),
        "dilated_depthwise": v1.nn.depthwise_conv2d(
            image, variable(3, 3, 6, 1), [1] * 4, "SAME", rate=[2, 2]
        ),
        "embedding": v1.nn.embedding_lookup(variable(11, 3), ids),
        "select": v1.where(flat[:, 0] > 0, flat, -flat),
    }
    for corners in [False, True]:
        outputs[f"bilinear_{corners}"] = v1.image.resize_bilinear(image, (7, 19), corners)
        outputs[f"nearest_{corners}"] = v1.image.resize_nearest_neighbor(image, (7, 19), corners)
    return outputs


def lstm_cell(units, width):
    """The arithmetic of TensorFlow 1's BasicLSTMCell, whose class needs tf-keras."""
    kernel, bias = variable(width + units, 4 * units), variable(4 * units)

    def step(state, x):
        gates = tf.nn.bias_add(tf.concat([x, state[1]], 1) @ kernel, bias)
        enter, candidate, forget, leave = tf.split(gates, 4, 1)
        cell = state[0] * tf.sigmoid(forget + 1) + tf.sigmoid(enter) * tf.tanh(candidate)
        return cell, tf.tanh(cell) * tf.sigmoid(leave)

    return step


def v1_unrolled(sequence):
    step, state = lstm_cell(9, 5), (tf.zeros([tf.shape(sequence)[0], 9]),) * 2
    steps = [(state := step(state, x))[1] for x in tf.unstack(sequence, axis=1)]
    return {"steps": tf.stack(steps, 1), "cell": state[0]}


def v1_loop(sequence):
    """A loop of Switch and Merge, between two parts that can lower."""
    zeros = tf.zeros([tf.shape(sequence)[0], 9])
    by_time = tf.transpose(tf.tanh(sequence @ variable(5, 5)), [1, 0, 2])
    v1.disable_control_flow_v2()
    try:
        _, hidden = tf.scan(lstm_cell(9, 5), by_time, (zeros, zeros))
    finally:
        v1.enable_control_flow_v2()
    return {"y": tf.nn.relu(hidden[-1] @ variable(9, 3))}


GROUPS = [nn, arithmetic, movement, v1_layers, v1_unrolled, v1_loop]
MODELS = {f"layers_{group.__name__}": group for group in GROUPS}


def write_v1(group, arrays, specs, path):
    with tf.Graph().as_default(), v1.Session() as session:
        inputs = {key: v1.placeholder(spec.dtype, spec.shape) for key, spec in specs.items()}
        outputs = group(**inputs)
        session.run(v1.global_variables_initializer())
        v1.saved_model.simple_save(session, str(path), inputs, outputs)
        return session.run(outputs, {inputs[key]: x for key, x in arrays.items()})


def write_v2(group, arrays, specs, path):
    function = tf.function(group, autograph=False).get_concrete_function(**specs)
    tf.saved_model.save(tf.Module(), path, function)
    return group(**{key: tf.constant(x) for key, x in arrays.items()})


def write(name, path):
    group = MODELS[name]
    arrays = {key: ARRAYS[key] for key in inspect.signature(group).parameters}
    specs = {key: tf.TensorSpec((None, *x.shape[1:]), x.dtype, key) for key, x in arrays.items()}
    writer = write_v1 if name.startswith("layers_v1") else write_v2
    save_case(path, arrays, writer(group, arrays, specs, path))
