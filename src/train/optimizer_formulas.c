/* Each optimizer's rule in plain ops. One formula serves a whole variable and some of its rows. */
#include "train/optimizer_update.h"

static TfoOutput get(TfoScope *s, const Update *u, TfoOutput handle) {
  if (u->rows.op) return tfo_resource_gather(s, handle, u->rows, u->k->dtype);
  return tfo_read_variable_op(s, handle, u->k->dtype);
}

static TfoOp *put(TfoScope *s, const Update *u, TfoOutput handle, TfoOutput value) {
  if (u->rows.op) return tfo_resource_scatter_update(s, handle, u->rows, value);
  return tfo_assign_variable_op(s, handle, value);
}

/* w -= change, once the state is written. */
static TfoOp *subtract(TfoScope *s, const Update *u, TfoOutput change, TfoOps written) {
  if (u->rows.op)
    return tfo_resource_scatter_sub(s, u->w, u->rows, change, .control_inputs = written);
  return tfo_assign_sub_variable_op(s, u->w, change, .control_inputs = written);
}

/* w -= rate * direction. */
static TfoOp *descend(TfoScope *s, const Update *u, TfoOutput rate, TfoOutput direction,
                      TfoOps written) {
  if (u->rows.op) return subtract(s, u, times(s, direction, rate), written);
  return tfo_resource_apply_gradient_descent(s, u->w, rate, direction, .use_locking = true,
                                             .control_inputs = written);
}

static TfoOutput blend(TfoScope *s, TfoOutput old, TfoOutput sample, TfoOutput keep) {
  return plus(s, old, times(s, minus(s, sample, old), one_minus(s, keep)));
}

/* The new value of some state, and the op that writes it. */
typedef struct Moved {
  TfoOutput value;
  TfoOp *written;
} Moved;

static Moved running_mean(TfoScope *s, const Update *u, const char *name, TfoOutput sample,
                          TfoOutput keep) {
  TfoOutput handle = slot(s, u, name, 0);
  TfoOutput value = blend(s, get(s, u, handle), sample, keep);
  return (Moved){value, put(s, u, handle, value)};
}

TfoOp *update_decay(TfoScope *s, const Update *u) {
  TfoOutput share = scaled(s, u->target->weight_decay, u->rate);
  return subtract(s, u, times(s, get(s, u, u->w), share), TFO_NO_OPS);
}

static TfoOp *sgd(TfoScope *s, const Update *u) { return descend(s, u, u->rate, u->g, TFO_NO_OPS); }

static TfoOp *momentum(TfoScope *s, const Update *u) {
  TfoOutput handle = slot(s, u, "velocity", 0), push = times(s, u->g, u->rate);
  TfoOutput velocity = minus(s, times(s, get(s, u, handle), u->k->momentum), push);
  TfoOutput change = u->optimizer->options.nesterov
                         ? minus(s, push, times(s, velocity, u->k->momentum))
                         : tfo_neg(s, velocity);
  return subtract(s, u, change, TFO_OPS(put(s, u, handle, velocity)));
}

static TfoOp *adagrad(TfoScope *s, const Update *u) {
  TfoOutput handle = slot(s, u, "accumulator", u->optimizer->options.initial_accumulator);
  TfoOutput sum = plus(s, get(s, u, handle), tfo_square(s, u->g));
  TfoOutput direction = over(s, u->g, plus(s, tfo_sqrt(s, sum), u->k->epsilon));
  return descend(s, u, u->rate, direction, TFO_OPS(put(s, u, handle, sum)));
}

static TfoOp *adadelta(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  Moved squares = running_mean(s, u, "mean_square", tfo_square(s, u->g), k->rho);
  TfoOutput handle = slot(s, u, "mean_square_change", 0), changes = get(s, u, handle);
  TfoOutput ratio = over(s, plus(s, changes, k->epsilon), plus(s, squares.value, k->epsilon));
  TfoOutput direction = times(s, tfo_sqrt(s, ratio), u->g);
  TfoOp *written = put(s, u, handle, blend(s, changes, tfo_square(s, direction), k->rho));
  return descend(s, u, u->rate, direction, TFO_OPS(squares.written, written));
}

static TfoOp *rmsprop(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  Moved spread = running_mean(s, u, "mean_square", tfo_square(s, u->g), k->rho);
  TfoOutput handle = slot(s, u, "velocity", 0);
  if (u->optimizer->options.centered) {
    Moved mean = running_mean(s, u, "mean", u->g, k->rho);
    spread.value = minus(s, spread.value, tfo_square(s, mean.value));
    spread.written = tfo_no_op(s, .control_inputs = TFO_OPS(spread.written, mean.written));
  }
  TfoOutput push =
      times(s, times(s, u->g, u->rate), tfo_rsqrt(s, plus(s, spread.value, k->epsilon)));
  TfoOutput velocity = plus(s, times(s, get(s, u, handle), k->momentum), push);
  return subtract(s, u, velocity, TFO_OPS(spread.written, put(s, u, handle, velocity)));
}

