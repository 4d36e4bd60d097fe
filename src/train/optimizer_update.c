/* Each optimizer's change to one variable, whole or by rows. */
#include <math.h>

#include "train/optimizer.h"

typedef struct Update {
  const TfoOptimizerOptions *options;
  const Variable *variable;
  const Scalars *k;
  TfoOutput w;    /* the variable's handle */
  TfoOutput g;    /* the gradient */
  TfoOutput rows; /* that `g` is for; .op is NULL if it is dense */
} Update;

/* The handle of the optimizer's state for the variable. These names are stored in checkpoints. */
static TfoOutput slot(TfoScope *s, const Update *u, const char *name, double initial) {
  const char *key =
      scope_format(s, OPTIMIZER_STATE "%s/%s/%s", u->options->name, name, u->variable->key);
  const Variable *state = variable_for_state(u->variable->home, key, u->variable->spec, initial);
  return state ? state->handle : FAILED_OUTPUT;
}

static TfoOp *sgd(TfoScope *s, const Update *u) {
  if (u->rows.op) return tfo_resource_scatter_sub(s, u->w, u->rows, tfo_mul(s, u->g, u->k->rate));
  return tfo_resource_apply_gradient_descent(s, u->w, u->k->rate, u->g, .use_locking = true);
}

static TfoOp *momentum(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput velocity = slot(s, u, "velocity", 0);
  bool nesterov = u->options->nesterov;
  if (u->rows.op)
    return tfo_resource_sparse_apply_keras_momentum(s, u->w, velocity, k->rate, u->g, u->rows,
                                                    k->momentum, .use_locking = true,
                                                    .use_nesterov = nesterov);
  return tfo_resource_apply_keras_momentum(s, u->w, velocity, k->rate, u->g, k->momentum,
                                           .use_locking = true, .use_nesterov = nesterov);
}

static TfoOp *adagrad(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput sum = slot(s, u, "accumulator", u->options->initial_accumulator);
  if (u->rows.op)
    return tfo_resource_sparse_apply_adagrad_v2(s, u->w, sum, k->rate, k->epsilon, u->g, u->rows,
                                                .use_locking = true);
  return tfo_resource_apply_adagrad_v2(s, u->w, sum, k->rate, k->epsilon, u->g,
                                       .use_locking = true);
}

static TfoOp *adadelta(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput squares = slot(s, u, "mean_square", 0);
  TfoOutput changes = slot(s, u, "mean_square_change", 0);
  if (u->rows.op)
    return tfo_resource_sparse_apply_adadelta(s, u->w, squares, changes, k->rate, k->rho,
                                              k->epsilon, u->g, u->rows, .use_locking = true);
  return tfo_resource_apply_adadelta(s, u->w, squares, changes, k->rate, k->rho, k->epsilon, u->g,
                                     .use_locking = true);
}

static TfoOp *rmsprop(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput squares = slot(s, u, "mean_square", 0);
  TfoOutput velocity = slot(s, u, "velocity", 0);
  if (!u->options->centered) {
    if (u->rows.op)
      return tfo_resource_sparse_apply_rms_prop(s, u->w, squares, velocity, k->rate, k->rho,
                                                k->momentum, k->epsilon, u->g, u->rows,
                                                .use_locking = true);
    return tfo_resource_apply_rms_prop(s, u->w, squares, velocity, k->rate, k->rho, k->momentum,
                                       k->epsilon, u->g, .use_locking = true);
  }
  TfoOutput mean = slot(s, u, "mean", 0);
  if (u->rows.op)
    return tfo_resource_sparse_apply_centered_rms_prop(s, u->w, mean, squares, velocity, k->rate,
                                                       k->rho, k->momentum, k->epsilon, u->g,
                                                       u->rows, .use_locking = true);
  return tfo_resource_apply_centered_rms_prop(s, u->w, mean, squares, velocity, k->rate, k->rho,
                                              k->momentum, k->epsilon, u->g, .use_locking = true);
}

