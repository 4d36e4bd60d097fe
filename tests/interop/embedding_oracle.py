"""What the embedding kernels must give, from TensorFlow's CPU lookup and optimizer ops."""

import numpy as np
import tensorflow as tf

ops = tf.raw_ops
api = tf.tpu.experimental.embedding

# For each optimizer: its name in the Load and Retrieve ops, and their inputs after the weights.
OPTIMIZERS = {
    "stochastic_gradient_descent": ("StochasticGradientDescent", []),
    "momentum": ("Momentum", ["momenta"]),
    "adagrad": ("Adagrad", ["accumulators"]),
    "adagrad_momentum": ("AdagradMomentum", ["accumulators", "momenta"]),
    "proximal_adagrad": ("ProximalAdagrad", ["accumulators"]),
    "adadelta": ("Adadelta", ["accumulators", "updates"]),
    "rms_prop": ("RMSProp", ["ms", "mom"]),
    "centered_rms_prop": ("CenteredRMSProp", ["ms", "mom", "mg"]),
    "adam": ("ADAM", ["momenta", "velocities"]),
    "ftrl": ("FTRL", ["accumulators", "linears"]),
}


def look_up(table, ids, weights, combiner, length):
    """`table` is a variable; `ids` and `weights`, which may be None, have a list an example."""
    config = api.TableConfig(*table.shape, combiner=combiner, name="table")
    feature = api.FeatureConfig(config, max_sequence_length=length)

    def ragged(rows, dtype):
        return tf.RaggedTensor.from_row_lengths(
            np.array(sum(rows, []), dtype), [len(row) for row in rows]
        )

    weights = weights and ragged(weights, np.float32)
    return api.serving_embedding_lookup(ragged(ids, np.int64), weights, {config: table}, feature)


def clip(value, limits):
    lower = limits.lower.value if limits.HasField("lower") else -np.inf
    upper = limits.upper.value if limits.HasField("upper") else np.inf
    return np.clip(value, lower, upper)


def adagrad_momentum(p, planes, rate, grad):
    """TensorFlow has no CPU op for this rule."""
    w, a, m = planes
    a.assign(a + grad**2 if p.beta2 == 1 else p.beta2 * a + (1 - p.beta2) * grad**2)
    u = grad * (a + p.epsilon) ** (-1 / p.exponent)
    m.assign(p.momentum * m + u)
    w.assign_sub(rate * (p.momentum * m + u if p.use_nesterov else m))


def adam(p, planes, rate, grad):
    w, m, v = planes
    before = w.numpy()
    # Powers of zero turn the bias correction off.
    ops.ResourceApplyAdam(
        var=w.handle,
        m=m.handle,
        v=v.handle,
        beta1_power=0.0,
        beta2_power=0.0,
        lr=rate,
        beta1=p.beta1,
        beta2=p.beta2,
        epsilon=p.epsilon,
        grad=grad,
    )
    if p.use_sum_inside_sqrt:
        w.assign(before - rate * m / tf.sqrt(v + p.epsilon**2))


def follow_rule(name, p, planes, rate, grad):
    """Steps every row of `planes`, which are variables."""
    var, *slots = (plane.handle for plane in planes)
    common = {"var": var, "lr": rate, "grad": grad, "indices": np.arange(len(grad))}
    if name == "stochastic_gradient_descent":
        ops.ResourceApplyGradientDescent(var=var, alpha=rate, delta=grad)
    elif name == "momentum":
        ops.ResourceSparseApplyMomentum(
            **common, accum=slots[0], momentum=p.momentum, use_nesterov=p.use_nesterov
        )
    elif name == "adagrad":
        ops.ResourceSparseApplyAdagrad(**common, accum=slots[0])
    elif name == "proximal_adagrad":
        ops.ResourceSparseApplyProximalAdagrad(**common, accum=slots[0], l1=p.l1, l2=p.l2)
    elif name == "adadelta":
        ops.ResourceSparseApplyAdadelta(
            **common, accum=slots[0], accum_update=slots[1], rho=p.rho, epsilon=p.epsilon
        )
    elif name.endswith("rms_prop"):
        op = (
            ops.ResourceSparseApplyRMSProp
            if name == "rms_prop"
            else ops.ResourceSparseApplyCenteredRMSProp
        )
        named = dict(zip(["ms", "mom", "mg"], slots, strict=False))
        op(**common, **named, rho=p.rho, momentum=p.momentum, epsilon=p.epsilon)
    elif name == "ftrl":
        ops.ResourceSparseApplyFtrl(
            **common,
            accum=slots[0],
            linear=slots[1],
            l1=p.l1,
            l2=p.l2 + p.beta / (2 * rate),
            lr_power=p.lr_power,
            multiply_linear_by_lr=p.multiply_linear_by_lr,
        )
    else:
        {"adam": adam, "adagrad_momentum": adagrad_momentum}[name](p, planes, rate, grad)


def update(parameters, planes, rate, rows, gradient):
    """Steps `rows` of the arrays `planes` by the table's dense gradient."""
    rows = sorted(rows)
    if not rows:
        return
    name = parameters.WhichOneof("parameters")
    decay = parameters.weight_decay_factor
    if parameters.multiply_weight_decay_factor_by_learning_rate:
        decay *= rate
    planes[0][rows] -= decay * planes[0][rows]
    variables = [tf.Variable(plane[rows]) for plane in planes]
    grad = clip(gradient[rows], parameters.gradient_clipping_limits)
    follow_rule(name, getattr(parameters, name), variables, rate, grad)
    for plane, variable in zip(planes, variables, strict=True):
        plane[rows] = variable.numpy()
    planes[0][rows] = clip(planes[0][rows], parameters.clipping_limits)


def dense_gradients(tape, loss, tables):
    gradients = tape.gradient(loss, tables, unconnected_gradients="zero")
    return [tf.convert_to_tensor(gradient).numpy() for gradient in gradients]
