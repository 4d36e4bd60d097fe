/* The instructions of a map that work on vectors: of floats, and of bools as masks. */
#ifndef NATIVE_KERNELS_MAP_FLOATS_H
#define NATIVE_KERNELS_MAP_FLOATS_H

#include "native/kernels/math.h"
#include "native/scalar/map_ops.h"

/* From 2^23 up, every float is whole, so a sum with it rounds the fraction away. */
SPECIALIZED Vector nearest_whole(Vector x) {
  Vector size = magnitude(x);
  return choose(size < 0x1p23F, with_sign_of(magnitude((size + 0x1p23F) - 0x1p23F), x), x);
}

SPECIALIZED Vector whole_below(Vector x) {
  Vector nearest = nearest_whole(x);
  return choose(nearest > x, nearest - 1, nearest);
}

/* Casts have no op of their own in step.h. */
enum { MAP_FLOAT_TO_BOOL = MAP_OP_COUNT, MAP_BOOL_TO_FLOAT };

SPECIALIZED Vector map_result(int op, Vector a, Vector b, Vector c) {
  switch (op) {
    case MAP_FLOAT_TO_BOOL: return (Vector)(a != 0);
    case MAP_BOOL_TO_FLOAT: return choose((Mask)a, splat(1), splat(0));
    case MAP_SELECT: return choose((Mask)a, b, c);
    case MAP_ADD: return a + b;
    case MAP_SUBTRACT: return a - b;
    case MAP_MULTIPLY: return a * b;
    case MAP_DIVIDE: return a / b;
    case MAP_FLOOR_DIVIDE: return whole_below(a / b);
    case MAP_MAXIMUM: return choose(is_nan(a), a, choose(a > b, a, b));
    case MAP_MINIMUM: return choose(is_nan(a), a, choose(a < b, a, b));
    case MAP_NEGATE: return -a;
    case MAP_ABS: return magnitude(a);
    case MAP_SIGN: return choose(magnitude(a) > 0, with_sign_of(splat(1), a), magnitude(a));
    case MAP_EQUAL: return (Vector)(a == b);
    case MAP_NOT_EQUAL: return (Vector)(a != b);
    case MAP_LESS: return (Vector)(a < b);
    case MAP_LESS_EQUAL: return (Vector)(a <= b);
    case MAP_AND: return (Vector)((Mask)a & (Mask)b);
    case MAP_OR: return (Vector)((Mask)a | (Mask)b);
    case MAP_XOR: return (Vector)((Mask)a ^ (Mask)b);
    case MAP_SQRT: return root(a);
    case MAP_RSQRT: return 1 / root(a);
    case MAP_EXP: return vector_exp(a);
    case MAP_EXPM1: return vector_expm1(a);
    case MAP_LOG: return vector_log(a);
    case MAP_LOG1P: return vector_log1p(a);
    case MAP_SOFTPLUS: return vector_softplus(a);
    case MAP_ERF: return vector_erf(a);
    case MAP_ERFC: return vector_erfc(a);
    case MAP_FLOOR: return whole_below(a);
    case MAP_CEIL: return -whole_below(-a);
    default: return nearest_whole(a);
  }
}

/* `count` is a multiple of LANES. */
SPECIALIZED void map_vectors_as(int op, int arity, const float *a, const float *b, const float *c,
                                float *to, int64_t count) {
  for (int64_t i = 0; i < count; i += LANES) {
    Vector first = load(a + i);
    store(to + i,
          map_result(op, first, arity > 1 ? load(b + i) : first, arity > 2 ? load(c + i) : first));
  }
}

#define MAP_VECTORS_AS(op, arity) \
  case op: map_vectors_as(op, arity, a, b, c, to, count); return arity

/* Gives the number of arguments that the op has, or 0 if it has no form for vectors. */
SEPARATE int map_whole_vectors(int64_t op, const float *a, const float *b, const float *c,
                               float *to, int64_t count) {
  switch (op) {
    MAP_VECTORS_AS(MAP_FLOAT_TO_BOOL, 1);
    MAP_VECTORS_AS(MAP_BOOL_TO_FLOAT, 1);
    MAP_VECTORS_AS(MAP_SELECT, 3);
    MAP_VECTORS_AS(MAP_ADD, 2);
    MAP_VECTORS_AS(MAP_SUBTRACT, 2);
    MAP_VECTORS_AS(MAP_MULTIPLY, 2);
    MAP_VECTORS_AS(MAP_DIVIDE, 2);
    MAP_VECTORS_AS(MAP_FLOOR_DIVIDE, 2);
    MAP_VECTORS_AS(MAP_MAXIMUM, 2);
    MAP_VECTORS_AS(MAP_MINIMUM, 2);
    MAP_VECTORS_AS(MAP_NEGATE, 1);
    MAP_VECTORS_AS(MAP_ABS, 1);
    MAP_VECTORS_AS(MAP_SIGN, 1);
    MAP_VECTORS_AS(MAP_EQUAL, 2);
    MAP_VECTORS_AS(MAP_NOT_EQUAL, 2);
    MAP_VECTORS_AS(MAP_LESS, 2);
    MAP_VECTORS_AS(MAP_LESS_EQUAL, 2);
    MAP_VECTORS_AS(MAP_AND, 2);
    MAP_VECTORS_AS(MAP_OR, 2);
    MAP_VECTORS_AS(MAP_XOR, 2);
    MAP_VECTORS_AS(MAP_SQRT, 1);
    MAP_VECTORS_AS(MAP_RSQRT, 1);
    MAP_VECTORS_AS(MAP_EXP, 1);
    MAP_VECTORS_AS(MAP_EXPM1, 1);
    MAP_VECTORS_AS(MAP_LOG, 1);
    MAP_VECTORS_AS(MAP_LOG1P, 1);
    MAP_VECTORS_AS(MAP_SOFTPLUS, 1);
    MAP_VECTORS_AS(MAP_ERF, 1);
    MAP_VECTORS_AS(MAP_ERFC, 1);
    MAP_VECTORS_AS(MAP_FLOOR, 1);
    MAP_VECTORS_AS(MAP_CEIL, 1);
    MAP_VECTORS_AS(MAP_ROUND, 1);
    default: return 0;
  }
}

/* The elements from `first` on, fewer than a vector. They go through the same loops as the rest,
 * which keeps the code small. */
SEPARATE void map_last_vector(int64_t op, int arity, const float *const *arguments, float *to,
                              int64_t first, int64_t count) {
  float lanes[4][LANES] = {{0}};
  for (int i = 0; i < arity; i++) store(lanes[i], load_part(arguments[i] + first, count - first));
  map_whole_vectors(op, lanes[0], lanes[1], lanes[2], lanes[3], LANES);
  store_part(to + first, count - first, load(lanes[3]));
}

SPECIALIZED void map_floats(int64_t op, const float *a, const float *b, const float *c, float *to,
                            int64_t count) {
  int64_t whole = count & -(int64_t)LANES;
  int arity = map_whole_vectors(op, a, b, c, to, whole);
  if (!arity)
    libm_compute(op, a, b, to, count);
  else if (whole < count)
    map_last_vector(op, arity, (const float *[]){a, b, c}, to, whole, count);
}

#endif
