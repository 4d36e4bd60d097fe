#include "grad/edge_care.h"

#include <fnmatch.h>

#include "expr/value_or_variable.h"
#include "flow/flow.h"
#include "grad/rules/common.h"

/* The first row that matches holds. */
static const struct {
  const char *pattern;
  unsigned care;
} care_rows[] = {
    {"Conv[23]D*Backprop*", CARE_IN_FLOAT | CARE_SKIP_EMPTY | CARE_SKIP_EMPTY_BATCH},
    {"Depthwise*Backprop*", CARE_IN_FLOAT | CARE_SKIP_EMPTY | CARE_SKIP_EMPTY_BATCH},
    {"MaxPool*Grad*", CARE_IN_FLOAT | CARE_SKIP_EMPTY | CARE_SKIP_EMPTY_BATCH},
    {"Dilation2DBackprop*", CARE_IN_FLOAT | CARE_SKIP_EMPTY | CARE_SKIP_EMPTY_BATCH},
    {"Conv[23]D*", CARE_IN_FLOAT | CARE_SKIP_EMPTY},
    {"*Pool*", CARE_IN_FLOAT | CARE_SKIP_EMPTY},
    {"DepthwiseConv*", CARE_IN_FLOAT | CARE_SKIP_EMPTY},
    {"Dilation2D*", CARE_IN_FLOAT | CARE_SKIP_EMPTY},
    {"LRN", CARE_IN_FLOAT | CARE_SKIP_EMPTY},

    {"*Block*", CARE_IN_FLOAT},
    {"*Segment[MP]*", CARE_IN_FLOAT},
    {"AdjustContrastv2", CARE_IN_FLOAT},
    {"CropAndResize*", CARE_IN_FLOAT},
    {"Cum*", CARE_IN_FLOAT},
    {"*Einsum", CARE_IN_FLOAT},
    {"ImageProjectiveTransform*", CARE_IN_FLOAT},
    {"IsotonicRegression", CARE_IN_FLOAT},
    {"Max", CARE_IN_FLOAT},
    {"Min", CARE_IN_FLOAT},
    {"MirrorPad", CARE_IN_FLOAT},
    {"NthElement", CARE_IN_FLOAT},
    {"Prod", CARE_IN_FLOAT},
    {"RaggedFillEmptyRows", CARE_IN_FLOAT},
    {"Resize*", CARE_IN_FLOAT},
    {"SparseDenseCwise*", CARE_IN_FLOAT},
    {"SparseFillEmptyRows", CARE_IN_FLOAT},
    {"SparseReduceMax*", CARE_IN_FLOAT},
    {"SparseSegment*", CARE_IN_FLOAT},
    {"SparseSoftmax", CARE_IN_FLOAT},
    {"SparseTensorDenseMatMul", CARE_IN_FLOAT},
    {"TensorScatterM*", CARE_IN_FLOAT},

    {"BatchMatMul*", CARE_HALF_IN_FLOAT},
    {"MatMul", CARE_HALF_IN_FLOAT},
};

unsigned care_for_type(const char *type) {
  for (size_t i = 0; i < COUNT_OF(care_rows); i++)
    if (fnmatch(care_rows[i].pattern, type, 0) == 0) return care_rows[i].care;
  return 0;
}

static bool needs_float(TfoOutput value, unsigned care) {
  if (care & CARE_IN_FLOAT) return is_narrow(value);
  return care & CARE_HALF_IN_FLOAT && tfo_output_dtype(value) == TFO_HALF;
}

static const TfoOutput *all_in_float(TfoScope *s, const TfoOutput *values, size_t count) {
  TfoOutput *wide = scope_alloc(s, count, sizeof(TfoOutput));
  for (size_t i = 0; wide && i < count; i++) wide[i] = widened(s, values[i]);
  return wide;
}

static void apply_in_float(TfoScope *s, Backward *b, TfoGradientRule rule, unsigned care) {
  bool is_needed = false;
  for (size_t i = 0; i < b->input_count; i++) is_needed = is_needed || needs_float(b->x[i], care);
  if (!is_needed) {
    rule(s, b);
    return;
  }
  Backward given = *b;
  b->x = all_in_float(s, given.x, b->input_count);
  b->y = all_in_float(s, given.y, b->output_count);
  b->dy = all_in_float(s, given.dy, b->output_count);
  if (scope_ok(s)) rule(s, b);
  *b = given;
  for (size_t i = 0; i < b->input_count; i++)
    if (b->dx[i].op) b->dx[i] = as_dtype_of(s, b->dx[i], b->x[i]);
}

