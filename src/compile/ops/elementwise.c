/* Arithmetic, comparisons, activations and checks. */
#include <math.h>

#include "compile/ops/op.h"
#include "compile/term/constant.h"

static Term *like(const Lowering *op, const Term *x, double number) {
  return term_number(op->terms, x->type, number);
}

static Term *unary(const Lowering *op) { return term_unary(op->terms, op->variant, op->x[0]); }

static Term *binary(const Lowering *op) {
  return term_binary(op->terms, op->variant, op->x[0], op->x[1]);
}

static Term *swapped(const Lowering *op) {
  return term_binary(op->terms, op->variant, op->x[1], op->x[0]);
}

static Term *rounding(const Lowering *op) {
  return op->x[0]->type == ELEMENT_FLOAT ? unary(op) : op->x[0];
}

static Term *truncate_divide(const Lowering *op) {
  if (op->x[0]->type == ELEMENT_FLOAT) terms_refuse(op->terms, "its step takes only integers");
  return binary(op);
}

static Term *add_all(const Lowering *op) {
  Term *sum = op->x[0];
  for (int i = 1; i < op->node->input_count; i++) sum = term_add(op->terms, sum, op->x[i]);
  return sum;
}

static Term *bias_add(const Lowering *op) {
  Term *x = op->x[0], *bias = op->x[1];
  if (x->sizes.rank < 2 || bias->sizes.rank != 1) terms_refuse(op->terms, "its ranks do not agree");
  int axis = op_attr_is(op, "data_format", "NCHW") ? 1 : x->sizes.rank - 1;
  if (x->sizes.at[axis] != bias->sizes.at[0]) terms_refuse(op->terms, "its sizes do not agree");
  Sizes sizes = bias->sizes;
  while (axis + sizes.rank < x->sizes.rank) sizes.at[sizes.rank++] = 1;
  return term_add(op->terms, x, term_reshape(op->terms, bias, sizes));
}

static Term *square(const Lowering *op) { return term_multiply(op->terms, op->x[0], op->x[0]); }

static Term *squared_difference(const Lowering *op) {
  Term *difference = term_subtract(op->terms, op->x[0], op->x[1]);
  return term_multiply(op->terms, difference, difference);
}

/* By repeated squaring. */
static Term *integer_power(const Lowering *op) {
  if (op->x[1]->kind != TERM_FILLED || op->x[1]->value < 0 || op->node->inputs[1]->follows_batch)
    terms_refuse(op->terms, "its exponent is negative, or follows the batch size");
  Term *base = op->x[0], *result = like(op, base, 1);
  for (int64_t rest = op->x[1]->value; rest; rest /= 2) {
    if (rest % 2) result = term_multiply(op->terms, result, base);
    base = term_multiply(op->terms, base, base);
  }
  return term_broadcast(op->terms, result, op_output_sizes(op, 0));
}

static Term *power(const Lowering *op) {
  Term *x = op->x[0];
  if (x->type != ELEMENT_FLOAT) return integer_power(op);
  float exponent;
  if (!term_is_float(op->x[1], &exponent) || (exponent != 2 && exponent != 3)) return binary(op);
  Term *result = exponent == 2 ? square(op) : term_multiply(op->terms, square(op), x);
  return term_broadcast(op->terms, result, op_output_sizes(op, 0));
}

static Term *reciprocal(const Lowering *op) {
  return term_binary(op->terms, MAP_DIVIDE, like(op, op->x[0], 1), op->x[0]);
}

static Term *zero_where_zero(const Lowering *op, Term *tested, Term *otherwise) {
  Term *zero = like(op, tested, 0);
  return term_select(op->terms, term_binary(op->terms, MAP_EQUAL, tested, zero), zero, otherwise);
}

static Term *no_nan(const Lowering *op) { return zero_where_zero(op, op->x[1], binary(op)); }

static Term *x_divided_by_y(const Lowering *op) {
  return zero_where_zero(op, op->x[0], binary(op));
}

static Term *x_log_y(const Lowering *op) {
  Term *logarithm = term_unary(op->terms, op->variant, op->x[1]);
  return zero_where_zero(op, op->x[0], term_multiply(op->terms, op->x[0], logarithm));
}

