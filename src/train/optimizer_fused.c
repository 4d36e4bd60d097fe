/* The updates that the engine does in one op, which is faster than the formula. */
#include "train/optimizer_update.h"

static TfoOp *momentum(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput velocity = slot(s, u, "velocity", 0);
  bool nesterov = u->optimizer->options.nesterov;
  if (u->rows.op)
    return tfo_resource_sparse_apply_keras_momentum(s, u->w, velocity, u->rate, u->g, u->rows,
                                                    k->momentum, .use_locking = true,
                                                    .use_nesterov = nesterov);
  return tfo_resource_apply_keras_momentum(s, u->w, velocity, u->rate, u->g, k->momentum,
                                           .use_locking = true, .use_nesterov = nesterov);
}

static TfoOp *adagrad(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput sum = slot(s, u, "accumulator", u->optimizer->options.initial_accumulator);
  if (u->rows.op)
    return tfo_resource_sparse_apply_adagrad_v2(s, u->w, sum, u->rate, k->epsilon, u->g, u->rows,
                                                .use_locking = true);
  return tfo_resource_apply_adagrad_v2(s, u->w, sum, u->rate, k->epsilon, u->g,
                                       .use_locking = true);
}

static TfoOp *adadelta(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput squares = slot(s, u, "mean_square", 0);
  TfoOutput changes = slot(s, u, "mean_square_change", 0);
  if (u->rows.op)
    return tfo_resource_sparse_apply_adadelta(s, u->w, squares, changes, u->rate, k->rho,
                                              k->epsilon, u->g, u->rows, .use_locking = true);
  return tfo_resource_apply_adadelta(s, u->w, squares, changes, u->rate, k->rho, k->epsilon, u->g,
                                     .use_locking = true);
}

static TfoOp *rmsprop(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput squares = slot(s, u, "mean_square", 0);
  TfoOutput velocity = slot(s, u, "velocity", 0);
  if (!u->optimizer->options.centered) {
    if (u->rows.op)
      return tfo_resource_sparse_apply_rms_prop(s, u->w, squares, velocity, u->rate, k->rho,
                                                k->momentum, k->epsilon, u->g, u->rows,
                                                .use_locking = true);
    return tfo_resource_apply_rms_prop(s, u->w, squares, velocity, u->rate, k->rho, k->momentum,
                                       k->epsilon, u->g, .use_locking = true);
  }
  TfoOutput mean = slot(s, u, "mean", 0);
  if (u->rows.op)
    return tfo_resource_sparse_apply_centered_rms_prop(s, u->w, mean, squares, velocity, u->rate,
                                                       k->rho, k->momentum, k->epsilon, u->g,
                                                       u->rows, .use_locking = true);
  return tfo_resource_apply_centered_rms_prop(s, u->w, mean, squares, velocity, u->rate, k->rho,
                                              k->momentum, k->epsilon, u->g, .use_locking = true);
}

static TfoOp *adam(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput mean = slot(s, u, "mean", 0);
  TfoOutput squares = slot(s, u, "mean_square", 0);
  return tfo_resource_apply_adam(s, u->w, mean, squares, k->beta1_power, k->beta2_power, u->rate,
                                 k->beta1, k->beta2, k->epsilon, u->g, .use_locking = true);
}

static TfoOp *ftrl(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput sum = slot(s, u, "accumulator", u->optimizer->options.initial_accumulator);
  TfoOutput linear = slot(s, u, "linear", 0);
  if (u->rows.op)
    return tfo_resource_sparse_apply_ftrl_v2(s, u->w, sum, linear, u->g, u->rows, u->rate, k->l1,
                                             k->l2, k->l2_shrinkage, k->rate_power,
                                             .use_locking = true);
  return tfo_resource_apply_ftrl_v2(s, u->w, sum, linear, u->g, u->rate, k->l1, k->l2,
                                    k->l2_shrinkage, k->rate_power, .use_locking = true);
}

static TfoOp *adamax(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput mean = slot(s, u, "mean", 0);
  TfoOutput largest = slot(s, u, "largest", 0);
  return tfo_resource_apply_ada_max(s, u->w, mean, largest, k->beta1_power, u->rate, k->beta1,
                                    k->beta2, k->epsilon, u->g, .use_locking = true);
}

UpdateRule update_fused(TfoOptimizerKind kind, bool by_rows) {
  static const struct {
    UpdateRule rule;
    bool takes_rows;
  } rules[KIND_COUNT] = {
      [TFO_MOMENTUM] = {momentum, true}, [TFO_ADAGRAD] = {adagrad, true},
      [TFO_ADADELTA] = {adadelta, true}, [TFO_RMSPROP] = {rmsprop, true},
      [TFO_ADAM] = {adam, false},        [TFO_ADAMW] = {adam, false},
      [TFO_FTRL] = {ftrl, true},         [TFO_ADAMAX] = {adamax, false},
  };
  return by_rows && !rules[kind].takes_rows ? NULL : rules[kind].rule;
}
