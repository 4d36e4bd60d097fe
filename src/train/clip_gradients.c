/* What happens to gradients between the reverse pass and the update. */
#include "train/optimizer.h"

/* No rule but SGD is linear in the gradient, and neither is a norm, so repeats are summed first. */
Gradient with_distinct_rows(TfoScope *s, Gradient gradient) {
  TfoUniqueOutputs rows = tfo_unique(s, gradient.indices);
  TfoOutput sums = sum_by_segment(s, gradient.values, rows.idx, tfo_size(s, rows.y));
  return (Gradient){sums, rows.y};
}

/* Half the squared norm, as a double. */
static TfoOutput half_square(TfoScope *s, TfoOutput values) {
  return as_dtype(s, tfo_l2_loss(s, widened(s, values)), TFO_DOUBLE);
}

static void clip_joint_norm(TfoScope *s, double limit, Targets targets) {
  TfoOutput *halves = scope_alloc(s, targets.count, sizeof *halves);
  size_t present = 0;
  for (size_t i = 0; halves && i < targets.count; i++)
    if (targets.data[i].variable)
      halves[present++] = half_square(s, targets.data[i].gradient.values);
  if (!present) return;
  TfoOutput half = tfo_add_n(s, ((TfoOutputs){halves, present}));
  TfoOutput norm = tfo_sqrt(s, tfo_add_v2(s, half, half));
  TfoOutput most = tfo_f64(s, limit);
  TfoOutput factor = tfo_real_div(s, most, tfo_maximum(s, norm, most));
  for (size_t i = 0; i < targets.count; i++) {
    TfoOutput *values = &targets.data[i].gradient.values;
    if (targets.data[i].variable) *values = tfo_mul(s, *values, as_dtype_of(s, factor, *values));
  }
}

static TfoOutput clip_elements(TfoScope *s, double limit, TfoOutput values) {
  TfoOutput most = tfo_scalar(s, tfo_output_dtype(values), limit);
  TfoOutput capped = tfo_minimum(s, values, most);
  return tfo_maximum(s, capped, tfo_neg(s, most));
}

void gradients_prepare(TfoScope *scope, const TfoOptimizerOptions *options, Targets targets) {
  for (Target *target = targets.data; target < targets.data + targets.count; target++) {
    Gradient *gradient = &target->gradient;
    if (!target->variable) continue;
    if (gradient->indices.op) *gradient = with_distinct_rows(scope, *gradient);
    if (options->clip_value > 0)
      gradient->values = clip_elements(scope, options->clip_value, gradient->values);
    if (options->clip_norm > 0) clip_joint_norm(scope, options->clip_norm, (Targets){target, 1});
  }
  if (options->clip_global_norm > 0) clip_joint_norm(scope, options->clip_global_norm, targets);
}