static Term *invert(const Lowering *op) {
  static const int64_t all_bits[] = {
      [ELEMENT_INT32] = -1,        [ELEMENT_INT64] = -1,          [ELEMENT_BOOL] = 1,
      [ELEMENT_UINT8] = UINT8_MAX, [ELEMENT_UINT16] = UINT16_MAX, [ELEMENT_INT8] = -1,
      [ELEMENT_INT16] = -1};
  Term *x = op->x[0];
  return term_binary(op->terms, MAP_XOR, x, term_integer(op->terms, x->type, all_bits[x->type]));
}

static Term *is_nan(const Lowering *op) {
  return term_binary(op->terms, MAP_NOT_EQUAL, op->x[0], op->x[0]);
}

static Term *against_infinity(const Lowering *op) {
  Term *size = term_unary(op->terms, MAP_ABS, op->x[0]);
  return term_binary(op->terms, op->variant, size, like(op, size, INFINITY));
}

static Term *cast(const Lowering *op) {
  return term_cast(op->terms, op->x[0], op_output_type(op, 0));
}

static Term *select_broadcast(const Lowering *op) {
  return term_select(op->terms, op->x[0], op->x[1], op->x[2]);
}

/* The first Select takes a vector as a choice of rows. */
static Term *select_rows(const Lowering *op) {
  Sizes sizes = op->x[0]->sizes;
  while (sizes.rank < op->x[1]->sizes.rank) sizes.at[sizes.rank++] = 1;
  return term_select(op->terms, term_reshape(op->terms, op->x[0], sizes), op->x[1], op->x[2]);
}

static Term *clip(const Lowering *op) {
  for (int i = 1; i <= 2; i++)
    if (op->x[i]->sizes.rank && !sizes_equal(op->x[i]->sizes, op->x[0]->sizes))
      terms_refuse(op->terms, "a bound is neither a scalar nor of its input's shape");
  Term *capped = term_binary(op->terms, MAP_MINIMUM, op->x[0], op->x[2]);
  return term_binary(op->terms, MAP_MAXIMUM, capped, op->x[1]);
}

static Term *relu(const Lowering *op) {
  return term_binary(op->terms, MAP_MAXIMUM, op->x[0], like(op, op->x[0], 0));
}

static Term *relu6(const Lowering *op) {
  return term_binary(op->terms, MAP_MINIMUM, relu(op), like(op, op->x[0], 6));
}

static Term *leaky_relu(const Lowering *op) {
  return term_activate(op->terms, op->x[0], ACTIVATION_LEAKY, op_attr(op, "alpha").f, 0);
}

static Term *elu(const Lowering *op) {
  return term_activate(op->terms, op->x[0], ACTIVATION_ELU, 1, 1);
}

/* The constants of Klambauer et al., "Self-Normalizing Neural Networks". */
static Term *selu(const Lowering *op) {
  const double scale = 1.0507009873554805, alpha = 1.6732632423543772;
  return term_activate(op->terms, op->x[0], ACTIVATION_ELU, (float)scale, (float)(scale * alpha));
}

static Term *activation(const Lowering *op) {
  return term_activate(op->terms, op->x[0], op->variant, 0, 0);
}

static Term *softsign(const Lowering *op) {
  Term *x = op->x[0];
  Term *divisor = term_add(op->terms, term_unary(op->terms, MAP_ABS, x), like(op, x, 1));
  return term_binary(op->terms, MAP_DIVIDE, x, divisor);
}

/* Counts the boundaries that a value is not below, so a NaN lands in the last bucket. */
static Term *bucketize(const Lowering *op) {
  Terms *terms = op->terms;
  TfoFloats boundaries = op_attr(op, "boundaries").floats;
  int64_t count = (int64_t)boundaries.count;
  for (int64_t i = 1; i < count; i++)
    if (!(boundaries.data[i - 1] <= boundaries.data[i]))
      terms_refuse(terms, "its boundaries are not sorted");
  Term *x = term_cast(terms, op->x[0], ELEMENT_FLOAT);
  Term *bucket = term_integer(terms, ELEMENT_INT32, count);
  if (!count) return term_broadcast(terms, bucket, x->sizes);
  Term *is_below =
      term_binary(terms, MAP_LESS, term_reshape(terms, x, SIZES(term_count(x), 1)),
                  term_constant(terms, ELEMENT_FLOAT, SIZES(count), boundaries.data, false));
  Term *above = term_reduce(terms, term_cast(terms, is_below, ELEMENT_INT32), REDUCE_SUM, 1U << 1);
  return term_subtract(terms, bucket, term_reshape(terms, above, x->sizes));
}