static TfoOutput one_minus(TfoScope *s, const Update *u, TfoOutput x) {
  return tfo_sub(s, tfo_scalar(s, u->k->dtype, 1), x);
}

/* The rows of a running mean, moved towards `sample`. */
static TfoOutput moved_rows(TfoScope *s, const Update *u, TfoOutput mean, TfoOutput sample,
                            TfoOutput beta) {
  TfoOutput old = tfo_resource_gather(s, mean, u->rows, u->k->dtype);
  TfoOutput share = one_minus(s, u, beta);
  return tfo_add_v2(s, old, tfo_mul(s, tfo_sub(s, sample, old), share));
}

/* The engine has no fused op for this. */
static TfoOp *adam_rows(TfoScope *s, const Update *u, TfoOutput mean, TfoOutput squares) {
  const Scalars *k = u->k;
  TfoOutput m = moved_rows(s, u, mean, u->g, k->beta1);
  TfoOutput v = moved_rows(s, u, squares, tfo_square(s, u->g), k->beta2);
  TfoOutput rate = tfo_mul(s, k->rate, tfo_sqrt(s, one_minus(s, u, k->beta2_power)));
  rate = tfo_real_div(s, rate, one_minus(s, u, k->beta1_power));
  TfoOutput spread = tfo_add_v2(s, tfo_sqrt(s, v), k->epsilon);
  TfoOutput change = tfo_real_div(s, tfo_mul(s, m, rate), spread);
  TfoOp *kept_mean = tfo_resource_scatter_update(s, mean, u->rows, m);
  TfoOp *kept_squares = tfo_resource_scatter_update(s, squares, u->rows, v);
  return tfo_resource_scatter_sub(s, u->w, u->rows, change,
                                  .control_inputs = TFO_OPS(kept_mean, kept_squares));
}

static TfoOp *adam(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput mean = slot(s, u, "mean", 0);
  TfoOutput squares = slot(s, u, "mean_square", 0);
  if (u->rows.op) return adam_rows(s, u, mean, squares);
  return tfo_resource_apply_adam(s, u->w, mean, squares, k->beta1_power, k->beta2_power, k->rate,
                                 k->beta1, k->beta2, k->epsilon, u->g, .use_locking = true);
}

static TfoOp *ftrl(TfoScope *s, const Update *u) {
  const Scalars *k = u->k;
  TfoOutput sum = slot(s, u, "accumulator", u->options->initial_accumulator);
  TfoOutput linear = slot(s, u, "linear", 0);
  if (u->rows.op)
    return tfo_resource_sparse_apply_ftrl_v2(s, u->w, sum, linear, u->g, u->rows, k->rate, k->l1,
                                             k->l2, k->l2_shrinkage, k->rate_power,
                                             .use_locking = true);
  return tfo_resource_apply_ftrl_v2(s, u->w, sum, linear, u->g, k->rate, k->l1, k->l2,
                                    k->l2_shrinkage, k->rate_power, .use_locking = true);
}

static TfoOp *(*const rules[])(TfoScope *, const Update *) = {
    [TFO_SGD] = sgd,           [TFO_MOMENTUM] = momentum, [TFO_ADAGRAD] = adagrad,
    [TFO_ADADELTA] = adadelta, [TFO_RMSPROP] = rmsprop,   [TFO_ADAM] = adam,
    [TFO_ADAMW] = adam,        [TFO_FTRL] = ftrl,
};

static TfoOp *decay(TfoScope *s, const Update *u) {
  if (!u->rows.op) {
    TfoOutput value = tfo_read_variable_op(s, u->w, u->k->dtype);
    return tfo_assign_sub_variable_op(s, u->w, tfo_mul(s, value, u->k->decay));
  }
  TfoOutput value = tfo_resource_gather(s, u->w, u->rows, u->k->dtype);
  return tfo_resource_scatter_sub(s, u->w, u->rows, tfo_mul(s, value, u->k->decay));
}

