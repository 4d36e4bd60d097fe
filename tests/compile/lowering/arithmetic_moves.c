/* Elementwise moves and reductions. Each keeps its results small and well conditioned. */
#include "random_graph.h"

static TfoOutput apply(Game *game, const char *type, TfoOutput x) {
  TfoOp *op = tfo_op_build(game->scope, type, TFO_OUTPUT_LISTS(TFO_OUTPUTS(x)));
  return tfo_at(tfo_op_outputs(op), 0);
}

static TfoOutput apply_to_two(Game *game, const char *type, TfoOutput a, TfoOutput b) {
  TfoOp *op = tfo_op_build(game->scope, type, TFO_OUTPUT_LISTS(TFO_OUTPUTS(a), TFO_OUTPUTS(b)));
  return tfo_at(tfo_op_outputs(op), 0);
}

static TfoOutput at_least_one(TfoScope *s, TfoOutput x) {
  return tfo_add_v2(s, tfo_abs(s, x), tfo_f32(s, 1));
}

static Value smooth(Game *game, Value x) {
  static const char *const anywhere[] = {"Neg",  "Abs",     "Relu",     "Relu6", "LeakyRelu", "Elu",
                                         "Selu", "Sigmoid", "Softsign", "Tanh",  "Softplus",  "Erf",
                                         "Erfc", "Sin",     "Cos",      "Atan",  "Asinh"};
  static const char *const when_small[] = {"Exp", "Expm1", "Square", "Sinh",  "Cosh",
                                           "Tan", "Asin",  "Acos",   "Atanh", "Log1p"};
  static const char *const when_large[] = {"Log", "Sqrt", "Rsqrt", "Reciprocal"};
  TfoScope *s = game->scope;
  switch (pick(game, 0, 3)) {
    case 0:
      x.output = tfo_mul(s, tfo_tanh(s, x.output), tfo_f32(s, 0.75F));
      return (Value){apply(game, PICK_FROM(game, when_small), x.output), false};
    case 1:
      return (Value){apply(game, PICK_FROM(game, when_large), at_least_one(s, x.output)), false};
    default: return (Value){apply(game, PICK_FROM(game, anywhere), x.output), false};
  }
}

static Value binary(Game *game, Value x) {
  static const char *const exact[] = {"AddV2", "Sub", "Maximum", "Minimum"};
  static const char *const by_small[] = {"Mul", "SquaredDifference"};
  static const char *const by_large[] = {"RealDiv", "DivNoNan", "Atan2", "Xlogy"};
  TfoScope *s = game->scope;
  Value other = companion(game, x);
  TfoOutput a = x.output, b = other.output;
  switch (pick(game, 0, 4)) {
    case 0:
      return (Value){apply_to_two(game, PICK_FROM(game, by_small), tfo_tanh(s, b), tfo_atan(s, a)),
                     false};
    case 1:
      return (Value){apply_to_two(game, PICK_FROM(game, by_large), a, at_least_one(s, b)), false};
    case 2: return (Value){tfo_pow(s, at_least_one(s, a), tfo_tanh(s, b)), false};
    default: {
      bool swaps = coin(game);
      return (Value){apply_to_two(game, PICK_FROM(game, exact), swaps ? b : a, swaps ? a : b),
                     x.is_exact && other.is_exact};
    }
  }
}

/* Longer than one map's program. */
static Value chain(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput y = x.output;
  for (int64_t left = pick(game, 8, 24); left > 0; left--)
    y = tfo_sub(s, companion(game, x).output, tfo_mul(s, y, tfo_f32(s, 0.5F)));
  return (Value){y, false};
}

static Value jump(Game *game, Value x) {
  static const char *const roundings[] = {"Floor", "Ceil", "Round", "Sign"};
  static const char *const comparisons[] = {"Less",         "LessEqual", "Greater",
                                            "GreaterEqual", "Equal",     "NotEqual"};
  static const char *const logic[] = {"LogicalAnd", "LogicalOr", "Equal"};
  static const char *const kinds[] = {"IsNan", "IsInf", "IsFinite"};
  TfoScope *s = game->scope;
  Value other = companion(game, x);
  if (!x.is_exact || !other.is_exact) return smooth(game, x);
  if (pick(game, 0, 2) == 0)
    return (Value){apply(game, PICK_FROM(game, roundings), x.output), true};
  TfoOutput test = apply_to_two(game, PICK_FROM(game, comparisons), x.output, other.output);
  TfoOutput kind = tfo_logical_not(s, apply(game, PICK_FROM(game, kinds), x.output));
  if (coin(game)) test = apply_to_two(game, PICK_FROM(game, logic), test, kind);
  if (coin(game)) return (Value){tfo_cast(s, test, TFO_FLOAT), true};
  return (Value){tfo_select_v2(s, test, other.output, tfo_neg(s, x.output)), true};
}

