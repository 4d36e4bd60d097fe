/* What happens to gradients between the reverse pass and the update. */
#include "expr/arithmetic.h"
#include "train/optimizer.h"

/* No rule but SGD is linear in the gradient, and neither is a norm, so repeats are summed first. */
static Gradient with_distinct_rows(TfoScope *s, Gradient gradient) {
  TfoUniqueOutputs rows = tfo_unique(s, gradient.indices);
  TfoOutput sums = sum_by_segment(s, gradient.values, rows.idx, tfo_size(s, rows.y));
  return (Gradient){sums, rows.y};
}

/* Half the squared norm, as a double. */
static TfoOutput half_square(TfoScope *s, TfoOutput values) {
  bool is_double = tfo_output_dtype(values) == TFO_DOUBLE;
  return cast_to(s, tfo_l2_loss(s, is_double ? values : cast_to(s, values, TFO_FLOAT)), TFO_DOUBLE);
}

static void clip_joint_norm(TfoScope *s, double limit, Gradient *gradients, size_t count) {
  TfoOutput *halves = scope_alloc(s, count, sizeof *halves);
  size_t present = 0;
  for (size_t i = 0; halves && i < count; i++)
    if (gradients[i].values.op) halves[present++] = half_square(s, gradients[i].values);
  if (!present) return;
  TfoOutput half = tfo_add_n(s, ((TfoOutputs){halves, present}));
  TfoOutput norm = tfo_sqrt(s, tfo_add_v2(s, half, half));
  TfoOutput most = tfo_f64(s, limit);
  TfoOutput factor = tfo_real_div(s, most, tfo_maximum(s, norm, most));
  for (size_t i = 0; i < count; i++) {
    TfoOutput values = gradients[i].values;
    if (values.op)
      gradients[i].values = tfo_mul(s, values, cast_to(s, factor, tfo_output_dtype(values)));
  }
}

static TfoOutput clip_elements(TfoScope *s, double limit, TfoOutput values) {
  TfoOutput most = tfo_scalar(s, tfo_output_dtype(values), limit);
  TfoOutput capped = tfo_minimum(s, values, most);
  return tfo_maximum(s, capped, tfo_neg(s, most));
}

void gradients_prepare(TfoScope *scope, const TfoOptimizerOptions *options, Gradient *gradients,
                       size_t count) {
  for (size_t i = 0; i < count; i++) {
    Gradient *gradient = &gradients[i];
    if (!gradient->values.op) continue;
    if (gradient->indices.op) *gradient = with_distinct_rows(scope, *gradient);
    if (options->clip_value > 0)
      gradient->values = clip_elements(scope, options->clip_value, gradient->values);
    if (options->clip_norm > 0) clip_joint_norm(scope, options->clip_norm, gradient, 1);
  }
  if (options->clip_global_norm > 0)
    clip_joint_norm(scope, options->clip_global_norm, gradients, count);
}