static TfoOp *ftrl(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput sums = slot(s, u, "accumulator", u->optimizer->options.initial_accumulator);
  TfoOutput linears = slot(s, u, "linear", 0);
  TfoOutput w = get(s, u, u->w), old_sum = get(s, u, sums), power = tfo_neg(s, k->rate_power);
  TfoOutput sum = plus(s, old_sum, tfo_square(s, u->g));
  TfoOutput stiffness = over(s, tfo_pow(s, sum, power), u->rate);
  TfoOutput growth = minus(s, stiffness, over(s, tfo_pow(s, old_sum, power), u->rate));
  TfoOutput pull = times(s, minus(s, scaled(s, 2, k->l2_shrinkage), growth), w);
  TfoOutput linear = plus(s, get(s, u, linears), plus(s, u->g, pull));
  TfoOutput inside = tfo_maximum(s, tfo_minimum(s, linear, k->l1), tfo_neg(s, k->l1));
  w = tfo_div_no_nan(s, minus(s, inside, linear), plus(s, stiffness, scaled(s, 2, k->l2)));
  return tfo_no_op(s, .control_inputs = TFO_OPS(put(s, u, sums, sum), put(s, u, linears, linear),
                                                put(s, u, u->w, w)));
}

static TfoOp *adam(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  Moved mean = running_mean(s, u, "mean", u->g, k->beta1);
  Moved squares = running_mean(s, u, "mean_square", tfo_square(s, u->g), k->beta2);
  TfoOutput rate = times(s, u->rate, tfo_sqrt(s, one_minus(s, k->beta2_power)));
  rate = over(s, rate, one_minus(s, k->beta1_power));
  TfoOutput change =
      over(s, times(s, mean.value, rate), plus(s, tfo_sqrt(s, squares.value), k->epsilon));
  return subtract(s, u, change, TFO_OPS(mean.written, squares.written));
}

/* The root of a mean of squares that is rid of its start at zero. */
static TfoOutput deviation(TfoScope *s, const Scalars *k, TfoOutput squares) {
  return plus(s, tfo_sqrt(s, over(s, squares, one_minus(s, k->beta2_power))), k->epsilon);
}

static TfoOp *nadam(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  Moved mean = running_mean(s, u, "mean", u->g, k->beta1);
  Moved squares = running_mean(s, u, "mean_square", tfo_square(s, u->g), k->beta2);
  TfoOutput ahead = plus(s, times(s, mean.value, k->mean_share), times(s, u->g, k->gradient_share));
  return descend(s, u, u->rate, over(s, ahead, deviation(s, k, squares.value)),
                 TFO_OPS(mean.written, squares.written));
}

static TfoOp *adamax(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  Moved mean = running_mean(s, u, "mean", u->g, k->beta1);
  TfoOutput handle = slot(s, u, "largest", 0);
  TfoOutput largest = tfo_maximum(s, times(s, get(s, u, handle), k->beta2), tfo_abs(s, u->g));
  return descend(s, u, over(s, u->rate, one_minus(s, k->beta1_power)),
                 over(s, mean.value, plus(s, largest, k->epsilon)),
                 TFO_OPS(mean.written, put(s, u, handle, largest)));
}

static TfoOp *lion(TfoScope *s, const Update *u) {
  TfoOutput handle = slot(s, u, "mean", 0), mean = get(s, u, handle);
  TfoOutput direction = tfo_sign(s, blend(s, mean, u->g, u->k->beta1));
  return descend(s, u, u->rate, direction,
                 TFO_OPS(put(s, u, handle, blend(s, mean, u->g, u->k->beta2))));
}

/* Adam, with the change scaled to the length of the weights, unless either length is zero. */
static TfoOp *lamb(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  Moved mean = running_mean(s, u, "mean", u->g, k->beta1);
  Moved squares = running_mean(s, u, "mean_square", tfo_square(s, u->g), k->beta2);
  TfoOutput direction =
      over(s, over(s, mean.value, one_minus(s, k->beta1_power)), deviation(s, k, squares.value));
  TfoOutput ratio = tfo_div_no_nan(s, tfo_l2_loss(s, widened(s, get(s, u, u->w))),
                                   tfo_l2_loss(s, widened(s, direction)));
  TfoOutput trust = tfo_select_v2(s, is_zero(s, ratio), number(s, ratio, 1), tfo_sqrt(s, ratio));
  return descend(s, u, times(s, u->rate, as_dtype_of(s, trust, u->rate)), direction,
                 TFO_OPS(mean.written, squares.written));
}

UpdateRule update_formula(TfoOptimizerKind kind) {
  static const UpdateRule rules[KIND_COUNT] = {
      [TFO_SGD] = sgd,           [TFO_MOMENTUM] = momentum, [TFO_ADAGRAD] = adagrad,
      [TFO_ADADELTA] = adadelta, [TFO_RMSPROP] = rmsprop,   [TFO_ADAM] = adam,
      [TFO_ADAMW] = adam,        [TFO_FTRL] = ftrl,         [TFO_NADAM] = nadam,
      [TFO_ADAMAX] = adamax,     [TFO_LION] = lion,         [TFO_LAMB] = lamb,
  };
  return rules[kind];
}
