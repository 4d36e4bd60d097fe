/* The initial values of variables. */
#include <math.h>
#include <string.h>

#include "base/checksum.h"
#include "train/private.h"

/* The deviation of a standard normal that is cut at 2: sqrt(1 - 4 pdf(2) / erf(sqrt 2)). */
#define CUT_DEVIATION 0.8796256610342398

typedef enum Draw { DRAW_UNIFORM, DRAW_NORMAL, DRAW_CUT_NORMAL, DRAW_ORTHOGONAL } Draw;

/* With weights, the variance is 1 / (fan_in * fan-in + fan_out * fan-out). */
static const struct {
  Draw draw;
  double fan_in, fan_out;
} recipes[] = {
    [TFO_UNIFORM] = {DRAW_UNIFORM, 0, 0},
    [TFO_NORMAL] = {DRAW_NORMAL, 0, 0},
    [TFO_TRUNCATED_NORMAL] = {DRAW_CUT_NORMAL, 0, 0},
    [TFO_GLOROT_UNIFORM] = {DRAW_UNIFORM, .5, .5},
    [TFO_GLOROT_NORMAL] = {DRAW_CUT_NORMAL, .5, .5},
    [TFO_HE_UNIFORM] = {DRAW_UNIFORM, .5, 0},
    [TFO_HE_NORMAL] = {DRAW_CUT_NORMAL, .5, 0},
    [TFO_LECUN_UNIFORM] = {DRAW_UNIFORM, 1, 0},
    [TFO_LECUN_NORMAL] = {DRAW_CUT_NORMAL, 1, 0},
    [TFO_ORTHOGONAL] = {DRAW_ORTHOGONAL, 0, 0},
};

static TfoOutput shape_value(TfoScope *s, TfoShape shape) {
  return tfo_i64s(s, shape.rank ? (TfoInts){shape.dims, shape.rank} : TFO_NO_INTS);
}

TfoOutput initial_filled(TfoScope *scope, TfoSpec spec, double value) {
  bool is_empty_text = spec.dtype == TFO_STRING && value == 0;
  TfoOutput item = is_empty_text ? tfo_str(scope, "") : tfo_scalar(scope, spec.dtype, value);
  return spec.shape.rank ? tfo_fill(scope, shape_value(scope, spec.shape), item) : item;
}

/* What the draw is multiplied by to have the recipe's variance. */
static double fan_factor(TfoInitializer initializer, TfoShape shape) {
  if (recipes[initializer].fan_in == 0) return 1;
  double field = 1;
  for (int i = 0; i < shape.rank - 2; i++) field *= shape.dims[i];
  double out = shape.rank ? shape.dims[shape.rank - 1] : 1;
  double in = shape.rank > 1 ? shape.dims[shape.rank - 2] : out;
  double fan = field * (recipes[initializer].fan_in * in + recipes[initializer].fan_out * out);
  double deviation = recipes[initializer].draw == DRAW_UNIFORM ? 1 / sqrt(3) : CUT_DEVIATION;
  return fan > 0 ? 1 / (sqrt(fan) * deviation) : 1;
}

/* The Q of a normal matrix, with the signs that make every such matrix equally likely. */
static TfoOutput orthogonal(TfoScope *s, TfoShape shape, TfoOutput seed, TfoDType dtype) {
  int64_t columns = shape.dims[shape.rank - 1], rows = shape_count(shape) / columns;
  bool wide = rows < columns;
  TfoOutput tall = tfo_i64s(s, wide ? TFO_INTS(columns, rows) : TFO_INTS(rows, columns));
  TfoQrOutputs factors = tfo_qr(s, tfo_stateless_random_normal(s, tall, seed, .dtype = dtype));
  TfoOutput q = tfo_mul(s, factors.q, tfo_sign(s, tfo_matrix_diag_part(s, factors.r)));
  if (wide) q = tfo_transpose(s, q, tfo_i32s(s, TFO_INTS(1, 0)));
  return tfo_reshape(s, q, shape_value(s, shape));
}

static TfoOutput draw(TfoScope *s, Draw kind, TfoShape shape, TfoOutput seed, TfoDType dtype) {
  if (kind == DRAW_ORTHOGONAL) return orthogonal(s, shape, seed, dtype);
  TfoOutput sizes = shape_value(s, shape);
  if (kind == DRAW_NORMAL) return tfo_stateless_random_normal(s, sizes, seed, .dtype = dtype);
  if (kind == DRAW_CUT_NORMAL)
    return tfo_stateless_truncated_normal(s, sizes, seed, .dtype = dtype);
  TfoOutput unit = tfo_stateless_random_uniform(s, sizes, seed, .dtype = dtype);
  TfoOutput doubled = tfo_add_v2(s, unit, unit);
  return tfo_sub(s, doubled, tfo_scalar(s, dtype, 1));
}

static bool check_initializer(TfoScope *scope, const char *key, TfoSpec spec,
                              TfoInitializer initializer, double scale) {
  if ((unsigned)initializer >= COUNT_OF(recipes))
    return scope_invalid(scope, "variable '%s': %d is no TfoInitializer", key, (int)initializer);
  if (!isfinite(scale)) return scope_invalid(scope, "variable '%s': 'scale' is %g", key, scale);
  if (initializer > TFO_ONES && !dtype_is_floating(spec.dtype))
    return scope_invalid(scope,
                         "variable '%s': a random initializer needs a floating dtype, not %s", key,
                         tfo_dtype_name(spec.dtype));
  if (initializer == TFO_ORTHOGONAL && spec.shape.rank < 2)
    return scope_invalid(scope, "variable '%s': TFO_ORTHOGONAL needs a rank of 2 or more, not %d",
                         key, spec.shape.rank);
  return scope_ok(scope);
}

static TfoOutput initial_value(TfoScope *scope, const char *key, TfoSpec spec,
                               TfoInitializer initializer, const TfoVarOptions *options) {
  if (!check_initializer(scope, key, spec, initializer, options->scale)) return FAILED_OUTPUT;
  if (initializer == TFO_ZEROS || !shape_count(spec.shape)) return initial_filled(scope, spec, 0);
  if (initializer == TFO_ONES) return initial_filled(scope, spec, options->scale);

  /* Seeding by name keeps values the same whatever else is built, and in whatever order. */
  TfoOutput seed = tfo_i64s(scope, TFO_INTS(options->seed, checksum_of(key, strlen(key))));
  TfoDType wide = spec.dtype == TFO_DOUBLE ? TFO_DOUBLE : TFO_FLOAT;
  TfoOutput value = draw(scope, recipes[initializer].draw, spec.shape, seed, wide);
  double factor = options->scale * fan_factor(initializer, spec.shape);
  if (factor != 1) value = tfo_mul(scope, value, tfo_scalar(scope, wide, factor));
  return wide == spec.dtype ? value : tfo_cast(scope, value, spec.dtype);
}

TfoOutput initial_drawn(TfoScope *scope, const char *key, TfoSpec spec, const Initial *initial) {
  TfoSpec drawn = {spec.dtype, initial->drawn_shape.dims ? initial->drawn_shape : spec.shape};
  TfoOutput value = initial_value(scope, key, drawn, initial->initializer, &initial->options);
  if (!initial->drawn_shape.dims) return value;
  return tfo_reshape(scope, value, shape_value(scope, spec.shape));
}