TfoOp *update_build(TfoScope *scope, const TfoOptimizer *optimizer, const Scalars *scalars,
                    const Variable *variable, Gradient gradient) {
  Update update = {&optimizer->options, variable,        scalars,
                   variable->handle,    gradient.values, gradient.indices};
  scope = scope_beside(scope, variable);
  if (optimizer->options.weight_decay > 0)
    scope = tfo_scope_with_control_inputs(scope, TFO_OPS(decay(scope, &update)));
  return scope_ok(scope) ? rules[optimizer->kind](scope, &update) : NULL;
}

/* In double, since the narrow dtypes cannot count far. */
static TfoOutput power(TfoScope *s, TfoOutput base, TfoOutput exponent) {
  return cast_to(s, tfo_pow(s, cast_to(s, base, TFO_DOUBLE), exponent), tfo_output_dtype(base));
}

/* A decay that rounds to one would freeze the variable, and an epsilon of zero gives NaNs. */
static void check_precision(TfoScope *s, const TfoOptimizerOptions *options, TfoDType dtype) {
  static const struct {
    TfoDType dtype;
    double rounds_to_one, smallest;
  } limits[] = {{TFO_HALF, 1 - 0x1p-12, 0x1p-24},
                {TFO_BFLOAT16, 1 - 0x1p-9, 0x1p-126},
                {TFO_FLOAT, 1 - 0x1p-25, 0x1p-126}};
  double decay = fmax(fmax(options->beta1, options->beta2), fmax(options->rho, options->momentum));
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    if (limits[i].dtype != dtype) continue;
    if (decay >= limits[i].rounds_to_one)
      scope_invalid(s, "optimizer '%s': its decay of %.10g rounds to 1 in %s variables",
                    options->name, decay, tfo_dtype_name(dtype));
    if (options->epsilon > 0 && options->epsilon < limits[i].smallest)
      scope_invalid(s, "optimizer '%s': 'epsilon' is %g, which is too small for %s variables",
                    options->name, options->epsilon, tfo_dtype_name(dtype));
  }
}

Scalars scalars_build(TfoScope *scope, const TfoOptimizer *optimizer, TfoOutput learning_rate,
                      TfoDType dtype) {
  TfoScope *s = scope;
  const TfoOptimizerOptions *options = &optimizer->options;
  TfoOptimizerKind kind = optimizer->kind;
  check_precision(s, options, dtype);
  Scalars k = {.dtype = dtype, .rate = cast_to(s, learning_rate, dtype)};
  if (options->weight_decay > 0)
    k.decay = tfo_mul(s, k.rate, tfo_scalar(s, dtype, options->weight_decay));
  if (options->epsilon > 0) k.epsilon = tfo_scalar(s, dtype, options->epsilon);
  if (kind == TFO_MOMENTUM || kind == TFO_RMSPROP)
    k.momentum = tfo_scalar(s, dtype, options->momentum);
  if (kind == TFO_ADADELTA || kind == TFO_RMSPROP) k.rho = tfo_scalar(s, dtype, options->rho);
  if (kind == TFO_FTRL) {
    k.rate_power = tfo_scalar(s, dtype, options->learning_rate_power);
    k.l1 = tfo_scalar(s, dtype, options->l1);
    k.l2 = tfo_scalar(s, dtype, options->l2);
    k.l2_shrinkage = tfo_scalar(s, dtype, options->l2_shrinkage);
  }
  if (kind == TFO_ADAM || kind == TFO_ADAMW) {
    TfoOutput taken = tfo_cast(s, tfo_var_read(s, optimizer->steps->handle), TFO_DOUBLE);
    TfoOutput step = tfo_add_v2(s, taken, tfo_f64(s, 1));
    k.beta1 = tfo_scalar(s, dtype, options->beta1);
    k.beta2 = tfo_scalar(s, dtype, options->beta2);
    k.beta1_power = power(s, k.beta1, step);
    k.beta2_power = power(s, k.beta2, step);
  }
  return k;
}