static Value integers(Game *game, Value x) {
  static const char *const types[] = {"FloorDiv", "FloorMod", "TruncateDiv", "TruncateMod", "Mul",
                                      "Sub",      "Maximum",  "BitwiseAnd",  "BitwiseXor"};
  TfoScope *s = game->scope;
  if (!x.is_exact || game->has_specials) return binary(game, x);
  TfoDType dtype = coin(game) ? TFO_INT32 : TFO_INT64;
  TfoOutput y = tfo_cast(s, tfo_mul(s, x.output, tfo_f32(s, 4)), dtype);
  y = apply_to_two(game, PICK_FROM(game, types), y, tfo_scalar(s, dtype, coin(game) ? 3 : -5));
  if (coin(game)) y = tfo_mean(s, y, tfo_i32(s, pick_axis(game, y)), .keep_dims = true);
  if (coin(game)) y = tfo_cast(s, y, coin(game) ? TFO_INT8 : TFO_UINT8);
  return (Value){tfo_mul(s, tfo_cast(s, y, TFO_FLOAT), tfo_f32(s, 1.0F / 64)), true};
}

/* Which of a NaN and a number is the larger depends on how the engine vectorises. */
static Value reduce(Game *game, Value x) {
  TfoScope *s = game->scope;
  int32_t first = pick_axis(game, x.output), second = pick_axis(game, x.output);
  TfoOutput axes = first == second ? tfo_i32(s, first)
                                   : tfo_i32s(s, TFO_INTS(first, second - rank_of(x.output)));
  bool keeps = rank_of(x.output) < 4 || coin(game);
  switch (pick(game, game->has_specials ? 2 : 0, 4)) {
    case 0: return (Value){tfo_max(s, x.output, axes, .keep_dims = keeps), x.is_exact};
    case 1: return (Value){tfo_min(s, x.output, axes, .keep_dims = keeps), x.is_exact};
    case 2: return (Value){tfo_prod(s, tfo_tanh(s, x.output), axes, .keep_dims = keeps), false};
    case 3: return (Value){tfo_mean(s, x.output, axes, .keep_dims = keeps), false};
    default: return (Value){tfo_asinh(s, tfo_sum(s, x.output, axes, .keep_dims = keeps)), false};
  }
}

static Value across_the_batch(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput count = tfo_cast(s, tfo_gather(s, tfo_shape(s, x.output), tfo_i32(s, 0)), TFO_FLOAT);
  TfoOutput mean = tfo_real_div(s, tfo_sum(s, x.output, tfo_i32(s, 0)), count);
  return (Value){tfo_sub(s, x.output, tfo_mul(s, mean, tfo_f32(s, 0.5F))), false};
}

static Value scan(Game *game, Value x) {
  TfoScope *s = game->scope;
  TfoOutput axis = tfo_i32(s, pick_axis(game, x.output));
  bool is_exclusive = coin(game), is_reversed = coin(game);
  TfoOutput y =
      coin(game) ? tfo_cumsum(s, x.output, axis, .exclusive = is_exclusive, .reverse = is_reversed)
                 : tfo_cumprod(s, tfo_tanh(s, x.output), axis, .exclusive = is_exclusive,
                               .reverse = is_reversed);
  return (Value){tfo_asinh(s, y), false};
}

static Value choose(Game *game, Value x) {
  TfoScope *s = game->scope;
  if (!x.is_exact || game->has_specials) return reduce(game, x);
  int32_t axis = pick_axis(game, x.output);
  if (coin(game)) {
    TfoOutput place = coin(game)
                          ? tfo_arg_max(s, x.output, tfo_i32(s, axis))
                          : tfo_arg_min(s, x.output, tfo_i32(s, axis), .output_type = TFO_INT32);
    return (Value){
        tfo_one_hot(s, place, tfo_i32(s, 5), tfo_f32(s, 2), tfo_f32(s, -1), .axis = axis), true};
  }
  TfoTopKV2Outputs top =
      tfo_top_k_v2(s, x.output, tfo_i32(s, (int32_t)pick(game, 1, size_of(x.output, -1))));
  TfoOutput places = tfo_mul(s, tfo_cast(s, top.indices, TFO_FLOAT), tfo_f32(s, 1.0F / 128));
  return (Value){coin(game)   ? top.values
                 : coin(game) ? places
                              : tfo_add_v2(s, top.values, places),
                 true};
}

const Move arithmetic_moves[] = {smooth,   smooth, binary,           binary, chain,  jump,
                                 integers, reduce, across_the_batch, scan,   choose, NULL};