static Term *check_numerics(const Lowering *op) {
  terms_require(op->terms, against_infinity(op), STEP_CHECK_FAILED);
  return op->x[0];
}

static Term *assertion(const Lowering *op) {
  if (op->x[0]->sizes.rank > 1 || term_count(op->x[0]) != 1)
    terms_refuse(op->terms, "its condition is no scalar");
  terms_require(op->terms, op->x[0], STEP_CHECK_FAILED);
  return NULL;
}

const OpRow elementwise_rows[] = {
    {"Add", "xx", TAKES_NUMBERS, binary, MAP_ADD},
    {"AddV2", "xx", TAKES_NUMBERS, binary, MAP_ADD},
    {"AddN", "x*", TAKES_NUMBERS, add_all, 0},
    {"BiasAdd", "xx", TAKES_NUMBERS, bias_add, 0},
    {"BiasAddV1", "xx", TAKES_NUMBERS, bias_add, 0},
    {"Sub", "xx", TAKES_NUMBERS, binary, MAP_SUBTRACT},
    {"Mul", "xx", TAKES_NUMBERS, binary, MAP_MULTIPLY},
    {"MulNoNan", "xx", TAKES_FLOATS, no_nan, MAP_MULTIPLY},
    {"Div", "xx", TAKES_NUMBERS, binary, MAP_DIVIDE},
    {"RealDiv", "xx", TAKES_FLOATS, binary, MAP_DIVIDE},
    {"DivNoNan", "xx", TAKES_FLOATS, no_nan, MAP_DIVIDE},
    {"TruncateDiv", "xx", TAKES_NUMBERS, truncate_divide, MAP_DIVIDE},
    {"FloorDiv", "xx", TAKES_NUMBERS, binary, MAP_FLOOR_DIVIDE},
    {"FloorMod", "xx", TAKES_NUMBERS, binary, MAP_FLOOR_MOD},
    {"Mod", "xx", TAKES_NUMBERS, binary, MAP_TRUNCATE_MOD},
    {"TruncateMod", "xx", TAKES_NUMBERS, binary, MAP_TRUNCATE_MOD},
    {"Maximum", "xx", TAKES_NUMBERS, binary, MAP_MAXIMUM},
    {"Minimum", "xx", TAKES_NUMBERS, binary, MAP_MINIMUM},
    {"ClipByValue", "xxx", TAKES_NUMBERS, clip, 0},
    {"Neg", "x", TAKES_NUMBERS, unary, MAP_NEGATE},
    {"Abs", "x", TAKES_NUMBERS, unary, MAP_ABS},
    {"Sign", "x", TAKES_NUMBERS, unary, MAP_SIGN},
    {"Square", "x", TAKES_NUMBERS, square, 0},
    {"SquaredDifference", "xx", TAKES_NUMBERS, squared_difference, 0},
    {"Pow", "xx", TAKES_NUMBERS, power, MAP_POWER},
    {"Reciprocal", "x", TAKES_FLOATS, reciprocal, 0},
    {"Inv", "x", TAKES_FLOATS, reciprocal, 0},
    {"Sqrt", "x", TAKES_FLOATS, unary, MAP_SQRT},
    {"Rsqrt", "x", TAKES_FLOATS, unary, MAP_RSQRT},
    {"Exp", "x", TAKES_FLOATS, unary, MAP_EXP},
    {"Expm1", "x", TAKES_FLOATS, unary, MAP_EXPM1},
    {"Log", "x", TAKES_FLOATS, unary, MAP_LOG},
    {"Log1p", "x", TAKES_FLOATS, unary, MAP_LOG1P},
    {"Xdivy", "xx", TAKES_FLOATS, x_divided_by_y, MAP_DIVIDE},
    {"Xlogy", "xx", TAKES_FLOATS, x_log_y, MAP_LOG},
    {"Xlog1py", "xx", TAKES_FLOATS, x_log_y, MAP_LOG1P},
    {"Erf", "x", TAKES_FLOATS, unary, MAP_ERF},
    {"Erfc", "x", TAKES_FLOATS, unary, MAP_ERFC},
    {"Floor", "x", TAKES_FLOATS, unary, MAP_FLOOR},
    {"Ceil", "x", TAKES_FLOATS, unary, MAP_CEIL},
    {"Round", "x", TAKES_NUMBERS, rounding, MAP_ROUND},
    {"Rint", "x", TAKES_FLOATS, unary, MAP_ROUND},
    {"Sin", "x", TAKES_FLOATS, unary, MAP_SIN},
    {"Cos", "x", TAKES_FLOATS, unary, MAP_COS},
    {"Tan", "x", TAKES_FLOATS, unary, MAP_TAN},
    {"Asin", "x", TAKES_FLOATS, unary, MAP_ASIN},
    {"Acos", "x", TAKES_FLOATS, unary, MAP_ACOS},
    {"Atan", "x", TAKES_FLOATS, unary, MAP_ATAN},
    {"Atan2", "xx", TAKES_FLOATS, binary, MAP_ATAN2},
    {"Sinh", "x", TAKES_FLOATS, unary, MAP_SINH},
    {"Cosh", "x", TAKES_FLOATS, unary, MAP_COSH},
    {"Asinh", "x", TAKES_FLOATS, unary, MAP_ASINH},
    {"Acosh", "x", TAKES_FLOATS, unary, MAP_ACOSH},
    {"Atanh", "x", TAKES_FLOATS, unary, MAP_ATANH},

    {"Equal", "xx", TAKES_ANY, binary, MAP_EQUAL},
    {"NotEqual", "xx", TAKES_ANY, binary, MAP_NOT_EQUAL},
    {"Less", "xx", TAKES_NUMBERS, binary, MAP_LESS},
    {"LessEqual", "xx", TAKES_NUMBERS, binary, MAP_LESS_EQUAL},
    {"Greater", "xx", TAKES_NUMBERS, swapped, MAP_LESS},
    {"GreaterEqual", "xx", TAKES_NUMBERS, swapped, MAP_LESS_EQUAL},
    {"IsNan", "x", TAKES_FLOATS, is_nan, 0},
    {"IsInf", "x", TAKES_FLOATS, against_infinity, MAP_EQUAL},
    {"IsFinite", "x", TAKES_FLOATS, against_infinity, MAP_LESS},
    {"LogicalAnd", "xx", TAKES_ANY, binary, MAP_AND},
    {"LogicalOr", "xx", TAKES_ANY, binary, MAP_OR},
    {"LogicalNot", "x", TAKES_ANY, invert, 0},
    {"BitwiseAnd", "xx", TAKES_NUMBERS, binary, MAP_AND},
    {"BitwiseOr", "xx", TAKES_NUMBERS, binary, MAP_OR},
    {"BitwiseXor", "xx", TAKES_NUMBERS, binary, MAP_XOR},
    {"Invert", "x", TAKES_NUMBERS, invert, 0},
    {"Bucketize", "x", TAKES_NUMBERS, bucketize, 0},
    {"Cast", "x", TAKES_ANY, cast, 0},
    {"Select", "xxx", TAKES_ANY, select_rows, 0},
    {"SelectV2", "xxx", TAKES_ANY, select_broadcast, 0},

    {"Relu", "x", TAKES_NUMBERS, relu, 0},
    {"Relu6", "x", TAKES_NUMBERS, relu6, 0},
    {"LeakyRelu", "x", TAKES_FLOATS, leaky_relu, 0},
    {"Elu", "x", TAKES_FLOATS, elu, 0},
    {"Selu", "x", TAKES_FLOATS, selu, 0},
    {"Sigmoid", "x", TAKES_FLOATS, activation, ACTIVATION_SIGMOID},
    {"Tanh", "x", TAKES_FLOATS, activation, ACTIVATION_TANH},
    {"Softplus", "x", TAKES_FLOATS, unary, MAP_SOFTPLUS},
    {"Softsign", "x", TAKES_FLOATS, softsign, 0},

    {"CheckNumerics", "x", TAKES_FLOATS, check_numerics, MAP_LESS},
    {"CheckNumericsV2", "x", TAKES_FLOATS, check_numerics, MAP_LESS},
    {"Assert", "x", TAKES_ANY, assertion, 0},
    {0},
};