static void set_zeros(TfoScope *s, const Backward *b) {
  for (size_t i = 0; i < b->input_count; i++)
    if (b->wanted[i]) b->dx[i] = value_zeros(s, b->x[i], tfo_output_dtype(b->x[i]));
}

typedef struct Fork {
  Backward *b;
  TfoGradientRule rule;
  unsigned care;
} Fork;

/* The first branch has the rule, and the second has zeros. */
static void build_branch(TfoScope *s, TfoOutputs args, size_t index, void *user) {
  (void)args;
  const Fork *fork = user;
  Backward *b = fork->b;
  for (size_t i = 0; i < b->input_count; i++) b->dx[i] = FAILED_OUTPUT;
  if (index == 0) apply_in_float(s, b, fork->rule, fork->care);
  OutputVector results = {0};
  for (size_t i = 0; i < b->input_count; i++) {
    if (!b->wanted[i]) continue;
    TfoOutput dx = b->dx[i];
    output_vector_push(s, &results,
                       dx.op ? dx : value_zeros(s, b->x[i], tfo_output_dtype(b->x[i])));
  }
  tfo_function_return(s, outputs_of(results));
}

/* The least of `count` and the places for a VALID filter along each axis. Where there is none,
 * oneDNN's convolution has a result in the shape of its input, and not an empty one. */
static TfoOutput capped_by_places(TfoScope *s, const Backward *b, TfoOutput count) {
  TfoAttr dilations = tfo_op_attr(b->op, "dilations");
  if (b->input_count != 2 || !dilations.kind || !attr_is(b, "padding", "VALID")) return count;
  int first = 1 + (attr_is(b, "data_format", "NCHW") || attr_is(b, "data_format", "NCDHW"));
  int axis_count = (int)dilations.ints.count - 2;
  for (int i = 0; i < axis_count; i++) {
    double dilation = (double)dilations.ints.data[first + i];
    TfoOutput reach = scaled(s, dilation, shifted(s, -1, dim_of(s, b->x[1], i)));
    TfoOutput places = minus(s, dim_of(s, b->x[0], first + i - axis_count - 2), reach);
    count = tfo_minimum(s, count, as_dtype_of(s, places, count));
  }
  return count;
}

static void apply_unless_empty(TfoScope *s, Fork fork, TfoOutputs watched) {
  TfoOutput least = capped_by_places(s, fork.b, element_count(s, watched.data[0]));
  for (size_t i = 1; i < watched.count; i++)
    if (may_be_empty(watched.data[i]))
      least = tfo_minimum(s, least, element_count(s, watched.data[i]));
  TfoOutputs results =
      flow_branch(s, tfo_greater(s, least, tfo_i64(s, 0)), TFO_NO_OUTPUTS, 2, build_branch, &fork);
  for (size_t i = 0, next = 0; i < fork.b->input_count; i++)
    fork.b->dx[i] = fork.b->wanted[i] && scope_ok(s) ? results.data[next++] : FAILED_OUTPUT;
}

static bool has_unknown_row(TfoOutput value) {
  TfoShape shape = tfo_output_shape(value);
  if (shape.rank <= 0) return shape.rank < 0;
  return shape_count((TfoShape){shape.dims + 1, shape.rank - 1}) < 0;
}

void care_apply(TfoScope *scope, Backward *b, TfoGradientRule rule, unsigned care) {
  /* oneDNN gives an empty batch the wrong shape, which these kernels then refuse. */
  if (care & CARE_SKIP_EMPTY && attr_is(b, "padding", "EXPLICIT")) care |= CARE_SKIP_EMPTY_BATCH;
  OutputVector watched = {0};
  bool is_empty = false, is_open = false;
  for (size_t i = 0; care & CARE_SKIP_EMPTY && i <= b->input_count; i++) {
    TfoOutput value = i ? b->x[i - 1] : b->y[0];
    if (!dtype_is_floating(tfo_output_dtype(value))) continue;
    output_vector_push(scope, &watched, value);
    is_empty = is_empty || is_known_empty(value);
    is_open = is_open || (care & CARE_SKIP_EMPTY_BATCH ? may_be_empty : has_unknown_row)(value);
  }
  if (!scope_ok(scope)) return;
  if (is_empty)
    set_zeros(scope, b);
  else if (is_open)
    apply_unless_empty(scope, (Fork){b, rule, care}, outputs_of(watched));
  else
    apply_in_float(scope, b, rule, care);
}
