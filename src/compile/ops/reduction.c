/* Ops that work along axes: reductions, products, softmax, top-k and batch norm. */
#include <math.h>

#include "compile/ops/op.h"
#include "compile/term/constant.h"
#include "compile/term/product.h"

static Term *reduce(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0];
  TfoInts given = op_ints(op, 1);
  unsigned axes = 0;
  for (size_t i = 0; i < given.count; i++) {
    unsigned bit = 1U << terms_axis(terms, given.data[i], x->sizes.rank);
    if (axes & bit) terms_refuse(terms, "an axis is given twice");
    axes |= bit;
  }
  Sizes sizes = op_output_sizes(op, 0);
  if (op->variant != REDUCE_MEAN || x->type == ELEMENT_FLOAT)
    return term_reshape(terms, term_reduce(terms, x, op->variant, axes), sizes);

  /* A mean of integers rounds, so it cannot be taken in parts. */
  Term *sum = term_reduce(terms, term_cast(terms, x, ELEMENT_INT64), REDUCE_SUM, axes);
  Term *count = term_integer(terms, ELEMENT_INT64, term_count(x) / sizes_count(sizes));
  Term *mean = term_cast(terms, term_binary(terms, MAP_DIVIDE, sum, count), x->type);
  return term_reshape(terms, mean, sizes);
}

static Term *euclidean_norm(const Lowering *op) {
  op->x[0] = term_multiply(op->terms, op->x[0], op->x[0]);
  return term_unary(op->terms, MAP_SQRT, reduce(op));
}

static Term *position_of_extreme(const Lowering *op) {
  int axis = terms_axis(op->terms, op_int(op, 1), op->x[0]->sizes.rank);
  Term *positions = term_reduce(op->terms, op->x[0], op->variant, 1U << axis);
  positions = term_reshape(op->terms, positions, op_output_sizes(op, 0));
  return term_cast(op->terms, positions, op_output_type(op, 0));
}

static Term *l2_loss(const Lowering *op) {
  Terms *terms = op->terms;
  Term *sum = term_reduce(terms, term_multiply(terms, op->x[0], op->x[0]), REDUCE_SUM, ~0U);
  return term_multiply(terms, term_reshape(terms, sum, (Sizes){0}), term_float(terms, 0.5));
}

static Term *scan(const Lowering *op) {
  Term *x = op->x[0];
  int axis = terms_axis(op->terms, op_int(op, 1), x->sizes.rank);
  Term *term = term_step(op->terms, STEP_SCAN, x->sizes, x);
  term->type = x->type;
  term->step->step.reduce = (ReduceStep){.outer = sizes_product(x->sizes, 0, axis),
                                         .middle = x->sizes.at[axis],
                                         .inner = sizes_product(x->sizes, axis + 1, x->sizes.rank),
                                         .type = x->type,
                                         .reduction = op->variant,
                                         .is_exclusive = op_attr(op, "exclusive").b,
                                         .is_reversed = op_attr(op, "reverse").b};
  return term;
}

static Term *softmax(const Lowering *op) {
  Term *x = op->x[0];
  if (x->sizes.rank == 0) terms_refuse(op->terms, "its input is a scalar");
  Term *term = term_step(op->terms, STEP_SOFTMAX, x->sizes, x);
  int64_t columns = sizes_last(x->sizes);
  term->step->step.softmax = (SoftmaxStep){term_count(x) / columns, columns, op->variant};
  return term;
}

/* Where the op need not sort, the engine's order is its own affair, and ours is as good. */
static Term *top_k(const Lowering *op) {
  Term *x = op->x[0];
  Sizes sizes = op_output_sizes(op, 0);
  int64_t columns = sizes_last(x->sizes), k = sizes_last(sizes);
  if (k > columns || columns > INT32_MAX) terms_refuse(op->terms, "its sizes do not agree");
  Term *values = term_step(op->terms, STEP_TOP_K, sizes, x);
  values->type = x->type;
  values->step->step.top_k = (TopKStep){term_count(x) / columns, columns, k, x->type};
  Term *indices = term_new(op->terms, TERM_INDICES, ELEMENT_INT32, sizes, 1);
  indices->args[0] = values;
  op->y[1] = term_cast(op->terms, indices, op_output_type(op, 1));
  return values;
}

