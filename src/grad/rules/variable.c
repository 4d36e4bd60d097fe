/* Gradients of ops that hand on a value, or rows of a variable. */
#include "grad/reverse_pass.h"
#include "grad/rules/indexing.h"
#include "grad/rules/shortcuts.h"
#include "graph/op.h"

static void hand_on(TfoScope *s, const Backward *b) {
  (void)s;
  for (size_t i = 0; i < b->input_count; i++) backward_add(b, i, backward_gradient(b, i));
}

static void identity_n_grad(TfoScope *s, const Backward *b) {
  if (!shortcut_grad(s, b)) hand_on(s, b);
}

/* A variable whose shape is not fixed may get it in the run that gathers from it. */
static TfoScope *after_gather(TfoScope *s, const Backward *b) {
  bool is_fixed = shape_count(value_spec(s, b->x[0]).shape) >= 0;
  return is_fixed || !op_is_in(b->op, s) ? s : tfo_scope_with_control_inputs(s, TFO_OPS(b->op));
}

/* Gives the variable a row of dy for each of `indices`, whatever their shape. */
static void add_rows(TfoScope *s, const Backward *b, TfoOutput indices) {
  indices = flattened(s, indices);
  TfoOutput shape = joined(s, shape_of(s, indices), value_row_shape(s, b->x[0]));
  backward_rows(b, 0, tfo_reshape(s, backward_dy(b, 0), shape), indices);
}

static void resource_gather_grad(TfoScope *s, const Backward *b) {
  s = after_gather(s, b);
  int64_t batch_dims = tfo_op_attr(b->op, "batch_dims").i;
  if (batch_dims == 0) {
    add_rows(s, b, b->x[1]);
    return;
  }
  TfoOutput axis = tfo_i32(s, (int32_t)batch_dims);
  if (batch_dims < 0) axis = plus(s, axis, rank_of(s, b->x[1]));
  b->dx[0] =
      ungather(s, backward_dy(b, 0), value_shape(s, b->x[0], TFO_INT32), b->x[1], axis, axis);
}

static void resource_gather_nd_grad(TfoScope *s, const Backward *b) {
  s = after_gather(s, b);
  if (known_dim(b->x[1], -1) == 1) {
    add_rows(s, b, b->x[1]);
    return;
  }
  TfoOutput sizes = value_shape(s, b->x[0], tfo_output_dtype(b->x[1]));
  TfoOutput dy = backward_dy(b, 0);
  b->dx[0] = as_dtype_of(s, tfo_scatter_nd(s, b->x[1], widened(s, dy), sizes), dy);
}

/* Rows are summed in the wider of the two dtypes. */
static void cast_grad(TfoScope *s, const Backward *b) {
  Gradient gradient = backward_gradient(b, 0);
  if (is_narrow(gradient.values)) gradient.values = as_dtype_of(s, gradient.values, b->x[0]);
  b->dx[0] = as_dtype_of(s, gradient_dense(s, gradient, b->y[0]), b->x[0]);
}

const RuleRow variable_rules[] = {
    {"Cast", cast_grad},
    {"Identity", hand_on},
    {"IdentityN", identity_n_grad},
    {"ReadVariableOp", hand_on},
    {"ResourceGather", resource_gather_grad},
    {"ResourceGatherNd", resource_gather_nd_grad},
    {NULL, NULL},
};