/* False for a target that is out of range, and for a row that is not all finite. */
static Term *in_top_k(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0];
  if (x->sizes.rank != 2) terms_refuse(terms, "its input is no matrix");
  const unsigned columns = 1U << 1;
  Term *targets =
      term_reshape(terms, term_cast(terms, op->x[1], ELEMENT_INT64), SIZES(x->sizes.at[0], 1));
  Term *is_target = term_binary(terms, MAP_EQUAL, targets, term_position(terms, x->sizes, 1));
  Term *score = term_reduce(terms, term_select(terms, is_target, x, term_float(terms, INFINITY)),
                            REDUCE_MIN, columns);
  Term *is_better = term_cast(terms, term_binary(terms, MAP_LESS, score, x), ELEMENT_INT64);
  Term *is_top = term_binary(terms, MAP_LESS, term_reduce(terms, is_better, REDUCE_SUM, columns),
                             term_integer(terms, ELEMENT_INT64, op_int(op, 2)));
  Term *is_finite =
      term_binary(terms, MAP_LESS, term_unary(terms, MAP_ABS, x), term_float(terms, INFINITY));
  is_top = term_binary(terms, MAP_AND, is_top, term_reduce(terms, is_target, REDUCE_MAX, columns));
  is_top = term_binary(terms, MAP_AND, is_top, term_reduce(terms, is_finite, REDUCE_MIN, columns));
  return term_reshape(terms, is_top, op_output_sizes(op, 0));
}

static Term *transposed_if(const Lowering *op, int input, const char *attr) {
  Term *x = op->x[input];
  if (x->sizes.rank < 2) terms_refuse(op->terms, "an input is no matrix");
  int last = x->sizes.rank - 1;
  return op_attr(op, attr).b ? term_move_axis(op->terms, x, last, last - 1) : x;
}

static Term *mat_mul(const Lowering *op) {
  Term *a = transposed_if(op, 0, "transpose_a");
  return term_product(op->terms, a, transposed_if(op, 1, "transpose_b"));
}

static Term *batch_mat_mul(const Lowering *op) {
  Term *a = transposed_if(op, 0, "adj_x");
  return term_product(op->terms, a, transposed_if(op, 1, "adj_y"));
}

static Term *einsum(const Lowering *op) {
  TfoAttr equation = op_attr(op, "equation");
  if (op->node->input_count > 2) terms_refuse(op->terms, "it has more than two inputs");
  return term_einsum(op->terms, equation.string, op->x[0],
                     op->node->input_count == 2 ? op->x[1] : NULL);
}

/* A constant variance gives a constant, which can then go into a convolution's weights. */
static Term *inverse_deviation(const Lowering *op, Term *variance) {
  Terms *terms = op->terms;
  float epsilon = op_attr(op, "epsilon").f;
  bool is_lasting;
  float *row = term_row(terms, variance, term_count(variance), &is_lasting);
  if (!row)
    return term_unary(terms, MAP_RSQRT, term_add(terms, variance, term_float(terms, epsilon)));
  for (int64_t i = 0; i < term_count(variance); i++) row[i] = 1 / sqrtf(row[i] + epsilon);
  return term_computed(terms, variance->sizes, row, is_lasting);
}

/* Statistics of the input itself. This is also how tf-keras spells a layer norm, for which the
 * channels are the rows of a matrix. */
static Term *normalized_by_batch(const Lowering *op, int axis) {
  Terms *terms = op->terms;
  Term *x = op->x[0];
  unsigned others = ~(1U << axis);
  if (sizes_product(x->sizes, 0, axis) == 1) {
    x = term_reshape(terms, x, SIZES(x->sizes.at[axis], term_count(x) / x->sizes.at[axis]));
    others = 1U << 1;
  }
  Term *centered = term_subtract(terms, x, term_reduce(terms, x, REDUCE_MEAN, others));
  Term *variance =
      term_reduce(terms, term_multiply(terms, centered, centered), REDUCE_MEAN, others);
  Term *normalized = term_multiply(terms, centered, inverse_deviation(op, variance));
  return term_reshape(terms, normalized, op->x[0]->sizes);
}

/* Only the first output has a step. The others matter to training alone. */
static Term *batch_norm(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0], *statistics[5] = {0};
  bool is_training = op_attr(op, "is_training").b;
  bool channels_first =
      op_attr_is(op, "data_format", "NCHW") || op_attr_is(op, "data_format", "NCDHW");
  int axis = terms_axis(terms, channels_first ? 1 : -1, x->sizes.rank);
  Sizes sizes = SIZES(x->sizes.at[axis]);
  while (axis + sizes.rank < x->sizes.rank) sizes.at[sizes.rank++] = 1;
  for (int i = 1; i < (is_training ? 3 : 5); i++)
    statistics[i] = term_reshape(terms, op->x[i], sizes);
  Term *scale = statistics[1], *offset = statistics[2];
  if (is_training) {
    x = normalized_by_batch(op, axis);
  } else {
    x = term_subtract(terms, x, statistics[3]);
    x = term_multiply(terms, x, inverse_deviation(op, statistics[4]));
  }
  return term_add(terms, term_multiply(terms, x, scale), offset);
}

const OpRow reduction_rows[] = {
    {"Sum", "xv", TAKES_NUMBERS, reduce, REDUCE_SUM},
    {"Mean", "xv", TAKES_NUMBERS, reduce, REDUCE_MEAN},
    {"Prod", "xv", TAKES_NUMBERS, reduce, REDUCE_PRODUCT},
    {"Max", "xv", TAKES_NUMBERS, reduce, REDUCE_MAX},
    {"Min", "xv", TAKES_NUMBERS, reduce, REDUCE_MIN},
    {"EuclideanNorm", "xv", TAKES_FLOATS, euclidean_norm, REDUCE_SUM},
    {"Any", "xv", TAKES_ANY, reduce, REDUCE_MAX},
    {"All", "xv", TAKES_ANY, reduce, REDUCE_MIN},
    {"ArgMax", "xv", TAKES_ANY, position_of_extreme, REDUCE_ARG_MAX},
    {"ArgMin", "xv", TAKES_ANY, position_of_extreme, REDUCE_ARG_MIN},
    {"L2Loss", "x", TAKES_FLOATS, l2_loss, 0},
    {"Cumsum", "xv", TAKES_NUMBERS, scan, REDUCE_SUM},
    {"Cumprod", "xv", TAKES_NUMBERS, scan, REDUCE_PRODUCT},
    {"Softmax", "x", TAKES_FLOATS, softmax, false},
    {"LogSoftmax", "x", TAKES_FLOATS, softmax, true},
    {"TopK", "x", TAKES_NUMBERS, top_k, 0},
    {"TopKV2", "xv", TAKES_NUMBERS, top_k, 0},
    {"InTopKV2", "xxv", TAKES_NUMBERS, in_top_k, 0},
    {"MatMul", "xx", TAKES_FLOATS, mat_mul, 0},
    {"BatchMatMul", "xx", TAKES_FLOATS, batch_mat_mul, 0},
    {"BatchMatMulV2", "xx", TAKES_FLOATS, batch_mat_mul, 0},
    {"BatchMatMulV3", "xx", TAKES_FLOATS, batch_mat_mul, 0},
    {"Einsum", "x*", TAKES_FLOATS, einsum, 0},
    {"FusedBatchNorm", "xxxxx", TAKES_FLOATS, batch_norm, 0},
    {"FusedBatchNormV2", "xxxxx", TAKES_FLOATS, batch_norm, 0},
    {"FusedBatchNormV3", "xxxxx", TAKES_FLOATS, batch_norm, 0},
    {0},
};
